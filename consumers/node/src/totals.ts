// Adds a payment to a total in PostgreSQL. Only the fixed form does so once per order.

import pg from "pg";
import { die, form, type Payment } from "./common.js";

const db = new pg.Pool({
  connectionString: process.env.DATABASE_URL ?? die("DATABASE_URL is not set"),
});
db.on("error", (error) => console.warn("an idle connection broke:", error));

export async function add({ orderId, cents }: Payment): Promise<void> {
  if (form === "wrong") {
    await db.query("UPDATE totals SET cents = cents + $1", [cents]);
    return;
  }
  await db.query(
    `WITH first AS (INSERT INTO payments VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING cents)
     UPDATE totals SET cents = totals.cents + first.cents FROM first`,
    [orderId, cents],
  );
}
