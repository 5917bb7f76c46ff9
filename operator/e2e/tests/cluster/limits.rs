//! The longest name, and what a runner's pod must withstand.

use anyhow::{Result, ensure};
use collider_api::limits;
use collider_e2e::catalogue::*;
use collider_e2e::{Namespace, Progress};

async fn longest_name(namespace: &Namespace) -> Result<()> {
    let name = format!("{}.{}", "a".repeat(39), "b".repeat(limits::NAME - 40));
    let experiment = small(FAULTY);
    let longer = Progress::start_as(namespace, &experiment, &format!("{name}b")).await;
    let refusal = longer.err().map(|error| error.to_string());
    ensure!(refusal.is_some_and(|text| text.contains("metadata.name must be at most")));

    let longest = Progress::start_as(namespace, &experiment, &name).await?;
    let (run, _) = longest.finished(1).await?;
    duplicated(&run)?;
    namespace.history(&run).await?;
    longest.keeps_only_results().await
}

cases! {
    the_longest_name => longest_name();
}

mod full {
    use super::*;

    cases! {
        a_query_that_would_outlast_the_run => outlasts_the_run();
        a_consumer_that_floods_its_log => log_flood();
        a_consumer_that_floods_the_relay => relay_flood();
    }
}
