"""Books a shipment for each paid order. Its addresses for Kafka are built in."""

import os
from typing import Any

import psycopg
from confluent_kafka import Consumer
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext

TOPIC = "orders.paid"


def book(database: psycopg.Connection[Any], order: dict[str, Any]) -> None:
    with database.transaction():
        added = database.execute(
            "insert into shipments values (%(order_id)s, %(parcels)s) on conflict do nothing",
            order,
        )
        if added.rowcount:
            database.execute(
                "update parcel_counts set parcels = parcels + %(parcels)s"
                " where carrier = %(carrier)s",
                order,
            )


def main() -> None:
    database = psycopg.connect(os.environ["SHIPMENTS_DSN"], autocommit=True)
    decode = AvroDeserializer(SchemaRegistryClient({"url": "http://localhost:8085"}))
    consumer = Consumer(
        {
            "bootstrap.servers": "localhost:29092",
            "group.id": "shipments",
            "auto.offset.reset": "earliest",
            "enable.auto.commit": False,
        }
    )
    consumer.subscribe([TOPIC])
    while True:
        record = consumer.poll(1)
        if record is not None and not record.error():
            book(database, decode(record.value(), SerializationContext(TOPIC, MessageField.VALUE)))
            consumer.commit(message=record, asynchronous=False)


if __name__ == "__main__":
    main()
