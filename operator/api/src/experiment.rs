//! The `CollisionExperiment` resource.

use std::{collections::BTreeMap, time::Duration};

use k8s_openapi::{
    api::core::v1::{LocalObjectReference, Toleration},
    apimachinery::pkg::apis::meta::v1::{Condition, Time},
};
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Bookmark, Broker, Companion, Consumer, Coverage, Database, Effect, Fault, FaultKind,
    GoDuration, Message, Search, Stub, Verdict, Warning, limits,
    schema::{is_default, optional_number, yes},
};

/// What to test, and when.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "collider.dev",
    version = "v1alpha1",
    kind = "CollisionExperiment",
    namespaced,
    status = "ExperimentStatus",
    shortname = "cexp",
    category = "collider",
    validation = kube::core::Rule::new("self.metadata.name.size() <= 63").message("metadata.name must be at most 63 characters"),
    derive = "PartialEq",
    doc = "Tests what a message consumer does when a message is delivered again."
)]
#[kube(printcolumn = r#"{"name":"Broker","type":"string","jsonPath":".spec.broker.kind"}"#)]
#[kube(printcolumn = r#"{"name":"Mode","type":"string","jsonPath":".spec.consumer.mode"}"#)]
#[kube(printcolumn = r#"{"name":"Predicted","type":"string","jsonPath":".status.predicted"}"#)]
#[kube(printcolumn = r#"{"name":"Observed","type":"number","jsonPath":".status.observed"}"#)]
#[kube(printcolumn = r#"{"name":"Verdict","type":"string","jsonPath":".status.verdict"}"#)]
#[kube(
    printcolumn = r#"{"name":"Reason","type":"string","jsonPath":".status.reason","priority":1}"#
)]
#[kube(printcolumn = r#"{"name":"Image","type":"string","jsonPath":".status.image","priority":1}"#)]
#[kube(printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {
        "rule": "!has(self.faults) || self.consumer.replicas > 1 || self.faults.all(f, f.kind != 'Overlap')",
        "message": "Overlap needs at least two replicas",
        "fieldPath": ".consumer.replicas",
    },
    {
        "rule": "has(self.message) != has(self.messages)",
        "message": "set exactly one of message and messages",
        "fieldPath": ".message",
    },
    {
        "rule": "!has(self.timeZone) || has(self.schedule)",
        "message": "a time zone needs a schedule",
        "fieldPath": ".timeZone",
    },
    {
        "rule": "!has(self.message) || !has(self.message.exchange) || self.broker.kind == 'RabbitMQ'",
        "message": "only RabbitMQ has exchanges",
        "fieldPath": ".message.exchange",
    },
    {
        "rule": "!has(self.message) || !has(self.message.key) || self.broker.kind in ['Kafka', 'SQS']",
        "message": "only Kafka has keys, and SQS for a FIFO queue; a routing key or a subject goes in destination",
        "fieldPath": ".message.key",
    },
]))]
pub struct ExperimentSpec {
    /// The throwaway broker of each run.
    pub broker: Broker,
    /// The throwaway database of each run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub database: Database,
    /// The program under test.
    pub consumer: Consumer,
    /// Further services that the consumer needs, such as a cache. Their traffic passes the relay too.
    #[schemars(length(max = limits::COMPANIONS), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    #[serde(default, skip_serializing_if = "is_default")]
    pub companions: Vec<Companion>,
    /// HTTP and mail services that Collider plays itself. Each call is a step.
    #[schemars(length(max = limits::STUBS), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    #[serde(default, skip_serializing_if = "is_default")]
    pub stubs: Vec<Stub>,
    /// Further ports that lead to the servers, for a consumer that does not dial the usual ones.
    #[schemars(length(max = limits::SHORT_LIST))]
    #[serde(default, skip_serializing_if = "is_default")]
    pub ports: Vec<crate::PublishedPort>,
    /// The message that each scenario publishes. Set this or `messages`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub message: Message,
    /// The messages of one story, in their order. Each is tested in the state that the earlier ones leave.
    #[schemars(length(min = 1, max = limits::MESSAGES))]
    #[serde(default, skip_serializing_if = "is_default")]
    pub messages: Vec<Message>,
    /// Effects that add to those that Collider finds, or that set the key or the guarantee of a found one.
    #[schemars(length(max = limits::EFFECTS), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    #[serde(default, skip_serializing_if = "is_default")]
    pub effects: Vec<Effect>,
    /// What may differ after a fault: a table, a column (`table.column`), a path inside JSON, a stub, a companion, a pattern of Redis keys, a destination, or a host or an address that the consumer dials.
    #[schemars(length(max = limits::LIST), inner(length(min = 1, max = 255)))]
    #[serde(default, skip_serializing_if = "is_default")]
    pub ignore: Vec<String>,
    /// The faults to play. With none, a run plays all that a broker, a database or a peer may do, and searches.
    #[schemars(length(max = limits::FAULTS))]
    #[serde(default, skip_serializing_if = "is_default")]
    pub faults: Vec<Fault>,
    /// Kinds and scenarios that are left out, because their findings are accepted. The verdict lists them.
    #[schemars(length(max = limits::LIST), inner(length(min = 1, max = 253)))]
    #[serde(default, skip_serializing_if = "is_default")]
    pub skip: Vec<String>,
    /// The search for bugs that take several faults. It is on unless `faults` is set; then `{}` turns it on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub search: Option<Search>,
    /// Plays the likeliest scenarios first, and ends the run at its first violation.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fail_fast: bool,
    /// How many sandboxes share a run's scenarios. The default is 1 on a cluster, and as many as the machine has room for in a local run.
    #[schemars(range(min = 1, max = limits::PARALLELISM))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parallelism: Option<u32>,
    /// When to run again: a cron line of five fields, or a name such as `@hourly`.
    #[schemars(length(min = 1, max = 128))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schedule: Option<String>,
    /// The schedule's IANA time zone. The default is UTC.
    #[schemars(length(min = 1, max = 64))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_zone: Option<String>,
    /// Starts no new run, except on request. A run in progress goes on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub suspend: bool,
    /// How many finished runs to keep. The latest violating run is kept besides. The default is 5.
    #[schemars(range(min = 1, max = limits::HISTORY))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub history_limit: Option<u32>,
    /// How long to wait.
    #[serde(default, skip_serializing_if = "is_default")]
    pub timeouts: Timeouts,
    /// Makes the broker give a message up at once. `false` waits out its real timeouts.
    #[serde(default = "yes")]
    pub fast_forward: bool,
    /// Settings for every pod of a run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pods: PodSettings,
}

