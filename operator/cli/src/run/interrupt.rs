//! What ends a run before its verdict.

use std::fmt;
use std::time::Duration;

use anyhow::Result;
use collider_api::{GoDuration, Reason};
use collider_history::Finding;
use futures::FutureExt;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tokio::time::sleep;

const ECHO: Duration = Duration::from_millis(500);

/// Why the command was cut short.
#[derive(Clone, Debug)]
pub enum Interrupted {
    /// By the signal of this name.
    Signal(&'static str, SignalKind),
    /// By `--timeout`.
    Timeout(GoDuration),
}

impl Interrupted {
    /// The exit code that a shell gives for the signal.
    pub fn code(&self) -> Option<u8> {
        match self {
            Self::Signal(_, kind) => u8::try_from(128 + kind.as_raw_value()).ok(),
            Self::Timeout(_) => None,
        }
    }

    /// As the reason of a run.
    pub fn finding(&self) -> Finding {
        Finding::new(Reason::Interrupted, self.to_string())
    }
}

impl fmt::Display for Interrupted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Signal(name, _) => write!(f, "interrupted by {name} before the run's end"),
            Self::Timeout(limit) => write!(f, "the run did not end within {limit}"),
        }
    }
}

impl std::error::Error for Interrupted {}

/// Signals and `--timeout`. The first asks the command to write what it has, and a second signal ends
/// it at once.
#[derive(Clone)]
pub struct Interrupts(watch::Receiver<Option<Interrupted>>);

impl Interrupts {
    /// The timeout counts from now. A thread of its own listens, as the command's may be busy.
    pub fn listen(timeout: Option<GoDuration>) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let (interrupt, terminate) = (SignalKind::interrupt(), SignalKind::terminate());
        let entered = runtime.enter();
        let mut signals = (signal(interrupt)?, signal(terminate)?);
        drop(entered);
        let (sender, receiver) = watch::channel(None);
        let listening = async move {
            let mut next_signal = async || {
                tokio::select! {
                    _ = signals.0.recv() => Interrupted::Signal("SIGINT", interrupt),
                    _ = signals.1.recv() => Interrupted::Signal("SIGTERM", terminate),
                }
            };
            let timeout = async {
                sleep(timeout.as_ref()?.get()).await;
                timeout.map(Interrupted::Timeout)
            };
            sender.send_replace(Some(tokio::select! {
                first = next_signal() => first,
                Some(first) = timeout => first,
            }));
            // `timeout` and some CI systems send one signal twice: to the command, and to its group.
            let _ = tokio::time::timeout(ECHO, async {
                loop {
                    next_signal().await;
                }
            })
            .await;
            std::process::exit(next_signal().await.code().unwrap_or(u8::MAX).into())
        };
        std::thread::spawn(move || runtime.block_on(listening));
        Ok(Self(receiver))
    }

    /// Does the work, unless one comes first.
    pub async fn during<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            done = work => done,
            interrupt = self.first() => Err(interrupt.into()),
        }
    }

    /// Fails if one has come.
    pub fn check(&self) -> Result<()> {
        self.first()
            .now_or_never()
            .map_or(Ok(()), |one| Err(one.into()))
    }

    /// Waits until one has come.
    pub async fn first(&self) -> Interrupted {
        let mut changes = self.0.clone();
        loop {
            if let Some(first) = changes.borrow_and_update().clone() {
                return first;
            }
            // The thread that sends never ends.
            let _ = changes.changed().await;
        }
    }
}
