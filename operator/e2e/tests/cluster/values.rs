//! The values in a consumer's rows and calls stay with the run.

use anyhow::{Result, ensure};
use collider_api::BrokerKind::Nats;
use collider_e2e::catalogue::*;
use collider_e2e::{Namespace, eventually, has, metrics};

/// It is in the order's id, and so in each row, call and event.
const VALUE: &str = "tangerine";

async fn stay_with_the_run(namespace: &Namespace, bug: Bug) -> Result<()> {
    let body = format!(r#"{{"orderId": "{VALUE}-$(UUID)", "cents": 500}}"#);
    let experiment = bug.experiment(Nats).set("message.body", body);
    let run = namespace.run(&experiment.hits(lost_ack(), 1)).await?;
    duplicated(&run)?;
    let history = serde_json::to_string(&namespace.history(&run).await?)?;
    ensure!(history.contains(VALUE), "the history has no values");

    let verdict = run.status.verdict.map_or("", |verdict| verdict.as_str());
    eventually(PROMPTLY, async || {
        has(&namespace.kubectl("get events -o json").await?, &[verdict])?;
        has(&metrics().await?, &[namespace.name()])
    })
    .await?;
    let status = "get cexp -o jsonpath={.items[*].status}";
    for (place, text) in [
        ("the status", namespace.kubectl(status).await?),
        ("an event", namespace.kubectl("get events -o json").await?),
        ("a metric", metrics().await?),
    ] {
        let leak = text.lines().find(|line| line.contains(VALUE));
        ensure!(leak.is_none(), "{place} has {leak:?}");
    }
    Ok(())
}

cases! {
    those_of_a_violating_row => stay_with_the_run(NO_GUARD.found());
    those_of_a_violating_mail => stay_with_the_run(MAIL_BEFORE_GUARD);
    those_of_a_violating_call => stay_with_the_run(CALL_BEFORE_GUARD);
}
