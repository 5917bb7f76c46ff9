//! A first run that goes wrong says why.

use std::net::TcpListener;

use anyhow::{Result, ensure};
use collider_api::BrokerKind::RabbitMq;
use collider_e2e::catalogue::{PROMPTLY, SOUND, lost_ack, scripted, small};
use collider_e2e::{Experiment, Host, Local, Run, has};
use serde_json::json;

use crate::odd::odd;

fn with_variable(experiment: Experiment, name: &str, value: &str) -> Experiment {
    experiment.push("consumer.env", json!({"name": name, "value": value}))
}

fn example(name: &str) -> Result<Experiment> {
    let experiment = Experiment::load(&format!("consumers/{name}/experiment.yaml"))?;
    Ok(experiment.alone().hits(lost_ack(), 1))
}

async fn ends(local: &Local, experiment: &Experiment, reason: &str, parts: &[&str]) -> Result<Run> {
    let run = local.run_within(experiment, PROMPTLY).await?;
    run.inconclusive(reason, "")?;
    has(run.message(), parts)?;
    Ok(run)
}

/// The error is in the message and in the log, the frames are not in the message, and nothing has a colour.
async fn exits(local: &Local, experiment: Experiment, error: &str, advice: &[&str]) -> Result<()> {
    let run = ends(
        local,
        &experiment,
        "ConsumerExited",
        &[advice, &[error]].concat(),
    )
    .await?;
    let (message, logs) = (run.message(), run.status.logs.join("\n"));
    has(&logs, &[error])?;
    ensure!(
        !message.contains("| at ") && !message.contains("File \""),
        "it quotes a frame"
    );
    ensure!(
        !message.contains('\x1b') && !logs.contains('\x1b'),
        "a colour code is left"
    );
    Ok(())
}

async fn guest(local: &Local) -> Result<()> {
    let url = "amqp://guest:guest@$(BROKER_HOST):$(BROKER_PORT)";
    let experiment = with_variable(example("node")?, "BROKER_URL", url);
    let coloured = with_variable(experiment, "FORCE_COLOR", "1");
    let advice = ["refused its login as \"guest\"", "broker.user"];
    exits(local, coloured.clone(), "ACCESS_REFUSED", &advice).await?;
    let mended = coloured
        .set("broker.user", "guest")
        .set("broker.password", "guest");
    local.run(&mended).await?.verified()
}

/// An old amqplib asks for this by itself.
async fn small_frames(local: &Local) -> Result<()> {
    let asking = |size| {
        let url = format!("$(BROKER_URL)?frameMax={size}");
        example("node").map(|node| with_variable(node, "BROKER_URL", &url))
    };
    let advice = ["frame_max of 4096", "?frameMax=8192"];
    exits(local, asking(4096)?, "Error: ", &advice).await?;
    local.run(&asking(8192)?).await?.verified()
}

async fn python_traceback(local: &Local) -> Result<()> {
    let pika = Experiment::reference(RabbitMq, "fixed")
        .set("consumer.image", "dev.test/consumer-pika:dev");
    let experiment = with_variable(pika, "DATABASE_URL", "$(DATABASE_URL)&colour=red");
    exits(
        local,
        experiment,
        "psycopg.ProgrammingError: invalid URI query parameter",
        &[],
    )
    .await
}

/// The error is followed by more frames than the status has lines.
async fn java_stack_trace(local: &Local) -> Result<()> {
    let spring = small("fixed").set("consumer.image", "dev.test/consumer-spring:dev");
    let coloured = with_variable(spring, "SPRING_OUTPUT_ANSI_ENABLED", "ALWAYS");
    let experiment = with_variable(coloured, "BROKER_URL", "no-port");
    let error = "ConfigException: Invalid url in bootstrap.servers";
    exits(local, experiment, error, &[]).await
}

