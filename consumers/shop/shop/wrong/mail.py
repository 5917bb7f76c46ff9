"""A bug in sending mail."""

from shop.mail import send_receipt
from shop.order import Order
from shop.postgres import database, is_paid, store_payment


def check_mail_mark(order: Order) -> None:
    """Two replicas can both pass the check, and then both mail."""
    db = database()
    if not is_paid(db, order):
        send_receipt(order)
        store_payment(db, order)
