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

import { die, form, option } from "./common.js";

const forms = ["wrong", "fixed", ...(option === "--charge" ? ["keyless"] : [])];
if (!forms.includes(form ?? "") || (option && !["--charge", "--sqs"].includes(option))) {
  die("usage: consumer wrong|fixed [--charge|--sqs], or keyless --charge");
}
process.on("SIGTERM", () => process.exit());
await (option === "--sqs" ? import("./sqs.js") : import("./rabbitmq.js"));
