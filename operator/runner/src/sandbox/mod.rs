//! The runner's thin handles on the parts of its sandbox.

pub mod database;
pub mod gate;
pub mod pods;
pub mod process;
pub mod report;
pub mod toxiproxy;

use std::time::Duration;

use tokio::time::{Instant, sleep};

/// How long the API server may be away before the run gives up.
const API_PATIENCE: Duration = Duration::from_secs(90);

/// Repeats an idempotent API call while it fails for a reason that may pass.
async fn persist<T, F>(mut call: impl FnMut() -> F) -> kube::Result<T>
where
    F: Future<Output = kube::Result<T>>,
{
    let deadline = Instant::now() + API_PATIENCE;
    let mut pause = Duration::from_millis(100);
    loop {
        match call().await {
            Err(error) if may_pass(&error) && Instant::now() < deadline => {
                tracing::warn!(%error, "the API server failed; trying again");
                sleep(pause).await;
                pause = (pause * 2).min(Duration::from_secs(2));
            }
            result => return result,
        }
    }
}

fn may_pass(error: &kube::Error) -> bool {
    match error {
        // An API server that has just started, or just got the run's Role, denies it for a moment.
        kube::Error::Api(status) if status.code == 403 => status.message.contains("cannot "),
        kube::Error::Api(status) => {
            matches!(status.code, 401 | 429 | 500..) || status.reason == "Conflict"
        }
        _ => true,
    }
}

fn has_reason(error: &kube::Error, reason: &str) -> bool {
    matches!(error, kube::Error::Api(status) if status.reason == reason)
}
