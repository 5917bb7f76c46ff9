//! What `effects`, `ignore` and `guarantee` do to a verdict, and what is only warned of.

use anyhow::{Result, ensure};
use collider_api::BrokerKind::Nats;
use collider_api::{Guarantee, Verdict};
use serde_json::{Value, json};

use super::subject::{keyed, plain, with_mail_server, with_provider};
use super::*;
use crate::{Experiment, Host, Run, has};

fn one_lost_ack(experiment: Experiment) -> Experiment {
    experiment.set("consumer.replicas", 1).hits(lost_ack(), 1)
}

/// Checks that the entry which a violation names excuses it, and that what is left is still judged.
pub async fn ignored(host: &impl Host, bug: Bug) -> Result<()> {
    let experiment = one_lost_ack(bug.found().experiment(Nats));
    let run = host.run(&experiment).await?;
    duplicated(&run)?;
    has(run.message(), &["ignore", bug.effect])?;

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

/// Checks that a run is `Verified`, with a warning about each of these effects from one of its scenarios.
fn only_warned(run: &Run, effects: &[&str]) -> Result<()> {
    run.verified()?;
    for effect in effects {
        run.scenario(&run.warning(effect)?.scenario)?;
    }
    Ok(())
}

/// Checks that with only `payments` declared, whatever else a lost ack repeats is a warning.
pub async fn undeclared(host: &impl Host, behaviour: &'static str, effects: &[&str]) -> Result<()> {
    let experiment = with_mail_server(with_provider(keyed(behaviour).experiment(Nats)));
    only_warned(&host.run(&one_lost_ack(experiment)).await?, effects)
}

/// Checks that with no `effects`, a repeat after an attempt that was cut short is a warning.
pub async fn unavoidable(host: &impl Host, bug: Bug) -> Result<()> {
    let experiment = bug.found().experiment(Nats).only(bug.exposed_by);
    only_warned(&host.run(&experiment).await?, &[bug.effect])
}

/// Checks that a count of attempts on the message's own row is a warning.
pub async fn counted_attempts(host: &impl Host) -> Result<()> {
    let run = host
        .run(&one_lost_ack(COUNT_ATTEMPTS.found().experiment(Nats)))
        .await?;
    run.verified()?;
    let warned = run
        .warning("jobs.attempts")
        .or_else(|_| run.warning("jobs"));
    has(&warned?.message, &["attempts"])
}

/// Checks that a query which cannot show a duplicate does not earn `Verified`.
pub async fn blind(host: &impl Host, query: &str) -> Result<()> {
    let effects = json!([{"name": "paid", "query": query}]);
    let run = host.run(&small(FAULTY).set("effects", effects)).await?;
    run.inconclusive("BlindQuery", "payments")
}

/// Checks that a duplicate in an unlogged table, which the stream of changes lacks, is not passed in silence.
pub async fn unlogged(host: &impl Host) -> Result<()> {
    let experiment = plain("upsert-and-total")
        .found()
        .experiment(Nats)
        .schema_with(&format!(
            "{UNIQUE_PAYMENTS}; alter table totals set unlogged"
        ));
    let run = host.run(&one_lost_ack(experiment)).await?;
    has(&run.said(), &["unlogged", "totals"])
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
