//! The parts of `spec` that let an image run unmodified.

use anyhow::{Result, ensure};
use collider_e2e::{Experiment, Namespace};
use collider_resources::BrokerKind::{Nats, RabbitMq};
use collider_resources::Verdict::Violated;
use serde_json::json;

use crate::catalogue::UNIQUE_PAYMENTS;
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

/// The table exists only if the migration ran and found its file. The write hides in a function,
/// behind a trigger on a view, so only counting can tell which statement is the store.
async fn migrated(namespace: &Namespace) -> Result<()> {
    let schema = "create table ledger (order_id text, cents int);
        create view payments as select * from ledger;
        create function book() returns trigger language plpgsql
            as $$ begin insert into ledger values (new.*); return new; end $$;
        create trigger book instead of insert on payments for each row execute function book()";
    let script = "import psycopg\n\
        psycopg.connect('$(DATABASE_URL)', autocommit=True).execute(open('/etc/shop/schema.sql').read())";
    let files = json!([
        {"path": "/etc/shop/schema.sql", "content": schema},
        {"path": "/app/migrate.py", "content": script},
    ]);
    let experiment = Experiment::reference(RabbitMq, "no-guard")
        .set("database", json!({}))
        .set("consumer.image", "dev.test/consumer-pika:dev")
        .set("consumer.mode", "AtLeastOnce")
        .set("consumer.files", files)
        .set("consumer.migrate", json!(["python", "-m", "migrate"]))
        .hits(json!({"kind": "Crash", "at": "AfterStore"}), 1);
    let run = namespace.run(&experiment).await?;
    run.counted(1, 2, 2)?;
    run.verified()
}

/// Without the probe this consumer is `Stuck`. The probe wants a connection to port 5672 (1628).
async fn probed(namespace: &Namespace) -> Result<()> {
    let connected = ["grep", "-q", "0100007F:1628 01 ", "/proc/net/tcp"];
    let probe = json!({"exec": {"command": connected}, "periodSeconds": 2, "timeoutSeconds": 10,
        "terminationGracePeriodSeconds": 1});
    let experiment = Experiment::reference(RabbitMq, "never-resubscribes")
        .schema_with(UNIQUE_PAYMENTS)
        .set("consumer.replicas", 1)
        .set("consumer.livenessProbe", probe)
        .hits(lost_ack(), 1);
    let run = namespace.run(&experiment).await?;
    run.counted(1, 1, 1)?;
    run.verified()
}

/// One execution adds two rows, in two commits, and the crash falls between them.
async fn half_done(namespace: &Namespace) -> Result<()> {
    let query = "select (select count(*) from payments) + (select count(*) from processed)";
    let experiment = Experiment::reference(Nats, "marker-then-effect")
        .set("effects", json!([{"name": "rows", "query": query}]))
        .set("timeouts.scenario", "15s")
        .hits(
            json!({"kind": "Crash", "scenario": "crash-before-insert-payments"}),
            1,
        );
    let run = namespace.run(&experiment).await?;
    run.ended(Violated, "Partial")?;
    ensure!(
        run.status.observed == Some(0.5),
        "one row of two is half an execution"
    );
    Ok(())
}

cases! {
    files_and_a_migration => migrated();
    a_liveness_probe_revives_a_consumer => probed();
    a_total_shows_half_an_execution => half_done();
    aliases_credentials_config_maps_and_a_binary_body => hard_coded();
}
