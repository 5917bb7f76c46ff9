//! `collider run --local`, started as a user starts it, and held to leave nothing behind.

mod ended;
mod footprint;
mod invocation;
mod running;

use std::cell::RefCell;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::{Experiment, Host, Metered, Run, Usage};
pub use ended::Ended;
pub use footprint::Footprint;
pub use invocation::Invocation;
pub(crate) use invocation::locate;
pub use running::Running;
use running::Transcript;

/// What stands for the consumer, and whether there is a container engine.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// The program that the image holds. There is no engine.
    Command,
    /// The image, on the engine of `dev/engine run`.
    Image,
}

/// A folder outside the repository, from which one test runs the plugin.
pub struct Local {
    form: Form,
    folder: TempDir,
    transcripts: RefCell<Vec<Transcript>>,
}

impl Local {
    /// Runs `test` in a new folder, and prints what each plugin said if it fails.
    pub async fn scope(form: Form, test: impl AsyncFnOnce(&Self) -> Result<()>) -> Result<()> {
        ensure!(
            form != Form::Image || std::env::var_os("DOCKER_HOST").is_some(),
            "no container engine: run these tests with dev/e2e"
        );
        let local = Self {
            form,
            folder: folder_in(&std::env::temp_dir())?,
            transcripts: RefCell::default(),
        };
        let tested = test(&local).await;
        if tested.is_err() {
            for transcript in local.transcripts.take() {
                eprintln!("{}\n", transcript.text());
            }
        }
        tested
    }

    /// The plugin's working folder.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Reads a file of that folder.
    pub fn read(&self, name: &str) -> Result<String> {
        std::fs::read_to_string(self.folder().join(name))
            .with_context(|| format!("cannot read {name}"))
    }

    /// Makes a new folder in it.
    pub fn subfolder(&self) -> Result<PathBuf> {
        Ok(folder_in(self.folder())?.keep())
    }

    /// The command that runs this experiment, which a test may change before it starts it.
    pub fn invoke(&self, experiment: &Experiment) -> Invocation<'_> {
        Invocation::new(self, experiment)
    }
}

/// Others may enter it, because root starts PostgreSQL as another user. Its name is short, because
/// a socket's path must be.
fn folder_in(parent: &Path) -> Result<TempDir> {
    let folder = tempfile::Builder::new()
        .prefix("e2e")
        .tempdir_in(parent.canonicalize()?)?;
    std::fs::set_permissions(folder.path(), Permissions::from_mode(0o755))?;
    Ok(folder)
}

impl Host for Local {
    async fn run_within(&self, experiment: &Experiment, limit: Duration) -> Result<Run> {
        let running = self.invoke(experiment).start().await?;
        running.ended_within(limit).await?.run()
    }
}

impl Metered for Local {
    async fn metered(&self, experiment: &Experiment, limit: Duration) -> Result<(Run, Usage)> {
        let deadline = Instant::now() + limit;
        let running = self.invoke(experiment).start().await?;
        let peak_mib = running.process().peak_mib_at_its_end(deadline).await?;
        let ended = running.ended().await?;
        ended.history()?;
        let took = ended.took();
        Ok((ended.run()?, Usage { peak_mib, took }))
    }
}
