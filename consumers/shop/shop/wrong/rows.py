"""Bugs that leave the right number of payments, and something else amiss."""

from shop.order import Order
from shop.postgres import database, number, store_payment

GREETING = (
    "Dear customer, thank you for shopping with us. We have looked at your order with the"
    " greatest care, and we are writing to tell you that your payment has been "
)


def reserve_work_release(order: Order) -> None:
    """Makes three commits. Nothing releases the reservation of an attempt that was cut short."""
    db = database()
    reserve = "UPDATE accounts SET reserved = reserved + %s WHERE id = %s"
    db.execute(reserve, (order.cents, order.account))
    store_payment(db, order)
    db.execute(reserve, (-order.cents, order.account))


def lock_row_left(order: Order) -> None:
    """Removes the lock only if this attempt took it, so a crashed attempt's stays for ever."""
    db = database()
    lock = "INSERT INTO locks VALUES (%s) ON CONFLICT DO NOTHING"
    is_holder = db.execute(lock, (order.id,)).rowcount > 0
    store_payment(db, order)
    if is_holder:
        db.execute("DELETE FROM locks WHERE order_id = %s", (order.id,))


def wrong_parent(order: Order) -> None:
    """Looks for an earlier attempt's invoice by its amount, and finds another order's."""
    db = database()
    store_payment(db, order)
    insert = (
        "INSERT INTO invoices (order_id, cents) VALUES (%s, %s) ON CONFLICT DO NOTHING RETURNING id"
    )
    invoice = db.execute(insert, (order.id, order.cents))
    if not invoice.rowcount:
        invoice = db.execute("SELECT min(id) FROM invoices WHERE cents = %s", (order.cents,))
    db.execute(
        "INSERT INTO invoice_lines VALUES (%s, %s, %s) ON CONFLICT DO NOTHING",
        (order.id, number(invoice), order.cents),
    )


def two_credits(order: Order) -> None:
    """Writes as many postings as are missing, but always begins with the credit."""
    db = database()
    store_payment(db, order)
    written = number(db.execute("SELECT count(*) FROM postings WHERE order_id = %s", (order.id,)))
    for line, side in zip(range(written, 2), ["credit", "debit"], strict=False):
        db.execute(
            "INSERT INTO postings VALUES (%s, %s, %s, %s) ON CONFLICT DO NOTHING",
            (order.id, line, side, order.cents),
        )


def long_text_differs(order: Order) -> None:
    """Rewrites the last word of a long letter for a duplicate."""
    db = database()
    with db.transaction():
        outcome = "accepted." if store_payment(db, order) else "declined."
        db.execute(
            "INSERT INTO letters VALUES (%s, %s)"
            " ON CONFLICT (order_id) DO UPDATE SET body = excluded.body",
            (order.id, GREETING + outcome),
        )
