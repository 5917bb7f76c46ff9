//! The watcher: a sidecar that tells the runner of each TCP connection that its pod could not make.
//!
//! It is this same program, started as `collider-runner watch ADDRESS`. It sends [`READY`] or [`BLIND`],
//! and then a line for each [`Attempt`].

mod attempts;
mod kernel;
mod socket;

use std::net::SocketAddr;
use std::time::Instant;

use anyhow::{Context, Result};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{MissedTickBehavior, interval, sleep, timeout};

use crate::waits::{KUBELET_LAG, RECONNECT, SOCKET_POLL};
pub use attempts::Attempt;
use attempts::Attempts;
use kernel::Kernel;
use socket::{CONNECTING, LISTENING};

/// It misses nothing from here on.
const READY: &str = "ready";
/// The kernel does not show its sockets.
pub const BLIND: &str = "blind";

/// Runs until SIGTERM.
pub async fn run(runner: SocketAddr) -> Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    tokio::select! {
        _ = terminate.recv() => Ok(()),
        result = watch(runner) => result,
    }
}

async fn watch(runner: SocketAddr) -> Result<()> {
    let mut line = call(runner).await;
    line.set_nodelay(true)?;
    let kernel = match Kernel::open().await {
        Ok(kernel) => kernel,
        Err(error) => {
            tracing::warn!("cannot see the pod's sockets: {error:#}");
            say(&mut line, BLIND).await?;
            return std::future::pending().await;
        }
    };
    say(&mut line, READY).await?;
    let (mut attempts, mut poll) = (Attempts::default(), interval(SOCKET_POLL));
    poll.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        let failed = tokio::select! {
            closed = kernel.closed() => attempts.handle_closed(&closed?, Instant::now()),
            _ = poll.tick() => attempts.handle_connecting(&kernel.list(CONNECTING)?, Instant::now()),
        };
        for attempt in failed {
            if !attempt.is_fallback(&kernel.list(LISTENING)?) {
                say(&mut line, &attempt.to_string()).await?;
            }
        }
    }
}

/// Some network plugins let a new pod out only after a moment.
async fn call(runner: SocketAddr) -> TcpStream {
    loop {
        match timeout(KUBELET_LAG, TcpStream::connect(runner)).await {
            Ok(Ok(line)) => return line,
            _ => sleep(RECONNECT).await,
        }
    }
}

async fn say(line: &mut TcpStream, text: &str) -> Result<()> {
    let sent = line.write_all(format!("{text}\n").as_bytes()).await;
    sent.context("cannot reach the runner")
}
