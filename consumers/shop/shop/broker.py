"""A blocking client for JetStream. nats-py runs on a thread of its own, so handlers may block."""

import asyncio
import contextlib
import os
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

import nats
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.js import JetStreamContext
from nats.js.api import ConsumerConfig

SUBJECT = "orders"
DURABLE = "shop"
TIMEOUT_SECONDS = 30
RETRY_SECONDS = 0.1

T = TypeVar("T")


class Broker:
    """One connection at a time. Once that is lost, every call raises until the next `connect`."""

    _client: Client
    _orders: JetStreamContext.PullSubscription

    def __init__(self) -> None:
        self._lost = asyncio.Event()
        self._lost.set()
        self._interrupted = asyncio.Event()
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def connect(self, ack_wait_seconds: float, max_deliveries: int | None) -> None:
        """Connects, and joins the durable consumer."""
        asyncio.run_coroutine_threadsafe(self._connect(), self._loop).result()
        config = ConsumerConfig(ack_wait=ack_wait_seconds, max_deliver=max_deliveries)
        jetstream = self._client.jetstream()
        self._orders = self._call(jetstream.pull_subscribe(SUBJECT, DURABLE, config=config))

    def fetch(self, seconds: float) -> list[Msg]:
        """The next message, or none if the time passes or `interrupt` has been called."""
        try:
            return self._call(_until(self._interrupted, self._orders.fetch(1, seconds)))
        except (TimeoutError, InterruptedError):
            return []

    def interrupt(self) -> None:
        """Ends the wait for messages, for good. A signal handler may call this."""
        self._loop.call_soon_threadsafe(self._interrupted.set)

    def ack(self, message: Msg) -> None:
        """Says that the message is done."""
        self._call(message.ack())

    def nak(self, message: Msg) -> None:
        """Asks for the message again, after a moment."""
        self._call(message.nak(RETRY_SECONDS))

    def reject(self, message: Msg) -> None:
        """Asks never to get the message again."""
        self._call(message.term())

    def publish(self, subject: str, body: bytes, headers: dict[str, str] | None = None) -> None:
        """Returns once a stream has stored the message."""
        if self._lost.is_set():
            raise ConnectionError("the broker is not connected")
        jetstream = self._client.jetstream(timeout=TIMEOUT_SECONDS)
        self._call(jetstream.publish(subject, body, headers=headers))

    def close(self) -> None:
        """Sends the acks that are still buffered, and hangs up."""
        if not self._lost.is_set():
            with contextlib.suppress(OSError, nats.errors.Error):
                self._call(self._client.close())

    async def _connect(self) -> None:
        lost = asyncio.Event()

        async def on_close() -> None:
            lost.set()

        # The library's own reconnection would leave a fetch waiting on a request that is gone.
        self._client = await nats.connect(
            os.environ["BROKER_URL"],
            allow_reconnect=False,
            max_reconnect_attempts=1,
            reconnect_time_wait=RETRY_SECONDS,
            closed_cb=on_close,
        )
        self._lost = lost

    def _call(self, work: Coroutine[Any, Any, T]) -> T:
        try:
            return asyncio.run_coroutine_threadsafe(_until(self._lost, work), self._loop).result()
        except InterruptedError:
            if self._lost.is_set():
                raise ConnectionError("the broker hung up") from None
            raise


async def _until(event: asyncio.Event, work: Coroutine[Any, Any, T]) -> T:
    """Does the work, or raises InterruptedError if the event comes first."""
    working, waiting = asyncio.create_task(work), asyncio.create_task(event.wait())
    try:
        await asyncio.wait([working, waiting], return_when=asyncio.FIRST_COMPLETED)
        if not working.done() or working.cancelled():
            raise InterruptedError
        return working.result()
    finally:
        working.cancel()
        waiting.cancel()


broker = Broker()
