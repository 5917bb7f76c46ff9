"""A sound consumer with one odd habit, which its argument names."""

# The libraries are those of the reference consumers, and the linters do not have their types.
# ruff: noqa: ANN401

import asyncio
import json
import os
import sys
import threading
import time
import uuid
from importlib import import_module
from typing import Any

HABIT = sys.argv[1]
ENV = os.environ
IS_MYSQL = ENV["DATABASE_URL"].startswith("mysql")


def connect() -> Any:
    if IS_MYSQL:
        return import_module("pymysql").connect(
            host=ENV["DATABASE_HOST"],
            port=int(ENV["DATABASE_PORT"]),
            user=ENV["DATABASE_USER"],
            password=ENV["DATABASE_PASSWORD"],
            database=ENV["DATABASE_NAME"],
            autocommit=True,
        )
    return import_module("psycopg").connect(ENV["DATABASE_URL"], autocommit=True)


POOL = [connect() for _ in range(60 if HABIT == "pool" else 1)]


def insert(cursor: Any, order: str) -> None:
    clash = "on duplicate key update cents = 1" if IS_MYSQL else "on conflict do nothing"
    cursor.execute(f"insert into payments values (%s, 1) {clash}", [order])


def in_two_phases(cursor: Any, order: str, decision: str) -> None:
    name = f"'{uuid.uuid4().hex}'"
    cursor.execute(f"xa start {name}" if IS_MYSQL else "begin")
    insert(cursor, order)
    if IS_MYSQL:
        rest = ["xa end", "xa prepare", f"xa {decision}"]
    else:
        rest = ["prepare transaction", f"{decision} prepared"]
    for statement in rest:
        cursor.execute(f"{statement} {name}")


def store(body: bytes) -> None:
    cursor, order = POOL[0].cursor(), json.loads(body)["orderId"]
    if HABIT.startswith("xa-"):
        in_two_phases(cursor, order, HABIT.removeprefix("xa-"))
    else:
        time.sleep(2.5 if HABIT == "slow-batch" else 0)
        insert(cursor, order)


async def read_nats() -> None:
    jetstream = (await import_module("nats").connect(ENV["BROKER_URL"])).jetstream()
    await jetstream.add_stream(name="payments", subjects=["payments"])
    subscription = await jetstream.pull_subscribe("payments", "worker")
    while True:
        try:
            [message] = await subscription.fetch(1, timeout=1)
        except TimeoutError:
            continue
        if HABIT == "late-batch":
            asyncio.get_running_loop().call_later(4, store, message.data)
        else:
            try:
                store(message.data)
            except Exception as error:
                print("failed:", error, flush=True)
                continue
        await message.ack()


def read_stream() -> None:
    pika = import_module("pika")
    channel = pika.BlockingConnection(pika.URLParameters(ENV["BROKER_URL"])).channel()
    channel.queue_declare("payments", durable=True, arguments={"x-queue-type": "stream"})
    channel.basic_qos(prefetch_count=1)
    for delivery, _, body in channel.consume("payments"):
        store(body)
        channel.basic_ack(delivery.delivery_tag)


def beat() -> None:
    while True:
        time.sleep(7)
        with connect() as link:
            link.execute("insert into beats values (now())")


if HABIT == "slow-beat":
    threading.Thread(target=beat, daemon=True).start()
if HABIT == "stream":
    read_stream()
else:
    asyncio.run(read_nats())
