//! The broker's pod.

use collider_api::{
    BrokerKind, FaultKind,
    sandbox::{KAFKA_RUNNER_PORT, PROXIES_ANNOTATION, RESTART_PORT, RESTART_PROXY, TOXIPROXY_PORT},
};
use collider_sandbox::servers::{Advertised, broker_recipe};
use k8s_openapi::{
    api::core::v1::{Container, Pod, PodSpec, Probe, TCPSocketAction},
    apimachinery::pkg::util::intstr::IntOrString,
};
use kube::ResourceExt;
use serde_json::json;

use super::{
    pod::{literal, mount_file, pod_ip, server, variable},
    site::{BROKER, Site},
};

/// The key of the broker's configuration among the sandbox's files.
const CONFIG: &str = "broker.conf";

/// The pod, and its entry among the sandbox's files.
pub fn pod(site: &Site) -> (Pod, Option<(String, String)>) {
    let broker = &site.spec.broker;
    let advertised = Advertised {
        // A consumer must dial its own sidecar.
        consumer: &format!("localhost:{}", broker.kind.port()),
        engine: ("$(POD_IP)", KAFKA_RUNNER_PORT),
    };
    let recipe = broker_recipe(broker, &site.logins, &advertised);
    let advertises = broker.kind == BrokerKind::Kafka;
    let mut container = server(&recipe, if advertises { variable } else { literal });
    if advertises {
        container.env.get_or_insert_default().insert(0, pod_ip());
    }
    let (path, config) = recipe.config.unzip();
    let container = Container {
        name: BROKER.into(),
        image: broker.image.clone(),
        resources: broker.resources.clone(),
        volume_mounts: path.map(|path| vec![mount_file(CONFIG, path)]),
        ..container
    };
    let spec = PodSpec {
        hostname: Some(BROKER.into()),
        ..site.server_spec(broker.kind.server(), container)
    };
    let pod = if site.spec.may_play(FaultKind::BrokerRestart) && broker.kind.server().restarts {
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
