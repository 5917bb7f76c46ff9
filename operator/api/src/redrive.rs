//! The attribute `RedrivePolicy` of an SQS queue.

use serde_json::Value;

use crate::Queue;

/// Where a queue's messages go once they have been received too often.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Redrive {
    /// The name of the dead-letter queue.
    pub queue: String,
    /// How often a message is delivered before that.
    pub receives: u32,
}

impl Redrive {
    /// Reads the attribute's JSON. The target may be an ARN or a bare name, and the count a string.
    pub fn parse(policy: &str) -> Option<Self> {
        let policy: Value = serde_json::from_str(policy).ok()?;
        let queue = policy["deadLetterTargetArn"].as_str()?.rsplit(':').next()?;
        let count = policy["maxReceiveCount"].to_string();
        let receives = count.trim_matches('"').parse().ok()?;
        (!queue.is_empty() && receives > 0).then(|| Self {
            queue: queue.into(),
            receives,
        })
    }
}

impl Queue {
    /// Its redrive policy on SQS, if it has one.
    pub fn redrive(&self) -> Result<Option<Redrive>, &'static str> {
        const FORM: &str = r#"write it as '{"deadLetterTargetArn": "QUEUE", "maxReceiveCount": 5}', in those quotes"#;
        let policy = self.arguments.get("RedrivePolicy");
        policy
            .map(|text| text.as_str().and_then(Redrive::parse).ok_or(FORM))
            .transpose()
    }
}
