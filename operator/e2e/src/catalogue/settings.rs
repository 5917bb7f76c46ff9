//! The parts of `spec` that let an image run unmodified.

use anyhow::{Result, ensure};
use collider_api::BrokerKind::{self, Kafka, Nats, RabbitMq};
use collider_api::Verdict;
use serde_json::{Value, json};

use super::{FAULTY, PROMPTLY, SOUND, canary, duplicated, lost_ack, scripted, small};
use crate::{Experiment, Host, has};

/// `{"orderId": "00000000-0000-0000-0000-000000000000", "cents": 500}`
const BODY: &str =
    "eyJvcmRlcklkIjogIjAwMDAwMDAwLTAwMDAtMDAwMC0wMDAwLTAwMDAwMDAwMDAwMCIsICJjZW50cyI6IDUwMH0=";

/// The consumer reaches its servers only if the aliases, the credentials and `envFrom` all work.
/// It writes the database's alias as `address`, with or without a port.
pub async fn hard_coded(host: &impl Host, address: &str) -> Result<()> {
    let config = json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "shop"},
        "data": {"SCHEMA": "create table payments (order_id text, cents int)", "QUEUE": "orders"},
    });
    let args = format!(
        "at-least-once --destination $(QUEUE) --broker-url nats://bus:4222 --database-url postgresql://shop:secret@{address}/ledger"
    );
    let database = json!({
        "name": "ledger",
        "user": "shop",
        "password": "secret",
        "aliases": ["db"],
        "initSqlFrom": [{"name": "shop", "key": "SCHEMA"}],
    });
    let experiment = Experiment::reference(Nats, &args)
        .beside(config)
        .set("broker.aliases", json!(["bus"]))
        .set("database", database)
        .set("consumer.mode", "AtLeastOnce")
        .alone()
        .set(
            "consumer.envFrom",
            json!([{"configMapRef": {"name": "shop"}}]),
        )
        .set(
            "message",
            json!({"destination": "orders", "bodyBase64": BODY}),
        )
        .hits(lost_ack(), 2);
    let run = host.run(&experiment).await?;
    run.counted(2, 2, 2)?;
    run.verified()
}

/// The consumer names each server by its usual port, on `localhost` or under an alias.
pub async fn usual_ports(host: &impl Host, broker: BrokerKind) -> Result<()> {
    let url = match broker {
        RabbitMq => "amqp://shop:secret@bus:5672/%2F",
        Nats => "nats://localhost:4222",
        Kafka => "bus:9092",
        BrokerKind::Sqs => "http://bus:9324",
        BrokerKind::Redis => "redis://bus:6379",
        BrokerKind::Http => anyhow::bail!("webhooks have no broker to dial"),
    };
    let database = "postgresql://collider:secret@localhost:5432/collider";
    let mut experiment = canary(
        broker,
        &format!("--broker-url {url} --database-url {database}"),
    )
    .set("broker.aliases", json!(["bus"]))
    .set("database.password", "secret")
    .hits(lost_ack(), 2);
    if broker == RabbitMq {
        experiment = experiment
            .set("broker.user", "shop")
            .set("broker.password", "secret");
    }
    let run = host.run(&experiment).await?;
    run.counted(2, 2, 2)?;
    run.verified()
}

/// The table exists only if `migrate` ran, and found `script` and the file `/etc/shop/schema.sql`
/// that it names. The write hides in a function, behind a trigger on a view, so only counting can
/// tell which statement is the store.
pub async fn migrated(host: &impl Host, migrate: &[&str], script: Value) -> Result<()> {
    let schema = "create table ledger (order_id text, cents int);
        create view payments as select * from ledger;
        create function book() returns trigger language plpgsql
            as $$ begin insert into ledger values (new.*); return new; end $$;
        create trigger book instead of insert on payments for each row execute function book()";
    let files = json!([{"path": "/etc/shop/schema.sql", "content": schema}, script]);
    let experiment = Experiment::reference(RabbitMq, "no-guard")
        .set("database", json!({}))
        .set("consumer.image", "dev.test/consumer-pika:dev")
        .set("consumer.mode", "AtLeastOnce")
        .set("consumer.files", files)
        .set("consumer.migrate", migrate)
        .hits(json!({"kind": "Crash", "at": "AfterStore"}), 1);
    let run = host.run(&experiment).await?;
    run.counted(1, 2, 2)?;
    run.verified()
}

