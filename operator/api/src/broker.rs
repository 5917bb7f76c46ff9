//! `spec.broker`.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::ResourceRequirements;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Signature, limits,
    schema::{HOST_NAME, is_default, names, scalar_map, yes},
};

names! {
    /// A message broker.
    #[derive(Default)]
    BrokerKind {
        /// RabbitMQ, over AMQP 0-9-1.
        #[default]
        RabbitMq = "RabbitMQ",
        /// NATS JetStream.
        Nats = "NATS",
        /// Apache Kafka.
        Kafka = "Kafka",
        /// Amazon SQS, played by ElasticMQ.
        Sqs = "SQS",
        /// Redis or Valkey, with the queues of `library`.
        Redis = "Redis",
        /// Webhooks, which Collider posts to `consumer.port`.
        Http = "HTTP",
    }
}

names! {
    /// How queues are kept in Redis.
    #[derive(Default)]
    RedisLibrary {
        /// As streams, which are read in a consumer group.
        #[default]
        Streams = "Streams",
        /// As Celery keeps them.
        Celery = "Celery",
        /// As BullMQ keeps them.
        BullMq = "BullMQ",
    }
}

/// The throwaway broker of each run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Broker {
    /// `RabbitMQ`, `NATS`, `Kafka`, `SQS`, `Redis` or `HTTP`.
    pub kind: BrokerKind,
    /// On Redis: `Streams`, which is the default, `Celery` or `BullMQ`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub library: Option<RedisLibrary>,
    /// With `HTTP`: how each delivery is signed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signature: Option<Signature>,
    /// An image to use in place of the operator's default. It must behave as the official one does.
    #[schemars(length(min = 1))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    /// The broker's compute resources.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resources: Option<ResourceRequirements>,
    /// Settings that override the sandbox's own: keys of `rabbitmq.conf` or `redis.conf`, of the NATS server's or ElasticMQ's configuration, or of Kafka's `server.properties`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub config: BTreeMap<String, String>,
    /// The user to create, for an image that hard-codes one. NATS and SQS accept any login. Kafka, by SASL, and Redis ask for one only if this or `password` is set.
    #[schemars(length(min = 1))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    /// That user's password. It guards only the sandbox: never put a real one here.
    #[schemars(length(min = 1))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub password: Option<String>,
    /// Host names that lead to the broker, for an image that hard-codes one.
    #[schemars(length(max = limits::SHORT_LIST), inner(length(max = 253), regex(pattern = HOST_NAME)))]
    #[serde(default, skip_serializing_if = "is_default")]
    pub aliases: Vec<String>,
    /// Whether consumers reach it over TLS. `$(CA_FILE)` is the authority to trust.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tls: bool,
    /// What to declare before the consumer starts. Without it, Collider declares what the consumer asks for in vain as it starts.
    #[serde(default, skip_serializing_if = "is_default")]
    pub topology: Topology,
}

impl Broker {
    /// Whether the spec says how to log in.
    pub fn has_login(&self) -> bool {
        self.user.is_some() || self.password.is_some()
    }

    /// Whether this destination is a FIFO queue of SQS.
    pub fn is_fifo(&self, destination: &str) -> bool {
        self.kind == BrokerKind::Sqs && destination.ends_with(".fifo")
    }
}

/// What exists on the broker before the consumer starts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Topology {
    /// RabbitMQ or SQS queues. On SQS the message's destination is created even if it is not listed.
    #[schemars(length(max = limits::LIST))]
    #[serde(default, skip_serializing_if = "is_default")]
    pub queues: Vec<Queue>,
    /// RabbitMQ exchanges.
    #[schemars(length(max = limits::LIST))]
    #[serde(default, skip_serializing_if = "is_default")]
    pub exchanges: Vec<Exchange>,
    /// RabbitMQ bindings.
    #[schemars(length(max = limits::LIST))]
    #[serde(default, skip_serializing_if = "is_default")]
    pub bindings: Vec<Binding>,
    /// JetStream streams.
    #[schemars(length(max = limits::LIST))]
    #[serde(default, skip_serializing_if = "is_default")]
    pub streams: Vec<Stream>,
    /// Kafka topics. The message's destination is created even if it is not listed.
    #[schemars(length(max = limits::LIST))]
    #[serde(default, skip_serializing_if = "is_default")]
    pub topics: Vec<Topic>,
}

/// A RabbitMQ or SQS queue. On SQS, one whose name ends in `.fifo` is a FIFO queue.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Queue {
    /// The queue's name.
    #[schemars(length(min = 1))]
    pub name: String,
    /// Whether the queue survives a restart of the broker.
    #[serde(default = "yes")]
    pub durable: bool,
    /// Arguments such as `x-queue-type`, or on SQS attributes such as `VisibilityTimeout` and `RedrivePolicy`: strings, numbers or booleans.
    #[schemars(schema_with = "scalar_map")]
    #[serde(default, skip_serializing_if = "is_default")]
    pub arguments: BTreeMap<String, serde_json::Value>,
}

names! {
    /// How an exchange routes.
    #[derive(Default)]
    ExchangeType {
        /// By equal routing key.
        #[default]
        Direct = "direct",
        /// To every bound queue.
        Fanout = "fanout",
        /// By routing-key pattern.
        Topic = "topic",
        /// By headers.
        Headers = "headers",
    }
}

/// A RabbitMQ exchange.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Exchange {
    /// The exchange's name.
    #[schemars(length(min = 1))]
    pub name: String,
    /// How the exchange routes.
    #[serde(default)]
    pub r#type: ExchangeType,
    /// Whether the exchange survives a restart of the broker.
    #[serde(default = "yes")]
    pub durable: bool,
    /// Arguments such as `alternate-exchange`: strings, numbers or booleans.
    #[schemars(schema_with = "scalar_map")]
    #[serde(default, skip_serializing_if = "is_default")]
    pub arguments: BTreeMap<String, serde_json::Value>,
}

/// A RabbitMQ binding of a queue to an exchange.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Binding {
    /// The exchange that routes.
    #[schemars(length(min = 1))]
    pub exchange: String,
    /// The queue that receives.
    #[schemars(length(min = 1))]
    pub queue: String,
    /// The routing key or pattern.
    #[serde(default, skip_serializing_if = "is_default")]
    pub routing_key: String,
    /// Arguments such as `x-match`: strings, numbers or booleans.
    #[schemars(schema_with = "scalar_map")]
    #[serde(default, skip_serializing_if = "is_default")]
    pub arguments: BTreeMap<String, serde_json::Value>,
}

names! {
    /// When a stream forgets a message.
    #[derive(Default)]
    Retention {
        /// When the stream's limits are reached.
        #[default]
        Limits = "Limits",
        /// When every consumer has acknowledged it.
        Interest = "Interest",
        /// When one consumer has acknowledged it.
        WorkQueue = "WorkQueue",
    }
}

/// A JetStream stream.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Stream {
    /// The stream's name.
    #[schemars(length(min = 1))]
    pub name: String,
    /// The subjects that it stores. With none, its name is its subject.
    #[serde(default, skip_serializing_if = "is_default")]
    pub subjects: Vec<String>,
    /// When the stream forgets a message.
    #[serde(default)]
    pub retention: Retention,
}

/// A Kafka topic.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Topic {
    /// The topic's name.
    #[schemars(length(min = 1))]
    pub name: String,
    /// How many partitions it has.
    #[serde(default = "default_partitions")]
    #[schemars(range(min = 1, max = limits::PARTITIONS))]
    pub partitions: u32,
}

fn default_partitions() -> u32 {
    2
}
