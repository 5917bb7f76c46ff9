"""What the loop needs to know of a behaviour."""

from collections.abc import Callable
from dataclasses import dataclass

from shop.order import Order


def nothing() -> None:
    """The hook of a behaviour that has none."""


@dataclass(frozen=True)
class Behaviour:
    """A handler, which raises to have its order delivered again, and what goes on around it."""

    handle: Callable[[Order], None]
    on_start: Callable[[], None] = nothing
    on_reconnect: Callable[[], None] = nothing
    on_stop: Callable[[], None] = nothing
    # Called again and again, on a thread of its own.
    poll: Callable[[], None] | None = None
    # How long it waits for more messages, from the first one.
    collect_seconds: float = 0
    ack_wait_seconds: float = 30
    max_deliveries: int | None = None
    # Otherwise SIGTERM ends the process at once.
    finishes_on_sigterm: bool = True
