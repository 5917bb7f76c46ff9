//! How soon a default run tells of a bug.

use std::time::{Duration, Instant};

use anyhow::Result;
use collider_api::BrokerKind::Nats;
use collider_e2e::catalogue::*;
use collider_e2e::{Form, Local};

use crate::table::{Table, Target, time};

/// Each wrong behaviour of the sweep that the Rust consumer has on NATS.
const BUGS: [Bug; 16] = [
    NO_GUARD,
    UPSERT_AND_TOTAL,
    EFFECT_THEN_MARKER,
    MARKER_THEN_EFFECT,
    ACK_FIRST,
    SWALLOW_ERRORS,
    BLIND_RETRY,
    RETRY_ON_CONFLICT,
    NEVER_RESUBSCRIBES,
    CLOSE_DATABASE_FIRST,
    UNGUARDED_INBOX,
    REDIS_CLAIM,
    REDIS_TOTAL,
    CHECK_THEN_STORE,
    MEMORY_GUARD,
    POSITION_GUARD,
];

pub async fn measure(table: &mut Table) -> Result<()> {
    let mut times = Vec::new();
    Local::scope(Form::Command, async |local| {
        for bug in BUGS {
            times.push(found_and_learned(local, bug).await?);
        }
        Ok(())
    })
    .await?;
    let ratio = |(found, learned): &(Duration, Duration)| found.div_duration_f64(*learned);
    times.sort_by(|one, other| ratio(one).total_cmp(&ratio(other)));
    for (which, place, target) in [
        ("median", BUGS.len() / 2, Target::AtMost(1.5)),
        ("slowest", BUGS.len() - 1, Target::None),
    ] {
        let (found, learned) = times[place];
        let measure = format!("To the first violation, the {which} of {} bugs", BUGS.len());
        table.as_long(&measure, found, ("to the end of learning", learned), target);
    }
    Ok(())
}

/// Both times run from the command's start to a line that it prints.
async fn found_and_learned(local: &Local, bug: Bug) -> Result<(Duration, Duration)> {
    let experiment = bug
        .found()
        .experiment(Nats)
        .without("timeouts")
        .by_default();
    let began = Instant::now();
    let mut running = local.invoke(&experiment).start().await?;
    running.says("✗").await?;
    Stop::CtrlC.send(&running).await?;
    let ended = running.ended().await?;
    ended.run()?.violated()?;
    let (found, learned) = (
        ended.time_of("✗")? - began,
        ended.time_of("Playing ")? - began,
    );
    let args = &experiment.document()["spec"]["consumer"]["args"];
    eprintln!("{} beside {}: {args}", time(found), time(learned));
    Ok((found, learned))
}
