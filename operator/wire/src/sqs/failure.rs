//! A send that SQS does not take, and one entry of a batch that it does not.

use serde_json::{Value, json};

use super::protocol::{Action, Protocol, escape};
use crate::Transient;

pub(super) const UNAVAILABLE: Transient = Transient::before("503");

/// The entries of a batch share one frame, so the word says which of them fails. There are ten at most.
pub(super) static ENTRIES: [Transient; 10] = [
    Transient::before("entry1"),
    Transient::before("entry2"),
    Transient::before("entry3"),
    Transient::before("entry4"),
    Transient::before("entry5"),
    Transient::before("entry6"),
    Transient::before("entry7"),
    Transient::before("entry8"),
    Transient::before("entry9"),
    Transient::before("entry10"),
];

const INTERNAL: &str = "We encountered an internal error. Please try again.";

/// What the entry with this index could get.
pub(super) fn offered(action: &Action, index: usize) -> &'static [Transient] {
    match action.name.as_str() {
        "SendMessage" => &[UNAVAILABLE],
        "SendMessageBatch" => ENTRIES.get(index..=index).unwrap_or_default(),
        _ => &[],
    }
}

pub(super) fn unavailable(protocol: Protocol) -> Vec<u8> {
    let code = "ServiceUnavailable";
    let message = "The request has failed due to a temporary failure of the server.";
    let body = match protocol {
        Protocol::Json => {
            json!({"__type": format!("com.amazonaws.sqs#{code}"), "message": message}).to_string()
        }
        Protocol::Query => format!(
            "<ErrorResponse><Error><Type>Receiver</Type><Code>{code}</Code>\
             <Message>{message}</Message></Error><RequestId>0</RequestId></ErrorResponse>"
        ),
    };
    protocol.response("503 Service Unavailable", &body)
}

/// The response to a batch: the server's `body` for the other entries, if there were any, and the
/// failure of the entry `id`.
pub(super) fn with_failed(protocol: Protocol, body: Option<&[u8]>, id: &str) -> Option<Vec<u8>> {
    let body = match protocol {
        Protocol::Json => {
            let body = body.unwrap_or(br#"{"Successful":[]}"#);
            let mut output: serde_json::Map<_, _> = serde_json::from_slice(body).ok()?;
            let failed = output.get("Failed").and_then(Value::as_array);
            let own = json!({"Id": id, "SenderFault": false, "Code": "InternalError", "Message": INTERNAL});
            let failed = failed.into_iter().flatten().cloned().chain([own]).collect();
            output.insert("Failed".into(), failed);
            Value::from(output).to_string()
        }
        Protocol::Query => {
            let empty = protocol.successful("SendMessageBatch", &[]);
            let body = str::from_utf8(body.unwrap_or(empty.as_bytes())).ok()?;
            let (results, rest) = body.split_at(body.rfind("</SendMessageBatchResult>")?);
            format!(
                "{results}<BatchResultErrorEntry><Id>{}</Id><SenderFault>false</SenderFault>\
                 <Code>InternalError</Code><Message>{INTERNAL}</Message></BatchResultErrorEntry>{rest}",
                escape(id)
            )
        }
    };
    Some(protocol.response("200 OK", &body))
}
