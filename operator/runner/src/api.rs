//! Calls to the API server that outlast its outages.

use backon::{ExponentialBuilder, Retryable};

use crate::waits::{API_BACK_OFF, API_PATIENCE};

/// Repeats an idempotent API call while it fails for a reason that may pass.
pub async fn persist<T, F>(call: impl FnMut() -> F) -> kube::Result<T>
where
    F: Future<Output = kube::Result<T>>,
{
    let pauses = ExponentialBuilder::new()
        .with_min_delay(API_BACK_OFF.0)
        .with_max_delay(API_BACK_OFF.1)
        .with_total_delay(Some(API_PATIENCE))
        .without_max_times();
    (call.retry(pauses).sleep(tokio::time::sleep).when(may_pass))
        .notify(|error, _| tracing::warn!(%error, "the API server failed; trying again"))
        .await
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

pub fn has_reason(error: &kube::Error, reason: &str) -> bool {
    matches!(error, kube::Error::Api(status) if status.reason == reason)
}
