//! What the sections share: experiments, and a way into their sandboxes.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use collider_api::BrokerKind;
use collider_api::sandbox::ROLE_LABEL;
use collider_e2e::{Experiment, Namespace, until};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use kube::api::ListParams;
use serde_json::{Value, json};
use tokio_postgres::{Client, NoTls};

pub const BROKERS: [BrokerKind; 3] = [BrokerKind::RabbitMq, BrokerKind::Nats, BrokerKind::Kafka];
/// The user and the password, on the broker and the database, and the database's name.
pub const LOGIN: &str = "collider";
/// Ends only a wait that hangs.
pub const LIMIT: Duration = Duration::from_secs(300);

/// The default sweep of the Rust consumer, in a sandbox whose passwords are known.
pub fn experiment(broker: BrokerKind, args: &str) -> Experiment {
    let experiment = Experiment::reference(broker, args).set("database.password", LOGIN);
    match broker {
        BrokerKind::RabbitMq => experiment.set("broker.password", LOGIN),
        _ => experiment,
    }
}

/// One replica of the unguarded consumer, whose ack is lost `times` times.
pub fn lost_acks(broker: BrokerKind, times: usize) -> Experiment {
    experiment(broker, "at-least-once")
        .set("consumer.mode", "AtLeastOnce")
        .alone()
        .hits(json!({"kind": "Disconnect", "at": "BeforeAck"}), times)
}

/// A run that stays in its one scenario, with its database link up.
pub fn endless() -> Experiment {
    let fault = json!({"kind": "Disconnect", "at": "AfterAck", "duration": "20m"});
    lost_acks(BrokerKind::Nats, 1).hits(fault, 1)
}

/// Waits until the sandbox has a pod in this role, with an address.
pub async fn pod(namespace: &Namespace, role: &str) -> Result<Pod> {
    let wanted =
        |pod: &Pod| pod.labels().get(ROLE_LABEL).is_some_and(|has| has == role) && ip(pod).is_ok();
    namespace.wait(role, LIMIT, wanted).await
}

pub fn ip(pod: &Pod) -> Result<IpAddr> {
    let address = pod.status.as_ref().and_then(|s| s.pod_ip.as_ref());
    Ok(address.context("the pod has no address")?.parse()?)
}

pub async fn postgres(address: SocketAddr) -> Result<Client> {
    let url = format!("postgresql://{LOGIN}:{LOGIN}@{address}/{LOGIN}");
    let (client, connection) = tokio_postgres::connect(&url, NoTls).await?;
    tokio::spawn(connection);
    Ok(client)
}

/// A `List`, which one `kubectl apply` takes.
pub fn list(items: Vec<Value>) -> Value {
    json!({"apiVersion": "v1", "kind": "List", "items": items})
}

/// Empties the namespace, so that the next measurement has the machine to itself.
pub async fn drain(namespace: &Namespace) -> Result<()> {
    let kinds = "collisionexperiments,collisionruns,pods,services";
    let line = format!("delete {kinds} --all --wait=false --grace-period=1");
    namespace.kubectl(&line).await?;
    until(LIMIT, async || {
        let all = ListParams::default();
        let left = namespace.api::<Pod>().list_metadata(&all).await?.items;
        ensure!(left.is_empty(), "{} pods are left", left.len());
        Ok(())
    })
    .await
}
