//! The judge, on histories of real runs of the reference consumers. These need no server.
//!
//! `make record` plays the runs again, and keeps their histories in `histories`.

/// Makes a test of each `name => check(arguments)`. The check gets the test's recordings first.
macro_rules! cases {
    ($($name:ident => $check:ident($($argument:expr),*);)+) => {$(
        #[tokio::test]
        async fn $name() -> anyhow::Result<()> {
            let recordings = crate::Recordings::of(module_path!(), stringify!($name));
            $check(&recordings, $($argument),*).await
        }
    )+};
}

mod effects;
mod judging;
mod mutation;
mod peers;
mod search;
mod shop;
mod sweep;

use std::cell::Cell;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use collider_api::{Cause, Verdict};
use collider_e2e::{Experiment, Form, Host, Local, Run};
use collider_history::History;
use collider_judge::judge;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recorded/histories");

/// Answers each run that one test asks for with the judgement of a recorded history.
struct Recordings {
    name: String,
    runs: Cell<u32>,
}

impl Recordings {
    fn of(module: &str, test: &str) -> Self {
        Self {
            name: format!("{}.{test}", module.trim_start_matches("recorded::")),
            runs: Cell::new(0),
        }
    }
}

impl Host for Recordings {
    async fn run_within(&self, experiment: &Experiment, _: Duration) -> Result<Run> {
        self.runs.set(self.runs.get() + 1);
        let file = PathBuf::from(FOLDER).join(format!("{}.{}.json.gz", self.name, self.runs.get()));
        if std::env::var_os("COLLIDER_RECORD").is_some() {
            Local::scope(Form::Command, async |local| {
                let mut history = local.invoke(experiment).ended().await?.history()?;
                history.comparisons.clear();
                Ok(std::fs::write(&file, history.encode()?)?)
            })
            .await?;
        }
        let bytes = std::fs::read(&file).context("there is no recording; run make record")?;
        let status = judge(&History::decode(&bytes)?).conclude(Default::default());
        println!("{}", status.message.as_deref().unwrap_or_default());
        let violations = status
            .scenarios
            .iter()
            .filter(|one| one.verdict == Verdict::Violated);
        for violation in violations {
            let is_explained = violation
                .cause
                .is_some_and(|cause| cause != Cause::Unexplained);
            ensure!(
                is_explained,
                "{} has no cause: {:?}",
                violation.name,
                violation.message
            );
        }
        let name = self.name.clone();
        Ok(Run { name, status })
    }
}
