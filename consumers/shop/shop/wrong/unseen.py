"""Bugs in places that a reader of the database's ordinary changes does not see."""

import contextlib
import os
import socket
from urllib.parse import urlsplit

import psycopg

from shop.behaviour import Behaviour
from shop.order import Order
from shop.postgres import database, store_payment

ARCHIVE = "archive"


def asynchronous_commit(order: Order) -> None:
    """Checks and inserts in one statement with no key. No commit waits for a standby."""
    db = database()
    _issue_voucher(db, order)
    store_payment(db, order)


def one_asynchronous_commit(order: Order) -> None:
    """The same, but the payment's commit does wait."""
    db = database()
    _issue_voucher(db, order)
    db.execute("RESET synchronous_commit")
    store_payment(db, order)


def _issue_voucher(db: psycopg.Connection, order: Order) -> None:
    db.execute("SET synchronous_commit = off")
    db.execute(
        "INSERT INTO vouchers SELECT %(id)s, %(cents)s"
        " WHERE NOT EXISTS (SELECT FROM vouchers WHERE order_id = %(id)s)",
        {"id": order.id, "cents": order.cents},
    )


def unlogged_table(order: Order) -> None:
    """Adds a row to an unlogged table on every delivery."""
    db = database()
    with db.transaction():
        store_payment(db, order)
        db.execute("INSERT INTO picks VALUES (%s)", (order.id,))


def _create_archive() -> None:
    """The replica that loses a race here fails, and finds the work done when it tries again."""
    db = database()
    if not db.execute("SELECT 1 FROM pg_database WHERE datname = %s", (ARCHIVE,)).rowcount:
        db.execute(f"CREATE DATABASE {ARCHIVE}")
    database(ARCHIVE).execute("CREATE TABLE IF NOT EXISTS sales (order_id text, cents int)")


def _archive(order: Order) -> None:
    """Adds a row in another database of the same server on every delivery."""
    store_payment(database(), order)
    database(ARCHIVE).execute("INSERT INTO sales VALUES (%s, %s)", (order.id, order.cents))


second_database = Behaviour(_archive, on_start=_create_archive)


def truncate_on_duplicate(order: Order) -> None:
    """Takes a duplicate for a sign that its prices are out of date, and empties their table."""
    db = database()
    if not store_payment(db, order):
        db.execute("TRUNCATE prices")


def logical_message(order: Order) -> None:
    """Writes an event with a new id straight to the log, for Debezium, on every delivery."""
    db = database()
    with db.transaction():
        store_payment(db, order)
        db.execute(
            "SELECT pg_logical_emit_message(true, 'outbox',"
            " json_build_object('id', gen_random_uuid(), 'orderId', %s::text)::text)",
            (order.id,),
        )


def unknown_protocol(order: Order) -> None:
    """Adds to a total on every delivery, with a line of text in place of Redis's usual framing."""
    store_payment(database(), order)
    url = urlsplit(os.environ["CACHE_URL"])
    with socket.create_connection((url.hostname, url.port or 6379), timeout=30) as connection:
        connection.sendall(f"incrby revenue {order.cents}\r\n".encode())
        if not connection.recv(64).startswith(b":"):
            raise ConnectionError("the total was not confirmed")


def optional_cache(order: Order) -> None:
    """Counts each delivery in a cache whose address is built in, and goes on if that is down."""
    store_payment(database(), order)
    with contextlib.suppress(OSError), socket.create_connection(("cache.internal", 6379)) as cache:
        cache.sendall(b"INCRBY spent %d\r\n" % order.cents)
