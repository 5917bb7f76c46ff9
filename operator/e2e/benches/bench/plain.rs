//! The baselines' stack: a sandbox's broker, database and consumer as plain pods, with no Collider.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use collider_api::BrokerKind;
use collider_api::sandbox::KAFKA_RUNNER_PORT;
use collider_e2e::{Experiment, Namespace, until};
use k8s_openapi::api::core::v1::{ConfigMap, Pod};
use kube::ResourceExt;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};
use uuid::Uuid;

use crate::publisher::{self, Publisher};
use crate::runs::{self, LIMIT, LOGIN};

const POSTGRES: u16 = 5432;
const TOXIPROXY: u16 = 8474;

/// The servers of a real sandbox, so that a baseline has the benefit of all their tuning.
pub struct Blueprint {
    kind: BrokerKind,
    servers: Vec<Value>,
}

impl Blueprint {
    /// Starts a run to copy from, and removes it.
    pub async fn copy(namespace: &Namespace, kind: BrokerKind) -> Result<Self> {
        namespace.apply(runs::lost_acks(kind, 1).document()).await?;
        let broker_port = match kind {
            BrokerKind::Kafka => KAFKA_RUNNER_PORT,
            _ => kind.port(),
        };
        let mut servers = Vec::new();
        for (name, port) in [("broker", broker_port), ("database", POSTGRES)] {
            let mut spec = runs::pod(namespace, name).await?.spec.unwrap_or_default();
            spec.node_name = None;
            // A sandbox has a gate that keeps its pods from ever being ready.
            spec.readiness_gates = None;
            for volume in spec.volumes.iter_mut().flatten() {
                if let Some(source) = &mut volume.config_map {
                    let files = namespace.api::<ConfigMap>().get(&source.name).await?;
                    source.name = format!("{name}-{}", kind.as_str().to_lowercase());
                    servers.push(object("ConfigMap", &source.name, "data", json!(files.data)));
                }
            }
            let mut spec = json!(spec);
            spec["containers"][0]["readinessProbe"] =
                json!({"tcpSocket": {"port": port}, "periodSeconds": 1});
            let service = json!({"selector": {"app": name}, "ports": [{"port": port}]});
            servers.push(object("Service", name, "spec", service));
            servers.push(object("Pod", name, "spec", spec));
        }
        runs::drain(namespace).await?;
        Ok(Self { kind, servers })
    }

    /// Applies all three pods at once, and waits until Kubernetes calls them ready.
    pub async fn start(&self, namespace: &Namespace) -> Result<()> {
        let broker = publisher::url(self.kind, "broker");
        let mut objects = self.servers.clone();
        objects.push(consumer(&broker, "database", None));
        namespace.apply(&runs::list(objects)).await?;
        let pods = ["broker", "database", "consumer"].map(|name| ready(namespace, name));
        futures::future::try_join_all(pods).await.map(drop)
    }

    /// Starts the servers, and then the unguarded consumer with a Toxiproxy before its broker.
    pub async fn start_proxied(&self, namespace: &Namespace) -> Result<Stack> {
        namespace.apply(&runs::list(self.servers.clone())).await?;
        let broker = runs::ip(&ready(namespace, "broker").await?)?;
        let database = runs::ip(&ready(namespace, "database").await?)?;
        let client = runs::postgres((database, POSTGRES).into()).await?;
        let table = "create table payments (order_id text, cents int)";
        client.batch_execute(table).await?;
        let publisher = Publisher::connect(self.kind, broker).await?;

        let port = self.kind.port();
        let url = match self.kind {
            BrokerKind::Kafka => format!("127.0.0.1:{port}"),
            kind => publisher::url(kind, "127.0.0.1"),
        };
        let sidecar = json!({
            "name": "toxiproxy",
            "image": "dev.test/toxiproxy:dev",
            "args": ["-host=0.0.0.0"],
            "env": [{"name": "LOG_LEVEL", "value": "warn"}],
            "securityContext": security_context(),
        });
        let pod = consumer(&url, &database.to_string(), Some(sidecar));
        namespace.apply(&pod).await?;
        let stack = Stack {
            toxiproxy: (runs::ip(&ready(namespace, "consumer").await?)?, TOXIPROXY).into(),
            database: client,
            publisher,
        };
        let proxy = json!({
            "name": "broker",
            "listen": format!("127.0.0.1:{port}"),
            "upstream": SocketAddr::new(broker, port),
        });
        until(LIMIT, async || {
            stack.order("POST", "", Some(proxy.clone())).await
        })
        .await?;
        // Until the consumer has declared its queue or stream, a message goes nowhere.
        until(LIMIT, async || {
            let order = stack.publish().await?;
            timeout(Duration::from_secs(1), stack.await_rows(&order, 1)).await?
        })
        .await?;
        Ok(stack)
    }
}

