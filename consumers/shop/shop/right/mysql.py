"""Right behaviours on MySQL."""

from shop.mysql import add_to_document, spend_points, store_payment, transaction
from shop.order import Order


def id_table(order: Order) -> None:
    """Takes an id in a transaction of its own, as Hibernate does. A repeat wastes one."""
    with transaction() as db:
        db.execute("SELECT next_val FROM receipts_seq FOR UPDATE")
        [(receipt,)] = db.fetchall()
        db.execute(
            "UPDATE receipts_seq SET next_val = %s WHERE next_val = %s", (receipt + 1, receipt)
        )
    with transaction() as db:
        if store_payment(db, order):
            db.execute("INSERT INTO receipts VALUES (%s, %s)", (receipt, order.id))


def mysql_json(order: Order) -> None:
    """Adds to a DECIMAL inside JSON, once."""
    with transaction() as db:
        if store_payment(db, order):
            add_to_document(db, order)


def mysql_mediumint(order: Order) -> None:
    """Takes a MEDIUMINT below zero, once."""
    with transaction() as db:
        if store_payment(db, order):
            spend_points(db, order)