impl Default for ExperimentSpec {
    fn default() -> Self {
        Self {
            broker: Broker::default(),
            database: Database::default(),
            consumer: Consumer::default(),
            companions: Vec::new(),
            stubs: Vec::new(),
            ports: Vec::new(),
            message: Message::default(),
            messages: Vec::new(),
            effects: Vec::new(),
            ignore: Vec::new(),
            faults: Vec::new(),
            skip: Vec::new(),
            search: None,
            fail_fast: false,
            parallelism: None,
            schedule: None,
            time_zone: None,
            suspend: false,
            history_limit: None,
            timeouts: Timeouts::default(),
            fast_forward: true,
            pods: PodSettings::default(),
        }
    }
}

impl ExperimentSpec {
    /// `search`, or its default if no `faults` are listed.
    pub fn search(&self) -> Option<Search> {
        (self.search.clone()).or_else(|| self.faults.is_empty().then(Search::default))
    }

    /// How many entries of `faults`, or of its default, strike every point.
    pub fn sweeps(&self) -> usize {
        match self.faults.is_empty() {
            true => FaultKind::SWEEP.len(),
            false => self.faults.iter().filter(|fault| fault.is_sweep()).count(),
        }
    }

    /// Whether `faults`, or its default, has this kind.
    pub fn may_play(&self, kind: FaultKind) -> bool {
        match self.faults.is_empty() {
            true => FaultKind::SWEEP.contains(&kind) || FaultKind::FURTHER.contains(&kind),
            false => self.faults.iter().any(|fault| fault.includes(kind)),
        }
    }

    /// Whether the consumer gets the variable `CA_FILE`. A program may take it as a sign that its servers speak TLS, so
    /// it does only if one of them does, or if its settings ask for it.
    pub fn wants_ca_file(&self) -> bool {
        let settings = serde_json::to_string(&self.consumer).unwrap_or_default();
        self.broker.tls
            || self.database.tls
            || self.stubs.iter().any(|stub| stub.tls)
            || settings.contains("$(CA_FILE)")
    }

    /// `parallelism`, or its default.
    pub fn shards(&self) -> u32 {
        self.parallelism.unwrap_or(1).clamp(1, limits::PARALLELISM)
    }

    /// A hash of what a run of this tests. How soon it has its verdict is no part of that.
    pub fn fingerprint(&self) -> String {
        let tested = Self {
            fail_fast: false,
            parallelism: None,
            ..self.clone()
        };
        crate::hash(&tested, 16)
    }

    /// `messages`, or else the one `message`. It is never empty.
    pub fn story(&self) -> &[Message] {
        match self.messages.is_empty() {
            true => std::slice::from_ref(&self.message),
            false => &self.messages,
        }
    }
}

/// How long to wait.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Timeouts {
    /// For the sandbox, or a replacement pod, to start. The default is `5m`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub startup: Option<GoDuration>,
    /// For one scenario to settle. The default is `60s`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scenario: Option<GoDuration>,
    /// For the whole run, not counting time in the queue. The default is `30m`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<GoDuration>,
}

impl Timeouts {
    /// `startup`, or its default.
    pub fn startup(&self) -> Duration {
        minutes_unless_set(&self.startup, 5)
    }

    /// `scenario`, or its default.
    pub fn scenario(&self) -> Duration {
        minutes_unless_set(&self.scenario, 1)
    }

