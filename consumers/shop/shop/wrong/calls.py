"""Bugs in calls to the payment provider."""

import contextlib
import json

from shop import protobuf
from shop.order import Order
from shop.postgres import database, is_paid, spent, store_payment
from shop.web import RefusedError, charge, key_of, post

WELCOME_DISCOUNT_CENTS = 50


def charge_without_key(order: Order) -> None:
    """Charges again if an attempt ends between the charge and the insert, or overlaps there."""
    db = database()
    if not is_paid(db, order):
        charge(order.summary())
        store_payment(db, order)


def refund_on_duplicate(order: Order) -> None:
    """Takes its own earlier row for a second payment, and gives the money back."""
    if not store_payment(database(), order):
        post("PSP_URL", "/refunds", json.dumps(order.summary()).encode(), key_of(order))


def acks_failed_call(order: Order) -> None:
    """Goes on as if a charge that was refused had been made."""
    with contextlib.suppress(RefusedError):
        charge(order.summary(), key_of(order))
    store_payment(database(), order)


def same_key_other_amount(order: Order) -> None:
    """Gives a discount on an account's first order. A retry sees its own row, and gives none."""
    db = database()
    discount = 0 if spent(db, order.account) else WELCOME_DISCOUNT_CENTS
    store_payment(db, order)
    charge({"orderId": order.id, "cents": order.cents - discount}, key_of(order))


def protobuf_other_amount(order: Order) -> None:
    """Gives the discount only with the row, so a retry asks for more under the same key."""
    is_first = store_payment(database(), order)
    protobuf.charge(order, order.cents - WELCOME_DISCOUNT_CENTS * is_first)
