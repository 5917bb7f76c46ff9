//! Services as teams lay them out get their verdict from their own files, as the guide shows.

use anyhow::{Context, Result, ensure};
use collider_api::BrokerKind::{Nats, RabbitMq};
use collider_api::{BrokerKind, Verdict};
use collider_e2e::catalogue::lost_ack;
use collider_e2e::guide::{self, Commands, Reader};
use collider_e2e::{Experiment, Local, has, repository};

const SHIPMENTS: &str =
    "--from . --message order_paid.json schemas/order_paid.avsc -- .venv/bin/python shipments.py";

fn reader(local: &Local) -> Result<Reader> {
    Reader::new(local.folder())?.with_command()
}

/// What the guide quotes is what was said, apart from times.
fn quotes(said: &str) -> Result<()> {
    for line in guide::blocks("text").concat().lines() {
        let words = line.split_whitespace().filter(|word| !is_time(word));
        has(said, &[&Vec::from_iter(words).join(" ")])?;
    }
    Ok(())
}

fn is_time(word: &str) -> bool {
    (word.strip_suffix("ms")).is_some_and(|number| number.parse::<u32>().is_ok())
}

async fn follows_the_guide(local: &Local, reader: &Reader) -> Result<()> {
    let commands = Commands::read()?;
    reader.types(repository(), commands.copy, 0).await?;
    // It brings the packages, since no test reaches a registry.
    reader.types("payments", "copy-example payments", 0).await?;
    has(&local.read("payments/order.json")?, &guide::blocks("json"))?;

    let said = reader.types("payments", commands.first_run, 1).await?;
    quotes(&said)?;
    has(&said, &["39 scenarios", "Cause: RepeatedWrite"])?;
    has(&local.read("payments/report.html")?, &["was written twice"])?;

    let said = reader.types("payments", commands.replay, 1).await?;
    has(&said, &["✗ crash-before-ack 1 2", "Violated 1 scenario"])?;
    let kept = local.read("payments/replay.yaml")?;
    ensure!(!kept.contains("change-me"), "a secret is in:\n{kept}");

    let shown = guide::blocks("diff").concat();
    has(
        &local.read("payments/fix.diff")?,
        &Vec::from_iter(shown.lines()),
    )?;
    reader.types("payments", commands.fix, 0).await?;
    let said = reader.types("payments", commands.gate, 0).await?;
    has(&said, &["scenarios of several faults", "Judged: payments"])?;
    has(
        &local.read("payments/results.xml")?,
        &[r#"failures="0" errors="0""#],
    )?;
    has(&local.read("payments/summary.md")?, &["Verified"])
}

async fn payments(local: &Local) -> Result<()> {
    follows_the_guide(local, &reader(local)?).await
}

/// Unoptimized, which takes a fraction of the time.
async fn payments_after_installing(local: &Local) -> Result<()> {
    let (mut installer, home) = (Reader::new(local.folder())?, local.folder());
    installer.variables = vec![
        ("CARGO_INSTALL_ROOT", home.into()),
        ("CARGO_TARGET_DIR", home.join("target").into()),
        ("CARGO_NET_OFFLINE", "true".into()),
        ("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0".into()),
    ];
    let install = Commands::read()?.install;
    installer.types(repository(), install, 0).await?;
    ensure!(home.join("bin/collider").is_file(), "nothing is installed");
    follows_the_guide(local, &Reader::new(home)?).await
}

/// Kafka, Avro and a schema registry, at addresses that are built in.
async fn shipments(local: &Local, script: &str) -> Result<()> {
    let script = format!("copy-example shipments\n{script}");
    let said = reader(local)?.types("shipments", &script, 0).await?;
    has(
        &said,
        &[
            "Judged: parcel_counts.parcels, shipments",
            "went to orders.paid",
        ],
    )
}

async fn shipments_after_a_lost_ack(local: &Local) -> Result<()> {
    let script = format!(
        "collider init {SHIPMENTS} > kept.yaml
         echo '  faults: [{}]' >> kept.yaml
         collider run -f kept.yaml -- .venv/bin/python shipments.py",
        lost_ack()
    );
    shipments(local, &script).await
}

/// Unlike any other test, this one downloads packages.
async fn installs_servers(local: &Local, broker: BrokerKind, program: &str) -> Result<()> {
    let experiment = Experiment::reference(broker, "at-least-once").alone();
    let experiment = experiment.hits(lost_ack(), 1);
    let home = local.folder().to_string_lossy();
    let bare = || {
        let invocation = local.invoke(&experiment).variable("HOME", &home);
        [program, "postgres", "initdb", "pg_lsclusters"]
            .into_iter()
            .fold(invocation, |invocation, name| invocation.without(name))
    };
    let refusal = bare().ended().await?;
    refusal.refused(&[program, "postgres"])?;
    let said = refusal.progress();
    let command = said.split('`').nth(1).context("no command is given")?;
    let mut installer = Reader::new(local.folder())?;
    installer.variables.push(("GOFLAGS", "-modcacherw".into()));
    installer.types("", command, 0).await?;
    bare().run().await?.ended(Verdict::Violated, "Duplicated")
}

mod full {
    use super::*;

    cases! {
        an_avro_service_on_kafka_passes_the_default_run => shipments(&format!("collider run {SHIPMENTS}"));
        the_printed_command_installs_nats_and_the_rest => installs_servers(Nats, "nats-server");
        the_printed_command_installs_rabbitmq_and_the_rest => installs_servers(RabbitMq, "rabbitmq-server");
    }

    mod alone {
        use super::super::*;

        cases! {
            the_guide_holds_from_its_first_command => payments_after_installing();
        }
    }
}

cases! {
    the_guide_catches_and_mends_a_node_service => payments();
    an_avro_service_on_kafka_runs_from_what_init_writes => shipments_after_a_lost_ack();
}
