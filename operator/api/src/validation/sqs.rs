//! What SQS does not take.

use super::{Check, is_plain};
use crate::{BrokerKind, ExperimentSpec, Message, limits, placeholders};

const MOST_ATTRIBUTES: usize = 10;

pub(super) fn sqs(check: &mut Check, spec: &ExperimentSpec) {
    if spec.broker.kind != BrokerKind::Sqs {
        return;
    }
    for (i, queue) in spec.broker.topology.queues.iter().enumerate() {
        let field = format!("broker.topology.queues[{i}]");
        queue_name(check, &format!("{field}.name"), &queue.name);
        if let Err(why) = queue.redrive() {
            check.refuse(format_args!("{field}.arguments.RedrivePolicy"), why);
        }
    }
}

pub(super) fn message(check: &mut Check, owner: &str, message: &Message) {
    if !message.destination.is_empty() {
        queue_name(check, &format!("{owner}.destination"), &message.destination);
    }
    let attributes = message.headers.len();
    check.entries(format!("{owner}.headers"), attributes, MOST_ATTRIBUTES);
    let decoded = message.body_base64.as_deref().map(placeholders::decode);
    let decoded = decoded.and_then(Result::ok);
    let sizes = [
        ("body", message.body.as_ref().map(String::len)),
        ("bodyBase64", decoded.as_ref().map(Vec::len)),
    ];
    for (name, size) in sizes.map(|(name, size)| (name, size.unwrap_or(0))) {
        check.that(
            size <= limits::SQS_BODY,
            format_args!("{owner}.{name}"),
            format_args!(
                "has {size} bytes, and SQS takes at most {}",
                limits::SQS_BODY
            ),
        );
    }
    check.that(
        decoded.is_none_or(|body| str::from_utf8(&body).is_ok()),
        format_args!("{owner}.bodyBase64"),
        "SQS carries only text; put in body what the producer would send",
    );
}

fn queue_name(check: &mut Check, field: &str, name: &str) {
    let stem = name.strip_suffix(".fifo").unwrap_or(name);
    let form = "must be a queue's name, and not its URL: at most 80 letters, digits, dashes and \
                underscores, with .fifo at the end for a FIFO queue";
    check.that(name.len() <= 80 && is_plain(stem, "_-"), field, form);
}
