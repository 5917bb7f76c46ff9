"""A consumer with no handler for SIGTERM, whose first effect is a mail."""

from shop.behaviour import Behaviour
from shop.cache import cache
from shop.mail import send_receipt
from shop.order import Order
from shop.postgres import database


def _mail_under_lock(order: Order) -> None:
    """The mark is in Redis. The lock is PostgreSQL's, which lasts as long as its holder does."""
    db = database()
    with db.transaction():
        db.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", (order.id,))
        if not cache().exists(f"mailed:{order.id}"):
            send_receipt(order)
            cache().set(f"mailed:{order.id}", "yes")


mail_cut_short = Behaviour(_mail_under_lock, finishes_on_sigterm=False)
