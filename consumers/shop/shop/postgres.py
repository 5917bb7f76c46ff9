"""PostgreSQL, and the guarded row that nearly every behaviour writes."""

import os
import threading

import psycopg

from shop.order import Order

_connections: dict[tuple[int, str | None], psycopg.Connection] = {}


def database(name: str | None = None) -> psycopg.Connection:
    """This thread's connection, which is opened again if it broke. It commits each statement.

    A transaction must keep the connection that it began on, and not ask for one again.
    """
    key = (threading.get_ident(), name)
    if key not in _connections or _connections[key].closed:
        _connections[key] = psycopg.connect(
            os.environ["DATABASE_URL"], dbname=name, autocommit=True, prepare_threshold=None
        )
    return _connections[key]


def number(cursor: psycopg.Cursor) -> int:
    """The one value of a query that must return one."""
    [(value,)] = cursor.fetchall()
    return int(value)


def is_paid(db: psycopg.Connection, order: Order) -> bool:
    """Whether the order's payment is stored."""
    return db.execute("SELECT 1 FROM payments WHERE order_id = %s", (order.id,)).rowcount > 0


def store_payment(db: psycopg.Connection, order: Order) -> bool:
    """Stores the order's payment at most once, and tells whether this call did."""
    insert = "INSERT INTO payments VALUES (%s, %s, %s) ON CONFLICT (order_id) DO NOTHING"
    return db.execute(insert, (order.id, order.account, order.cents)).rowcount > 0


def spent(db: psycopg.Connection, account: str) -> int:
    """The sum of an account's payments."""
    query = "SELECT coalesce(sum(cents), 0) FROM payments WHERE account = %s"
    return number(db.execute(query, (account,)))
