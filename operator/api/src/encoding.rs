//! `spec.message.encode`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{limits, schema::is_default};

/// Turns a JSON `body` into bytes, once its placeholders are filled in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {"rule": "has(self.protobuf) != has(self.avro)", "message": "set exactly one of protobuf and avro"},
]))]
pub struct Encoding {
    /// The text of a `.proto` file.
    #[schemars(length(min = 1, max = limits::TEXT))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub protobuf: Option<String>,
    /// The Protobuf message to use. It is needed only if the body fits several of the file's messages.
    #[schemars(length(min = 1, max = 255))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub r#type: Option<String>,
    /// The text of each file that `protobuf` imports, by its path. The well-known types need no entry.
    #[schemars(extend("maxProperties" = limits::LIST))]
    #[serde(default, skip_serializing_if = "is_default")]
    pub imports: BTreeMap<String, String>,
    /// The text of an Avro schema.
    #[schemars(length(min = 1, max = limits::TEXT))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub avro: Option<String>,
    /// The name of an HTTP stub that plays a schema registry. The body then gets Confluent's framing, and the stub serves the schema.
    #[schemars(length(min = 1, max = 63))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub registry: Option<String>,
}
