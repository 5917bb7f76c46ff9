//! Experiments as untyped documents, so that the API server and the plugin see what a user would send.

use anyhow::{Context, Result, ensure};
use collider_api::{BrokerKind, CollisionExperiment, FaultKind};
use serde_json::{Value, json};

use crate::repository;

const SCHEMA: &str = include_str!("../../../consumers/rust/schema.sql");

const MYSQL_SCHEMA: &str = include_str!("../../../consumers/rust/schema-mysql.sql");

/// A `CollisionExperiment` under construction.
#[derive(Clone, Debug)]
pub struct Experiment {
    document: Value,
    others: Vec<Value>,
}

impl Experiment {
    /// One that lists no faults gets the kinds of the sweep, which take a fraction of a default run's time. It
    /// has one sandbox, whatever the machine's load is.
    fn new(document: Value) -> Self {
        let is_default = document["spec"]["faults"].is_null();
        let others = Vec::new();
        let this = Self { document, others }.set("parallelism", 1);
        match is_default {
            true => this.only(&FaultKind::SWEEP),
            false => this,
        }
    }

    /// Takes `faults` out, so that all is played that is by default.
    #[must_use]
    pub fn by_default(self) -> Self {
        self.without("faults").without("parallelism")
    }

    /// The sweep of the Rust reference consumer, with `args` split at spaces.
    pub fn reference(broker: BrokerKind, args: &str) -> Self {
        let experiment = Self::new(json!({
            "apiVersion": "collider.dev/v1alpha1",
            "kind": "CollisionExperiment",
            "metadata": {"name": "payments"},
            "spec": {
                "broker": {"kind": broker},
                "database": {"initSql": SCHEMA},
                "consumer": {"image": "dev.test/consumer-rust:dev"},
                "message": {
                    "destination": "payments",
                    "body": r#"{"orderId": "$(UUID)", "cents": 500}"#,
                },
                "effects": [{
                    "name": "payments",
                    "query": "select count(*) from payments where order_id = '$(UUID)'",
                }],
            },
        }))
        .args(args)
        .restricted();
        match broker.is_dialled() {
            true => experiment,
            false => experiment
                .set("consumer.port", 8080)
                .set("message.destination", "/payments"),
        }
    }

    /// Reads a manifest, by its path in the repository.
    pub fn load(path: &str) -> Result<Self> {
        let text = std::fs::read_to_string(repository().join(path))
            .with_context(|| format!("cannot read {path}"))?;
        serde_saphyr::from_str(&text)
            .map(Self::new)
            .with_context(|| format!("cannot parse {path}"))
    }

    /// Sets a field of the spec, by a path such as `consumer.mode`.
    #[must_use]
    pub fn set(mut self, path: &str, value: impl Into<Value>) -> Self {
        *path
            .split('.')
            .fold(&mut self.document["spec"], |parent, key| &mut parent[key]) = value.into();
        self
    }

    /// Takes `effects` out, so that Collider has to find them.
    #[must_use]
    pub fn no_effects(self) -> Self {
        self.without("effects")
    }

    /// Takes a field out of the spec.
    #[must_use]
    pub fn without(mut self, field: &str) -> Self {
        if let Some(spec) = self.document["spec"].as_object_mut() {
            spec.remove(field);
        }
        self
    }

    /// Adds an item to a list of the spec.
    #[must_use]
    pub fn push(self, path: &str, item: impl Into<Value>) -> Self {
        let list = path
            .split('.')
            .fold(&self.document["spec"], |parent, key| &parent[key]);
        let mut items = list.as_array().cloned().unwrap_or_default();
        items.push(item.into());
        self.set(path, items)
    }

    /// Plays only these kinds of fault, each at every step.
    #[must_use]
    pub fn only(self, kinds: &[FaultKind]) -> Self {
        let faults = kinds.iter().map(|kind| json!({"kind": kind}));
        self.set("faults", faults.collect::<Vec<_>>())
    }

    /// Runs one replica, which no other can overlap.
    #[must_use]
    pub fn alone(mut self) -> Self {
        if let Some(faults) = self.document["spec"]
            .get_mut("faults")
            .and_then(Value::as_array_mut)
        {
            faults.retain(|fault| fault["kind"] != "Overlap");
        }
        self.set("consumer.replicas", 1)
    }

    /// Sets the consumer's arguments, split at spaces.
    #[must_use]
    pub fn args(self, args: &str) -> Self {
        self.set("consumer.args", args.split_whitespace().collect::<Vec<_>>())
    }

    /// Plays `fault` this many times, each on a fresh message.
    #[must_use]
    pub fn hits(self, fault: Value, times: usize) -> Self {
        self.set("faults", vec![fault; times])
    }

    /// Gives the consumer what Pod Security `restricted` asks for.
    #[must_use]
    pub fn restricted(self) -> Self {
        self.set("consumer.securityContext", Self::security_context())
    }

    /// Adds a statement to the reference schema.
    #[must_use]
    pub fn schema_with(self, sql: &str) -> Self {
        self.set("database.initSql", format!("{SCHEMA}{sql}"))
    }

    /// The same on MySQL, with the reference schema and any unique index in its words.
    #[must_use]
    pub fn on_mysql(self) -> Self {
        let sql = self.document["spec"]["database"]["initSql"]
            .as_str()
            .unwrap_or_default();
        let sql = sql
            .replace(SCHEMA, MYSQL_SCHEMA)
            .replace("unique index on", "unique index once on");
        self.set("database.kind", "MySQL")
            .set("database.initSql", sql)
    }

    /// A container's security context that Pod Security `restricted` admits.
    pub fn security_context() -> Value {
        json!({
            "runAsNonRoot": true,
            "allowPrivilegeEscalation": false,
            "capabilities": {"drop": ["ALL"]},
            "seccompProfile": {"type": "RuntimeDefault"},
        })
    }

    /// Puts an object that the experiment refers to, such as a ConfigMap, in the same file.
    #[must_use]
    pub fn beside(mut self, object: Value) -> Self {
        self.others.push(object);
        self
    }

    /// The objects that are in the same file.
    pub fn others(&self) -> &[Value] {
        &self.others
    }

    /// The text of that file.
    pub fn file(&self) -> String {
        let documents = self.others.iter().chain([&self.document]);
        documents
            .map(|document| format!("---\n{document}\n"))
            .collect()
    }

    /// Applies the checks that need no run.
    pub fn validate(&self) -> Result<()> {
        let typed: CollisionExperiment = serde_json::from_value(self.document.clone())?;
        let problems = collider_api::validate(&typed.spec);
        ensure!(problems.is_empty(), "{}: {problems:?}", self.name());
        Ok(())
    }

    /// The whole document.
    pub fn document(&self) -> &Value {
        &self.document
    }

    /// `metadata.name`.
    pub fn name(&self) -> &str {
        self.document["metadata"]["name"]
            .as_str()
            .unwrap_or_default()
    }
}
