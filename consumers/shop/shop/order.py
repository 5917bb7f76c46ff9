"""The one kind of message."""

import json
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Order:
    """An order that an account has paid for. `body` is the message as it came."""

    id: str
    account: str
    cents: int
    body: bytes

    @classmethod
    def parse(cls, body: bytes) -> Self:
        """Raises ValueError for a malformed message."""
        match json.loads(body):
            case {"orderId": str(order_id), "account": str(account), "cents": int(cents)}:
                return cls(order_id, account, cents, body)
        raise ValueError("an order needs orderId, account and cents")

    def summary(self) -> dict[str, object]:
        """What other services are told of it."""
        return {"orderId": self.id, "cents": self.cents}
