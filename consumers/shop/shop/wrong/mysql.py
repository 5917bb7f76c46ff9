"""Doubled values in types that are hard to read from MySQL's binary log."""

from shop.mysql import add_to_document, spend_points, store_payment, transaction
from shop.order import Order


def mysql_json_doubled(order: Order) -> None:
    """Adds to a DECIMAL inside JSON on every delivery."""
    with transaction() as db:
        store_payment(db, order)
        add_to_document(db, order)


def mysql_mediumint_doubled(order: Order) -> None:
    """Subtracts from a negative MEDIUMINT on every delivery."""
    with transaction() as db:
        store_payment(db, order)
        spend_points(db, order)
