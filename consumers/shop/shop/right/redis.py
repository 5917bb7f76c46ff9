"""Keys with a time to live, which may be there or not."""

from shop.cache import cache
from shop.order import Order
from shop.postgres import database, number, store_payment

PRICE_SECONDS = 1
PAYMENT_SECONDS = 3600
LOCK_SECONDS = 1


def cache_aside(order: Order) -> None:
    """All orders share a cached price, and whichever finds it expired reads it anew."""
    db = database()
    if cached := cache().get("price:postage"):
        postage = int(cached)
    else:
        postage = number(db.execute("SELECT cents FROM prices WHERE item = 'postage'"))
        cache().set("price:postage", postage, ex=PRICE_SECONDS)
    db.execute(
        "INSERT INTO invoices (order_id, cents) VALUES (%s, %s) ON CONFLICT DO NOTHING",
        (order.id, order.cents + postage),
    )


def cache_warming(order: Order) -> None:
    """Caches a new payment for its readers. If a crash prevents that, they read the database."""
    if store_payment(database(), order):
        cache().set(f"payment:{order.id}", order.body, ex=PAYMENT_SECONDS)


def redis_lock(order: Order) -> None:
    """The lock only saves work. It can expire under its holder, so the row has a guard too."""
    with cache().lock(f"lock:{order.id}", timeout=LOCK_SECONDS, blocking_timeout=3 * LOCK_SECONDS):
        store_payment(database(), order)
