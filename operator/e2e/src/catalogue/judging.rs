//! What `effects`, `ignore` and `guarantee` do to a verdict, and the allowances that need none of them.

use anyhow::{Result, ensure};
use collider_api::BrokerKind::Nats;
use collider_api::{Allowance, Guarantee, Verdict};
use serde_json::{Value, json};

use super::subject::{keyed, with_mail_server, with_provider};
use super::*;
use crate::{Experiment, Host, has};

fn one_lost_ack(experiment: Experiment) -> Experiment {
    experiment.alone().hits(lost_ack(), 1)
}

/// Checks that to ignore an effect excuses it, and that what is left is still judged.
pub async fn ignored(host: &impl Host, bug: Bug) -> Result<()> {
    let experiment = one_lost_ack(bug.found().experiment(Nats));
    let run = host.run(&experiment).await?;
    duplicated(&run)?;
    has(run.message(), &[bug.effect])?;

    let run = host.run(&experiment.push("ignore", bug.effect)).await?;
    run.verified()?;
    run.unwarned()?;
    let effects = run.status.scenarios.iter().flat_map(|s| &s.effects);
    let judged: Vec<_> = effects.map(|effect| effect.name.as_str()).collect();
    ensure!(judged == ["payments"], "it judged {judged:?}");
    Ok(())
}

/// Checks that ignoring one table excuses no other.
pub async fn ignores_no_more(host: &impl Host) -> Result<()> {
    let experiment = UPSERT_AND_TOTAL.found().experiment(Nats);
    let experiment = one_lost_ack(experiment).push("ignore", "payments");
    duplicated(&host.run(&experiment).await?)
}

/// Checks what each guarantee makes of an effect that a crash repeats or loses.
pub async fn guaranteed(
    host: &impl Host,
    bug: Bug,
    guarantee: Guarantee,
    verdict: Verdict,
) -> Result<()> {
    let experiment = bug.declared().experiment(Nats);
    let mut effects = experiment.document()["spec"]["effects"].clone();
    effects[1]["guarantee"] = json!(guarantee);
    let experiment = experiment.set("effects", effects).hits(
        json!({"kind": "Crash", "scenario": "crash-after-insert-payments"}),
        1,
    );
    let run = host.run(&experiment).await?;
    let mut effects = run.status.scenarios.iter().flat_map(|s| &s.effects);
    ensure!(
        effects.any(|moved| moved.name == bug.effect && moved.delta != moved.baseline),
        "the crash did nothing to {}",
        bug.effect
    );
    match verdict {
        Verdict::Verified => run.ended(verdict, "AsPredicted"),
        _ => run.ended(verdict, bug.outcome.as_str()),
    }
}

/// Checks that with only `payments` declared, whatever else a lost ack repeats is found as well.
pub async fn undeclared(host: &impl Host, behaviour: &'static str, effects: &[&str]) -> Result<()> {
    let experiment = with_mail_server(with_provider(keyed(behaviour).experiment(Nats)));
    let run = host.run(&one_lost_ack(experiment)).await?;
    run.ended(Verdict::Violated, "Duplicated")?;
    let all = run.status.scenarios.iter().flat_map(|one| &one.effects);
    let doubled = all.filter(|one| one.delta == 2.0 * one.baseline);
    let doubled = Vec::from_iter(doubled.map(|one| one.name.as_str()));
    ensure!(doubled == effects, "it found {doubled:?} doubled");
    Ok(())
}

/// Checks that what a lost ack changes is allowed, and that the run says why.
pub async fn allowed(
    host: &impl Host,
    consumer: Consumer,
    effect: &str,
    allowance: Allowance,
) -> Result<()> {
    let run = host.run(&one_lost_ack(consumer.experiment(Nats))).await?;
    run.verified()?;
    let warning = run.warning(effect)?;
    ensure!(warning.allowance == Some(allowance), "{warning:?}");
    run.scenario(&warning.scenario).map(drop)
}

/// Checks that a query which cannot show a duplicate does not hide one.
pub async fn blind(host: &impl Host, query: &str) -> Result<()> {
    let effects = json!([{"name": "paid", "query": query}]);
    let run = host.run(&small(FAULTY).set("effects", effects)).await?;
    run.ended(Verdict::Violated, "Duplicated")?;
    has(run.message(), &["payments"])
}

/// Checks that a session whose commits cannot be held is not passed in silence.
pub async fn asynchronous_commits(host: &impl Host) -> Result<()> {
    let url = "postgresql://$(DATABASE_USER):$(DATABASE_PASSWORD)@$(DATABASE_HOST):$(DATABASE_PORT)/$(DATABASE_NAME)?options=-csynchronous_commit%3Doff";
    let env: Value = json!({"name": "DATABASE_URL", "value": url});
    let experiment = GUARD_IN_STATEMENT
        .experiment(Nats)
        .push("consumer.env", env);
    let run = host
        .run(&experiment.only(GUARD_IN_STATEMENT.exposed_by))
        .await?;
    let mut scenarios = run.status.scenarios.iter();
    ensure!(
        !scenarios.any(|s| s.name.starts_with("overlap-during-") && s.verdict == Verdict::Verified),
        "a commit that was not held was Verified"
    );
    has(&run.said(), &["synchronous_commit"])
}
