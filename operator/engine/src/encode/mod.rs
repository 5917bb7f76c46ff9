//! Turns a JSON body into Protobuf or Avro.

mod avro;
mod protobuf;
mod registry;

use anyhow::{Context, Result};
use collider_api::placeholders::{MessageValues, expand};
use collider_api::{Encoding, Message, Problem};
use serde_json::Value;

pub use protobuf::imports_of;
pub(crate) use registry::with_schemas;

/// The compiled `encode` of one message.
pub struct Encoder {
    schema: Schema,
    /// Confluent's framing, or nothing.
    prefix: Vec<u8>,
}

enum Schema {
    Avro(Box<avro::Schema>),
    Protobuf(protobuf::Schema),
}

/// That of each message of a story that has one. Each has encoded its body once.
pub fn encoders(story: &[Message]) -> Result<Vec<Option<Encoder>>, Problem> {
    let each = story.iter().enumerate().map(|(index, message)| {
        let made = (message.encode.as_ref()).map(|how| Encoder::new(how, message, story));
        made.transpose().map_err(|error| {
            let field = match story.len() {
                1 => "spec.message.encode".to_owned(),
                _ => format!("spec.messages[{index}].encode"),
            };
            Problem::new(field, format!("{error:#}"))
        })
    });
    each.collect()
}

impl Encoder {
    fn new(how: &Encoding, message: &Message, story: &[Message]) -> Result<Self> {
        let uuid = uuid::Uuid::new_v4().to_string();
        let values = MessageValues::new(uuid, i32::MAX as u32, jiff::Timestamp::now());
        let body = expand(message.body.as_deref().unwrap_or_default(), &values)?;
        let schema = match &how.avro {
            Some(text) => Schema::Avro(Box::new(avro::Schema::parse(text)?)),
            None => Schema::Protobuf(protobuf::Schema::choose(how, &json(body.as_bytes())?)?),
        };
        let mut prefix = Vec::new();
        if how.registry.is_some() {
            prefix.push(0);
            prefix.extend(registry::id_of(how, story).to_be_bytes());
            if let Schema::Protobuf(schema) = &schema {
                prefix.extend(schema.message_indexes());
            }
        }
        let encoder = Self { schema, prefix };
        encoder.encode(body.as_bytes()).map(|_| encoder)
    }

    /// The bytes of a body whose placeholders have been filled in.
    pub fn encode(&self, body: &[u8]) -> Result<Vec<u8>> {
        let bytes = match &self.schema {
            Schema::Avro(schema) => schema.encode(&json(body)?),
            Schema::Protobuf(schema) => schema.encode(&json(body)?),
        };
        let bytes = bytes.context("the body does not fit the schema")?;
        Ok([&self.prefix[..], &bytes].concat())
    }
}

fn json(body: &[u8]) -> Result<Value> {
    serde_json::from_slice(body).context("the body must be JSON")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn encoded(encode: Value, body: &str) -> Result<Vec<u8>, String> {
        let message = json!({"body": body, "encode": encode});
        let made = encoders(&[serde_json::from_value(message).unwrap()]);
        let encoder = made.map_err(|problem| problem.to_string())?.remove(0);
        Ok(encoder.unwrap().encode(body.as_bytes()).unwrap())
    }

    const PROTO: &str = r#"syntax = "proto3"; import "money.proto";
        message Refund { string id = 1; }
        message Order { string id = 1; Money total = 2; }"#;

    fn protobuf(more: Value) -> Value {
        let money = r#"syntax = "proto3"; message Money { int64 cents = 1; }"#;
        let mut all = json!({"protobuf": PROTO, "imports": {"money.proto": money}});
        all.as_object_mut()
            .unwrap()
            .extend(more.as_object().unwrap().clone());
        all
    }

    #[test]
    fn protobuf_takes_the_one_message_that_fits_and_frames_it_with_its_index() {
        let body = r#"{"id": "a", "total": {"cents": 5}}"#;
        let bare = b"\x0a\x01a\x12\x02\x08\x05";
        assert_eq!(encoded(protobuf(json!({})), body).unwrap(), bare);
        let framed = encoded(protobuf(json!({"registry": "r"})), body).unwrap();
        assert_eq!(framed, [b"\0\0\0\0\x01\x02\x02", &bare[..]].concat());
        let first = protobuf(json!({"registry": "r", "type": "Refund"}));
        assert_eq!(
            encoded(first, r#"{"id": "a"}"#).unwrap(),
            b"\0\0\0\0\x01\0\x0a\x01a"
        );
    }

    #[test]
    fn avro_takes_unions_times_and_decimals_as_people_write_them() {
        let schema = json!({"type": "record", "name": "Order", "fields": [
            {"name": "note", "type": ["null", "string"]},
            {"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
            {"name": "total", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}},
            {"name": "tries", "type": "int", "default": 1},
        ]});
        for body in [
            r#"{"note": "a", "at": 2, "total": 1.5}"#,
            r#"{"note": {"string": "a"}, "at": "1970-01-01T00:00:00.002Z", "total": "1.50"}"#,
        ] {
            let bytes = encoded(json!({"avro": schema.to_string()}), body);
            assert_eq!(bytes.unwrap(), b"\x02\x02a\x04\x04\x00\x96\x02");
        }
    }

    #[test]
    fn a_refusal_names_what_to_change() {
        let avro = json!({"avro": r#"{"type": "record", "name": "A", "fields": [{"name": "n", "type": "int"}]}"#});
        for (encode, body, part) in [
            (protobuf(json!({})), r#"{"id": "a"}"#, "Refund and Order"),
            (protobuf(json!({"type": "Order"})), r#"{"sum": 1}"#, "sum"),
            (protobuf(json!({"imports": {}})), "{}", "money.proto"),
            (json!({"protobuf": "\nmessage {"}), "{}", ":2:"),
            (avro.clone(), r#"{"n": "one"}"#, "the field n"),
            (avro.clone(), r#"{"n": 1, "m": 2}"#, "no field m"),
            (avro, "<n/>", "must be JSON"),
        ] {
            let error = encoded(encode, body).unwrap_err();
            assert!(
                error.starts_with("spec.message.encode") && error.contains(part),
                "{error}"
            );
        }
    }
}
