//! The parts of `spec` that let a program run unmodified.

use anyhow::{Result, ensure};
use collider_api::BrokerKind::Nats;
use collider_api::Verdict::Violated;
use collider_e2e::catalogue::*;
use collider_e2e::{Experiment, Host, Local, on_each_broker};
use serde_json::json;

async fn migrated_by_psql(local: &Local) -> Result<()> {
    let script = json!({"path": "/app/all.sql", "content": "\\include /etc/shop/schema.sql\n"});
    let psql = [
        "psql",
        "--set=ON_ERROR_STOP=1",
        "--file=/app/all.sql",
        "$(DATABASE_URL)",
    ];
    migrated(local, &psql, script).await
}

async fn failed_migration(local: &Local) -> Result<()> {
    let migrate = json!([
        "sh",
        "-c",
        "echo revision $((40 + 2)) is missing >&2; exit 1"
    ]);
    let experiment = small(SOUND).set("consumer.migrate", migrate);
    let run = local.run_within(&experiment, PROMPTLY).await?;
    run.inconclusive("MigrationFailed", "revision 42 is missing")
}

/// The consumer is told only the folder, by a variable, and the file has its addresses.
async fn configured_by_a_folder(local: &Local) -> Result<()> {
    let content = "export BROKER_URL='$(BROKER_URL)' DATABASE_URL='$(DATABASE_URL)'";
    let script = r#"unset BROKER_URL DATABASE_URL; source "$SETTINGS/addresses.sh""#;
    let experiment = small("")
        .set("consumer.command", scripted(script))
        .set(
            "consumer.env",
            json!([{"name": "SETTINGS", "value": "/etc/shop"}]),
        )
        .set(
            "consumer.files",
            json!([{"path": "/etc/shop/addresses.sh", "content": content}]),
        );
    let run = local.run(&experiment).await?;
    run.counted(1, 1, 1)?;
    run.verified()
}

/// One execution adds two rows, in two commits, and the crash falls between them.
async fn half_done(local: &Local) -> Result<()> {
    let query = "select (select count(*) from payments) + (select count(*) from processed)";
    let experiment = Experiment::reference(Nats, "marker-then-effect")
        .set("effects", json!([{"name": "rows", "query": query}]))
        .set("timeouts.scenario", "15s")
        .hits(
            json!({"kind": "Crash", "scenario": "crash-before-insert-payments"}),
            1,
        );
    let run = local.run(&experiment).await?;
    run.ended(Violated, "Partial")?;
    ensure!(
        run.status.observed == Some(0.5),
        "one row of two is half an execution"
    );
    Ok(())
}

async fn unnamed_volume(local: &Local) -> Result<()> {
    let source = json!({"name": "shop", "optional": true});
    let experiment = small(SOUND)
        .push(
            "consumer.volumes",
            json!({"name": "a", "configMap": source}),
        )
        .push(
            "consumer.volumeMounts",
            json!({"name": "a", "mountPath": "/shop"}),
        );
    let ended = local.invoke(&experiment).ended().await?;
    ended.refused(&["spec.consumer.volumeMounts[0]", "/shop"])
}

cases! {
    volumes_are_mounted => mounted();
    a_volume_that_a_command_is_not_told_of_is_refused => unnamed_volume();
    files_and_a_migration => migrated_by_psql();
    a_migration_that_fails_is_quoted => failed_migration();
    a_variable_names_the_folder_of_a_file => configured_by_a_folder();
    a_total_shows_half_an_execution => half_done();
    aliases_credentials_config_maps_and_a_binary_body => hard_coded("db:5432");
}

mod full {
    use collider_api::BrokerKind::RabbitMq;

    use super::*;

    /// The second run shows that the server is the old one: a later one knows that setting.
    async fn old_rabbitmq(local: &Local) -> Result<()> {
        let (cache, path) = (std::env::var("COLLIDER_CACHE")?, std::env::var("PATH")?);
        let path = format!("{cache}/tools/old-rabbitmq/bin:{path}");
        let run = async |experiment| local.invoke(experiment).variable("PATH", &path).run().await;
        let usual = canary(RabbitMq, "").hits(lost_ack(), 1);
        let setting = json!({"deprecated_features.permit.global_qos": "true"});
        let newer = usual.clone().set("broker.config", setting);
        run(&usual).await?.verified()?;
        (run(&newer).await?).inconclusive("SandboxFailed", "the broker exited")
    }

    cases! {
        rabbitmq_3_12_boots => old_rabbitmq();
    }
}

on_each_broker! {
    usual_ports_are_replaced => usual_ports();
}
