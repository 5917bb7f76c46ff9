//! `spec.effects`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{limits, schema::names};

/// Adds a number to the effects that Collider finds, or sets the key or the guarantee of a found one. It has one of `query`, `http`, `mail`, `publish` and `redis`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "[has(self.query), has(self.http), has(self.mail), has(self.publish), has(self.redis)].filter(set, set).size() == 1",
    "message": "set exactly one of query, http, mail, publish and redis",
}]))]
pub struct Effect {
    /// What reports call this effect.
    #[schemars(length(min = 1, max = 63))]
    pub name: String,
    /// SQL that returns one number: a count, or a total. It may hold the message's placeholders.
    #[schemars(length(min = 1, max = limits::QUERY))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub query: Option<String>,
    /// Calls to an HTTP stub or companion.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub http: Option<HttpEffect>,
    /// Mail to an SMTP stub or companion.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mail: Option<MailEffect>,
    /// Messages that the consumer publishes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub publish: Option<PublishEffect>,
    /// A number that a Redis companion keeps.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub redis: Option<RedisEffect>,
    /// How often it may happen. Without this, it is held to the prediction for `consumer.mode`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guarantee: Option<Guarantee>,
}

/// Calls to an HTTP stub or companion.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HttpEffect {
    /// The name of the stub or the companion.
    #[schemars(length(min = 1, max = 63))]
    pub to: String,
    /// The method. Without one, all count but `GET`, `HEAD` and `OPTIONS`.
    #[schemars(length(min = 1, max = 32))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    /// The path, without a query. `*` stands for one segment, and the message's placeholders for their values.
    #[schemars(length(min = 1, max = 1024))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The header, or the field of a JSON or form body, by which the far side recognizes a repeat. The default is the stub's `key`.
    #[schemars(length(min = 1, max = limits::KEY))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
}

/// Mail to an SMTP stub or companion.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MailEffect {
    /// The name of the stub or the companion.
    #[schemars(length(min = 1, max = 63))]
    pub to: String,
}

/// Messages that the consumer publishes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PublishEffect {
    /// The queue, routing key or exchange, the subject, or the topic.
    #[schemars(length(min = 1, max = 255))]
    pub destination: String,
    /// The header, or the field of a JSON body, by which readers recognize a repeat. The default is any well-known message id.
    #[schemars(length(min = 1, max = limits::KEY))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
}

/// A number that a Redis companion keeps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RedisEffect {
    /// The name of the companion. Its first port is asked.
    #[schemars(length(min = 1, max = 63))]
    pub to: String,
    /// A command that returns one number, such as `[GET, total]`. A missing key counts as 0. Its words may hold the message's placeholders.
    #[schemars(length(min = 1, max = limits::SHORT_LIST), inner(length(max = limits::QUERY)))]
    pub command: Vec<String>,
}

names! {
    /// How often an effect may happen for one message.
    Guarantee {
        /// Once.
        ExactlyOnce = "ExactlyOnce",
        /// Once or more.
        AtLeastOnce = "AtLeastOnce",
        /// Once or not at all.
        AtMostOnce = "AtMostOnce",
    }
}
