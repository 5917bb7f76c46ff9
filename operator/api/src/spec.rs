//! An experiment's `spec`.

use std::{collections::BTreeMap, time::Duration};

use collider_resources::{self as current, schema::yes};
use k8s_openapi::api::core::v1::{
    EnvFromSource, EnvVar, LocalObjectReference, Probe, ResourceRequirements, SecurityContext,
    Toleration,
};

use crate::bridge::{names, records, thaw};
use crate::duration::GoDuration;

type Texts = BTreeMap<String, String>;
type Arguments = BTreeMap<String, serde_json::Value>;

names! {
    /// A message broker.
    #[derive(Default)]
    BrokerKind { #[default] RabbitMq = "RabbitMQ", Nats = "NATS", Kafka }
    /// How an exchange routes.
    #[derive(Default)]
    ExchangeType { #[default] Direct = "direct", Fanout = "fanout", Topic = "topic", Headers = "headers" }
    /// When a stream forgets a message.
    #[derive(Default)]
    Retention { #[default] Limits, Interest, WorkQueue }
    /// A database.
    #[derive(Default)]
    DatabaseKind { #[default] PostgreSql = "PostgreSQL" }
    /// What a consumer claims to do. The verdict judges this claim.
    #[derive(Default)]
    Mode { #[default] Idempotent, AtLeastOnce, AsyncAck, PulseCoupled, CheckThenStore, AtMostOnce }
    /// When the kubelet pulls an image.
    PullPolicy { Always, IfNotPresent, Never }
    /// What goes wrong.
    #[derive(Default)]
    FaultKind {
        #[default] Disconnect, Crash, Overlap, DatabaseDisconnect, Terminate, DuplicatePublish,
        BrokerRestart
    }
    /// Where in the handling of a message a fault strikes.
    #[derive(Default)]
    Point { #[default] EveryStep, BeforeStore, AfterStore, BeforeAck, AfterAck }
    /// One of a replica's connections.
    #[derive(Default)]
    Link { #[default] Broker, Database }
    /// A toxic, under Toxiproxy's name for it.
    ToxicType {
        Latency = "latency", Bandwidth = "bandwidth", Slicer = "slicer", SlowClose = "slow_close",
        LimitData = "limit_data", Timeout = "timeout", ResetPeer = "reset_peer"
    }
    /// The direction in which a toxic acts.
    #[derive(Default)]
    ToxicStream { #[default] Downstream = "downstream", Upstream = "upstream" }
}

records! {
    /// What to test, and when.
    ExperimentSpec {
        broker: Broker, database?: Database, consumer: Consumer, companions?: Vec<Companion>,
        message: Message, effects: Vec<Effect>, faults?: Vec<Fault>, schedule?: Option<String>,
        time_zone?: Option<String>, suspend?: bool, history_limit?: Option<u32>, timeouts?: Timeouts,
        #[serde(default = "yes")] fast_forward: bool,
        pods?: PodSettings,
    }
    /// The throwaway broker of each run.
    #[derive(Default)]
    Broker {
        kind: BrokerKind, image?: Option<String>, resources?: Option<ResourceRequirements>,
        config?: Texts, user?: Option<String>, password?: Option<String>, aliases?: Vec<String>,
        topology?: Topology,
    }
    /// What exists on the broker before the consumer starts.
    #[derive(Default)]
    Topology {
        queues?: Vec<Queue>, exchanges?: Vec<Exchange>, bindings?: Vec<Binding>,
        streams?: Vec<Stream>, topics?: Vec<Topic>,
    }
    /// A RabbitMQ queue.
    Queue { name: String, #[serde(default = "yes")] durable: bool, arguments?: Arguments, }
    /// A RabbitMQ exchange.
    Exchange {
        name: String, #[serde(default)] r#type: ExchangeType,
        #[serde(default = "yes")] durable: bool, arguments?: Arguments,
    }
    /// A RabbitMQ binding of a queue to an exchange.
    #[derive(Default)]
    Binding { exchange: String, queue: String, routing_key?: String, arguments?: Arguments, }
    /// A JetStream stream.
    #[derive(Default)]
    Stream { name: String, subjects?: Vec<String>, #[serde(default)] retention: Retention, }
    /// A Kafka topic.
    Topic { name: String, #[serde(default = "two")] partitions: u32, }
    /// The throwaway database of each run.
    #[derive(Default)]
    Database {
        #[serde(default)] kind: DatabaseKind,
        init_sql?: Option<String>, init_sql_from?: Vec<ConfigMapKey>, image?: Option<String>,
        resources?: Option<ResourceRequirements>, name?: Option<String>, user?: Option<String>,
        password?: Option<String>, aliases?: Vec<String>,
    }
    /// One key of a ConfigMap in the experiment's namespace.
    #[derive(Default)]
    ConfigMapKey { name: String, key: String, }
    /// The program under test.
    Consumer {
        image?: Option<String>, image_pull_policy?: Option<PullPolicy>,
        deployment?: Option<DeploymentRef>,
        #[serde(default)] mode: Mode,
        #[serde(default = "two")] replicas: u32,
        command?: Vec<String>, args?: Vec<String>, env?: Vec<EnvVar>, env_from?: Vec<EnvFromSource>,
        files?: Vec<File>, resources?: Option<ResourceRequirements>,
        security_context?: Option<SecurityContext>, liveness_probe?: Option<Probe>,
        migrate?: Vec<String>,
    }
    /// A container of a Deployment in the experiment's namespace.
    #[derive(Default)]
    DeploymentRef { name: String, container?: Option<String>, }
    /// A read-only file in the consumer's container.
    #[derive(Default)]
    File { path: String, content: String, }
    /// A further service that the consumer needs. It outlives the consumer's crashes.
    #[derive(Default)]
    Companion {
        name: String, image: String, ports: Vec<u16>, command?: Vec<String>, args?: Vec<String>,
        env?: Vec<EnvVar>, env_from?: Vec<EnvFromSource>, resources?: Option<ResourceRequirements>,
        security_context?: Option<SecurityContext>,
    }
    /// The message that each scenario publishes.
    #[derive(Default)]
    Message {
        destination: String, exchange?: Option<String>, key?: Option<String>, headers?: Texts,
        properties?: Properties, body?: Option<String>, body_base64?: Option<String>,
    }
    /// The basic properties of an AMQP message.
    #[derive(Default)]
    Properties {
        content_type?: Option<String>, content_encoding?: Option<String>,
        correlation_id?: Option<String>, reply_to?: Option<String>, expiration?: Option<String>,
        message_id?: Option<String>, r#type?: Option<String>, user_id?: Option<String>,
        app_id?: Option<String>, delivery_mode?: Option<u8>, priority?: Option<u8>,
        timestamp?: Option<u64>,
    }
    /// Something that handling a message changes in the database.
    #[derive(Default)]
    Effect { name: String, query: String, }
    /// One entry of the fault schedule.
    #[derive(Default)]
    Fault {
        kind: FaultKind, at?: Option<Point>, after?: Option<GoDuration>, scenario?: Option<String>,
        duration?: Option<GoDuration>, repeat?: Option<u32>, toxics?: Vec<Toxic>,
    }
    /// A Toxiproxy toxic.
    Toxic {
        #[serde(default)] link: Link, r#type: ToxicType, #[serde(default)] stream: ToxicStream,
        #[serde(default = "always")] toxicity: f64, attributes?: BTreeMap<String, i64>,
    }
    /// How long to wait.
    #[derive(Default)]
    Timeouts { startup?: Option<GoDuration>, scenario?: Option<GoDuration>, run?: Option<GoDuration>, }
    /// Settings for every pod of a run.
    #[derive(Default)]
    PodSettings {
        labels?: Texts, annotations?: Texts, image_pull_secrets?: Vec<LocalObjectReference>,
        node_selector?: Texts, tolerations?: Vec<Toleration>, priority_class_name?: Option<String>,
    }
}

fn two() -> u32 {
    2
}

fn always() -> f64 {
    1.0
}

impl Default for ExperimentSpec {
    fn default() -> Self {
        Self {
            broker: Broker::default(),
            database: Database::default(),
            consumer: Consumer::default(),
            companions: Vec::new(),
            message: Message::default(),
            effects: Vec::new(),
            faults: Vec::new(),
            schedule: None,
            time_zone: None,
            suspend: false,
            history_limit: None,
            timeouts: Timeouts::default(),
            fast_forward: yes(),
            pods: PodSettings::default(),
        }
    }
}

impl Default for Consumer {
    fn default() -> Self {
        Self {
            image: None,
            image_pull_policy: None,
            deployment: None,
            mode: Mode::default(),
            replicas: two(),
            command: Vec::new(),
            args: Vec::new(),
            env: Vec::new(),
            env_from: Vec::new(),
            files: Vec::new(),
            resources: None,
            security_context: None,
            liveness_probe: None,
            migrate: Vec::new(),
        }
    }
}

impl BrokerKind {
    /// The port on which consumers reach this broker.
    pub const fn port(self) -> u16 {
        self.current().port()
    }
}

impl DatabaseKind {
    /// The port on which consumers reach this database.
    pub const fn port(self) -> u16 {
        self.current().port()
    }
}

impl FaultKind {
    /// The kinds that an experiment with no `faults` plays.
    pub const SWEEP: [Self; 6] = [
        Self::Disconnect,
        Self::Crash,
        Self::Overlap,
        Self::DatabaseDisconnect,
        Self::Terminate,
        Self::DuplicatePublish,
    ];
}

impl ToxicType {
    /// The attributes that Toxiproxy reads for this toxic. It ignores others in silence.
    pub const fn attributes(self) -> &'static [&'static str] {
        self.current().attributes()
    }
}

impl Properties {
    /// The properties that are set, under their names in the manifest.
    pub fn to_map(&self) -> BTreeMap<String, String> {
        let properties: current::Properties = thaw(self).unwrap_or_default();
        properties.to_map()
    }
}

impl Timeouts {
    /// `startup`, or its default.
    pub fn startup(&self) -> Duration {
        self.current().startup()
    }

    /// `scenario`, or its default.
    pub fn scenario(&self) -> Duration {
        self.current().scenario()
    }

    /// `run`, or its default.
    pub fn run(&self) -> Duration {
        self.current().run()
    }

    fn current(&self) -> current::Timeouts {
        thaw(self).unwrap_or_default()
    }
}
