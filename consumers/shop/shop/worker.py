"""The consumer's loop, which is the same for every behaviour."""

import logging
import signal
import threading
import time
from collections.abc import Callable

from nats.aio.msg import Msg

from shop.behaviour import Behaviour
from shop.broker import broker
from shop.order import Order

FETCH_SECONDS = 5
PAUSE_SECONDS = 0.1

log = logging.getLogger("shop")


class Worker:
    """Acks what was handled, naks what failed, reconnects, and finishes its message on SIGTERM."""

    def __init__(self, behaviour: Behaviour) -> None:
        self._behaviour = behaviour
        self._stopping = False
        self._has_connected = False

    def run(self) -> None:
        """Consumes until it is terminated."""
        if self._behaviour.finishes_on_sigterm:
            signal.signal(signal.SIGTERM, lambda *_: self._stop())
        while not self._stopping and not _attempt("starting", self._behaviour.on_start):
            time.sleep(PAUSE_SECONDS)
        poller = threading.Thread(target=self._poll, daemon=True)
        poller.start()

        while not self._stopping:
            if not _attempt("consuming", self._consume):
                broker.close()
                time.sleep(PAUSE_SECONDS)

        poller.join()
        broker.close()
        _attempt("stopping", self._behaviour.on_stop)

    def _stop(self) -> None:
        self._stopping = True
        broker.interrupt()

    def _poll(self) -> None:
        while self._behaviour.poll and not self._stopping:
            _attempt("polling", self._behaviour.poll)
            time.sleep(PAUSE_SECONDS)

    def _consume(self) -> None:
        broker.connect(self._behaviour.ack_wait_seconds, self._behaviour.max_deliveries)
        if self._has_connected:
            _attempt("noting the reconnection", self._behaviour.on_reconnect)
        self._has_connected = True
        while not self._stopping:
            for message in self._collect():
                self._handle(message)

    def _collect(self) -> list[Msg]:
        messages = broker.fetch(FETCH_SECONDS)
        deadline = time.monotonic() + self._behaviour.collect_seconds
        while messages and not self._stopping and (left := deadline - time.monotonic()) > 0:
            messages += broker.fetch(left)
        return messages

    def _handle(self, message: Msg) -> None:
        try:
            order = Order.parse(message.data)
        except ValueError as error:
            log.error("rejected a malformed order: %s", error)
            broker.reject(message)
            return
        if _attempt(f"handling {order.id}", lambda: self._behaviour.handle(order)):
            log.info("handled %s", order.id)
            broker.ack(message)
        else:
            broker.nak(message)


def _attempt(what: str, work: Callable[[], None]) -> bool:
    """Whether the work succeeded. A failure is logged."""
    try:
        work()
    except Exception as error:
        log.warning("%s failed: %r", what, error)
        return False
    return True
