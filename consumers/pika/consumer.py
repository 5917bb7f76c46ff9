"""Stores each payment from a RabbitMQ queue in PostgreSQL, then acknowledges it.

no-guard     stores a payment as often as it is delivered.
should-skip  looks for the payment first. That stops a plain redelivery, but not two
             replicas that both look before either has stored.
fixed        lets the database decide. It needs a unique index on payments (order_id).
"""

import argparse
import json
import logging
import os
import signal
import sys
import time

import pika
import psycopg
from pika.exceptions import AMQPError

QUEUE = "payments"
RECONNECT_SECONDS = 0.25
INSERT = "INSERT INTO payments (order_id, cents) VALUES (%s, %s)"
ONCE = INSERT + " ON CONFLICT (order_id) DO NOTHING"

log = logging.getLogger("payments")


def should_skip(db: psycopg.Connection, order_id: str) -> bool:
    """Whether this order's payment is stored already."""
    found = db.execute("SELECT 1 FROM payments WHERE order_id = %s", (order_id,))
    return found.fetchone() is not None


def handle(db: psycopg.Connection, body: bytes, form: str) -> None:
    """Stores one payment."""
    payment = json.loads(body)
    if form == "should-skip" and should_skip(db, payment["orderId"]):
        log.info("skipped %s", payment["orderId"])
        return
    insert = ONCE if form == "fixed" else INSERT
    db.execute(insert, (payment["orderId"], payment["cents"]))
    log.info("stored %s", payment["orderId"])


def consume(form: str) -> None:
    """Works until a connection fails. Closing the other returns the message to the queue."""
    with (
        psycopg.connect(os.environ["DATABASE_URL"], autocommit=True) as db,
        pika.BlockingConnection(pika.URLParameters(os.environ["BROKER_URL"])) as broker,
    ):
        channel = broker.channel()
        channel.queue_declare(QUEUE, durable=True)
        channel.basic_qos(prefetch_count=1)
        for delivery, _properties, body in channel.consume(QUEUE):
            assert delivery.delivery_tag is not None
            try:
                handle(db, body, form)
            except (ValueError, KeyError, TypeError):
                log.exception("rejected a malformed payment")
                channel.basic_reject(delivery.delivery_tag, requeue=False)
            else:
                channel.basic_ack(delivery.delivery_tag)


def main() -> None:
    """Consumes until it is terminated, reconnecting after each failure."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("form", choices=["no-guard", "should-skip", "fixed"])
    form = parser.parse_args().form
    logging.basicConfig(level=logging.INFO)
    logging.getLogger("pika").setLevel(logging.CRITICAL)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())

    while True:
        try:
            consume(form)
        except (AMQPError, psycopg.OperationalError) as error:
            log.warning("reconnecting after %r", error)
        time.sleep(RECONNECT_SECONDS)


if __name__ == "__main__":
    main()
