//! Small experiments, for the tests that are about the operator and not about a consumer.

use anyhow::Result;
use collider_e2e::{Experiment, Namespace, Run};
use collider_resources::{BrokerKind::Nats, Verdict};
use serde_json::{Value, json};

use crate::lost_ack;

/// The behaviour that a lost ack leaves unharmed.
pub const SOUND: &str = "idempotent";
/// The behaviour that a lost ack makes store twice.
pub const FAULTY: &str = "at-least-once";

/// One replica and one lost ack.
pub fn small(args: &str) -> Experiment {
    Experiment::reference(Nats, args)
        .set("consumer.replicas", 1)
        .hits(lost_ack(), 1)
}

/// Faults that give one result, and then keep the run going for longer than a test waits.
pub fn endless() -> Value {
    json!([lost_ack(), {"kind": "Disconnect", "at": "BeforeAck", "duration": "10m"}])
}

/// Like [`small`], with the image of the Deployment `payments`.
pub fn following() -> Experiment {
    let consumer = json!({"deployment": {"name": "payments"}, "replicas": 1});
    small("").set("consumer", consumer).restricted()
}

/// The Deployment `payments`. Only its template matters, so it has no pods.
pub fn deployment(image: &str) -> Value {
    json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "payments"},
        "spec": {
            "replicas": 0,
            "selector": {"matchLabels": {"app": "production"}},
            "template": {
                "metadata": {"labels": {"app": "production"}},
                "spec": {"containers": [{"name": "app", "image": image}]},
            },
        },
    })
}

/// Makes an image of the namespace's own that has `behaviour` built in.
pub async fn image(namespace: &Namespace, tag: &str, behaviour: &str) -> Result<String> {
    let image = format!("dev.test/{}:{tag}", namespace.name());
    collider_e2e::release(&image, behaviour).await?;
    Ok(image)
}

/// Has the consumer start through a shell script, which ends by running it.
pub fn scripted(script: &str) -> Value {
    let script = format!("{script}\nexec reference-consumer {SOUND}");
    json!(["bash", "-c", script])
}

/// Puts SQL in the ConfigMap `schema`.
pub async fn schema(namespace: &Namespace, sql: &str) -> Result<()> {
    let map = json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "schema"},
        "data": {"init.sql": sql},
    });
    namespace.apply(&map).await
}

/// `database`, for an experiment that reads [`schema`].
pub fn from_schema() -> Value {
    json!({"initSqlFrom": [{"name": "schema", "key": "init.sql"}]})
}

/// All that [`SOUND`] and [`FAULTY`] need.
pub const TABLE: &str = "create table payments (order_id text, cents int);";

/// Checks for the verdict that [`FAULTY`] deserves.
pub fn duplicated(run: &Run) -> Result<()> {
    run.ended(Verdict::Violated, "Duplicated")
}
