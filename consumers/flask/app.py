"""A Flask service that stores the payment of each Stripe event in PostgreSQL, once per event.

wrong  looks for the payment, and stores it if it is new. Two deliveries at once both find nothing.
fixed  notes the event under a unique key, in the payment's own transaction.
"""

import argparse
import os

import psycopg
import stripe
from flask import Flask, abort, request

app = Flask(__name__)


@app.post("/stripe")
def receive() -> str:
    """Stores an event's payment, unless it has been stored."""
    signature, secret = request.headers["Stripe-Signature"], os.environ["WEBHOOK_SECRET"]
    try:
        stripe.WebhookSignature.verify_header(request.get_data(as_text=True), signature, secret)
    except stripe.SignatureVerificationError:
        abort(400)
    event = request.get_json()
    key, cents = event["id"], event["data"]["object"]["amount"]
    with psycopg.connect(os.environ["DATABASE_URL"]) as db:
        if app.config["FORM"] == "wrong":
            is_new = db.execute("SELECT 1 FROM payments WHERE event = %s", [key]).rowcount == 0
        else:
            noted = db.execute("INSERT INTO events VALUES (%s) ON CONFLICT DO NOTHING", [key])
            is_new = noted.rowcount == 1
        if is_new:
            db.execute("INSERT INTO payments VALUES (%s, %s)", [key, cents])
    return ""


def main() -> None:
    """Serves in the chosen form."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("form", choices=["wrong", "fixed"])
    app.config["FORM"] = parser.parse_args().form
    app.run(host="0.0.0.0", port=int(os.environ["PORT"]))


if __name__ == "__main__":
    main()
