//! The parts of `spec` that let an image run unmodified.

use anyhow::Result;
use collider_api::BrokerKind::Nats;
use collider_e2e::{Experiment, Namespace};
use serde_json::json;

use crate::lost_ack;

/// `{"orderId": "00000000-0000-0000-0000-000000000000", "cents": 500}`
const BODY: &str =
    "eyJvcmRlcklkIjogIjAwMDAwMDAwLTAwMDAtMDAwMC0wMDAwLTAwMDAwMDAwMDAwMCIsICJjZW50cyI6IDUwMH0=";

/// The consumer reaches its servers only if the aliases, the credentials and `envFrom` all work.
async fn hard_coded(namespace: &Namespace) -> Result<()> {
    let config = json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "shop"},
        "data": {"SCHEMA": "create table payments (order_id text, cents int)", "QUEUE": "orders"},
    });
    namespace.apply(&config).await?;
    let args = "at-least-once --destination $(QUEUE) --broker-url nats://bus:4222 --database-url postgresql://shop:secret@db/ledger";
    let database = json!({
        "name": "ledger",
        "user": "shop",
        "password": "secret",
        "aliases": ["db"],
        "initSqlFrom": [{"name": "shop", "key": "SCHEMA"}],
    });
    let experiment = Experiment::reference(Nats, args)
        .set("broker.aliases", json!(["bus"]))
        .set("database", database)
        .set("consumer.mode", "AtLeastOnce")
        .set("consumer.replicas", 1)
        .set(
            "consumer.envFrom",
            json!([{"configMapRef": {"name": "shop"}}]),
        )
        .set(
            "message",
            json!({"destination": "orders", "bodyBase64": BODY}),
        )
        .hits(lost_ack(), 2);
    let run = namespace.run(&experiment).await?;
    run.counted(2, 2, 2)?;
    run.verified()
}

cases! {
    aliases_credentials_config_maps_and_a_binary_body => hard_coded();
}
