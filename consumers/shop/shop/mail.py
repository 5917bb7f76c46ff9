"""Mail to customers."""

import os
import smtplib
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from urllib.parse import urlsplit

from shop.order import Order

DOMAIN = "shop.example"
TIMEOUT_SECONDS = 30


def send_receipt(order: Order) -> None:
    """Returns once the mail server has taken the receipt."""
    mail = EmailMessage()
    mail["From"] = f"receipts@{DOMAIN}"
    mail["To"] = f"{order.account}@customers.example"
    mail["Subject"] = f"Order {order.id}"
    mail["Date"] = formatdate()
    mail["Message-ID"] = make_msgid(domain=DOMAIN)
    mail.set_content(f"Thank you for your payment of {order.cents} cents.")

    url = urlsplit(os.environ["MAIL_URL"])
    server = smtplib.SMTP(url.hostname or "", url.port or 25, DOMAIN, TIMEOUT_SECONDS)
    try:
        server.send_message(mail)
    finally:
        # With no QUIT, whose failure would make a mail that was sent look unsent.
        server.close()
