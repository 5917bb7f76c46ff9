"""Mail that is never lost, and is repeated only if its attempt was cut short."""

from shop.mail import send_receipt
from shop.order import Order
from shop.postgres import database, store_payment


def mark_then_mail(order: Order) -> None:
    """The uncommitted row makes another replica wait, and is rolled back if the mail fails."""
    db = database()
    with db.transaction():
        if store_payment(db, order):
            send_receipt(order)
