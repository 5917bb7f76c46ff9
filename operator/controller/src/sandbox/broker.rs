//! The broker's pod.

use collider_api::{
    BrokerKind, FaultKind,
    sandbox::{KAFKA_RUNNER_PORT, PROXIES_ANNOTATION, RESTART_PORT, RESTART_PROXY, TOXIPROXY_PORT},
};
use collider_sandbox::servers::{elasticmq, kafka, nats, rabbitmq};
use k8s_openapi::{
    api::core::v1::{Container, Pod, PodSpec, Probe, TCPSocketAction},
    apimachinery::pkg::util::intstr::IntOrString,
};
use kube::ResourceExt;
use serde_json::json;

use super::{
    pod::{NON_ROOT, literal, mount, mount_file, pod_ip, resources, scratch, server, variable},
    site::{BROKER, Site},
};

/// The volume that outlives a restart of the broker.
const DATA: &str = "data";
/// The key of the broker's configuration among the sandbox's files.
const CONFIG: &str = "broker.conf";

/// The volumes and paths of the folders that the broker writes to, whichever user it runs as.
fn written(site: &Site) -> impl Iterator<Item = (&'static str, &'static str)> {
    let is_kafka = site.spec.broker.kind == BrokerKind::Kafka;
    let folders = ["settings", "logs"].into_iter().zip(kafka::WRITTEN);
    folders.filter(move |_| is_kafka)
}

/// The broker's container, and the text of the file that it mounts from [`CONFIG`].
fn container(site: &Site) -> (Container, Option<String>) {
    let (broker, images) = (&site.spec.broker, site.settings);
    let (recipe, data, image, user, (cpu, memory)) = match broker.kind {
        BrokerKind::RabbitMq => {
            let recipe = rabbitmq::recipe(broker, &site.logins.broker);
            let image = &images.rabbitmq_image;
            (recipe, rabbitmq::DATA, image, 999, ("50m", "160Mi"))
        }
        BrokerKind::Nats => {
            let (recipe, image) = (nats::recipe(broker), &images.nats_image);
            (recipe, nats::DATA, image, NON_ROOT, ("25m", "32Mi"))
        }
        BrokerKind::Sqs => {
            let (recipe, image) = (elasticmq::recipe(broker), &images.sqs_image);
            (recipe, elasticmq::DATA, image, NON_ROOT, ("50m", "128Mi"))
        }
        BrokerKind::Kafka => {
            // Clients dial the advertised address, which for a consumer must be its own sidecar.
            let sidecar = format!("localhost:{}", broker.kind.port());
            let (login, image) = (&site.logins.broker, &images.kafka_image);
            let recipe = kafka::recipe(broker, login, &sidecar, "$(POD_IP)", KAFKA_RUNNER_PORT);
            (recipe, kafka::DATA, image, 1000, ("100m", "384Mi"))
        }
    };
    let advertises = broker.kind == BrokerKind::Kafka;
    let mut container = server(&recipe, if advertises { variable } else { literal });
    if advertises {
        container.env.get_or_insert_default().insert(0, pod_ip());
    }
    let (path, text) = recipe.config.unzip();
    let mut mounts = vec![mount(DATA, data)];
    mounts.extend(written(site).map(|(name, path)| mount(name, path)));
    mounts.extend(path.map(|path| mount_file(CONFIG, path)));
    let container = Container {
        name: BROKER.into(),
        image: Some(broker.image.as_ref().unwrap_or(image).clone()),
        resources: resources(&broker.resources, cpu, memory),
        security_context: Some(site.restricted(user)),
        volume_mounts: Some(mounts),
        ..container
    };
    (container, text)
}

/// The pod, and its entry among the sandbox's files.
pub fn pod(site: &Site) -> (Pod, Option<(String, String)>) {
    let (container, config) = container(site);
    let mut volumes = vec![scratch(DATA)];
    volumes.extend(written(site).map(|(name, _)| scratch(name)));
    volumes.extend(config.is_some().then(|| site.files_volume()));
    let spec = PodSpec {
        hostname: Some(BROKER.into()),
        containers: vec![container],
        volumes: Some(volumes),
        ..PodSpec::default()
    };
    let is_sqs = site.spec.broker.kind == BrokerKind::Sqs;
    let pod = if site.spec.may_play(FaultKind::BrokerRestart) && !is_sqs {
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
