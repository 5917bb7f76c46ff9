//! A run notices that the development cluster enforces no NetworkPolicy.

use anyhow::{Result, ensure};
use collider_api::Isolation;
use collider_e2e::catalogue::{PROMPTLY, redis};
use collider_e2e::{Namespace, Operator, eventually, has};
use serde_json::json;

use crate::subjects::*;

async fn is_noticed(namespace: &Namespace) -> Result<()> {
    let experiment = small(SOUND).set("consumer.migrate", json!(["true"]));
    let run = namespace.run(&experiment).await?;
    run.verified()?;
    ensure!(run.status.isolation == Some(Isolation::NotEnforced));
    eventually(PROMPTLY, async || {
        let events = namespace.kubectl("get events").await?;
        has(&events, &["NotIsolated", "NetworkPolicy"])
    })
    .await
}

cases! {
    an_unenforced_policy_is_noticed => is_noticed();
}

mod alone {
    use super::*;

    async fn is_fatal(namespace: &Namespace) -> Result<()> {
        let experiment = small(SOUND)
            .set("consumer.migrate", json!(["true"]))
            .push("companions", redis());
        Operator::scope(async |operator| {
            let former = operator.leader(None).await?;
            operator
                .upgrade("--set networkPolicy.required=true")
                .await?;
            operator.leader(Some(&former)).await?;
            let run = namespace.run(&experiment).await?;
            run.inconclusive("NotIsolated", "networkPolicy.required=false")?;
            let started = "get events --field-selector reason=Started --output json";
            let started = namespace.kubectl(started).await?;
            has(&started, &["{toxiproxy}"])?;
            for container in ["{consumer}", "{redis}"] {
                ensure!(!started.contains(container), "{container} has started");
            }
            Ok(())
        })
        .await
    }

    cases! {
        required_isolation_starts_none_of_the_users_code => is_fatal();
    }
}
