"""Bugs in what is said to the broker."""

import json

import psycopg

from shop.behaviour import Behaviour
from shop.broker import broker
from shop.order import Order
from shop.postgres import database, store_payment


def cancel_on_duplicate(order: Order) -> None:
    """Cancels an order that it has seen before. The two tasks differ only in a header."""
    task = "approve" if store_payment(database(), order) else "cancel"
    broker.publish("tasks", json.dumps(order.summary()).encode(), {"task": task})


def _refuse_duplicate(order: Order) -> None:
    """Treats a duplicate as a failure, until the broker gives the message up."""
    if not store_payment(database(), order):
        raise ValueError("the order is paid already")


naks_duplicates = Behaviour(_refuse_duplicate, max_deliveries=4)


def half_dead_letter(order: Order) -> None:
    """Parks the message after a database error, even between its two commits."""
    try:
        db = database()
        store_payment(db, order)
        db.execute(
            "INSERT INTO invoices (order_id, cents) VALUES (%s, %s) ON CONFLICT DO NOTHING",
            (order.id, order.cents),
        )
    except psycopg.Error:
        broker.publish("orders.dead", order.body)
