//! The official `apache/kafka` image, as one KRaft node.

use collider_resources::sandbox::KAFKA_RUNNER_PORT;
use k8s_openapi::api::core::v1::Container;

use super::{DATA, Server};
use crate::sandbox::{
    Site,
    pod::{config, literal, mount, pod_ip, resources, restricted, variable},
};

/// One `KAFKA_` variable makes the image drop all of its own defaults, so this list is complete.
const DEFAULTS: &[(&str, &str)] = &[
    ("node.id", "1"),
    ("process.roles", "broker,controller"),
    ("controller.quorum.voters", "1@127.0.0.1:9093"),
    ("controller.listener.names", "CONTROLLER"),
    ("inter.broker.listener.name", "RUNNER"),
    (
        "listener.security.protocol.map",
        "CONSUMER:PLAINTEXT,RUNNER:PLAINTEXT,CONTROLLER:PLAINTEXT",
    ),
    ("log.dirs", "/var/lib/kafka/data/log"),
    ("num.partitions", "2"),
    // Internal topics, for one node.
    ("offsets.topic.num.partitions", "1"),
    ("offsets.topic.replication.factor", "1"),
    ("transaction.state.log.num.partitions", "1"),
    ("transaction.state.log.replication.factor", "1"),
    ("transaction.state.log.min.isr", "1"),
    ("share.coordinator.state.topic.num.partitions", "1"),
    ("share.coordinator.state.topic.replication.factor", "1"),
    ("share.coordinator.state.topic.min.isr", "1"),
    // Groups that form and re-form at once.
    ("group.initial.rebalance.delay.ms", "0"),
    ("group.min.session.timeout.ms", "500"),
    ("group.coordinator.append.linger.ms", "0"),
    ("group.consumer.assignment.interval.ms", "0"),
    ("group.consumer.heartbeat.interval.ms", "200"),
    ("group.consumer.min.heartbeat.interval.ms", "50"),
    ("group.consumer.session.timeout.ms", "10000"),
    ("group.consumer.min.session.timeout.ms", "500"),
    // A small heap and few threads.
    ("log.cleaner.dedupe.buffer.size", "4194304"),
    ("background.threads", "2"),
    ("num.io.threads", "2"),
    ("num.network.threads", "1"),
];

pub fn server(site: &Site) -> Server {
    let port = site.spec.broker.kind.port();
    let listeners =
        format!("CONSUMER://:{port},RUNNER://:{KAFKA_RUNNER_PORT},CONTROLLER://127.0.0.1:9093");
    // Clients dial the advertised address, which for a consumer must be its own sidecar.
    let advertised = format!("CONSUMER://localhost:{port},RUNNER://$(POD_IP):{KAFKA_RUNNER_PORT}");
    let mut env = vec![
        pod_ip(),
        literal("KAFKA_HEAP_OPTS", "-Xms128m -Xmx384m"),
        literal(
            "KAFKA_JVM_PERFORMANCE_OPTS",
            "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData",
        ),
    ];
    let defaults = [
        DEFAULTS,
        &[
            ("listeners", &listeners),
            ("advertised.listeners", &advertised),
        ],
    ]
    .concat();
    env.extend(config(&defaults, site).iter().map(|(key, value)| {
        let name = key.replace('_', "__").replace('-', "___").replace('.', "_");
        variable(&format!("KAFKA_{}", name.to_uppercase()), value)
    }));
    let container = Container {
        image: Some(site.settings.kafka_image.clone()),
        env: Some(env),
        resources: resources(&site.spec.broker.resources, "100m", "384Mi"),
        security_context: Some(restricted(1000)),
        volume_mounts: Some(vec![mount(DATA, "/var/lib/kafka/data")]),
        ..Container::default()
    };
    Server {
        container,
        config: None,
    }
}
