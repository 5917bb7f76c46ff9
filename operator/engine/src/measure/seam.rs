//! What the engine asks of any effect.

use anyhow::Result;
use async_trait::async_trait;
use collider_api::placeholders::MessageValues;

use crate::relay::Relay;

/// One effect, as a number that each execution moves by the same amount.
#[async_trait]
pub trait Measure: Send + Sync {
    /// Its name.
    fn name(&self) -> &str;

    /// Where it stands for the message with these values, or `None` if the consumer is in the way
    /// for now. It is also read before that message is published.
    async fn read(&self, relay: &Relay, values: &MessageValues) -> Result<Option<f64>>;

    /// The tables, or the companion, that it reads.
    async fn sources(&self, values: &MessageValues) -> Result<Vec<String>>;
}
