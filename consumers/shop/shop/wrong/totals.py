"""Values that move on every delivery, beside a payment that is stored once."""

from typing import LiteralString

from shop.order import Order
from shop.postgres import database, store_payment


def doubled_total(order: Order) -> None:
    """A number in a row that all orders share."""
    _unguarded(order, "UPDATE totals SET cents = cents + %(cents)s")


def wallet_upsert(order: Order) -> None:
    """A number in a row that the first delivery makes."""
    _unguarded(
        order,
        "INSERT INTO wallets VALUES (%(id)s, %(cents)s)"
        " ON CONFLICT (id) DO UPDATE SET cents = wallets.cents + %(cents)s",
    )


def json_total(order: Order) -> None:
    """A number inside JSON."""
    _unguarded(
        order,
        "UPDATE accounts SET doc['balance'] = to_jsonb((doc->>'balance')::int + %(cents)s)"
        " WHERE id = %(account)s",
    )


def json_append(order: Order) -> None:
    """An array inside JSON."""
    _unguarded(
        order,
        "UPDATE accounts SET doc['orders'] = (doc->'orders') || to_jsonb(%(id)s::text)"
        " WHERE id = %(account)s",
    )


def date_extended(order: Order) -> None:
    """The end of a subscription."""
    _unguarded(
        order,
        "UPDATE accounts SET paid_until = paid_until + interval '30 days' WHERE id = %(account)s",
    )


def _unguarded(order: Order, statement: LiteralString) -> None:
    db = database()
    with db.transaction():
        store_payment(db, order)
        db.execute(statement, {"id": order.id, "account": order.account, "cents": order.cents})
