// Exports a span for each payment in OTLP's JSON, in batches on a timer, as an SDK does.

import { randomBytes } from "node:crypto";

const PERIOD_MS = 200;

const collector = process.env.OTEL_EXPORTER_OTLP_ENDPOINT;
const finished: object[] = [];

/** Notes that a payment has been handled. */
export function trace(orderId: string): void {
  if (!collector) return;
  finished.push({
    traceId: randomBytes(16).toString("hex"),
    spanId: randomBytes(8).toString("hex"),
    name: `pay ${orderId}`,
    endTimeUnixNano: `${Date.now()}000000`,
  });
}

setInterval(() => {
  const spans = finished.splice(0);
  if (spans.length === 0) return;
  fetch(new URL("/v1/traces", collector), {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans }] }] }),
  }).catch((error) => console.warn("lost some spans:", error));
}, PERIOD_MS).unref();
