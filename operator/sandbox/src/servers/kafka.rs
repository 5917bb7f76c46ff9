//! Apache Kafka, as one KRaft node.

use collider_api::Broker;
use collider_api::sandbox::Login;

use super::recipe::{Recipe, Settings, overridden, owned};

const DATA: &str = collider_api::BrokerKind::Kafka.server().folders[0];
/// Variables that Kafka's start scripts read. A sandbox's broker is small, and lives for seconds.
pub const JAVA_OPTIONS: [(&str, &str); 2] = [
    ("KAFKA_HEAP_OPTS", "-Xms128m -Xmx384m"),
    (
        "KAFKA_JVM_PERFORMANCE_OPTS",
        "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData",
    ),
];

/// One `KAFKA_` variable makes the image drop all of its own defaults, so this list is complete.
const DEFAULTS: &[(&str, &str)] = &[
    ("node.id", "1"),
    ("process.roles", "broker,controller"),
    ("controller.listener.names", "CONTROLLER"),
    ("inter.broker.listener.name", "RUNNER"),
    (
        "listener.security.protocol.map",
        "CONSUMER:PLAINTEXT,RUNNER:PLAINTEXT,CONTROLLER:PLAINTEXT",
    ),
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

/// Where a broker listens, where it tells clients to dial, and where it keeps its data. Each
/// address is `HOST:PORT`.
pub struct Place {
    /// Where it listens for the relay, and where it says that it does.
    pub consumer: (String, String),
    /// The same for the engine's own client. The broker dials this one too.
    pub engine: (String, String),
    /// Where it listens for itself.
    pub controller: String,
    /// Its data folder.
    pub data: String,
}

/// The whole of `server.properties`.
pub fn settings(broker: &Broker, login: &Login, place: &Place) -> Settings {
    let (consumer, engine, controller) = (&place.consumer, &place.engine, &place.controller);
    let listeners = format!(
        "CONSUMER://{},RUNNER://{},CONTROLLER://{controller}",
        consumer.0, engine.0
    );
    let advertised = format!("CONSUMER://{},RUNNER://{}", consumer.1, engine.1);
    let voters = format!("1@{controller}");
    let largest = super::MESSAGE.to_string();
    let placed = [
        ("listeners", listeners.as_str()),
        ("advertised.listeners", &advertised),
        ("controller.quorum.voters", &voters),
        ("log.dirs", &place.data),
        ("message.max.bytes", &largest),
    ];
    let sasl = broker.has_login().then(|| sasl(login));
    let sasl = Vec::from_iter((sasl.iter().flatten()).map(|(key, value)| (*key, value.as_str())));
    overridden(&[DEFAULTS, &placed, &sasl].concat(), broker)
}

/// Has consumers log in. The engine adds the user's SCRAM credentials once the broker is up.
fn sasl(Login { user, password }: &Login) -> [(&'static str, String); 5] {
    const MODULES: &str = "org.apache.kafka.common.security";
    let scram = format!("{MODULES}.scram.ScramLoginModule required;");
    [
        (
            "listener.security.protocol.map",
            "CONSUMER:SASL_PLAINTEXT,RUNNER:PLAINTEXT,CONTROLLER:PLAINTEXT".into(),
        ),
        (
            "listener.name.consumer.sasl.enabled.mechanisms",
            "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512".into(),
        ),
        (
            "listener.name.consumer.plain.sasl.jaas.config",
            format!("{MODULES}.plain.PlainLoginModule required user_{user}=\"{password}\";"),
        ),
        (
            "listener.name.consumer.scram-sha-256.sasl.jaas.config",
            scram.clone(),
        ),
        (
            "listener.name.consumer.scram-sha-512.sasl.jaas.config",
            scram,
        ),
    ]
}

/// It listens for the engine on the port that it advertises to it.
pub fn recipe(broker: &Broker, login: &Login, advertised: &super::Advertised) -> Recipe {
    let (consumer, (engine_host, engine_port)) = (advertised.consumer, advertised.engine);
    let place = Place {
        consumer: (format!(":{}", broker.kind.port()), consumer.into()),
        engine: (
            format!(":{engine_port}"),
            format!("{engine_host}:{engine_port}"),
        ),
        controller: "127.0.0.1:9093".into(),
        data: format!("{DATA}/log"),
    };
    let variables = settings(broker, login, &place)
        .into_iter()
        .map(|(key, value)| {
            let name = key.replace('_', "__").replace('-', "___").replace('.', "_");
            (format!("KAFKA_{}", name.to_uppercase()), value)
        });
    Recipe {
        env: owned(&JAVA_OPTIONS).chain(variables).collect(),
        ..Recipe::default()
    }
}
