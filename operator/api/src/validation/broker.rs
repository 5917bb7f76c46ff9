//! `spec.broker`.

use super::Check;
use crate::{Broker, BrokerKind, Topology, limits};

pub(super) fn broker(check: &mut Check, broker: &Broker) {
    check.filled_if_set("broker.image", &broker.image);
    for (field, value) in [
        ("broker.user", &broker.user),
        ("broker.password", &broker.password),
    ] {
        check.filled_if_set(field, value);
    }
    if broker.kind == BrokerKind::Kafka {
        sasl_login(check, broker);
    }
    for (key, value) in &broker.config {
        let field = format!("broker.config.{key}");
        let plain = !key.is_empty()
            && key
                .bytes()
                .all(|b| b.is_ascii_alphanumeric() || b"._-".contains(&b));
        check.that(
            plain,
            &field,
            "a key may hold only letters, digits, dots, dashes and underscores",
        );
        check.that(!value.contains(['\n', '\r']), &field, "must be one line");
    }
    topology(check, &broker.topology, broker.kind);
}

/// The login stands in a JAAS entry, which a pod gets through a variable.
fn sasl_login(check: &mut Check, broker: &Broker) {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    check.that(
        broker.user.iter().all(|user| user.chars().all(is_plain)),
        "broker.user",
        "on Kafka it may hold only letters, digits, dashes and underscores",
    );
    let is_safe = |c: char| c.is_ascii_graphic() && !"\"\\$".contains(c);
    check.that(
        broker.password.iter().all(|word| word.chars().all(is_safe)),
        "broker.password",
        "on Kafka it must be ASCII with no space, quote, backslash or dollar sign",
    );
}

fn topology(check: &mut Check, topology: &Topology, kind: BrokerKind) {
    let Topology {
        queues,
        exchanges,
        bindings,
        streams,
        topics,
    } = topology;
    let lists: [(_, _, Vec<_>); 4] = [
        (
            "queues",
            BrokerKind::RabbitMq,
            queues.iter().map(|queue| &queue.name).collect(),
        ),
        (
            "exchanges",
            BrokerKind::RabbitMq,
            exchanges.iter().map(|exchange| &exchange.name).collect(),
        ),
        (
            "streams",
            BrokerKind::Nats,
            streams.iter().map(|stream| &stream.name).collect(),
        ),
        (
            "topics",
            BrokerKind::Kafka,
            topics.iter().map(|topic| &topic.name).collect(),
        ),
    ];
    for (list, owner, names) in lists {
        let field = format!("broker.topology.{list}");
        check.that(
            names.is_empty() || kind == owner || (list, kind) == ("queues", BrokerKind::Sqs),
            &field,
            match list {
                "queues" => "only RabbitMQ and SQS have queues".into(),
                _ => format!("only {owner} has {list}"),
            },
        );
        check.entries(&field, names.len(), limits::LIST);
        check.unique(&field, "name", names.iter().copied());
        for (i, name) in names.iter().enumerate() {
            check.filled(format_args!("{field}[{i}].name"), name);
            check.bytes(format_args!("{field}[{i}].name"), name, 255);
        }
    }

    let field = "broker.topology.bindings";
    check.that(
        bindings.is_empty() || kind == BrokerKind::RabbitMq,
        field,
        "only RabbitMQ has bindings",
    );
    check.entries(field, bindings.len(), limits::LIST);
    for (i, binding) in bindings.iter().enumerate() {
        check.filled(format_args!("{field}[{i}].exchange"), &binding.exchange);
        check.filled(format_args!("{field}[{i}].queue"), &binding.queue);
    }

    let arguments: [(_, Vec<_>); 3] = [
        (
            "queues",
            queues.iter().map(|queue| &queue.arguments).collect(),
        ),
        (
            "exchanges",
            exchanges
                .iter()
                .map(|exchange| &exchange.arguments)
                .collect(),
        ),
        (
            "bindings",
            bindings.iter().map(|binding| &binding.arguments).collect(),
        ),
    ];
    for (list, tables) in arguments {
        for (i, table) in tables.into_iter().enumerate() {
            for (key, value) in table {
                check.that(
                    value.is_string() || value.is_number() || value.is_boolean(),
                    format_args!("broker.topology.{list}[{i}].arguments.{key}"),
                    "must be a string, a number or a boolean",
                );
            }
        }
    }

    for (i, stream) in streams.iter().enumerate() {
        check.that(
            !stream.name.contains([' ', '.', '*', '>', '/', '\\']),
            format_args!("broker.topology.streams[{i}].name"),
            "must not hold a space, a dot, a wildcard or a slash",
        );
    }
    for (i, topic) in topics.iter().enumerate() {
        topic_name(
            check,
            &format!("broker.topology.topics[{i}].name"),
            &topic.name,
        );
        check.range(
            format_args!("broker.topology.topics[{i}].partitions"),
            topic.partitions,
            limits::PARTITIONS,
        );
    }
}

pub(super) fn topic_name(check: &mut Check, field: &str, name: &str) {
    let legal = name.len() <= 249
        && name
            .bytes()
            .all(|b| b.is_ascii_alphanumeric() || b"._-".contains(&b));
    check.that(
        legal,
        field,
        "a topic's name is at most 249 letters, digits, dots, dashes and underscores",
    );
}
