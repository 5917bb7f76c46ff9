//! What the engine asks of any effect.

use anyhow::Result;
use async_trait::async_trait;
use collider_api::placeholders::MessageValues;
use collider_judge::{EffectInfo, MessageId};

use crate::relay::Relay;

/// One effect, as a number that each execution moves by the same amount.
#[async_trait]
pub trait Measure: Send + Sync {
    /// Its name, and whether it can tell one message from another.
    fn info(&self) -> EffectInfo;

    /// The field of the spec that defines it, for messages.
    fn field(&self) -> String;

    /// Where it stands for the message with these values, or `None` if the consumer is in the way
    /// for now. It is also read before that message is published.
    async fn read(
        &self,
        relay: &Relay,
        message: MessageId,
        values: &MessageValues,
    ) -> Result<Option<f64>>;

    /// The companion that keeps its number, if one does.
    fn companion(&self) -> Option<String> {
        None
    }

    /// The tables that it reads.
    async fn tables(&self, _: &MessageValues) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}
