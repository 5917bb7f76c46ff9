//! `spec.message` and `spec.messages`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Encoding, limits, schema::is_default};

/// A message that scenarios publish. Its texts may hold `$(UUID)`, `$(ID)`, `$(NOW)`, `$(NOW_MS)`, `$(ENTITY)`, `$(ENTITY_ID)` and `$(SEQ)`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {"rule": "has(self.body) != has(self.bodyBase64)", "message": "set exactly one of body and bodyBase64"},
]))]
pub struct Message {
    /// The queue or routing key, the subject, the topic, or a webhook's path. Without one, it is what the consumer subscribes to.
    #[schemars(length(max = 255))]
    #[serde(default, skip_serializing_if = "is_default")]
    pub destination: String,
    /// The RabbitMQ exchange. Without one, the destination is a queue, or else a routing key that the consumer has bound.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exchange: Option<String>,
    /// The Kafka record's key, or the message group in a FIFO queue of SQS.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// Headers. Collider adds none of its own. On SQS they are message attributes.
    #[schemars(extend("maxProperties" = limits::LIST))]
    #[serde(default, skip_serializing_if = "is_default")]
    pub headers: BTreeMap<String, String>,
    /// AMQP properties, for RabbitMQ.
    #[serde(default, skip_serializing_if = "is_default")]
    pub properties: Properties,
    /// The body, as text.
    #[schemars(length(max = limits::BODY))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
    /// A binary body. Each nil UUID in text form becomes the message's UUID.
    #[schemars(length(max = limits::BODY))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body_base64: Option<String>,
    /// The schema with which a JSON `body` is sent as Protobuf or Avro.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encode: Option<Encoding>,
    /// SQL that runs before the first message of each story, with this message's placeholders.
    #[schemars(length(min = 1, max = limits::QUERY))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub given: Option<String>,
}

impl Message {
    /// Each of its texts that is sent, and that may hold placeholders.
    pub fn texts(&self) -> Vec<String> {
        let single = [&self.exchange, &self.key, &self.body];
        (single.into_iter().flatten().cloned())
            .chain([self.destination.clone()])
            .chain(self.headers.values().cloned())
            .chain(self.properties.to_map().into_values())
            .collect()
    }
}

/// The basic properties of an AMQP message.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Properties {
    /// The MIME type of the body.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content_type: Option<String>,
    /// The encoding of the body.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content_encoding: Option<String>,
    /// The correlation id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub correlation_id: Option<String>,
    /// Where replies go.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reply_to: Option<String>,
    /// The time to live, in milliseconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expiration: Option<String>,
    /// The message id, often `$(UUID)`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message_id: Option<String>,
    /// The message type.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub r#type: Option<String>,
    /// The publishing user.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user_id: Option<String>,
    /// The publishing application.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub app_id: Option<String>,
    /// 1 for a transient message, 2 for a persistent one.
    #[schemars(range(min = 1, max = 2))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delivery_mode: Option<u8>,
    /// The priority.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub priority: Option<u8>,
    /// Seconds since the Unix epoch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timestamp: Option<u64>,
}

impl Properties {
    /// The properties that are set, under their names in the manifest.
    pub fn to_map(&self) -> BTreeMap<String, String> {
        let Ok(Value::Object(fields)) = serde_json::to_value(self) else {
            return BTreeMap::new();
        };
        let entry = |(name, value)| match value {
            Value::String(text) => (name, text),
            number => (name, number.to_string()),
        };
        fields.into_iter().map(entry).collect()
    }
}