/// [`migrated`], by a module that is found only if it lies in the image's working folder.
pub async fn migrated_in_the_image(host: &impl Host) -> Result<()> {
    let script = "import psycopg\n\
        psycopg.connect('$(DATABASE_URL)', autocommit=True).execute(open('/etc/shop/schema.sql').read())";
    let script = json!({"path": "/app/migrate.py", "content": script});
    migrated(host, &["python", "-m", "migrate"], script).await
}

/// The consumer starts only if a ConfigMap's script runs, reads a Secret, and writes to an `emptyDir`.
pub async fn mounted(host: &impl Host) -> Result<()> {
    let object = |kind: &str, field: &str, data: Value| json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": "shop"}, field: data});
    let script =
        "#!/bin/sh\nset -e\ncp \"$1\" \"$2/copy\"\necho \"the token is `cat \"$2/copy\"`\"";
    let volumes = json!([
        {"name": "files", "configMap": {"name": "shop", "defaultMode": 0o755}},
        {"name": "keys", "secret": {"secretName": "shop"}},
        {"name": "proxies", "emptyDir": {}},
    ]);
    let mounts = json!([
        {"name": "files", "mountPath": "/opt/shop", "readOnly": true},
        {"name": "keys", "mountPath": "/etc/shop-token", "subPath": "token"},
        {"name": "proxies", "mountPath": "/var/shop"},
    ]);
    let command = scripted("/opt/shop/start /etc/shop-token /var/shop || exit");
    let experiment = small("")
        .beside(object("ConfigMap", "data", json!({"start": script})))
        .beside(object(
            "Secret",
            "stringData",
            json!({"token": "open-sesame"}),
        ))
        .set("consumer.command", command)
        .set("consumer.volumes", volumes)
        .set("consumer.volumeMounts", mounts);
    let run = host.run(&experiment).await?;
    run.verified()?;
    has(&run.status.logs.join("\n"), &["the token is ***"])
}

/// The consumer starts only as the user and the group that its pod names.
pub async fn pod_user(host: &impl Host) -> Result<()> {
    let command = scripted("id | grep 'uid=4242 gid=4343' || exit");
    let experiment = small("").set("consumer.command", command).set(
        "consumer.podSecurityContext",
        json!({"runAsUser": 4242, "runAsGroup": 4343}),
    );
    host.run(&experiment).await?.verified()
}

/// The companion listens on its port only if it has its file. The violation keeps every log.
pub async fn configured_companion(host: &impl Host) -> Result<()> {
    let mut companion = super::redis();
    companion["ports"] = json!([6380]);
    companion["command"] = json!(["redis-server", "/etc/cache.conf"]);
    companion["files"] =
        json!([{"path": "/etc/cache.conf", "content": "port 6380\nprotected-mode no\n"}]);
    let run = (host.run(&small(FAULTY).push("companions", companion))).await?;
    duplicated(&run)?;
    let parts = ["[broker] ", "[database] ", "[companion redis] "];
    has(&run.status.server_logs.join("\n"), &parts)
}

/// Checks that an image that cannot be pulled is named, and soon.
pub async fn missing_image(host: &impl Host) -> Result<()> {
    let image = "dev.test/no-such-consumer:1";
    let run = host
        .run_within(&small(SOUND).set("consumer.image", image), PROMPTLY)
        .await?;
    ensure!(
        run.status.verdict == Some(Verdict::Inconclusive),
        "expected Inconclusive"
    );
    ensure!(
        run.message().contains(image),
        "the message does not name the image"
    );
    Ok(())
}
