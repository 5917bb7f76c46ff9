"""Right behaviours that need only PostgreSQL."""

import os

from shop.behaviour import Behaviour
from shop.order import Order
from shop.postgres import database, number, store_payment

ACK_WAIT_SECONDS = 1


def guarded_credit(order: Order) -> None:
    """Updates the account in the payment's transaction."""
    db = database()
    with db.transaction():
        if store_payment(db, order):
            db.execute(
                "UPDATE accounts SET cents = cents + %s WHERE id = %s", (order.cents, order.account)
            )


def price_lookups(order: Order) -> None:
    """Reads a price as many times as `LOOKUPS` says, and then stores the payment."""
    db = database()
    for _ in range(int(os.environ.get("LOOKUPS", "0"))):
        db.execute("SELECT cents FROM prices WHERE item = %s", ("postage",))
    store_payment(db, order)


def late_table(order: Order) -> None:
    """Keeps a total in a table that it makes when an order first needs it."""
    db = database()
    if not db.execute("SELECT 1 FROM pg_tables WHERE tablename = 'takings'").rowcount:
        with db.transaction():
            db.execute("SELECT pg_advisory_xact_lock(hashtext('takings'))")
            db.execute("CREATE TABLE IF NOT EXISTS takings (till text PRIMARY KEY, cents bigint)")
            db.execute("INSERT INTO takings VALUES ('web', 0) ON CONFLICT DO NOTHING")
    with db.transaction():
        if store_payment(db, order):
            db.execute("UPDATE takings SET cents = cents + %s WHERE till = 'web'", (order.cents,))


def late_partitions(order: Order) -> None:
    """Adds and updates a row in a table that gets a new partition every few orders."""
    db = database()
    job = number(db.execute("SELECT next_job()"))
    with db.transaction():
        if store_payment(db, order):
            db.execute("INSERT INTO jobs VALUES (%s, %s, 'working')", (job, order.id))
            db.execute("UPDATE jobs SET state = 'done' WHERE id = %s", (job,))


def ledger(order: Order) -> None:
    """Books two entries under a serial transfer. Each holds its account's running balance."""
    db = database()
    with db.transaction():
        insert = "INSERT INTO transfers (order_id) VALUES (%s) ON CONFLICT DO NOTHING RETURNING id"
        inserted = db.execute(insert, (order.id,))
        if not inserted.rowcount:
            return
        transfer = number(inserted)
        # All transfers lock the shop's account first, so no two can deadlock.
        for account, cents in [("shop", order.cents), (order.account, -order.cents)]:
            move = "UPDATE accounts SET cents = cents + %s WHERE id = %s RETURNING cents"
            balance = number(db.execute(move, (cents, account)))
            db.execute(
                "INSERT INTO entries (transfer_id, account, cents, balance)"
                " VALUES (%s, %s, %s, %s)",
                (transfer, account, cents, balance),
            )


def _store(order: Order) -> None:
    store_payment(database(), order)


# The broker delivers each message again just before its ack, with no fault at all.
collects_until_deadline = Behaviour(
    _store, collect_seconds=ACK_WAIT_SECONDS, ack_wait_seconds=ACK_WAIT_SECONDS
)
