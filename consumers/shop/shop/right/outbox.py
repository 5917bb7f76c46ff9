"""An event that is committed with the payment, and that a poller publishes under a stable id."""

import json
from functools import partial
from typing import LiteralString

from psycopg.types.json import Jsonb

from shop.behaviour import Behaviour
from shop.broker import broker
from shop.order import Order
from shop.postgres import database, store_payment


def _store(order: Order) -> None:
    db = database()
    with db.transaction():
        if store_payment(db, order):
            db.execute("INSERT INTO outbox (payload) VALUES (%s)", (Jsonb(order.summary()),))


def _send(finish: LiteralString) -> None:
    """The row's lock keeps other replicas' pollers away until `finish` is committed."""
    db = database()
    with db.transaction():
        due = db.execute(
            "SELECT id, event_id, payload FROM outbox WHERE sent_at IS NULL"
            " ORDER BY id LIMIT 20 FOR UPDATE SKIP LOCKED"
        )
        for row, event_id, payload in due.fetchall():
            broker.publish("paid", json.dumps(payload).encode(), {"Nats-Msg-Id": str(event_id)})
            db.execute(finish, (row,))


outbox_marked = Behaviour(
    _store, poll=partial(_send, "UPDATE outbox SET sent_at = now() WHERE id = %s")
)
outbox_deleted = Behaviour(_store, poll=partial(_send, "DELETE FROM outbox WHERE id = %s"))
