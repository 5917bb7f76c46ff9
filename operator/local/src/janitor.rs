//! Removes a run's folder and containers when the run is over, however it ended.
//!
//! The janitor is a process of its own, which reads a pipe. The plugin and every keeper hold the
//! other end, so the pipe ends when the last of the run's processes has.

use std::ffi::OsString;
use std::fs::DirBuilder;
use std::io::{self, Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::{ExitCode, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use tokio::process::{Child, Command};

use crate::containers::Engine;
use crate::process::{Notice, Shared};
use crate::waits::LATE_CONTAINER;

/// The first argument of a janitor.
pub const JANITOR: &str = "__janitor";

/// The plugin's side of a janitor.
pub struct Janitor(Child);

impl Janitor {
    /// Starts one for the run of this name, and only then makes the run's folder.
    pub fn start(run: &str, folder: PathBuf) -> Result<(Self, Shared)> {
        let program = std::env::current_exe().context("cannot find this program's own file")?;
        let (reader, writer) = io::pipe()?;
        let process = Command::new(&program)
            .arg(JANITOR)
            .args([folder.as_os_str(), run.as_ref()])
            .stdin(reader)
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            // Ctrl-C goes to the plugin's whole group.
            .process_group(0)
            .spawn()
            .with_context(|| format!("cannot start {}", program.display()))?;
        (DirBuilder::new().mode(0o700).create(&folder))
            .with_context(|| format!("cannot create {}; set TMPDIR", folder.display()))?;
        Ok((Self(process), Shared::new(program, folder, writer)))
    }

    /// Waits until all is gone. [`Shared::leave`] must have been called.
    pub async fn finish(self) -> Result<()> {
        let output = self.0.wait_with_output().await?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{}", complaint.trim());
        Ok(())
    }
}

/// The janitor's `main`.
pub fn sweep(mut arguments: impl Iterator<Item = OsString>) -> ExitCode {
    let (Some(folder), Some(run)) = (arguments.next(), arguments.next()) else {
        return ExitCode::FAILURE;
    };
    match wait_and_sweep(folder.as_ref(), &run.to_string_lossy()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            // The plugin may be gone.
            let _ = writeln!(io::stderr(), "{error:#}");
            ExitCode::FAILURE
        }
    }
}

fn wait_and_sweep(folder: &Path, run: &str) -> Result<()> {
    let mut notices = Vec::new();
    io::stdin().read_to_end(&mut notices)?;
    let count = |notice: Notice| notices.iter().filter(|byte| **byte == notice as u8).count();
    let containers = match (count(Notice::Creating), count(Notice::Created)) {
        (0, _) => Ok(()),
        (asked, answered) => remove_containers(run, LATE_CONTAINER * u32::from(asked > answered)),
    };
    match std::fs::remove_dir_all(folder) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            bail!("cannot remove {}: {error}", folder.display())
        }
        _ => containers,
    }
}

#[tokio::main(flavor = "current_thread")]
async fn remove_containers(run: &str, vigil: Duration) -> Result<()> {
    Engine::find().await?.remove_all(run, vigil).await
}
