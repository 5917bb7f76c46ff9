// A handler of Stripe's webhooks, which Stripe's own library checks the signatures of.

import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import Stripe from "stripe";
import { die } from "./common.js";
import { add } from "./totals.js";

const secret = process.env.STRIPE_WEBHOOK_SECRET ?? die("STRIPE_WEBHOOK_SECRET is not set");

async function handle(body: Buffer, signature: string | string[]): Promise<number> {
  let event: Stripe.Event;
  try {
    event = Stripe.webhooks.constructEvent(body, signature, secret);
  } catch (error) {
    console.warn("refused an event:", error);
    return 400;
  }
  if (event.type === "payment_intent.succeeded") {
    await add({ orderId: event.data.object.id, cents: event.data.object.amount });
  }
  return 200;
}

createServer(async (request, response) => {
  try {
    const signature = request.headers["stripe-signature"] ?? "";
    response.statusCode = await handle(await buffer(request), signature);
  } catch (error) {
    console.error(error);
    response.statusCode = 500;
  }
  response.end();
}).listen(process.env.PORT);