    /// `run`, or its default.
    pub fn run(&self) -> Duration {
        minutes_unless_set(&self.run, 30)
    }
}

fn minutes_unless_set(timeout: &Option<GoDuration>, minutes: u64) -> Duration {
    (timeout.as_ref()).map_or(Duration::from_mins(minutes), GoDuration::get)
}

/// Settings for every pod of a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PodSettings {
    /// Labels to add. Those under `collider.dev/` are reserved.
    #[serde(default, skip_serializing_if = "is_default")]
    pub labels: BTreeMap<String, String>,
    /// Annotations to add. Those under `collider.dev/` are reserved.
    #[serde(default, skip_serializing_if = "is_default")]
    pub annotations: BTreeMap<String, String>,
    /// Secrets for pulling images.
    #[serde(default, skip_serializing_if = "is_default")]
    pub image_pull_secrets: Vec<LocalObjectReference>,
    /// Labels that a node must have.
    #[serde(default, skip_serializing_if = "is_default")]
    pub node_selector: BTreeMap<String, String>,
    /// Taints to tolerate.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tolerations: Vec<Toleration>,
    /// The pods' priority class.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub priority_class_name: Option<String>,
}

/// What the runs have shown.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ExperimentStatus {
    /// The standing verdict. While the condition `Verified` is `Unknown`, it may be about an earlier spec or image.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// The cause of the verdict, as one CamelCase word.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// How the violation that does most harm came about. `docs/reference/fixes.md` has an entry for each word.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<crate::Cause>,
    /// The cause of the verdict, and what to change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The executions that the model allows in the worst scenario.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub predicted: Option<String>,
    /// The executions counted in the worst scenario.
    #[serde(serialize_with = "optional_number")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed: Option<f64>,
    /// The image that the verdict is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    /// The digest of that image, as it ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image_id: Option<String>,
    /// The run that the verdict comes from. It is older than `lastRun` while a violation stands.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict_run: Option<String>,
    /// The latest finished run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_run: Option<String>,
    /// The run that is queued or in progress.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub active_run: Option<String>,
    /// The latest value of the annotation `collider.dev/run-requested-at` for which a run was started.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_handled_run_request: Option<String>,
    /// Whether a consumer that was `Verified` has since been `Violated`, under the same mode and faults.
    #[serde(default)]
    pub regressed: bool,
    /// The latest run that made the experiment `Verified`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_verified: Option<LastVerified>,
    /// When a run last ended `Verified` or `Violated`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_conclusive_time: Option<Time>,
    /// When the schedule is next due.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_run_time: Option<Time>,
    /// The worst scenario of each kind of fault in the verdict's run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub faults: Vec<FaultSummary>,
    /// The allowances that the verdict's run used, and its remarks. They do not change the verdict.
    #[serde(default, skip_serializing_if = "is_default")]
    pub warnings: Vec<Warning>,
    /// How much of the search the verdict's run covered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<Coverage>,
    /// What the operator remembers between runs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ledger: Ledger,
    /// The generation of the spec that this status describes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// `Verified`, and the kstatus conditions `Ready`, `Reconciling` and `Stalled`.
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    #[serde(default, skip_serializing_if = "is_default")]
    pub conditions: Vec<Condition>,
}

/// A run that made the experiment `Verified`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LastVerified {
    /// The run's name.
    pub run: String,
    /// The image that it tested.
    pub image: String,
    /// When it finished.
    pub time: Time,
    /// A hash of what it asked of the consumer, and of the version of the rules that judged it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub claim: String,
}

/// The worst scenario of one kind of fault.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FaultSummary {
    /// The kind of fault.
    pub fault: crate::FaultKind,
    /// The executions that the model allows.
    #[serde(default, skip_serializing_if = "is_default")]
    pub predicted: Vec<u32>,
    /// The executions counted.
    #[serde(serialize_with = "crate::schema::number")]
    pub observed: f64,
}

/// What the operator remembers between runs, so that old runs can be deleted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Ledger {
    /// The number of the latest run that was started.
    #[serde(default, skip_serializing_if = "is_default")]
    pub started: u64,
    /// A hash of what that run tests.
    #[serde(default, skip_serializing_if = "is_default")]
    pub started_fingerprint: String,
    /// When that run was created. Ticks of the schedule up to then are dealt with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_time: Option<Time>,
    /// The number of the latest run whose result was taken in.
    #[serde(default, skip_serializing_if = "is_default")]
    pub folded: u64,
    /// A hash of what the verdict's run tested.
    #[serde(default, skip_serializing_if = "is_default")]
    pub verdict_fingerprint: String,
    /// A hash of the SQL in the ConfigMaps of `initSqlFrom`, as the operator first saw it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub first_sql: String,
    /// The same, as it last saw it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub latest_sql: String,
    /// How many runs in a row could not start.
    #[serde(default, skip_serializing_if = "is_default")]
    pub failed_starts: u32,
    /// When to try again after such a run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_time: Option<Time>,
    /// Where the next scheduled run goes on with the search.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bookmark: Option<Bookmark>,
}
