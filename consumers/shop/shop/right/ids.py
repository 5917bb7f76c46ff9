"""Ids that the consumer makes from the clock, and that differ in each attempt."""

import itertools
import secrets
import time

from shop.order import Order
from shop.postgres import database

CROCKFORD = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
SNOWFLAKE_EPOCH_MS = 1_577_836_800_000

_machine = secrets.randbits(10)
_sequence = itertools.cycle(range(1 << 12))


def ulid(order: Order) -> None:
    """48 bits of time and 80 of chance, as 26 characters."""
    bits = _now_ms() << 80 | secrets.randbits(80)
    text = "".join(CROCKFORD[bits >> shift & 31] for shift in range(125, -1, -5))
    database().execute(
        "INSERT INTO shipments VALUES (%s, %s) ON CONFLICT (order_id) DO NOTHING", (text, order.id)
    )


def snowflake_id(order: Order) -> None:
    """Time, machine and sequence in a number that is too large for a float to hold."""
    number = (_now_ms() - SNOWFLAKE_EPOCH_MS) << 22 | _machine << 12 | next(_sequence)
    database().execute(
        "INSERT INTO tickets VALUES (%s, %s) ON CONFLICT (order_id) DO NOTHING", (number, order.id)
    )


def _now_ms() -> int:
    return time.time_ns() // 1_000_000
