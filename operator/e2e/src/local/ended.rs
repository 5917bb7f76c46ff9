//! What a plugin that has ended printed and saved.

use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use collider_api::{CollisionRun, RunPhase, Verdict};
use collider_history::History;
use kube::ResourceExt;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::Transcript;
use crate::{Run, has};

/// The name of the file that `--save` is given.
pub(super) const SAVED: &str = "saved.json";

/// That file. It may have a gigabyte, so each reader skips the part that it does not need.
#[derive(Deserialize)]
struct Saved<R, H> {
    run: R,
    history: H,
}

/// A local run that is over, and has left nothing behind.
pub struct Ended {
    pub(super) exit: ExitStatus,
    pub(super) took: Duration,
    pub(super) output: String,
    pub(super) transcript: Transcript,
    pub(super) folder: PathBuf,
}

impl Ended {
    /// How the plugin ended.
    pub fn exit(&self) -> ExitStatus {
        self.exit
    }

    /// Checks the exit code.
    pub fn exited(&self, code: i32) -> Result<()> {
        ensure!(
            self.exit.code() == Some(code),
            "expected the exit code {code}, found {}",
            self.exit
        );
        Ok(())
    }

    /// From the plugin's start to its end.
    pub fn took(&self) -> Duration {
        self.took
    }

    /// Standard output.
    pub fn output(&self) -> &str {
        &self.output
    }

    /// Standard error.
    pub fn progress(&self) -> String {
        self.transcript.text()
    }

    /// When the first line of progress with `part` came.
    pub fn time_of(&self, part: &str) -> Result<Instant> {
        self.transcript.time_of(part)
    }

    /// The file of `--save`.
    pub fn saved(&self) -> PathBuf {
        self.folder.join(SAVED)
    }

    /// The run that was printed. The exit code and the saved run must agree with it.
    pub fn run(&self) -> Result<Run> {
        let run: CollisionRun = serde_json::from_str(&self.output)
            .with_context(|| format!("the plugin ended with {}, and printed no run", self.exit))?;
        ensure!(
            run.phase() == RunPhase::Finished,
            "the run is {}",
            run.phase()
        );
        let saved = self.read_saved::<CollisionRun, IgnoredAny>()?;
        ensure!(saved.run == run, "the saved run is not the printed one");
        let (name, status) = (run.name_any(), run.status.unwrap_or_default());
        self.exited(match status.verdict.context("the run has no verdict")? {
            Verdict::Verified => 0,
            Verdict::Violated => 1,
            Verdict::Inconclusive => 2,
        })?;
        // The check for leftover containers relies on the title.
        has(&self.progress(), &[&format!("Run {name} of")])?;
        Ok(Run { name, status })
    }

    /// The history that was saved.
    pub fn history(&self) -> Result<History> {
        let saved = self.read_saved::<IgnoredAny, Option<History>>()?;
        saved.history.context("no history was saved")
    }

    /// Checks that the plugin could not run, and that its error has each of the parts.
    pub fn refused(&self, parts: &[&str]) -> Result<()> {
        self.exited(3)?;
        ensure!(self.output.is_empty(), "it printed {}", self.output);
        let progress = self.progress();
        let error: Vec<_> = progress
            .lines()
            .filter(|line| !line.starts_with("note:"))
            .collect();
        has(&error.join("\n"), parts)
    }

    fn read_saved<R: DeserializeOwned, H: DeserializeOwned>(&self) -> Result<Saved<R, H>> {
        let text = std::fs::read_to_string(self.saved()).context("--save wrote nothing")?;
        Ok(serde_json::from_str(&text)?)
    }
}
