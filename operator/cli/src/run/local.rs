//! Runs experiments on this machine.

use std::pin::pin;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use collider_api::{CollisionRun, ExperimentSpec, RunSpec, RunStatus, Trigger};
use collider_engine::Finished;
use collider_local::{Plan, Remains, Sandbox};
use futures::FutureExt;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde::Deserialize;
use tokio::time::sleep;

use super::interrupt::Interrupts;
use super::keep::Kept;
use super::screen::Screen;
use super::{Input, Options};
use crate::lint::{Review, name_of};
use crate::output;
use crate::report::Report;

/// Progress takes no more than one part in this many of the time.
const SHOWING_SHARE: u32 = 50;

/// Plays each experiment in turn, and adds its report to `reports`. It stops at a sandbox that is to
/// be kept, and returns that.
pub async fn run_all(
    review: &Review,
    options: &Options,
    input: &Input,
    screen: &mut Screen,
    reports: &mut Vec<Report>,
) -> Result<Option<Kept>> {
    let command = &options.command;
    let interrupts = Interrupts::listen(options.timeout.clone())?;
    // All are checked before the first is played.
    let mut plans = Vec::new();
    for experiment in &review.experiments {
        let name = name_of(experiment);
        let mut run = RunSpec {
            experiment: name.into(),
            number: 1,
            trigger: Trigger::Requested,
            keep: options.wishes.keep.clone(),
            template: ExperimentSpec::deserialize(&experiment["spec"])?,
            ..RunSpec::default()
        };
        run.template.fail_fast |= options.wishes.fail_fast;
        let schema = input.schema.as_ref().map(|schema| &schema.files[..]);
        let plan = Plan::new(
            run.played(),
            &review.others,
            command,
            schema,
            !options.unsealed,
        );
        let plan = plan.with_context(|| format!("{name} cannot run locally"))?;
        plans.push((run, plan.hiding(&input.secrets)));
    }
    let mut told = Vec::new();
    for (run, plan) in plans {
        let sandbox = interrupts
            .during(Sandbox::open(&run.experiment, plan.clone()))
            .await?;
        for note in &plan.notes {
            if !told.contains(note) {
                output::remark(&format!("note: {note}"));
                told.push(note.clone());
            }
        }
        let run = unplayed(run, sandbox.name(), &plan);
        let played = play(&sandbox, run, screen, &interrupts).await;
        screen.end_run();
        let kept = played.map(|(report, remains)| {
            let until = report.run().kept_until();
            reports.push(report);
            until.zip(Some(remains))
        });
        let kept = interrupts.check().and(kept);
        if let Ok(Some((until, remains))) = kept {
            return Ok(Some(Kept {
                until,
                remains,
                sandbox,
                interrupts,
            }));
        }
        close(sandbox).await;
        kept?;
    }
    Ok(None)
}

/// Removes what is left of a sandbox. A failure changes no verdict.
pub async fn close(sandbox: Sandbox) {
    if let Err(error) = sandbox.close().await {
        output::remark(&format!("warning: {error:#}"));
    }
}

/// The object that a cluster would have for this run.
fn unplayed(run: RunSpec, name: &str, plan: &Plan) -> CollisionRun {
    let now = Time(jiff::Timestamp::now());
    let spec = RunSpec {
        fingerprint: plan.spec().fingerprint(),
        template: plan.spec().clone(),
        ..run
    };
    let mut run = CollisionRun::new(name, spec);
    run.metadata.creation_timestamp = Some(now.clone());
    run.status = Some(RunStatus {
        image: Some(plan.subject()),
        start_time: Some(now),
        ..RunStatus::default()
    });
    run
}

async fn play(
    sandbox: &Sandbox,
    mut run: CollisionRun,
    screen: &mut Screen,
    interrupts: &Interrupts,
) -> Result<(Report, Remains)> {
    let first = run.status.clone().unwrap_or_default();
    let own = |status: RunStatus| {
        Some(RunStatus {
            image: first.image.clone(),
            start_time: first.start_time.clone(),
            ..status
        })
    };
    let stop = interrupts.first().map(|first| first.finding()).shared();
    let (mut progress, playing) = sandbox.play(screen.remarks(), stop);
    let mut playing = pin!(playing);
    let (Finished { status, history }, remains) = loop {
        let began = Instant::now();
        // The last copy goes first, since one may take megabytes.
        run.status = None;
        run.status = own(progress.borrow_and_update().clone());
        screen.show(&run)?;
        // A status of thousands of scenarios is slow to show, and the relay shares this thread.
        let news = async {
            sleep((began.elapsed() * SHOWING_SHARE).min(Duration::from_secs(1))).await;
            progress.changed().await
        };
        tokio::select! {
            finished = &mut playing => break finished?,
            Ok(()) = news => {}
        }
    };
    run.status = own(RunStatus {
        sandbox_removed: true,
        ..status
    });
    screen.show(&run)?;
    Ok((Report::new(run, Some(history)), remains))
}
