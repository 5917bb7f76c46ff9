"""MySQL, and the statements that its right and wrong behaviours share."""

import contextlib
import os
from collections.abc import Iterator
from decimal import Decimal
from urllib.parse import unquote, urlsplit

import pymysql
from pymysql.cursors import Cursor

from shop.order import Order

_idle: list["pymysql.Connection[Cursor]"] = []


@contextlib.contextmanager
def transaction() -> Iterator[Cursor]:
    """A transaction on a connection of its own. After an error, closing that rolls it back."""
    connection = _idle.pop() if _idle else _connect()
    try:
        yield connection.cursor()
        connection.commit()
    except BaseException:
        connection.close()
        raise
    _idle.append(connection)


def store_payment(db: Cursor, order: Order) -> bool:
    """Stores the order's payment at most once, and tells whether this call did."""
    insert = "INSERT INTO payments VALUES (%s, %s, %s) ON DUPLICATE KEY UPDATE order_id = order_id"
    return db.execute(insert, (order.id, order.account, order.cents)) > 0


def add_to_document(db: Cursor, order: Order) -> None:
    """Adds to a DECIMAL in the account's JSON, and puts a DATETIME beside it."""
    db.execute(
        "UPDATE accounts SET doc = JSON_SET(doc, '$.paidAt', NOW(6),"
        " '$.balance', CAST(doc->>'$.balance' AS DECIMAL(12, 2)) + %s) WHERE id = %s",
        (Decimal(order.cents).scaleb(-2), order.account),
    )


def spend_points(db: Cursor, order: Order) -> None:
    """Takes the account's MEDIUMINT below zero."""
    db.execute(
        "UPDATE accounts SET points = points - %s WHERE id = %s", (order.cents, order.account)
    )


def _connect() -> "pymysql.Connection[Cursor]":
    url = urlsplit(os.environ["DATABASE_URL"])
    return pymysql.connect(
        host=url.hostname,
        port=url.port or 3306,
        user=unquote(url.username or ""),
        password=unquote(url.password or ""),
        database=url.path.lstrip("/"),
    )
