//! What goes into the sandbox's pods: `spec.consumer`, `spec.companions`, aliases and `spec.pods`.

use std::collections::BTreeSet;

use k8s_openapi::{api::core::v1::EnvVar, apimachinery::pkg::util::intstr::IntOrString};

use super::{Check, is_dns_label, is_host_name};
use crate::{
    Consumer, ExperimentSpec, PodSettings, limits,
    placeholders::ADDRESS_NAMES,
    sandbox::{GATE_PORT, TOXIPROXY_PORT},
};

pub(super) fn consumer(check: &mut Check, consumer: &Consumer) {
    check.that(
        consumer.image.is_some() != consumer.deployment.is_some(),
        "consumer",
        "set exactly one of image and deployment",
    );
    check.filled_if_set("consumer.image", &consumer.image);
    if let Some(deployment) = &consumer.deployment {
        check.that(
            is_host_name(&deployment.name),
            "consumer.deployment.name",
            "must be the name of a Deployment",
        );
    }
    check.range("consumer.replicas", consumer.replicas, limits::REPLICAS);
    env(check, "consumer", &consumer.env);

    check.entries("consumer.files", consumer.files.len(), limits::LIST);
    check.unique(
        "consumer.files",
        "path",
        consumer.files.iter().map(|file| &file.path),
    );
    for (i, file) in consumer.files.iter().enumerate() {
        let absolute = file.path.starts_with('/') && !file.path.ends_with('/');
        check.that(
            absolute,
            format_args!("consumer.files[{i}].path"),
            "must be the absolute path of a file",
        );
        let field = format!("consumer.files[{i}].content");
        check.bytes(&field, &file.content, limits::TEXT);
        check.placeholders(&field, &file.content, &ADDRESS_NAMES);
    }

    if let Some(probe) = &consumer.liveness_probe {
        let ports = [
            ("httpGet", probe.http_get.as_ref().map(|get| &get.port)),
            (
                "tcpSocket",
                probe.tcp_socket.as_ref().map(|socket| &socket.port),
            ),
        ];
        for (handler, port) in ports {
            check.that(
                !matches!(port, Some(IntOrString::String(_))),
                format_args!("consumer.livenessProbe.{handler}.port"),
                "must be a number, because the sandbox's container names no ports",
            );
        }
    }
}

fn env(check: &mut Check, owner: &str, env: &[EnvVar]) {
    for (i, variable) in env.iter().enumerate() {
        let field = format!("{owner}.env[{i}]");
        check.filled(format_args!("{field}.name"), &variable.name);
        check.that(
            variable.value.is_none() || variable.value_from.is_none(),
            &field,
            "set only one of value and valueFrom",
        );
    }
}

/// Companions and aliases share the consumer's `/etc/hosts`.
pub(super) fn hosts(check: &mut Check, spec: &ExperimentSpec) {
    // The broker and the database both listen on 127.0.0.1, so one name may lead to both.
    let mut taken = BTreeSet::from(["localhost"]);
    for (field, aliases) in [
        ("broker.aliases", &spec.broker.aliases),
        ("database.aliases", &spec.database.aliases),
    ] {
        check.entries(field, aliases.len(), limits::SHORT_LIST);
        for (i, alias) in aliases.iter().enumerate() {
            let message = "must be a host name: lower-case letters, digits, dashes and dots";
            check.that(is_host_name(alias), format_args!("{field}[{i}]"), message);
            taken.insert(alias);
        }
    }

    check.entries("companions", spec.companions.len(), limits::COMPANIONS);
    for (i, companion) in spec.companions.iter().enumerate() {
        let (field, name) = (format!("companions[{i}]"), &companion.name);
        check.that(
            is_dns_label(name),
            format_args!("{field}.name"),
            "must be at most 63 lower-case letters, digits and dashes",
        );
        check.that(
            taken.insert(name),
            format_args!("{field}.name"),
            format_args!("{name:?} already names another host"),
        );
        check.filled(format_args!("{field}.image"), &companion.image);
        env(check, &field, &companion.env);
        check.that(
            !companion.ports.is_empty(),
            format_args!("{field}.ports"),
            "list at least one port",
        );
        check.entries(
            format_args!("{field}.ports"),
            companion.ports.len(),
            limits::SHORT_LIST,
        );
        let mut ports = BTreeSet::new();
        for (j, port) in companion.ports.iter().copied().enumerate() {
            let field = format!("{field}.ports[{j}]");
            check.range(&field, port.into(), u16::MAX.into());
            check.that(
                ports.insert(port),
                &field,
                format_args!("{port} is listed twice"),
            );
            check.that(
                ![GATE_PORT, TOXIPROXY_PORT].contains(&port),
                &field,
                format_args!("the sidecar uses {port}: choose another port"),
            );
        }
    }
}

pub(super) fn settings(check: &mut Check, pods: &PodSettings) {
    for (field, map) in [("labels", &pods.labels), ("annotations", &pods.annotations)] {
        for key in map.keys().filter(|key| key.starts_with("collider.dev/")) {
            check.refuse(
                format_args!("pods.{field}.{key}"),
                "keys under collider.dev/ are reserved",
            );
        }
    }
}
