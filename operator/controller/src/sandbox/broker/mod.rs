//! The broker's pod. Each module relies only on what the official image documents.

mod kafka;
mod nats;
mod rabbitmq;

use collider_resources::{
    BrokerKind, FaultKind,
    sandbox::{PROXIES_ANNOTATION, RESTART_PORT, RESTART_PROXY, TOXIPROXY_PORT},
};
use k8s_openapi::{
    api::core::v1::{Container, Pod, PodSpec, Probe, TCPSocketAction},
    apimachinery::pkg::util::intstr::IntOrString,
};
use kube::ResourceExt;
use serde_json::json;

use super::{BROKER, Site, pod::scratch};

/// The volume that outlives a restart of the broker.
const DATA: &str = "data";
/// The key of the broker's configuration among the sandbox's files.
const CONFIG: &str = "broker.conf";

/// A broker's container, with its default image, and the text of the file that it mounts from [`CONFIG`].
struct Server {
    container: Container,
    config: Option<String>,
}

/// The pod, and its entry among the sandbox's files.
pub fn pod(site: &Site) -> (Pod, Option<(String, String)>) {
    let Server {
        mut container,
        config,
    } = match site.spec.broker.kind {
        BrokerKind::RabbitMq => rabbitmq::server(site),
        BrokerKind::Nats => nats::server(site),
        BrokerKind::Kafka => kafka::server(site),
    };
    container.name = BROKER.into();
    container.image = site.spec.broker.image.clone().or(container.image);
    let mut volumes = vec![scratch(DATA)];
    volumes.extend(config.is_some().then(|| site.files_volume()));
    let spec = PodSpec {
        hostname: Some(BROKER.into()),
        containers: vec![container],
        volumes: Some(volumes),
        ..PodSpec::default()
    };
    let restarts = site
        .spec
        .faults
        .iter()
        .any(|fault| fault.kind == FaultKind::BrokerRestart);
    let pod = if restarts {
        restartable(site, spec)
    } else {
        site.pod(BROKER, spec)
    };
    (pod, config.map(|text| (CONFIG.into(), text)))
}

/// The broker's liveness probe dials a proxy of the sidecar. By disabling that proxy the runner has
/// the kubelet restart the broker, with no shell in the image and no right to exec.
fn restartable(site: &Site, mut spec: PodSpec) -> Pod {
    let probe = |failure_threshold| Probe {
        tcp_socket: Some(TCPSocketAction {
            port: IntOrString::Int(RESTART_PORT.into()),
            host: None,
        }),
        period_seconds: Some(1),
        timeout_seconds: Some(10),
        failure_threshold: Some(failure_threshold),
        ..Probe::default()
    };
    let (sidecar, volume) = site.toxiproxy(probe(300));
    spec.init_containers = Some(vec![sidecar]);
    spec.volumes.get_or_insert_default().push(volume);
    spec.restart_policy = Some("Always".into());
    // A clean stop writes out what the broker holds in memory.
    spec.termination_grace_period_seconds = Some(30);
    for container in &mut spec.containers {
        container.liveness_probe = Some(probe(1));
    }
    let proxies = json!([{
        "name": RESTART_PROXY,
        "listen": format!("0.0.0.0:{RESTART_PORT}"),
        "upstream": format!("127.0.0.1:{TOXIPROXY_PORT}"),
        "enabled": true,
    }]);
    let mut pod = site.pod(BROKER, spec);
    pod.annotations_mut()
        .insert(PROXIES_ANNOTATION.into(), proxies.to_string());
    pod
}
