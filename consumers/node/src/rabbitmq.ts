// RabbitMQ and PostgreSQL.

import { randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { type ConsumeMessage, connect } from "amqplib";
import { Pool } from "pg";
import { die, form, option, parse, RETRY_DELAY_MS } from "./common.js";
import { charge } from "./psp.js";
import { trace } from "./traces.js";

const QUEUE = "payments";
const provider = option && (process.env.PSP_URL || die("PSP_URL is not set"));

const db = new Pool({ connectionString: process.env.DATABASE_URL });
db.on("error", (error) => console.warn("lost an idle database connection:", error.message));

// Without its broker the process ends, and whatever runs it starts another.
const broker = await connect(process.env.BROKER_URL ?? die("BROKER_URL is not set"));
broker.on("error", die);
const channel = await broker.createChannel();
channel.on("error", die);
channel.on("close", () => die("the channel closed"));

async function handle(message: ConsumeMessage): Promise<void> {
  const payment = parse(message.content.toString());
  if (!payment) {
    console.error("rejected a malformed payment");
    return channel.reject(message, false);
  }
  try {
    if (provider) {
      const key = form === "fixed" ? payment.orderId : randomUUID();
      await charge(provider, payment, form === "keyless" ? undefined : key);
    }
    await db.query(
      "INSERT INTO payments (order_id, cents) VALUES ($1, $2) ON CONFLICT DO NOTHING",
      [payment.orderId, payment.cents],
    );
  } catch (error) {
    console.error(`could not store ${payment.orderId}:`, error);
    if (form === "fixed" || provider) {
      await delay(RETRY_DELAY_MS);
      return channel.nack(message);
    }
  }
  trace(payment.orderId);
  channel.ack(message);
}

await channel.assertQueue(QUEUE, { durable: true });
await channel.prefetch(10);
await channel.consume(QUEUE, (message) => {
  handle(message ?? die("the broker cancelled the subscription")).catch(die);
});
