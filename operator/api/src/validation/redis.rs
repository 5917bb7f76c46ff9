//! What the libraries on Redis do not take.

use super::Check;
use crate::{Message, RedisLibrary};

pub(super) fn message(check: &mut Check, owner: &str, message: &Message, library: RedisLibrary) {
    for (name, value) in &message.headers {
        let refusal = match (library, name.as_str()) {
            (RedisLibrary::Streams, "body") => {
                "the entry's field body is the message's body; put the value there"
            }
            (RedisLibrary::BullMq, "attempts" | "backoff") if value.parse::<u32>().is_err() => {
                "must be a whole number: a count for attempts, and milliseconds for backoff"
            }
            (RedisLibrary::BullMq, "attempts" | "backoff" | "jobId" | "name") => continue,
            (RedisLibrary::BullMq, _) => {
                "a job of BullMQ has only the headers name, jobId, attempts and backoff"
            }
            _ => continue,
        };
        check.refuse(format_args!("{owner}.headers.{name}"), refusal);
    }
    check.that(
        library != RedisLibrary::BullMq
            || (message.body_base64.is_none() && message.encode.is_none()),
        owner,
        "a job of BullMQ carries only JSON; put its data in body",
    );
}
