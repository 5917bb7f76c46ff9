//! `spec.message` and `spec.messages`.

use super::Check;
use super::broker::topic_name;
use super::{redis, sqs, webhooks};
use crate::placeholders::{self, MESSAGE_NAMES};
use crate::schema::is_default;
use crate::{BrokerKind, Encoding, ExperimentSpec, Message, RedisLibrary, StubProtocol, limits};

pub(super) fn messages(check: &mut Check, spec: &ExperimentSpec) {
    let has_one = !is_default(&spec.message);
    check.that(
        has_one == spec.messages.is_empty(),
        "message",
        "set exactly one of message and messages",
    );
    if has_one {
        message(check, "message", &spec.message, spec);
    }
    check.entries("messages", spec.messages.len(), limits::MESSAGES);
    for (i, one) in spec.messages.iter().enumerate() {
        message(check, &format!("messages[{i}]"), one, spec);
    }
}

fn message(check: &mut Check, owner: &str, message: &Message, spec: &ExperimentSpec) {
    let (broker, kind) = (&spec.broker, spec.broker.kind);
    let (field, destination) = (&format!("{owner}.destination"), &message.destination);
    check.template(field, destination, 255);
    match kind {
        BrokerKind::Sqs => sqs::message(check, owner, message),
        BrokerKind::RabbitMq => {}
        BrokerKind::Http => webhooks::message(check, owner, message),
        BrokerKind::Redis => {
            redis::message(check, owner, message, broker.library.unwrap_or_default())
        }
        _ if destination.is_empty() => {}
        BrokerKind::Nats => check.that(
            !destination.contains(char::is_whitespace)
                && destination
                    .split('.')
                    .all(|token| !matches!(token, "" | "*" | ">")),
            field,
            "must be one subject, with no space, wildcard or empty token",
        ),
        BrokerKind::Kafka => topic_name(check, field, destination),
    }

    let properties = message.properties.to_map();
    let amqp = kind == BrokerKind::RabbitMq;
    check.that(
        amqp || message.exchange.is_none(),
        format!("{owner}.exchange"),
        "only RabbitMQ has exchanges",
    );
    check.that(
        amqp || broker.library == Some(RedisLibrary::Celery) || properties.is_empty(),
        format!("{owner}.properties"),
        "only RabbitMQ and Celery have properties; use headers",
    );
    check.that(
        kind == BrokerKind::Kafka || broker.is_fifo(destination) || message.key.is_none(),
        format!("{owner}.key"),
        "only Kafka has keys, and SQS for a FIFO queue; a routing key or a subject goes in destination",
    );
    if let Some(mode) = message.properties.delivery_mode {
        check.range(format!("{owner}.properties.deliveryMode"), mode.into(), 2);
    }
    for (name, value) in &properties {
        check.template(format_args!("{owner}.properties.{name}"), value, 255);
    }
    let headers = &message.headers;
    check.entries(format!("{owner}.headers"), headers.len(), limits::LIST);
    for (name, value) in headers {
        let field = format!("{owner}.headers.{name}");
        check.that(
            (1..=255).contains(&name.len()),
            &field,
            "a header's name must have 1 to 255 bytes",
        );
        check.placeholders(&field, value, &MESSAGE_NAMES);
        if kind == BrokerKind::Nats {
            let legal = name.bytes().all(|b| b.is_ascii_graphic() && b != b':')
                && !value.contains(['\r', '\n']);
            check.that(
                legal,
                &field,
                "a NATS header is one line, with no space or colon in its name",
            );
        }
    }

    check.that(
        message.body.is_some() != message.body_base64.is_some(),
        owner,
        "set exactly one of body and bodyBase64",
    );
    for (name, text) in [
        ("body", &message.body),
        ("key", &message.key),
        ("exchange", &message.exchange),
    ] {
        let text = text.as_deref().unwrap_or_default();
        check.template(format!("{owner}.{name}"), text, limits::BODY);
    }
    if let Some(encoded) = &message.body_base64 {
        check.bytes(format!("{owner}.bodyBase64"), encoded, limits::BODY);
        if let Err(error) = placeholders::decode(encoded) {
            check.refuse(format!("{owner}.bodyBase64"), error);
        }
    }
    if let Some(how) = &message.encode {
        let field = format!("{owner}.encode");
        check.that(
            message.body.is_some(),
            &field,
            "it encodes a JSON body, so set body in place of bodyBase64",
        );
        encoding(check, &field, how, spec);
    }
    if let Some(sql) = &message.given {
        let field = format!("{owner}.given");
        check.filled(&field, sql);
        check.template(&field, sql, limits::QUERY);
    }
}

fn encoding(check: &mut Check, field: &str, how: &Encoding, spec: &ExperimentSpec) {
    check.that(
        how.protobuf.is_some() != how.avro.is_some(),
        field,
        "set exactly one of protobuf and avro",
    );
    check.that(
        how.avro.is_none() || (how.r#type.is_none() && how.imports.is_empty()),
        field,
        "only protobuf has a type and imports",
    );
    check.that(
        spec.broker.kind != BrokerKind::Sqs,
        field,
        "SQS carries only text; put in body what the producer would send",
    );
    check.bytes_if_set(format!("{field}.protobuf"), &how.protobuf, limits::TEXT);
    check.bytes_if_set(format!("{field}.avro"), &how.avro, limits::TEXT);
    check.entries(format!("{field}.imports"), how.imports.len(), limits::LIST);
    if let Some(name) = &how.registry {
        check.that(
            (spec.stubs.iter())
                .any(|stub| stub.name == *name && stub.protocol == StubProtocol::Http),
            format!("{field}.registry"),
            format!(
                "there is no HTTP stub of this name; add {{name: {name}, port: 8081}} to stubs"
            ),
        );
    }
}
