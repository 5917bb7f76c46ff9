//! What cannot apply is noted, and what cannot run is refused with its cause.

use anyhow::{Result, ensure};
use collider_api::BrokerKind::{self, Kafka, Nats, RabbitMq};
use collider_e2e::catalogue::*;
use collider_e2e::{Experiment, Local};
use serde_json::{Value, json};

const NOTED: [&str; 4] = ["pods", "resources", "securityContext", "schedule"];

/// The fields that a passing run has notes about.
async fn noted(local: &Local, experiment: &Experiment) -> Result<Vec<&'static str>> {
    let ended = local.invoke(experiment).ended().await?;
    ended.run()?.verified()?;
    let progress = ended.progress();
    let notes = || progress.lines().filter(|line| line.starts_with("note: "));
    Ok(NOTED
        .into_iter()
        .filter(|field| notes().any(|note| note.contains(field)))
        .collect())
}

async fn notes(local: &Local) -> Result<()> {
    let consumer = json!({"image": "dev.test/consumer-rust:dev", "replicas": 1});
    let plain = small("").set("consumer", consumer).args(SOUND);
    let found = noted(local, &plain).await?;
    ensure!(found.is_empty(), "{found:?} are noted, and not set");

    let for_a_cluster = plain
        .restricted()
        .set("pods.nodeSelector", json!({"pool": "tests"}))
        .set("consumer.resources", json!({"limits": {"memory": "64Mi"}}))
        .set("schedule", "0 3 * * *");
    let found = noted(local, &for_a_cluster).await?;
    ensure!(found == NOTED, "only {found:?} are noted");
    Ok(())
}

async fn field(local: &Local, path: &str, value: Value, causes: &[&str]) -> Result<()> {
    let experiment = small(SOUND).set(path, value);
    local.invoke(&experiment).ended().await?.refused(causes)
}

async fn unnamed_companion(local: &Local) -> Result<()> {
    let cache = json!({"name": "cache", "image": "dev.test/redis:dev", "ports": [6379]});
    let invocation = local.invoke(&small(SOUND).push("companions", cache));
    invocation
        .flags("--unsealed")
        .ended()
        .await?
        .refused(&["companions", "cache:6379"])
}

async fn consumer(local: &Local, command: &[&str], cause: &str) -> Result<()> {
    let invocation = local.invoke(&small(SOUND)).command(command);
    invocation.ended().await?.refused(&[cause])
}

async fn companion_with_no_engine(local: &Local) -> Result<()> {
    let cache = json!({"name": "cache", "image": "memcached:1", "ports": [11211]});
    let address = json!({"name": "CACHE", "value": "cache:11211"});
    let experiment = (small(SOUND).push("companions", cache)).push("consumer.env", address);
    let invocation = local.invoke(&experiment);
    invocation.ended().await?.refused(&["companion", "engine"])
}

async fn no_programs(local: &Local) -> Result<()> {
    let invocation = local.invoke(&small(SOUND)).command(&["/bin/true"]);
    let ended = invocation.without_programs().ended().await?;
    ended.refused(&["install"])?;
    let progress = ended.progress();
    let mut programs = ["nats-server", "initdb", "postgres"].into_iter();
    ensure!(
        programs.any(|name| progress.contains(name)),
        "no program is named"
    );
    Ok(())
}

async fn missing(local: &Local, broker: BrokerKind, program: &str) -> Result<()> {
    let invocation = local.invoke(&canary(broker, "").hits(lost_ack(), 1));
    invocation
        .without(program)
        .ended()
        .await?
        .refused(&[program, "install"])
}

async fn toxiproxy_is_for_toxics(local: &Local) -> Result<()> {
    let program = "toxiproxy-server";
    local
        .invoke(&small(SOUND))
        .without(program)
        .run()
        .await?
        .verified()?;
    let mut slowed = lost_ack();
    slowed["toxics"] = json!([{"type": "latency", "attributes": {"latency": 10}}]);
    let invocation = local.invoke(&small(SOUND).hits(slowed, 1));
    invocation
        .without(program)
        .ended()
        .await?
        .refused(&[program, "install"])
}

cases! {
    fields_for_a_cluster_get_a_note => notes();
    a_liveness_probe => field(
        "consumer.livenessProbe",
        json!({"exec": {"command": ["true"]}}),
        &["livenessProbe"]
    );
    a_file_that_nothing_names => field(
        "consumer.files",
        json!([{"path": "/etc/shop/settings.ini", "content": "quiet = yes"}]),
        &["files", "/etc/shop/settings.ini"]
    );
    a_companion_that_an_unsealed_command_cannot_find => unnamed_companion();
    a_script_that_is_not_in_the_file => field(
        "database.initSqlFrom",
        json!([{"name": "shop-tables", "key": "init.sql"}]),
        &["ConfigMap", "shop-tables"]
    );
    a_secret_that_is_not_in_the_file => field(
        "consumer.envFrom",
        json!([{"secretRef": {"name": "shop-keys"}}]),
        &["Secret", "shop-keys"]
    );
    a_field_that_does_not_exist => field("consumer.replica", json!(1), &["did you mean replicas"]);
    a_command_that_does_not_exist => consumer(&["no-such-consumer"], "no-such-consumer");
    an_image_with_no_engine => consumer(&[], "engine");
    a_companion_with_no_engine => companion_with_no_engine();
    an_empty_path => no_programs();
    a_missing_rabbitmq => missing(RabbitMq, "rabbitmq-server");
    a_missing_nats => missing(Nats, "nats-server");
    a_missing_kafka => missing(Kafka, "kafka-server-start.sh");
    only_toxics_need_toxiproxy => toxiproxy_is_for_toxics();
}
