//! However a run ends, no process and no folder is left. The harness checks that as the plugin ends.

use anyhow::{Result, ensure};
use collider_api::BrokerKind::{self, Kafka, Nats, RabbitMq};
use collider_e2e::catalogue::Stop::{CtrlC, Kill, KillGroup, Term};
use collider_e2e::catalogue::*;
use collider_e2e::{Experiment, Host, Local, Running};
use serde_json::json;

/// The kernel's name for the Rust consumer.
pub const CONSUMER: &str = "reference-consu";

/// Leaves a child, one in a session of its own, an orphan, and a daemon that ignores SIGTERM.
const FORKS: &str = r#"linger='touch "$0"; exec sleep 3600'
sh -c "$linger" child &
setsid sh -c "$linger" session &
(sh -c "$linger" orphan &)
(setsid sh -c "trap '' TERM INT HUP; $linger" daemon &)
until [ -e child -a -e session -a -e orphan -a -e daemon ]; do :; done"#;

/// The name of the broker's process.
pub fn server(broker: BrokerKind) -> &'static str {
    match broker {
        RabbitMq => "beam",
        Nats => "nats-server",
        Kafka | BrokerKind::Sqs => "java",
        BrokerKind::Redis => "valkey-server",
        BrokerKind::Http => "collider",
    }
}

async fn has_processes(
    running: &mut Running,
    name: &str,
    wanted: impl Fn(usize) -> bool,
) -> Result<()> {
    let counted = async |run: &Running| {
        let found = run.footprint().count(name)?;
        ensure!(
            wanted(found),
            "{found} processes are {name}, in {:?}",
            run.remains().await?
        );
        Ok(())
    };
    running.until(counted).await
}

/// What the harness later finds gone, it sees while the run is alive.
async fn mid_run(local: &Local, broker: BrokerKind, stop: Stop) -> Result<()> {
    let experiment = Experiment::reference(broker, SOUND).set("faults", endless());
    let mut running = local.invoke(&experiment).start().await?;
    running.says(MID_RUN).await?;
    for (name, least) in [(server(broker), 1), ("postgres", 2), (CONSUMER, 2)] {
        has_processes(&mut running, name, |found| found >= least).await?;
    }
    let files = running.footprint().files()?;
    ensure!(
        matches!(&files[..], [only] if only.starts_with("collider-")),
        "$TMPDIR holds {files:?}"
    );
    stop.ends(running).await
}

/// The signal comes as soon as `program` shows. This consumer keeps the run from ever being ready.
async fn starting(local: &Local, broker: BrokerKind, program: &str, stop: Stop) -> Result<()> {
    let experiment = Experiment::reference(broker, "never-subscribes");
    let mut running = local.invoke(&experiment).start().await?;
    has_processes(&mut running, program, |found| found > 0).await?;
    stop.ends(running).await
}

fn forking() -> Experiment {
    small("").set("consumer.command", scripted(FORKS))
}

async fn forks_and_ends(local: &Local) -> Result<()> {
    let faults = ["Crash", "Terminate"].map(|kind| json!({"kind": kind, "at": "BeforeAck"}));
    local
        .run(&forking().set("faults", faults.to_vec()))
        .await?
        .verified()?;
    local.read("daemon").map(drop)
}

async fn forks_and_is_stopped(local: &Local, stop: Stop) -> Result<()> {
    let mut running = local
        .invoke(&forking().set("faults", endless()))
        .start()
        .await?;
    running.says(MID_RUN).await?;
    has_processes(&mut running, "sleep", |found| found >= 4).await?;
    stop.ends(running).await
}

/// The consumer is the child of a shell, as under `npm start` or `cargo run`.
async fn crash_of_a_wrapped_consumer(local: &Local) -> Result<()> {
    let wrapped = json!(["sh", "-c", format!("reference-consumer {SOUND}; exit")]);
    let mut faults = endless();
    faults[0]["kind"] = "Crash".into();
    let experiment = small("")
        .set("consumer.command", wrapped)
        .set("faults", faults);
    let mut running = local.invoke(&experiment).start().await?;
    running.says("✓ crash-before-ack").await?;
    has_processes(&mut running, CONSUMER, |found| found == 1).await?;
    CtrlC.ends(running).await
}

async fn bad_setting(local: &Local, broker: BrokerKind, key: &str) -> Result<()> {
    let experiment =
        Experiment::reference(broker, SOUND).set("broker.config", json!({key: "many"}));
    let run = local.run_within(&experiment, PROMPTLY).await?;
    run.inconclusive("SandboxFailed", "broker")?;
    run.inconclusive("SandboxFailed", key)
}

cases! {
    ctrl_c_on_rabbitmq => mid_run(RabbitMq, CtrlC);
    ctrl_c_on_nats => mid_run(Nats, CtrlC);
    sigterm_on_kafka => mid_run(Kafka, Term);
    sigkill_on_rabbitmq => mid_run(RabbitMq, Kill);
    sigkill_on_kafka => mid_run(Kafka, Kill);
    sigkill_of_the_group_on_nats => mid_run(Nats, KillGroup);

    ctrl_c_while_postgres_starts => starting(Nats, "postgres", CtrlC);
    sigterm_while_rabbitmq_starts => starting(RabbitMq, "beam", Term);
    sigkill_while_postgres_starts => starting(Nats, "postgres", Kill);
    sigkill_while_rabbitmq_starts => starting(RabbitMq, "beam", Kill);
    sigkill_while_kafka_starts => starting(Kafka, "java", Kill);

    forks_and_a_verdict => forks_and_ends();
    forks_and_ctrl_c => forks_and_is_stopped(CtrlC);
    forks_and_sigkill => forks_and_is_stopped(Kill);
    a_crash_takes_the_whole_process_group => crash_of_a_wrapped_consumer();

    a_rabbitmq_that_cannot_start => bad_setting(RabbitMq, "channel_max");
    a_nats_that_cannot_start => bad_setting(Nats, "no_such_option");
    a_kafka_that_cannot_start => bad_setting(Kafka, "num.io.threads");
}
