//! How the runners of a run's shards find each other. They are the pods of one Indexed Job.
//!
//! The first listens, and the others dial it. The consumer's pods can reach that port too, so a
//! caller counts only if Kubernetes says that its address is a runner's.

use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Context, Result};
use collider_api::sandbox::SHARD_PORT;
use collider_engine::Line;
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};

use crate::pods::Pods;
use crate::waits::{CALLER_LAG, CALLERS, RECONNECT, SHARD_POLL};

/// Which shard this runner plays.
pub fn own_shard() -> Result<u32> {
    let index = std::env::var("JOB_COMPLETION_INDEX").ok();
    Ok(index.map_or(Ok(0), |index| index.parse())?)
}

/// Gives each of the other runners its line. Those that have not called by the `limit` are lost.
pub async fn host(lines: Vec<Line>, own: IpAddr, pods: Pods, limit: Duration) -> Result<()> {
    if lines.is_empty() {
        return Ok(());
    }
    let mut lines = Vec::from_iter(lines.into_iter().map(Some));
    let listener = TcpListener::bind((own, SHARD_PORT)).await?;
    let mut callers = FuturesUnordered::new();
    let meeting = async {
        while lines.iter().any(Option::is_some) {
            tokio::select! {
                accepted = listener.accept(), if callers.len() < CALLERS => match accepted {
                    Ok((stream, from)) => callers.push(identify(stream, from.ip(), pods.clone())),
                    Err(_) => sleep(RECONNECT).await,
                },
                Some((stream, shard)) = callers.next() => {
                    let place = shard.and_then(|shard| lines.get_mut((shard as usize).checked_sub(1)?));
                    if let Some(line) = place.and_then(Option::take) {
                        let _ = stream.set_nodelay(true);
                        line.offer(stream);
                    }
                }
            }
        }
    };
    (timeout(limit, meeting).await)
        .context("a shard has not connected to the first shard within timeouts.startup")
}

/// The line to the first runner.
pub async fn call(mut pods: Pods, limit: Duration) -> Result<Line> {
    let calling = async {
        let first = pods.await_runner(|shard, _| shard == 0).await.1;
        loop {
            match TcpStream::connect((first, SHARD_PORT)).await {
                Ok(stream) => return stream,
                Err(_) => sleep(SHARD_POLL).await,
            }
        }
    };
    let stream = timeout(limit, calling).await;
    let stream = stream.context("the first shard cannot be reached within timeouts.startup")?;
    stream.set_nodelay(true)?;
    Ok(Line::over(stream))
}

async fn identify(stream: TcpStream, from: IpAddr, mut pods: Pods) -> (TcpStream, Option<u32>) {
    let runner = timeout(CALLER_LAG, pods.await_runner(|_, ip| ip == from)).await;
    (stream, runner.ok().map(|(shard, _)| shard))
}
