//! Sends and entries that fail.

use collider_wire::Direction::ToServer;
use collider_wire::Event;
use collider_wire::sqs::Sqs;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::{Part, call, form, ok};
use crate::link::{Link, answered, fail_all, replaced, seeded};
use crate::offers::words;
use crate::talk::garbled;

fn batch_in_json(ids: &[&str]) -> Part {
    let entries = Vec::from_iter(ids.iter().map(|id| json!({"Id": id, "MessageBody": id})));
    call("SendMessageBatch", json!({"Entries": entries}))
}

fn batch_in_query(ids: &[&str]) -> Part {
    let entries = (1..).zip(ids).map(|(number, id)| {
        let entry = format!("&SendMessageBatchRequestEntry.{number}");
        format!("{entry}.Id={id}{entry}.MessageBody={id}")
    });
    form(&format!(
        "Action=SendMessageBatch{}",
        entries.collect::<String>()
    ))
}

fn body(message: &[u8]) -> &str {
    str::from_utf8(message)
        .unwrap()
        .split_once("\r\n\r\n")
        .unwrap()
        .1
}

#[test]
fn a_send_finds_the_service_unavailable() {
    let mut link = Link::new(Sqs::default());
    for (send, code) in [
        (
            call("SendMessage", json!({"MessageBody": "a"})),
            "#ServiceUnavailable\"",
        ),
        (
            form("Action=SendMessage&MessageBody=a"),
            "<Code>ServiceUnavailable<",
        ),
    ] {
        let failed = link.fail(&send.1, "503");
        assert!(answered(&failed).starts_with("HTTP/1.1 503 ") && answered(&failed).contains(code));
        assert_eq!(failed.events, []);
    }
}

#[test]
fn the_other_entries_of_a_batch_are_sent() {
    for batch in [batch_in_json, batch_in_query] {
        let all = batch(&["a", "b", "c"]).1;
        let offered = words(&Link::new(Sqs::default()).pass(ToServer, &all));
        assert_eq!(offered, "entry1 entry2 entry3");
        let failed = Link::new(Sqs::default()).fail(&all, "entry2");
        assert_eq!(body(&replaced(&failed)), body(&batch(&["a", "c"]).1));
        let sent = failed.events.iter().map(|event| match event {
            Event::Publish { content, .. } => content.body[0],
            other => panic!("{other:?}"),
        });
        assert_eq!(Vec::from_iter(sent), b"ac");
    }
}

#[test]
fn the_response_lists_the_failed_entry() {
    let mut link = Link::new(Sqs::default());
    let alone = answered(&link.fail(&batch_in_json(&["b"]).1, "entry1"));
    link.fail(&batch_in_json(&["a", "b"]).1, "entry2");
    let beside = link.hear(&ok(json!({"Successful": [{"Id": "a"}]})).1).0;
    for (response, others) in [
        (alone.as_bytes(), json!([])),
        (&beside, json!([{"Id": "a"}])),
    ] {
        let output: Value = serde_json::from_str(body(response)).unwrap();
        let failed = &output["Failed"][0];
        assert!(response.starts_with(b"HTTP/1.1 200 "));
        assert_eq!(output["Successful"], others);
        assert_eq!(
            (&failed["Id"], &failed["SenderFault"]),
            (&json!("b"), &json!(false))
        );
    }

    let alone = answered(&link.fail(&batch_in_query(&["b"]).1, "entry1"));
    link.fail(&batch_in_query(&["a", "b"]).1, "entry2");
    let beside = link
        .hear(&ok("<R><SendMessageBatchResult><A/></SendMessageBatchResult></R>").1)
        .0;
    let entry = "<BatchResultErrorEntry><Id>b</Id><SenderFault>false</SenderFault>";
    assert!(alone.contains(&format!("<SendMessageBatchResult>{entry}")));
    assert!(body(&beside).contains(&format!("<A/>{entry}")));
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn no_failure_panics(script in garbled(vec![
        ok(""), batch_in_json(&["a", "b"]), ok("{}"), batch_in_query(&["a", "b"]), ok("<R/>"),
    ])) {
        fail_all(Sqs::default(), &script);
    }
}
