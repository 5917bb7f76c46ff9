"""Bugs that show only in Redis."""

from shop.cache import cache
from shop.order import Order
from shop.postgres import database, spent, store_payment

TTL_SECONDS = 3600


def redis_incrby(order: Order) -> None:
    """Adds to a total on every delivery."""
    store_payment(database(), order)
    cache().incrby("revenue", order.cents)


def redis_counter_with_ttl(order: Order) -> None:
    """Uses up the account's hourly limit on every delivery."""
    store_payment(database(), order)
    key = f"limit:{order.account}"
    with cache().pipeline() as transaction:
        transaction.incrby(key, order.cents)
        transaction.expire(key, TTL_SECONDS)
        transaction.execute()


def eviction_skipped(order: Order) -> None:
    """Caches the account's sum first, so a deletion that is skipped leaves a stale one."""
    key = f"spent:{order.account}"
    if cache().get(key) is None:
        cache().set(key, spent(database(), order.account), ex=TTL_SECONDS)
    eviction_skipped_no_key(order)


def eviction_skipped_no_key(order: Order) -> None:
    """Deletes a key that another service caches, but not for a duplicate. A crash loses that."""
    if store_payment(database(), order):
        cache().delete(f"spent:{order.account}")