fn object(kind: &str, name: &str, field: &str, value: Value) -> Value {
    let metadata = json!({"name": name, "labels": {"app": name}});
    json!({"apiVersion": "v1", "kind": kind, "metadata": metadata, field: value})
}

fn security_context() -> Value {
    let mut context = Experiment::security_context();
    context["runAsUser"] = 65532.into();
    context
}

/// Its timeouts are short, so that every cut is long enough to cause a redelivery.
fn consumer(broker_url: &str, database_host: &str, sidecar: Option<Value>) -> Value {
    let database_url = format!("postgresql://{LOGIN}:{LOGIN}@{database_host}/{LOGIN}");
    let container = json!({
        "name": "consumer",
        "image": "dev.test/consumer-rust:dev",
        "args": [
            "at-least-once", "--ack-wait=1s", "--session-timeout=1s",
            "--broker-url", broker_url, "--database-url", database_url,
        ],
        "securityContext": security_context(),
    });
    let containers: Vec<_> = [container].into_iter().chain(sidecar).collect();
    let spec = json!({"containers": containers, "automountServiceAccountToken": false});
    object("Pod", "consumer", "spec", spec)
}

async fn ready(namespace: &Namespace, name: &str) -> Result<Pod> {
    let is_ready = |pod: &Pod| {
        let mut conditions = pod
            .status
            .iter()
            .flat_map(|s| s.conditions.iter().flatten());
        pod.name_any() == name && conditions.any(|c| c.type_ == "Ready" && c.status == "True")
    };
    namespace.wait(name, LIMIT, is_ready).await
}

/// What a hand-written test has to work with.
pub struct Stack {
    toxiproxy: SocketAddr,
    database: tokio_postgres::Client,
    publisher: Publisher,
}

impl Stack {
    /// Publishes a fresh order, and returns its id.
    pub async fn publish(&self) -> Result<String> {
        let order = Uuid::new_v4().to_string();
        self.publisher.publish(&order).await?;
        Ok(order)
    }

    pub async fn rows(&self, order: &str) -> Result<i64> {
        let query = "select count(*) from payments where order_id = $1";
        Ok(self.database.query_one(query, &[&order]).await?.get(0))
    }

    /// Polls for at least this many rows.
    pub async fn await_rows(&self, order: &str, wanted: i64) -> Result<()> {
        let poll = async {
            while self.rows(order).await? < wanted {
                sleep(Duration::from_millis(1)).await;
            }
            Ok(())
        };
        timeout(LIMIT, poll).await.context("the row did not come")?
    }

    /// Takes the broker link down for a time.
    pub async fn cut(&self, time: Duration) -> Result<()> {
        let switch = |enabled| self.order("PATCH", "/broker", Some(json!({"enabled": enabled})));
        switch(false).await?;
        sleep(time).await;
        switch(true).await
    }

    /// Calls Toxiproxy, at a path under `/proxies`.
    pub async fn order(&self, method: &str, path: &str, body: Option<Value>) -> Result<()> {
        let path = format!("/proxies{path}");
        let answer = crate::http::call(self.toxiproxy, method, &path, body).await;
        answer.map(drop)
    }

    /// How many of the orders were stored more than once. None may be missing.
    pub async fn duplicated(&self, orders: &[String]) -> Result<usize> {
        let mut duplicated = 0;
        for order in orders {
            let rows = self.rows(order).await?;
            ensure!(rows > 0, "the baseline's consumer never stored {order}");
            duplicated += usize::from(rows > 1);
        }
        Ok(duplicated)
    }
}
