"""A process that keeps a record of its own life. One that crashes stays in the registry."""

import os
import socket

from shop.behaviour import Behaviour
from shop.order import Order
from shop.postgres import database, store_payment

NAME = f"{socket.gethostname()}:{os.getpid()}"


def _store(order: Order) -> None:
    store_payment(database(), order)


def _register() -> None:
    database().execute("INSERT INTO workers (name) VALUES (%s) ON CONFLICT DO NOTHING", (NAME,))


def _note_reconnection() -> None:
    database().execute("INSERT INTO reconnections (worker) VALUES (%s)", (NAME,))


def _deregister() -> None:
    database().execute("DELETE FROM workers WHERE name = %s", (NAME,))


worker_registry = Behaviour(
    _store, on_start=_register, on_reconnect=_note_reconnection, on_stop=_deregister
)
