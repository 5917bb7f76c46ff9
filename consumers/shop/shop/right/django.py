"""Django's ORM."""

import os
from datetime import datetime
from urllib.parse import unquote, urlsplit

import django
from django.conf import settings
from django.db import Error, connection, models

from shop.order import Order

_url = urlsplit(os.environ["DATABASE_URL"])
settings.configure(
    DATABASES={
        "default": {
            "ENGINE": "django.db.backends.postgresql",
            "HOST": _url.hostname,
            "PORT": _url.port,
            "USER": unquote(_url.username or ""),
            "PASSWORD": unquote(_url.password or ""),
            "NAME": _url.path.lstrip("/"),
        }
    },
    TIME_ZONE="UTC",
)
django.setup()


class Sale(models.Model):
    """A row with the usual serial id and two timestamps."""

    id: "models.BigAutoField[int, int]" = models.BigAutoField(primary_key=True)
    order_id: "models.TextField[str, str]" = models.TextField(unique=True)
    cents: "models.IntegerField[int, int]" = models.IntegerField()
    created: "models.DateTimeField[datetime, datetime]" = models.DateTimeField(auto_now_add=True)
    modified: "models.DateTimeField[datetime, datetime]" = models.DateTimeField(auto_now=True)

    class Meta:
        app_label = "shop"


def django_auto_now(order: Order) -> None:
    """A redelivery saves the same values again, which moves `modified`."""
    try:
        Sale.objects.update_or_create(order_id=order.id, defaults={"cents": order.cents})
    except Error:
        # Outside a request, Django does not replace a broken connection by itself.
        connection.close()
        raise
