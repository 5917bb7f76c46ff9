// BullMQ, with its default settings.

import { Worker } from "bullmq";
import { die, type Payment } from "./common.js";
import { add } from "./totals.js";

const url = process.env.BROKER_URL ?? die("BROKER_URL is not set");
const worker = new Worker<Payment>("payments", (job) => add(job.data), { connection: { url } });
worker.on("error", (error) => console.warn(error));
