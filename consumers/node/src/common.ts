// What the consumers of all brokers share.

export const [form, option] = process.argv.slice(2);

export const RETRY_DELAY_MS = 250;

export interface Payment {
  orderId: string;
  cents: number;
}

export function die(reason: unknown): never {
  console.error(reason);
  process.exit(1);
}

export function parse(body: string): Payment | undefined {
  try {
    const { orderId, cents } = JSON.parse(body);
    return typeof orderId === "string" && Number.isInteger(cents) ? { orderId, cents } : undefined;
  } catch {
    return undefined;
  }
}
