import amqp from "amqplib";
import pg from "pg";

const database = new pg.Pool({ connectionString: process.env.DATABASE_URL });
const broker = await amqp.connect(process.env.AMQP_URL);
// A supervisor starts the worker again.
broker.on("close", () => process.exit(1));

const channel = await broker.createChannel();
const { queue } = await channel.assertQueue(process.env.PAYMENTS_QUEUE);
await channel.assertExchange("orders", "topic");
await channel.bindQueue(queue, "orders", "order.placed");
await channel.prefetch(1);

async function pay(order) {
  await database.query(
    `insert into payments (order_id, customer_id, cents)
     values ($1, $2, $3)`,
    [order.orderId, order.customerId, order.cents],
  );
}

await channel.consume(queue, async (message) => {
  // The broker has cancelled the subscription.
  if (message === null) process.exit(1);
  try {
    await pay(JSON.parse(message.content));
    channel.ack(message);
  } catch (error) {
    console.error(error);
    setTimeout(() => channel.nack(message), 200);
  }
});
