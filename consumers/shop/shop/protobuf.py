"""A charge as a Protobuf message."""

import time

from shop.order import Order
from shop.web import key_of, post


def charge(order: Order, cents: int) -> None:
    """Its fields are the order's id, the amount and the time in nanoseconds."""
    body = b"\x0a" + _varint(len(order.id)) + order.id.encode()
    body += b"\x10" + _varint(cents) + b"\x18" + _varint(time.time_ns())
    post("PSP_URL", "/charges", body, {"Content-Type": "application/x-protobuf", **key_of(order)})


def _varint(number: int) -> bytes:
    rest, low = divmod(number, 128)
    return bytes([low + 128]) + _varint(rest) if rest else bytes([low])
