"""A trace for each attempt, as OpenTelemetry's instrumentation makes one."""

import json
import secrets
import time
import uuid
from queue import SimpleQueue

from shop.behaviour import Behaviour
from shop.broker import broker
from shop.order import Order
from shop.postgres import database, store_payment
from shop.web import charge, key_of, post

CONSUMER_SPAN = 5
STATUS_OK, STATUS_ERROR = 1, 2

_finished: SimpleQueue[dict[str, object]] = SimpleQueue()


def trace_headers(order: Order) -> None:
    """A repeat has the same key or message id, and other tracing headers."""
    _handle(order, secrets.token_hex(16), secrets.token_hex(8))


def _handle(order: Order, trace: str, span: str) -> None:
    def tracing() -> dict[str, str]:
        return {"traceparent": f"00-{trace}-{span}-01", "x-request-id": str(uuid.uuid4())}

    charge(order.summary(), key_of(order) | tracing())
    store_payment(database(), order)
    event = json.dumps(order.summary()).encode()
    broker.publish("paid", event, {"Nats-Msg-Id": f"paid-{order.id}"} | tracing())


def _handle_in_span(order: Order) -> None:
    trace, span, start = secrets.token_hex(16), secrets.token_hex(8), time.time_ns()
    status = STATUS_ERROR
    try:
        _handle(order, trace, span)
        status = STATUS_OK
    finally:
        _finished.put(
            {
                "traceId": trace,
                "spanId": span,
                "name": "process orders",
                "kind": CONSUMER_SPAN,
                "startTimeUnixNano": str(start),
                "endTimeUnixNano": str(time.time_ns()),
                "attributes": [_attribute("order.id", order.id)],
                "status": {"code": status},
            }
        )


def _export() -> None:
    """Sends the finished spans as one batch. A failure or a crash loses them."""
    if spans := [_finished.get() for _ in range(_finished.qsize())]:
        resource = {"attributes": [_attribute("service.name", "shop")]}
        batch = {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": spans}]}]}
        post("OTEL_EXPORTER_OTLP_ENDPOINT", "/v1/traces", json.dumps(batch).encode())


def _attribute(key: str, value: str) -> dict[str, object]:
    return {"key": key, "value": {"stringValue": value}}


otlp_export = Behaviour(_handle_in_span, poll=_export, on_stop=_export)