async fn wrong_database(local: &Local) -> Result<()> {
    let url =
        "postgresql://$(DATABASE_USER):$(DATABASE_PASSWORD)@$(DATABASE_HOST):$(DATABASE_PORT)/shop";
    let script = scripted(r#"psql "$DATABASE_URL" -c 'select 1' 2>/dev/null || exit"#);
    let experiment = with_variable(
        small("").set("consumer.command", script),
        "DATABASE_URL",
        url,
    );
    let parts = ["database \"shop\" does not exist", "database.name"];
    ends(local, &experiment, "ConsumerExited", &parts)
        .await
        .map(drop)
}

async fn overflow(local: &Local) -> Result<()> {
    let experiment = small(SOUND)
        .set(
            "database.initSql",
            "create table payments (order_id text, cents int check (cents::smallint > 0))",
        )
        .set("message.body", r#"{"orderId": "$(UUID)", "cents": $(ID)}"#)
        .set("timeouts.scenario", "5s");
    let parts = [
        "INSERT INTO payments",
        "SQLSTATE 22003 (smallint out of range)",
    ];
    ends(local, &experiment, "NotSettled", &parts)
        .await
        .map(drop)
}

/// The manual's form for such a consumer.
async fn appends_its_own_sslmode(local: &Local) -> Result<()> {
    let url = "postgresql://$(DATABASE_USER):$(DATABASE_PASSWORD)@$(DATABASE_HOST):$(DATABASE_PORT)/$(DATABASE_NAME)";
    has(
        include_str!("../../../../docs/reference/experiments.md"),
        &[url],
    )?;
    let appending = small("").set(
        "consumer.command",
        scripted("DATABASE_URL+='?sslmode=disable'"),
    );
    local
        .run(&with_variable(appending, "DATABASE_URL", url))
        .await?
        .verified()
}

/// The consumer checks for the payment, and then waits for the greeting of a mail server.
async fn absent_service(local: &Local) -> Result<()> {
    let silent = TcpListener::bind("127.0.0.1:0")?;
    let args = format!("mail-list --smtp-address {}", silent.local_addr()?);
    let experiment = small(&args).set("timeouts.scenario", "5s");
    let parts = [
        "its last step was `SELECT",
        "stubs or companions",
        "its log says: ",
        "subscribed to payments",
    ];
    ends(local, &experiment, "NotSettled", &parts)
        .await
        .map(drop)
}

/// The consumer goes on only once the run has said that it waits.
async fn slow_to_subscribe(local: &Local) -> Result<()> {
    let script = r#"psql "$DATABASE_URL" -c 'select 1'; until [ -e go ]; do sleep 0.1; done"#;
    let experiment = small("").set("consumer.command", scripted(script));
    let mut running = local.invoke(&experiment).start().await?;
    running.says("The consumer is not ready yet").await?;
    std::fs::write(local.folder().join("go"), "")?;
    let ended = running.ended().await?;
    let said = Vec::from_iter(ended.progress().split_whitespace()).join(" ");
    has(
        &said,
        &["it has dialled the database, but not the broker at $(BROKER_URL), and so"],
    )?;
    ended.run()?.verified()
}

async fn missing_table(local: &Local) -> Result<()> {
    let experiment = odd("none")?
        .set("database.initSql", "select 1")
        .set("timeouts.scenario", "3s");
    let parts = ["relation \"payments\" does not exist", "database.initSql"];
    let run = ends(local, &experiment, "NotSettled", &parts).await?;
    ensure!(!run.message().contains("stubs"), "it guesses too");
    Ok(())
}

async fn late_batch(local: &Local) -> Result<()> {
    let experiment = odd("late-batch")?.set("timeouts.scenario", "8s");
    let parts = ["its effect came", "batches", "set timeouts.scenario to"];
    ends(local, &experiment, "NoEffect", &parts).await.map(drop)
}

async fn slow_batch(local: &Local) -> Result<()> {
    let experiment = odd("slow-batch")?.set("timeouts.run", "25s");
    let parts = ["after its first delivery", "batches"];
    ends(local, &experiment, "DeadlineExceeded", &parts)
        .await
        .map(drop)
}

async fn scheme_of_sqlalchemy(local: &Local) -> Result<()> {
    let url = "postgresql+asyncpg://$(DATABASE_HOST):$(DATABASE_PORT)/shop";
    let experiment = with_variable(odd("none")?, "DATABASE_URL", url);
    let parts = ["only SQLAlchemy reads", ".env"];
    ends(local, &experiment, "ConsumerExited", &parts)
        .await
        .map(drop)
}

async fn stream(local: &Local) -> Result<()> {
    let experiment = odd("stream")?.set("broker.kind", "RabbitMQ");
    let parts = ["payments is a RabbitMQ stream"];
    ends(local, &experiment, "UnsupportedTraffic", &parts)
        .await
        .map(drop)
}

async fn two_phases(local: &Local) -> Result<()> {
    local.run(&odd("xa-commit")?).await?.verified()
}

async fn docker_contexts(local: &Local) -> Result<()> {
    let settings = local.subfolder()?;
    let socket = |name| format!("unix://{}/{name}.sock", settings.display());
    std::fs::write(
        settings.join("config.json"),
        r#"{"currentContext": "colima"}"#,
    )?;
    for name in ["colima", "orbstack"] {
        let folder = settings.join(format!("contexts/meta/hash-of-{name}"));
        let context = json!({"Name": name, "Endpoints": {"docker": {"Host": socket(name)}}});
        std::fs::create_dir_all(&folder)?;
        std::fs::write(folder.join("meta.json"), context.to_string())?;
    }
    for (host, context, named) in [
        (String::new(), "", socket("colima")),
        (String::new(), "orbstack", socket("orbstack")),
        (String::new(), "gone", "context gone is not in".into()),
        (socket("own"), "orbstack", socket("own")),
    ] {
        let invocation = (local.invoke(&small(SOUND)).command(&[]))
            .variable("DOCKER_CONFIG", &settings.to_string_lossy())
            .variable("DOCKER_CONTEXT", context)
            .variable("DOCKER_HOST", &host);
        invocation.ended().await?.refused(&[&named])?;
    }
    Ok(())
}

mod full {
    use super::*;

    cases! {
        a_batch_window_that_outlasts_the_run_is_named => slow_batch();
        a_rabbitmq_stream_is_not_taken_for_a_queue => stream();
    }
}

cases! {
    a_missing_table_is_the_cause => missing_table();
    an_effect_that_comes_after_a_batch_window_is_timed => late_batch();
    a_scheme_that_only_sqlalchemy_reads_is_named => scheme_of_sqlalchemy();
    a_commit_in_two_phases_runs => two_phases();
    dockers_context_chooses_the_engine => docker_contexts();
    a_login_as_guest_names_the_field_that_allows_it => guest();
    a_small_frame_max_is_named => small_frames();
    a_python_traceback_gives_its_error => python_traceback();
    a_java_stack_trace_gives_its_error => java_stack_trace();
    a_database_of_another_name_is_named => wrong_database();
    an_overflowing_id_has_the_servers_message => overflow();
    a_url_can_be_built_without_its_query => appends_its_own_sslmode();
    a_wait_on_an_absent_service_gives_the_last_step_and_the_log => absent_service();
    a_consumer_that_has_not_subscribed_is_told_of_early => slow_to_subscribe();
}
