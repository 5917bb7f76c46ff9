// Sends a few bytes to each address, as a consumer would, and prints what came of it.

import { createSocket } from "node:dgram";
import { once } from "node:events";
import { connect } from "node:net";

/** @param {string} address */
async function dial(address) {
  const url = new URL(address);
  if (url.protocol.startsWith("http")) {
    await (await fetch(url, { method: "POST", body: "{}" })).text();
  } else if (url.protocol === "udp:") {
    const sender = createSocket("udp4");
    sender.send("hello", Number(url.port), url.hostname, () => sender.close());
    await once(sender, "close");
  } else {
    const stream = url.port ? connect(Number(url.port), url.hostname) : connect(url.pathname);
    await once(stream.end("\0hello").resume(), "close");
  }
}

for (const address of process.argv.slice(2)) {
  await dial(address).then(
    () => console.log("done", address),
    (error) => console.log("failed", address, error.cause?.message ?? error.message),
  );
}
