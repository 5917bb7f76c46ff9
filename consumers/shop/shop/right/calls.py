"""Charges that the provider can tell from their repeats."""

import base64
import hashlib
import hmac
import json
import os
import time
import uuid
from datetime import UTC, datetime
from functools import cache

from shop import protobuf
from shop.order import Order
from shop.postgres import database, store_payment
from shop.web import charge, key_of, post


def key_in_body(order: Order) -> None:
    """The key is a field whose name says so."""
    charge({**order.summary(), "idempotencyKey": order.id})
    store_payment(database(), order)


def key_as_reference(order: Order) -> None:
    """The key is a field that only the provider's manual calls one."""
    charge({"reference": order.id, "cents": order.cents})
    store_payment(database(), order)


def signed_call(order: Order) -> None:
    """Each attempt has its own time and nonce, and so its own hash and signature."""
    fresh = {"sentAt": datetime.now(UTC).isoformat(), "nonce": uuid.uuid4().hex}
    body = json.dumps(order.summary() | fresh).encode()
    seconds = int(time.time())
    digest = base64.b64encode(hashlib.sha256(body).digest()).decode()
    signature = hmac.digest(
        os.environ["SIGNING_KEY"].encode(), b"%d.%b" % (seconds, body), "sha256"
    )
    headers = {
        "Content-Digest": f"sha-256=:{digest}:",
        "X-Signature": f"t={seconds},v1={signature.hex()}",
    }
    post("PSP_URL", "/charges", body, key_of(order) | headers)
    store_payment(database(), order)


def oauth_token(order: Order) -> None:
    """Each process asks for a token of its own, when its first order comes."""
    charge(order.summary(), key_of(order) | {"Authorization": f"Bearer {_token()}"})
    store_payment(database(), order)


@cache
def _token() -> str:
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    answer = post("AUTH_URL", "/oauth/token", b"grant_type=client_credentials&client_id=shop", form)
    return str(json.loads(answer)["access_token"])


def protobuf_call(order: Order) -> None:
    """Only the time in the body is another with each attempt."""
    protobuf.charge(order, order.cents)
    store_payment(database(), order)
