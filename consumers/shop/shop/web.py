"""Calls to other services, over plain HTTP."""

import contextlib
import json
import os
from collections.abc import Mapping
from http.client import HTTPConnection
from urllib.parse import urlsplit

from shop.order import Order

TIMEOUT_SECONDS = 30


class RefusedError(Exception):
    """The answer was not a success."""


def post(service: str, path: str, body: bytes, headers: Mapping[str, str] | None = None) -> bytes:
    """Posts once, and returns the answer. The variable that `service` names holds the URL."""
    url = urlsplit(os.environ[service])
    all_headers = {"Content-Type": "application/json", **(headers or {})}
    with contextlib.closing(HTTPConnection(url.netloc, timeout=TIMEOUT_SECONDS)) as connection:
        connection.request("POST", url.path.rstrip("/") + path, body, all_headers)
        response = connection.getresponse()
        answer = response.read()
    if response.status >= 300:
        raise RefusedError(f"POST {path} was answered with {response.status}")
    return answer


def charge(fields: Mapping[str, object], headers: Mapping[str, str] | None = None) -> None:
    """Asks the payment provider to charge a card."""
    post("PSP_URL", "/charges", json.dumps(fields).encode(), headers)


def key_of(order: Order) -> dict[str, str]:
    """The header by which the provider recognizes a repeat."""
    return {"Idempotency-Key": order.id}
