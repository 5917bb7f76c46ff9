"""SQLAlchemy's ORM, whose version column works as Hibernate's @Version does."""

import os
from datetime import UTC, datetime

from sqlalchemy import DateTime, create_engine, make_url
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from shop.order import Order

_engine = create_engine(make_url(os.environ["DATABASE_URL"]).set(drivername="postgresql+psycopg"))


class Base(DeclarativeBase):
    """The registry of mapped classes."""


class Purchase(Base):
    """A row under an optimistic lock."""

    __tablename__ = "purchases"

    order_id: Mapped[str] = mapped_column(primary_key=True)
    cents: Mapped[int]
    updated_at: Mapped[datetime] = mapped_column(DateTime(timezone=True))
    version: Mapped[int] = mapped_column()

    __mapper_args__ = {"version_id_col": version}  # noqa: RUF012


def row_version(order: Order) -> None:
    """A redelivery saves the row again, which moves its version. A race's loser is retried."""
    with Session(_engine) as session, session.begin():
        session.merge(Purchase(order_id=order.id, cents=order.cents, updated_at=datetime.now(UTC)))
