//! The stubs behind the relay, on real loopback sockets.

use std::time::Duration;

use collider_api::placeholders::MessageValues;
use collider_api::{BrokerKind, Mode};
use collider_history::{Event, Setup};
use collider_wire::ProcessId;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;

use super::*;
use crate::broker::Outgoing;
use crate::relay::{MessageMatcher, State, listen};

const DEADLINE: Duration = Duration::from_secs(30);

struct Client {
    relay: Relay,
    stream: BufReader<TcpStream>,
}

impl Client {
    async fn of(stub: Value) -> Self {
        let stub: Stub = serde_json::from_value(stub).unwrap();
        let relay = Relay::new(State::new(Setup::new(
            BrokerKind::Nats,
            Mode::Idempotent,
            1,
        )));
        let link = relay.add_stub(stub);
        let front = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let stream = TcpStream::connect(front.local_addr().unwrap()).await;
        tokio::spawn(listen(front, relay.clone(), ProcessId(0), link));
        Self {
            relay,
            stream: BufReader::new(stream.unwrap()),
        }
    }

    fn publish(&self, message: u32, uuid: &str) {
        let values = MessageValues::new(uuid.into(), 1_000_000_000, Default::default());
        let outgoing = Outgoing {
            body: uuid.into(),
            ..Outgoing::default()
        };
        self.relay
            .record_publish(MessageMatcher::of(message, &values, &outgoing), 0);
    }

    async fn send(&mut self, text: &str) {
        self.stream.write_all(text.as_bytes()).await.unwrap();
    }

    async fn line(&mut self) -> String {
        let mut line = String::new();
        let reading = timeout(DEADLINE, self.stream.read_line(&mut line));
        reading.await.unwrap().unwrap();
        line.trim_end().into()
    }

    /// The head of a response, but for its date, and then so many bytes.
    async fn response(&mut self, len: usize) -> String {
        let mut lines = Vec::new();
        while lines.last().is_none_or(|last: &String| !last.is_empty()) {
            lines.push(self.line().await);
        }
        lines.retain(|line| !line.starts_with("date:"));
        let mut body = vec![0; len];
        let reading = timeout(DEADLINE, self.stream.read_exact(&mut body));
        reading.await.unwrap().unwrap();
        lines.join("|") + &String::from_utf8(body).unwrap()
    }

    /// The code of the reply to a line.
    async fn command(&mut self, line: &str) -> String {
        self.send(&format!("{line}\r\n")).await;
        loop {
            if let Some((code, _)) = (self.line().await + " ").split_once(' ')
                && code.len() == 3
            {
                return code.into();
            }
        }
    }

    fn recorded(&self) -> Vec<String> {
        let said = |event: &Event| match event {
            Event::Requested(request) => Some(request.label.clone()),
            Event::Replied { error, .. } => Some(error.as_deref().unwrap_or("ok").into()),
            _ => None,
        };
        (self.relay).ask(|_, history| history.events().filter_map(said).collect())
    }
}

#[tokio::test]
async fn a_response_has_the_values_of_the_named_message_or_else_of_the_latest() {
    let responses = json!([{"body": "$(UUID)"}]);
    let mut client = Client::of(json!({"name": "psp", "responses": responses})).await;
    client.send("GET /token HTTP/1.1\r\n\r\n").await;
    assert!(client.response(36).await.ends_with("-000000000000"));
    client.publish(0, "first");
    client.publish(1, "later");
    for (call, expected) in [
        ("GET /?order=first HTTP/1.1\r\n\r\n", "first"),
        ("GET / HTTP/1.1\r\nKey: first\r\n\r\n", "first"),
        ("PUT / HTTP/1.1\r\nContent-Length: 5\r\n\r\nfirst", "first"),
        ("GET / HTTP/1.1\r\n\r\n", "later"),
    ] {
        client.send(call).await;
        assert!(client.response(5).await.ends_with(expected), "{call}");
    }
}

