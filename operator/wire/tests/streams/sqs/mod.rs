//! The two protocols of SQS.

mod errors;

use collider_wire::Direction::{self, ToClient, ToServer};
use collider_wire::sqs::Sqs;
use collider_wire::{ConnectionId, Dialect, Event, ProcessId};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::link::{Link, Script, seeded, sent, sizes};
use crate::talk::garbled;

type Part = (Direction, Vec<u8>);

fn message(way: Direction, head: &str, body: &str) -> Part {
    (
        way,
        format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).into(),
    )
}

fn call(action: &str, mut input: Value) -> Part {
    input["QueueUrl"] = "http://sqs/0/jobs".into();
    message(
        ToServer,
        &format!("POST / HTTP/1.1\r\nx-amz-target: AmazonSQS.{action}"),
        &input.to_string(),
    )
}

fn form(text: &str) -> Part {
    message(ToServer, "POST /0/jobs HTTP/1.1", text)
}

fn ok(body: impl ToString) -> Part {
    message(ToClient, "HTTP/1.1 200 OK", &body.to_string())
}

const POLICY: &str = r#"{"deadLetterTargetArn":"arn:aws:sqs:r:0:dead","maxReceiveCount":"2"}"#;

fn in_json() -> Script {
    let one = |id, handle| json!({"MessageId": id, "ReceiptHandle": handle, "Body": "a<b", "MessageAttributes": {"k": {"StringValue": "v"}}});
    let change = |handle, timeout| {
        call(
            "ChangeMessageVisibility",
            json!({"ReceiptHandle": handle, "VisibilityTimeout": timeout}),
        )
    };
    let entries = json!([{"Id": "x", "ReceiptHandle": "a1"}, {"Id": "y", "ReceiptHandle": "b1"}]);
    vec![
        call(
            "SetQueueAttributes",
            json!({"Attributes": {"RedrivePolicy": POLICY}}),
        ),
        ok(""),
        call("ReceiveMessage", json!({})),
        ok(json!({"Messages": [one("a", "a1"), one("b", "b1")]})),
        change("a1", 30),
        ok(""),
        change("a1", 0),
        ok(""),
        call("ReceiveMessage", json!({})),
        ok(json!({"Messages": [one("a", "a2")]})),
        change("a2", 0),
        ok(""),
        call("DeleteMessageBatch", json!({"Entries": entries})),
        ok(json!({"Failed": [{"Id": "x"}]})),
        call(
            "SendMessage",
            json!({"MessageBody": "a<b", "DelaySeconds": 5, "MessageAttributes": {"eventId": {"StringValue": "e"}}}),
        ),
        ok("{}"),
    ]
}

fn in_queries() -> Script {
    let one = |id, handle| {
        format!(
            "<Message><MessageId>{id}</MessageId><ReceiptHandle>{handle}</ReceiptHandle><Body>a&lt;b</Body>\
         <MessageAttribute><Name>k</Name><Value><StringValue>v</StringValue></Value></MessageAttribute></Message>"
        )
    };
    let xml = |inner: &str| ok(format!("<Response><Result>{inner}</Result></Response>"));
    let change = |handle, timeout| {
        form(&format!(
            "Action=ChangeMessageVisibility&ReceiptHandle={handle}&VisibilityTimeout={timeout}"
        ))
    };
    let entry = |n, id, handle| {
        format!(
            "&DeleteMessageBatchRequestEntry.{n}.Id={id}&DeleteMessageBatchRequestEntry.{n}.ReceiptHandle={handle}"
        )
    };
    vec![
        form(&format!(
            "Action=SetQueueAttributes&Attribute.1.Name=RedrivePolicy&Attribute.1.Value={POLICY}"
        )),
        xml(""),
        form("Action=ReceiveMessage"),
        xml(&(one("a", "a1") + &one("b", "b1"))),
        change("a1", 30),
        xml(""),
        change("a1", 0),
        xml(""),
        form("Action=ReceiveMessage"),
        xml(&one("a", "a2")),
        change("a2", 0),
        xml(""),
        form(&format!(
            "Action=DeleteMessageBatch{}{}",
            entry(1, "x", "a1"),
            entry(2, "y", "b1")
        )),
        xml("<BatchResultErrorEntry><Id>x</Id></BatchResultErrorEntry>"),
        form(
            "Action=SendMessage&MessageBody=a%3Cb&DelaySeconds=5&MessageAttribute.1.Name=eventId&MessageAttribute.1.Value.StringValue=e",
        ),
        xml(""),
    ]
}

const EXPECTED: [&str; 11] = [
    "deliver 1 a<b v",
    "deliver 2 a<b v",
    "Extend 1",
    "Retry { delayed: false } 1",
    "again 1 a<b v",
    "Reject(Parked) 1",
    "Ack 1",
    "Ack 2",
    "false 1",
    "true 2",
    "publish jobs a<b Delayed eventId=e",
];

