//! The ways in which a local run is cut short.

use std::os::unix::process::ExitStatusExt;

use anyhow::{Result, ensure};

use super::PROMPTLY;
use crate::Running;

/// The line of progress after which a run with [`endless`](super::endless) faults goes on.
pub const MID_RUN: &str = "✓ disconnect-before-ack";

/// A signal, and who gets it.
#[derive(Clone, Copy)]
pub enum Stop {
    /// SIGINT, to the plugin's process group.
    CtrlC,
    /// SIGTERM, to the plugin.
    Term,
    /// SIGKILL, to the plugin.
    Kill,
    /// SIGKILL, to its process group, as when a pipeline cancels a job.
    KillGroup,
}

impl Stop {
    /// Sends it.
    pub async fn send(self, running: &Running) -> Result<()> {
        match self {
            Self::CtrlC => running.signal_group("INT").await,
            Self::Term => running.process().signal("TERM").await,
            Self::Kill => running.process().signal("KILL").await,
            Self::KillGroup => running.signal_group("KILL").await,
        }
    }

    /// Stops a run, and checks how the plugin ends and that it leaves nothing.
    pub async fn ends(self, running: Running) -> Result<()> {
        self.send(&running).await?;
        let ended = running.ended_within(PROMPTLY).await?;
        match self {
            Self::CtrlC => ended.exited(130),
            Self::Term => ended.exited(143),
            Self::Kill | Self::KillGroup => {
                let exit = ended.exit();
                ensure!(exit.signal() == Some(9), "it ended first, with {exit}");
                Ok(())
            }
        }
    }
}
