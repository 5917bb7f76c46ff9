//! What goes into the sandbox's pods: `spec.consumer`, `spec.companions`, host names and `spec.pods`.

mod mounts;
mod quantities;

use std::collections::BTreeSet;

use k8s_openapi::{api::core::v1::EnvVar, apimachinery::pkg::util::intstr::IntOrString};

use super::{Check, is_dns_label, is_host_name};
use crate::{
    ExperimentSpec, PodSettings, Stub, limits,
    placeholders::address_names,
    sandbox::{GATE_PORT, TOXIPROXY_PORT},
};
use quantities::resources;

const NO_HOST: &str = "must be a host name: lower-case letters, digits, dashes and dots";

pub(super) fn consumer(check: &mut Check, spec: &ExperimentSpec) {
    let consumer = &spec.consumer;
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
    resources(check, "consumer", &consumer.resources);

    mounts::files(check, "consumer", &consumer.files);
    mounts::volumes(check, consumer);
    let of_stubs: Vec<_> = spec.stubs.iter().flat_map(Stub::placeholders).collect();
    let of_stubs = of_stubs.iter().map(String::as_str);
    let known: Vec<_> = address_names(spec).into_iter().chain(of_stubs).collect();
    for (i, file) in consumer.files.iter().enumerate() {
        let field = format!("consumer.files[{i}].content");
        check.placeholders(&field, &file.content, &known);
    }

    if let Some(probe) = &consumer.liveness_probe {
        let http = probe.http_get.as_ref().map(|get| &get.port);
        let tcp = probe.tcp_socket.as_ref().map(|socket| &socket.port);
        for (handler, port) in [("httpGet", http), ("tcpSocket", tcp)] {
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

/// What the consumer dials. Companions, stubs and aliases share its `/etc/hosts`.
pub(super) fn hosts(check: &mut Check, spec: &ExperimentSpec) {
    resources(check, "broker", &spec.broker.resources);
    resources(check, "database", &spec.database.resources);

    // The broker and the database both listen on 127.0.0.1, so one name may lead to both.
    let mut taken = BTreeSet::from(["localhost"]);
    for (field, aliases) in [
        ("broker.aliases", &spec.broker.aliases),
        ("database.aliases", &spec.database.aliases),
    ] {
        check.entries(field, aliases.len(), limits::SHORT_LIST);
        for (i, alias) in aliases.iter().enumerate() {
            check.that(is_host_name(alias), format_args!("{field}[{i}]"), NO_HOST);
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
        claim(check, &format!("{field}.name"), name, &mut taken);
        check.filled(format_args!("{field}.image"), &companion.image);
        env(check, &field, &companion.env);
        mounts::files(check, &field, &companion.files);
        resources(check, &field, &companion.resources);
        let (field, ports) = (format!("{field}.ports"), &companion.ports);
        check.that(!ports.is_empty(), &field, "list at least one port");
        check.entries(&field, ports.len(), limits::SHORT_LIST);
        let mut seen = BTreeSet::new();
        for (j, port) in ports.iter().copied().enumerate() {
            let field = format!("{field}[{j}]");
            dialled_port(check, &field, port);
            check.that(seen.insert(port), &field, format!("{port} is listed twice"));
        }
    }

    for (i, stub) in spec.stubs.iter().enumerate() {
        let (field, name) = (format!("stubs[{i}]"), &stub.name);
        check.that(
            is_dns_label(name) && name.starts_with(|c: char| c.is_ascii_lowercase()),
            format_args!("{field}.name"),
            "must be at most 63 lower-case letters, digits and dashes, and start with a letter; \
             a name with dots goes in aliases",
        );
        claim(check, &format!("{field}.name"), name, &mut taken);
        dialled_port(check, &format!("{field}.port"), stub.port());
        let field = format!("{field}.aliases");
        check.entries(&field, stub.aliases.len(), limits::SHORT_LIST);
        for (j, alias) in stub.aliases.iter().enumerate() {
            let field = format!("{field}[{j}]");
            check.that(is_host_name(alias), &field, NO_HOST);
            claim(check, &field, alias, &mut taken);
        }
    }
}

pub(super) fn ports(check: &mut Check, spec: &ExperimentSpec) {
    check.entries("ports", spec.ports.len(), limits::SHORT_LIST);
    let mut usual = BTreeSet::from([spec.broker.kind.port(), spec.database.kind.port()]);
    usual.extend(spec.companions.iter().flat_map(|one| &one.ports));
    usual.extend(spec.stubs.iter().map(crate::Stub::port));
    let mut taken = usual.clone();
    for (i, port) in spec.ports.iter().enumerate() {
        let field = format!("ports[{i}].published");
        dialled_port(check, &field, port.published);
        check.that(
            taken.insert(port.published),
            field,
            "this port leads to a server already; choose another",
        );
        let message = format!("no server has this port; use one of {usual:?}");
        check.that(
            usual.contains(&port.target),
            format!("ports[{i}].target"),
            message,
        );
    }
}

fn claim<'a>(check: &mut Check, field: &str, name: &'a str, taken: &mut BTreeSet<&'a str>) {
    if !taken.insert(name) {
        check.refuse(field, format!("{name:?} already names another host"));
    }
}

fn dialled_port(check: &mut Check, field: &str, port: u16) {
    check.range(field, port.into(), u16::MAX.into());
    let message = format_args!("the sidecar uses {port}: choose another port");
    check.that(![GATE_PORT, TOXIPROXY_PORT].contains(&port), field, message);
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
