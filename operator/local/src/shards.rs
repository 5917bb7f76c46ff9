//! The further sandboxes of a run. Each has a thread of its own, so that none delays another's relay.

use std::future::pending;

use anyhow::Result;
use collider_engine::{Line, Shard};
use parking_lot::Mutex;
use tokio::task::{JoinHandle, spawn_blocking};

use crate::plan::Plan;
use crate::sandbox::Sandbox;

#[derive(Default)]
pub struct Shards(Mutex<Vec<JoinHandle<Result<()>>>>);

impl Shards {
    /// Starts one, which plays until its line tells it to stop or is closed.
    pub fn start(&self, experiment: &str, plan: &Plan, line: Line) {
        let (experiment, plan) = (experiment.to_owned(), plan.clone());
        (self.0.lock()).push(spawn_blocking(move || play(&experiment, plan, line)));
    }

    /// Waits until nothing is left of any.
    pub async fn finish(self) -> Result<()> {
        let mut result = Ok(());
        for thread in self.0.into_inner() {
            result = result.and(thread.await?);
        }
        result
    }
}

#[tokio::main(flavor = "current_thread")]
async fn play(experiment: &str, plan: Plan, line: Line) -> Result<()> {
    let shard = Shard::new(plan.assignment.clone());
    let sandbox = Sandbox::open(experiment, plan).await?;
    let played = async {
        let mut host = sandbox.host(shard.relay(), &|_| {}).await?;
        shard.play(line, &mut host, pending()).await;
        Ok(())
    };
    played.await.and(sandbox.close().await)
}
