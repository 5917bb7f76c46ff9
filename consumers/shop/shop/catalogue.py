"""Where each behaviour is. A process imports only its own, and so only the libraries it uses."""

import importlib

from shop.behaviour import Behaviour

_NAMES = {
    "wrong.calls": "charge-without-key refund-on-duplicate acks-failed-call same-key-other-amount"
    " protobuf-other-amount",
    "wrong.mail": "check-mail-mark",
    "wrong.messages": "cancel-on-duplicate naks-duplicates half-dead-letter",
    "wrong.mysql": "mysql-json-doubled mysql-mediumint-doubled",
    "wrong.redis": "redis-incrby redis-counter-with-ttl eviction-skipped eviction-skipped-no-key",
    "wrong.rows": "reserve-work-release lock-row-left wrong-parent two-credits long-text-differs",
    "wrong.totals": "doubled-total wallet-upsert json-total json-append date-extended",
    "wrong.unseen": "asynchronous-commit one-asynchronous-commit unlogged-table second-database"
    " truncate-on-duplicate logical-message unknown-protocol optional-cache",
    "right.abrupt": "mail-cut-short",
    "right.calls": "key-in-body key-as-reference signed-call oauth-token protobuf-call",
    "right.django": "django-auto-now",
    "right.ids": "ulid snowflake-id",
    "right.mail": "mark-then-mail",
    "right.mysql": "id-table mysql-json mysql-mediumint",
    "right.outbox": "outbox-marked outbox-deleted",
    "right.redis": "cache-aside cache-warming redis-lock",
    "right.rows": "guarded-credit price-lookups late-table late-partitions ledger"
    " collects-until-deadline",
    "right.sqlalchemy": "row-version",
    "right.tracing": "trace-headers otlp-export",
    "right.workers": "worker-registry",
}

MODULES = {name: module for module, names in _NAMES.items() for name in names.split()}


def load(name: str) -> Behaviour:
    """The behaviour of this name. One with nothing but a handler is written as a function."""
    found = getattr(importlib.import_module(f"shop.{MODULES[name]}"), name.replace("-", "_"))
    return found if isinstance(found, Behaviour) else Behaviour(found)
