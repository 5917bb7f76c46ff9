// The payment provider's one call.

const LIMIT_MS = 30_000;

/** Charges the card. The provider takes calls with the same key for one. */
export async function charge(provider: string, payment: object, key?: string): Promise<void> {
  const response = await fetch(new URL("/charges", provider), {
    method: "POST",
    headers: { "Content-Type": "application/json", ...(key && { "Idempotency-Key": key }) },
    body: JSON.stringify(payment),
    signal: AbortSignal.timeout(LIMIT_MS),
  });
  const answer = await response.text();
  if (!response.ok) throw new Error(`the provider answered ${response.status}: ${answer}`);
}
