"""A Celery worker that stores each payment in PostgreSQL, once per order.

wrong  keeps Celery's default, which acknowledges a task before it runs. A worker that
       dies in between loses the payment.
late   acknowledges late, but also for a task whose worker process was killed. That loses
       the payment too.
fixed  acknowledges late, and hands such a task back to the broker.
"""

import argparse
import os

import psycopg
from celery import Celery

app = Celery("payments", broker=os.environ["BROKER_URL"])
app.conf.update(
    task_default_queue="payments",
    # A retry is a new message, which the broker must have before the old one is acknowledged.
    broker_transport_options={"confirm_publish": True},
    # By default a closed channel makes the worker shut down, and that shutdown can hang.
    broker_channel_error_retry=True,
)


@app.task(
    name="payments.store",
    autoretry_for=(psycopg.OperationalError,),
    default_retry_delay=1,
    max_retries=None,
)
def store(order_id: str, cents: int) -> None:
    """Stores the payment, unless its order has one."""
    with psycopg.connect(os.environ["DATABASE_URL"], autocommit=True) as db:
        db.execute(
            "INSERT INTO payments (order_id, cents) VALUES (%s, %s) ON CONFLICT DO NOTHING",
            (order_id, cents),
        )


def main() -> None:
    """Runs a worker in the chosen form."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("form", choices=["wrong", "late", "fixed"])
    form = parser.parse_args().form
    app.conf.update(task_acks_late=form != "wrong", task_reject_on_worker_lost=form == "fixed")
    app.worker_main(["worker", "--concurrency=2", "--loglevel=INFO", "--without-mingle"])


if __name__ == "__main__":
    main()
