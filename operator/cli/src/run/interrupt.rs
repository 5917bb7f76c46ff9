//! What ends a local or a one-off run before its verdict.

use std::fmt;

use anyhow::{Result, anyhow};
use collider_api::GoDuration;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::time::{Instant, sleep_until};

/// The command was ended by a signal.
#[derive(Debug)]
pub struct Interrupted {
    name: &'static str,
    kind: SignalKind,
}

impl Interrupted {
    /// The exit code, as a shell gives it.
    pub fn code(&self) -> u8 {
        u8::try_from(128 + self.kind.as_raw_value()).unwrap_or(u8::MAX)
    }
}

impl fmt::Display for Interrupted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "interrupted by {} before the verdict", self.name)
    }
}

impl std::error::Error for Interrupted {}

/// Signals and `--timeout`. While this exists, a signal waits for [`Interrupts::next`].
pub struct Interrupts {
    interrupt: Signal,
    terminate: Signal,
    timeout: Option<(Instant, GoDuration)>,
}

impl Interrupts {
    /// The timeout counts from now.
    pub fn listen(timeout: Option<&GoDuration>) -> Result<Self> {
        Ok(Self {
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
            timeout: timeout.map(|limit| (Instant::now() + limit.get(), limit.clone())),
        })
    }

    /// Does the work, unless one comes first.
    pub async fn during<T>(&mut self, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            done = work => done,
            interrupt = self.next() => Err(interrupt),
        }
    }

    /// Waits for one, and returns it as the command's error.
    pub async fn next(&mut self) -> anyhow::Error {
        let timeout = async {
            let (deadline, limit) = self.timeout.as_ref()?;
            sleep_until(*deadline).await;
            Some(limit)
        };
        let (name, kind) = tokio::select! {
            _ = self.interrupt.recv() => ("SIGINT", SignalKind::interrupt()),
            _ = self.terminate.recv() => ("SIGTERM", SignalKind::terminate()),
            Some(limit) = timeout => return anyhow!("no verdict within {limit}; the run was stopped"),
        };
        Interrupted { name, kind }.into()
    }
}
