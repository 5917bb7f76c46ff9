// Stores each payment from a RabbitMQ queue in PostgreSQL, once per order.
//
//   wrong  logs a database error and acknowledges all the same, which loses the payment.
//   fixed  returns the message to the queue.
//
// With --charge it first charges the card at PSP_URL, and both forms return the message on an error.
//
//   wrong    makes up an idempotency key for each attempt.
//   keyless  sends none.
//   fixed    uses the order as the key.
//
// With --sqs it reads from SQS and stores in MySQL, and is wrong or fixed as it is by default.
//
// With --bullmq it takes jobs from Redis, and with --webhooks it is a web service. It adds them to a total.
//
//   wrong  adds every delivery.
//   fixed  adds only the first of an order.

import { die, form, option } from "./common.js";

const modules: Record<string, string> = {
  "": "./rabbitmq.js",
  "--charge": "./rabbitmq.js",
  "--sqs": "./sqs.js",
  "--bullmq": "./bullmq.js",
  "--webhooks": "./webhooks.js",
};
const forms = ["wrong", "fixed", ...(option === "--charge" ? ["keyless"] : [])];
const chosen = modules[option ?? ""];
if (!forms.includes(form ?? "") || !chosen) {
  die("usage: consumer wrong|fixed [--charge|--sqs|--bullmq|--webhooks], or keyless --charge");
}
process.on("SIGTERM", () => process.exit());
await import(chosen);
