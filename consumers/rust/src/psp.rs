//! The payment provider's one call.

use std::time::Duration;

use anyhow::{Context, Result};
use hyper::{Request, header};
use tokio::time::timeout;

use crate::{http::send, payment::Payment};

const LIMIT: Duration = Duration::from_secs(30);

/// Charges the card. The provider takes calls with the same `key` for one.
pub async fn charge(address: &str, key: Option<&str>, payment: &Payment) -> Result<()> {
    charge_within(LIMIT, address, key, payment).await
}

/// The same, with another time limit than the usual.
pub async fn charge_within(
    limit: Duration,
    address: &str,
    key: Option<&str>,
    payment: &Payment,
) -> Result<()> {
    let mut request = Request::post("/charges")
        .header(header::HOST, address)
        .header(header::CONTENT_TYPE, "application/json");
    if let Some(key) = key {
        request = request.header("Idempotency-Key", key);
    }
    let request = request.body(serde_json::to_string(payment)?)?;
    timeout(limit, send(address, request))
        .await
        .context("the payment provider did not answer")?
        .map(drop)
}