#[tokio::test]
async fn an_export_of_traces_is_no_step() {
    let mut client = Client::of(json!({"name": "psp"})).await;
    client.publish(0, "first");
    for path in ["/v1/traces", "/charges"] {
        client.send(&format!("POST {path} HTTP/1.1\r\n\r\n")).await;
        client.response(2).await;
    }
    assert_eq!(client.recorded(), ["psp-post-charges", "ok"]);
}

#[tokio::test]
async fn one_connection_carries_every_form_of_call_and_the_first_match_answers() {
    let responses = json!([
        {"method": "post", "path": "/charges/$(UUID)", "status": 402, "body": "no",
            "headers": {"Content-Type": "text/plain"}},
        {"method": "POST", "path": "/charges/*", "status": 201},
        {"method": "DELETE", "status": 204},
    ]);
    let mut client = Client::of(json!({"name": "psp", "responses": responses})).await;
    client.publish(0, "id-1");
    let json = "content-type: application/json";
    let empty = |status| format!("HTTP/1.1 {status}|{json}|content-length: 2|{{}}");

    let asking = "POST /charges/7 HTTP/1.1\r\nExpect: 100-continue\r\nTransfer-Encoding: chunked";
    client.send(&format!("{asking}\r\n\r\n")).await;
    assert_eq!(client.response(0).await, "HTTP/1.1 100 Continue|");
    assert_eq!(client.recorded(), [""; 0]);
    client.send("1\r\na\r\n0\r\n\r\n").await;
    assert_eq!(client.response(2).await, empty("201 Created"));

    let pipelined = "HEAD / HTTP/1.1\r\n\r\nDELETE /a HTTP/1.1\r\n\r\n\
        GET /b HTTP/1.1\r\nConnection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\n\r\n\
        POST /charges/id-1 HTTP/1.1\r\n\r\n";
    client.send(pipelined).await;
    assert_eq!(client.response(0).await + "{}", empty("200 OK"));
    assert_eq!(
        client.response(0).await,
        format!("HTTP/1.1 204 No Content|{json}|")
    );
    assert_eq!(client.response(2).await, empty("200 OK"));
    assert_eq!(
        client.response(2).await,
        "HTTP/1.1 402 Payment Required|content-type: text/plain|content-length: 2|no"
    );
    let (labels, replies): (Vec<_>, Vec<_>) =
        (client.recorded().into_iter()).partition(|said| said.starts_with("psp"));
    assert_eq!(
        labels.join(" "),
        "psp-post-charges psp-head psp-delete-a psp-get-b psp-post-charges"
    );
    assert_eq!(replies, ["ok", "ok", "ok", "ok", "HTTP 402"]);
}

#[tokio::test]
async fn any_login_and_any_mail_is_taken_and_only_the_mail_is_a_request() {
    let mut client = Client::of(json!({"name": "smtp", "protocol": "SMTP"})).await;
    client.publish(0, "first");
    assert_eq!(client.line().await, "220 smtp ESMTP");
    for (line, code) in [
        ("ehlo [127.0.0.1]", "250"),
        ("AUTH PLAIN AGEAYg==", "235"),
        ("AUTH PLAIN", "334"),
        ("AGEAYg==", "235"),
        ("AUTH LOGIN", "334"),
        ("YQ==", "334"),
        ("Yg==", "235"),
        ("AUTH LOGIN YQ==", "334"),
        ("Yg==", "235"),
        ("AUTH CRAM-MD5", "502"),
        ("HELO", "250"),
        ("mail FROM:<root> size=9", "250"),
        ("RCPT TO: ann@example.test", "250"),
        ("DATA", "354"),
        ("Subject: Paid\r\n\r\nQUIT\r\n..\r\n.", "250"),
        ("RSET", "250"),
        ("QUIT", "221"),
    ] {
        assert_eq!(client.command(line).await, code, "{line}");
    }
    assert_eq!(client.line().await, "");
    assert_eq!(client.recorded(), ["smtp-mail", "ok"]);
}
