//! `spec.broker`.

use super::{Check, is_plain};
use crate::{Broker, BrokerKind, Topology, limits};

type Arguments = std::collections::BTreeMap<String, serde_json::Value>;

pub(super) fn broker(check: &mut Check, broker: &Broker) {
    check.filled_if_set("broker.image", &broker.image);
    check.filled_if_set("broker.user", &broker.user);
    check.filled_if_set("broker.password", &broker.password);
    if broker.kind == BrokerKind::Kafka {
        sasl_login(check, broker);
    }
    check.that(
        broker.library.is_none() || broker.kind == BrokerKind::Redis,
        "broker.library",
        "only Redis has a library; take it out, or set broker.kind: Redis",
    );
    for (key, value) in &broker.config {
        let field = format!("broker.config.{key}");
        check.that(
            !key.is_empty() && is_plain(key, "._-"),
            &field,
            "a key may hold only letters, digits, dots, dashes and underscores",
        );
        check.that(!value.contains(['\n', '\r']), &field, "must be one line");
    }
    topology(check, &broker.topology, broker.kind);
}

/// The login stands in a JAAS entry, which a pod gets through a variable.
fn sasl_login(check: &mut Check, broker: &Broker) {
    check.that(
        broker.user.iter().all(|user| is_plain(user, "_-")),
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
    let rabbitmq = BrokerKind::RabbitMq;
    named_list(check, kind, "queues", rabbitmq, queues, |one| &one.name);
    named_list(check, kind, "exchanges", rabbitmq, exchanges, |one| {
        &one.name
    });
    named_list(check, kind, "streams", BrokerKind::Nats, streams, |one| {
        &one.name
    });
    named_list(check, kind, "topics", BrokerKind::Kafka, topics, |one| {
        &one.name
    });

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

    arguments(check, "queues", queues.iter().map(|one| &one.arguments));
    arguments(
        check,
        "exchanges",
        exchanges.iter().map(|one| &one.arguments),
    );
    arguments(check, "bindings", bindings.iter().map(|one| &one.arguments));

    for (i, stream) in streams.iter().enumerate() {
        check.that(
            !stream.name.contains([' ', '.', '*', '>', '/', '\\']),
            format_args!("broker.topology.streams[{i}].name"),
            "must not hold a space, a dot, a wildcard or a slash",
        );
    }
    for (i, topic) in topics.iter().enumerate() {
        let field = format!("broker.topology.topics[{i}]");
        topic_name(check, &format!("{field}.name"), &topic.name);
        check.range(field + ".partitions", topic.partitions, limits::PARTITIONS);
    }
}

/// A list of the topology that only the broker `owner` has.
fn named_list<T>(
    check: &mut Check,
    kind: BrokerKind,
    list: &str,
    owner: BrokerKind,
    items: &[T],
    name: fn(&T) -> &String,
) {
    let field = format!("broker.topology.{list}");
    check.that(
        items.is_empty() || kind == owner || (list, kind) == ("queues", BrokerKind::Sqs),
        &field,
        match list {
            "queues" => "only RabbitMQ and SQS have queues".into(),
            _ => format!("only {owner} has {list}"),
        },
    );
    check.entries(&field, items.len(), limits::LIST);
    check.unique(&field, "name", items.iter().map(name));
    for (i, name) in items.iter().map(name).enumerate() {
        check.filled(format_args!("{field}[{i}].name"), name);
        check.bytes(format_args!("{field}[{i}].name"), name, 255);
    }
}

fn arguments<'a>(check: &mut Check, list: &str, tables: impl Iterator<Item = &'a Arguments>) {
    for (i, table) in tables.enumerate() {
        for (key, value) in table {
            check.that(
                value.is_string() || value.is_number() || value.is_boolean(),
                format_args!("broker.topology.{list}[{i}].arguments.{key}"),
                "must be a string, a number or a boolean",
            );
        }
    }
}

pub(super) fn topic_name(check: &mut Check, field: &str, name: &str) {
    check.that(
        name.len() <= 249 && is_plain(name, "._-"),
        field,
        "a topic's name is at most 249 letters, digits, dots, dashes and underscores",
    );
}
