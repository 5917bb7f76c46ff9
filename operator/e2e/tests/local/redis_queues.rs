//! Redis as a broker. The matrix in `full` has every behaviour on Streams.

use anyhow::{Result, ensure};
use collider_api::BrokerKind::Redis;
use collider_api::Cause::RepeatedInRedis;
use collider_e2e::catalogue::*;
use collider_e2e::{Experiment, Host, Local};
use serde_json::json;

fn with_keys(behaviour: &str) -> Experiment {
    Experiment::reference(
        Redis,
        &format!("{behaviour} --redis-address localhost:6379"),
    )
    .no_effects()
}

/// The total is judged, also after a restart. The stream beside it is not.
async fn judges_the_keys_in_the_broker(local: &Local) -> Result<()> {
    let faults =
        json!([{"kind": "BrokerRestart", "at": "AfterAck"}, {"kind": "Crash", "at": "BeforeAck"}]);
    let run = local
        .run(&with_keys("redis-total").set("faults", faults.clone()))
        .await?;
    let causes = Vec::from_iter(run.violations().map(|one| (one.name.as_str(), one.cause)));
    ensure!(
        causes == [("crash-before-ack", Some(RepeatedInRedis))],
        "{causes:?}"
    );
    local
        .run(&with_keys("redis-script").set("faults", faults))
        .await?
        .verified()
}

async fn takes_a_login(local: &Local) -> Result<()> {
    let experiment = UNIQUE_KEY.experiment(Redis).hits(lost_ack(), 1);
    local
        .run(&experiment.set("broker.password", "a \"b\" c@d"))
        .await?
        .verified()
}

async fn names_the_wrong_library(local: &Local) -> Result<()> {
    let experiment = UNIQUE_KEY.experiment(Redis).set("broker.library", "BullMQ");
    let run = local
        .run(&experiment.set("timeouts.startup", "20s"))
        .await?;
    run.inconclusive("ConsumerNotReady", "broker.library BullMQ")
}

async fn survives_by_default(local: &Local, experiment: Experiment) -> Result<()> {
    local.run(&experiment.by_default()).await?.verified()
}

/// With attempts left, an error is no dead letter.
async fn passes_with_retries(local: &Local) -> Result<()> {
    let headers = json!({"attempts": "20", "backoff": "50"});
    let experiment = example("node/bullmq", "fixed")?.set("message.headers", headers);
    let run = local.run(&experiment).await?;
    swept_clean(&run)?;
    run.unwarned()
}

cases! {
    keys_in_the_broker_are_effects => judges_the_keys_in_the_broker();
    a_login_is_asked_for => takes_a_login();
    bullmq => told_apart(BULLMQ);
}

mod full {
    use super::*;

    cases! {
        an_entry_that_nobody_claims => exposes(NEVER_CLAIMS, Redis);
        a_claim_in_the_broker => finds(CLAIM_IN_BROKER, Redis);
        a_script_in_the_broker => survives_by_default(with_keys("redis-script"));
        streams_survive_the_default_run => survives(UNIQUE_KEY.found(), Redis);
        the_wrong_library_is_named => names_the_wrong_library();
        bullmq_wrong => wrong(BULLMQ);
        bullmq_fixed => survives_by_default(example("node/bullmq", "fixed")?);
        bullmq_with_retries => passes_with_retries();
        celery_wrong => wrong(CELERY_REDIS);
        celery_fixed => fixed_survives(CELERY_REDIS);
    }
}
