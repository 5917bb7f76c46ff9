"""A consumer with more than one process: children.py SHAPE FORM.

fork       A child for each message opens a connection of its own.
inherited  A child for each message uses the connection of its parent.
bystander  A thread of the parent does the work, while an idle child has all of its sockets.

In the form `wrong`, the parent acknowledges whatever becomes of the child.
"""

# The libraries are those of a reference consumer, and the linters do not have their types.
# ruff: noqa: ANN401

import json
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import Any

SHAPE, FORM = sys.argv[1:]


def connect() -> Any:
    url = os.environ["DATABASE_URL"]
    return import_module("psycopg").connect(url, autocommit=True, prepare_threshold=None)


def store(database: Any, order: str) -> None:
    database.execute("insert into payments values (%s, 1) on conflict do nothing", [order])


def stores_in_a_child(database: Any, order: str) -> bool:
    child = os.fork()
    if child == 0:
        store(database if SHAPE == "inherited" else connect(), order)
        os._exit(0)
    return os.waitpid(child, 0)[1] == 0


def main() -> None:
    pika = import_module("pika")
    channel = pika.BlockingConnection(pika.URLParameters(os.environ["BROKER_URL"])).channel()
    channel.queue_declare("payments", durable=True)
    database = connect()
    if SHAPE == "bystander" and os.fork() == 0:
        signal.pause()
    for method, _, body in channel.consume("payments"):
        order = json.loads(body)["orderId"]
        if SHAPE == "bystander":
            ThreadPoolExecutor().submit(store, database, order).result()
        elif not stores_in_a_child(database, order):
            database = connect()
            if FORM == "fixed":
                channel.basic_nack(method.delivery_tag)
                continue
        channel.basic_ack(method.delivery_tag)


main()
