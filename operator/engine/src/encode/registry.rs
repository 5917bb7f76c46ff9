//! The answers of a stub that plays a schema registry.

use collider_api::{Encoding, Message, Stub, StubResponse};
use serde_json::{Value, json};

/// What the consumer is told when it registers a schema of its own. No message has it.
const OWN_ID: u32 = 1000;

/// Messages with the same schema share its id.
pub(super) fn id_of(how: &Encoding, story: &[Message]) -> u32 {
    let is_same = |one: &Message| {
        (one.encode.iter())
            .any(|other| (&other.avro, &other.protobuf) == (&how.avro, &how.protobuf))
    };
    story.iter().position(is_same).unwrap_or(0) as u32 + 1
}

/// The stub, with a response for each schema that names it as its registry. Its own responses come first.
pub fn with_schemas(mut stub: Stub, story: &[Message]) -> Stub {
    let all = story.iter().filter_map(|message| message.encode.as_ref());
    for how in all.filter(|how| how.registry.as_ref() == Some(&stub.name)) {
        let id = id_of(how, story);
        let mut found =
            json!({"id": id, "subject": "messages-value", "version": 1, "schema": how.avro});
        if let Some(text) = &how.protobuf {
            (found["schema"], found["schemaType"]) = (text[..].into(), "PROTOBUF".into());
        }
        let response = |method: &str, path: &str, body: &Value| StubResponse {
            method: Some(method.into()),
            path: Some(path.into()),
            body: Some(body.to_string().replace("$(", "$$(")),
            ..StubResponse::default()
        };
        stub.responses.extend([
            response("GET", &format!("/schemas/ids/{id}"), &found),
            response("GET", "/subjects/*/versions/*", &found),
            response("POST", "/subjects/*", &found),
            response("POST", "/subjects/*/versions", &json!({"id": OWN_ID})),
        ]);
    }
    stub
}
