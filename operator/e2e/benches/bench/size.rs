//! A run of thousands of scenarios, beside one of a tenth as many.

use std::time::Duration;

use anyhow::{Result, ensure};
use collider_api::BrokerKind::Nats;
use collider_e2e::{Experiment, Form, Local, Metered, Namespace};
use serde_json::json;

use crate::runs;
use crate::table::{Table, Target, figure};

const LIMIT: Duration = Duration::from_secs(1800);
/// What etcd takes in one request, and a ConfigMap in its data.
const MOST_KIB: [f64; 2] = [1536.0, 1024.0];

pub async fn measure(table: &mut Table) -> Result<()> {
    Local::scope(Form::Command, async |local| growth(table, local).await).await?;
    Namespace::scope(async |namespace| storage(table, namespace).await).await
}

/// Each entry strikes both ends of 42 steps.
fn entries(count: usize) -> Experiment {
    runs::experiment(Nats, "unique-key --lookups 40")
        .schema_with("create unique index on payments (order_id)")
        .hits(json!({"kind": "Disconnect", "at": "EveryStep"}), count)
}

async fn growth(table: &mut Table, local: &Local) -> Result<()> {
    let (few, small) = local.metered(&entries(6), LIMIT).await?;
    let (many, large) = local.metered(&entries(60), LIMIT).await?;
    few.verified().and(many.verified())?;
    let [few, many] = [few, many].map(|run| run.status.played());
    let baseline = (&format!("of {few}")[..], small.took);
    let measure = format!("A run of {many} scenarios");
    table.as_long(&measure, large.took, baseline, Target::AtMost(10.0));
    let ratio = large.peak_mib as f64 / small.peak_mib as f64;
    table.add(
        [
            "Its memory",
            &format!("{} MiB", large.peak_mib),
            &format!("of {few}: {} MiB", small.peak_mib),
            &format!("{}×", figure(ratio)),
        ],
        Target::AtMost(128.0).of(large.peak_mib as f64, " MiB"),
    );
    Ok(())
}

async fn storage(table: &mut Table, namespace: &Namespace) -> Result<()> {
    let run = namespace.run_within(&entries(60), LIMIT).await?;
    let (status, history) = (&run.status, namespace.history(&run).await?);
    ensure!(
        status.verdict == Some(collider_api::Verdict::Verified),
        "{}",
        run.message()
    );
    let sizes = [serde_json::to_vec(status)?.len(), history.encode()?.len()];
    for ((what, size), most) in ["status", "history"].into_iter().zip(sizes).zip(MOST_KIB) {
        let kib = size as f64 / 1024.0;
        let measure = format!("The stored {what} of {} scenarios", status.played());
        let size = format!("{} KiB", figure(kib));
        table.add(
            [&measure, &size, "", ""],
            Target::AtMost(most).of(kib, " KiB"),
        );
    }
    Ok(())
}
