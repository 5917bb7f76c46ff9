//! The parts of `spec` that let an image run unmodified.

use anyhow::{Result, ensure};
use collider_resources::BrokerKind::{self, Kafka, Nats, RabbitMq};
use collider_resources::Verdict;
use serde_json::{Value, json};

use super::{PROMPTLY, SOUND, canary, lost_ack, small};
use crate::{Experiment, Host};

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
