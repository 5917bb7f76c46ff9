// A handler of webhooks. On each path, that provider's own library checks the signature.

import { createServer, type IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { verify } from "@octokit/webhooks-methods";
import { Webhook } from "standardwebhooks";
import Stripe from "stripe";
import { die } from "./common.js";
import { add } from "./totals.js";

const secret = process.env.WEBHOOK_SECRET ?? die("WEBHOOK_SECRET is not set");

type Check = (body: string, headers: Record<string, string>) => unknown;

const checks: Record<string, Check> = {
  "/stripe": (body, headers) =>
    Stripe.webhooks.constructEvent(body, headers["stripe-signature"] ?? "", secret),
  "/standard": (body, headers) => new Webhook(secret).verify(body, headers),
  "/github": (body, headers) => verify(secret, body, headers["x-hub-signature-256"] ?? ""),
};

async function handle(request: IncomingMessage): Promise<number> {
  const [check, body] = [checks[request.url ?? ""], await text(request)];
  if (!check) return 404;
  try {
    if (!(await check(body, request.headers as Record<string, string>))) return 400;
  } catch (error) {
    console.warn("refused an event:", error);
    return 400;
  }
  const { id, amount } = JSON.parse(body).data.object;
  await add({ orderId: id, cents: amount });
  return 200;
}

createServer(async (request, response) => {
  response.statusCode = await handle(request).catch((error) => {
    console.error(error);
    return 500;
  });
  response.end();
}).listen(process.env.PORT);