fn describe(event: Event) -> String {
    match event {
        Event::Delivery(one) => format!(
            "{} {} {} {}",
            if one.redelivered { "again" } else { "deliver" },
            one.receipt.unwrap().position,
            one.content.body.escape_ascii(),
            one.content.metadata.escape_ascii()
        ),
        Event::Settle(one) => format!("{:?} {}", one.disposition, one.covers.position),
        Event::SettleReply { covers, accepted } => format!("{accepted} {}", covers.position),
        Event::Publish {
            route,
            content,
            fate,
            headers,
            ..
        } => format!(
            "publish {route} {} {fate:?} {}",
            content.body.escape_ascii(),
            Vec::from_iter(
                headers
                    .iter()
                    .map(|(name, value)| format!("{name}={}", value.escape_ascii()))
            )
            .join(",")
        ),
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_long_poll_waits_a_second_at_a_time() {
    let (poll, nothing) = (
        |wait| call("ReceiveMessage", json!({"WaitTimeSeconds": wait})),
        ok("{}"),
    );
    let mut link = Link::new(Sqs::default());
    let passed = link.passed(
        &vec![poll(3), nothing.clone(), nothing.clone(), nothing.clone()],
        9,
    );
    assert_eq!(passed, [poll(1).1.repeat(3), nothing.1]);
}

#[test]
fn a_process_polls_until_it_has_a_message_or_is_cut_off() {
    let mut link = Link::new(Sqs::default());
    let mut polls = |part: Part| {
        link.pass(part.0, &part.1);
        !link.dialect.polled_by(ProcessId(0)).is_empty()
    };
    assert!(polls(call("ReceiveMessage", json!({}))) && polls(ok("{}")));
    assert!(polls(in_json()[2].clone()) && !polls(in_json()[3].clone()));
    assert!(polls(in_json()[2].clone()) && polls(ok("{}")));
    link.dialect.forget(ProcessId(0));
    assert!(link.dialect.polled_by(ProcessId(0)).is_empty());
}

#[test]
fn a_dropped_deletion_is_answered_in_its_protocol() {
    for (script, wanted) in [
        (in_json(), r#"{"Id":"y"}"#),
        (in_queries(), "<DeleteMessageBatchResultEntry><Id>y</Id>"),
    ] {
        let mut link = Link::new(Sqs::default());
        link.play(&script[..13].to_vec(), &[1000]).unwrap();
        let answer = String::from_utf8(link.dialect.stand_in(ConnectionId(0)).unwrap()).unwrap();
        assert!(
            answer.starts_with("HTTP/1.1 200") && answer.contains(wanted),
            "{answer}"
        );
        assert_eq!(link.pass(ToClient, &script[13].1), []);
    }
}

#[test]
fn a_deletion_with_an_old_handle_seems_to_succeed_and_settles_nothing() {
    let error = r#"{"__type": "com.amazonaws.sqs#ReceiptHandleIsInvalid"}"#;
    let refusal = message(ToClient, "HTTP/1.1 400 Bad Request", error);
    let failed = |code| ok(json!({"Failed": [{"Id": "x", "Code": code}]}));
    let single = |handle| call("DeleteMessage", json!({"ReceiptHandle": handle}));
    for (deletion, answer, is_hidden) in [
        (single("a1"), refusal.clone(), true),
        (single("never-given"), refusal, false),
        (
            in_json()[12].clone(),
            failed("ReceiptHandleIsInvalid"),
            true,
        ),
        (in_json()[12].clone(), failed("InternalError"), false),
    ] {
        let script = [&in_json()[..12], &[deletion, answer.clone()]].concat();
        let [_, heard] = Link::new(Sqs::default()).passed(&script, 1000);
        assert_eq!(!heard.ends_with(&answer.1), is_hidden);
        let events = Link::new(Sqs::default()).play(&script, &[1000]).unwrap();
        let settles_it = |event: &Event| matches!(event, Event::SettleReply { covers, accepted: true } if covers.position == 1);
        assert!(!events.iter().any(settles_it));
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn both_protocols_read_and_pass_the_same_however_they_are_split(sizes in sizes()) {
        for script in [in_json(), in_queries()] {
            let events = Link::new(Sqs::default()).play(&script, &sizes).unwrap();
            prop_assert_eq!(Vec::from_iter(events.into_iter().map(describe)), EXPECTED);
            prop_assert_eq!(Link::new(Sqs::default()).passed(&script, sizes[0]), sent(&script));
        }
    }

    #[test]
    fn bad_input_settles_nothing_that_was_not_delivered(script in garbled([in_json(), in_queries()].concat()), sizes in sizes()) {
        let mut delivered = Vec::new();
        for event in Link::new(Sqs::default()).play(&script, &sizes).unwrap_or_default() {
            match event {
                Event::Delivery(one) => delivered.extend(one.receipt),
                Event::Settle(one) => prop_assert!(delivered.iter().any(|receipt| one.covers.includes(receipt))),
                _ => {}
            }
        }
    }
}
