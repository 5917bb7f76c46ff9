//! One entry of a batch that fails. ElasticMQ fails only one that is invalid, so the codes differ.

use anyhow::{Result, ensure};
use collider_e2e::Local;
use collider_wire::sqs::Sqs;
use http_body_util::BodyExt;
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::net::TcpStream;

use super::pump::Pump;
use super::{Source, compare, with_server};

const ELASTICMQ: &str = r#"cat >elasticmq.conf <<END
include classpath("application.conf")
rest-sqs { bind-hostname = "127.0.0.1", bind-port = $1 }
rest-stats.enabled = false
END
JAVA_TOOL_OPTIONS=-Dconfig.file=elasticmq.conf exec elasticmq"#;

const QUEUE: &str = "/000000000000/jobs";

/// The body of a response whose status is 200.
async fn post(port: u16, headers: &[(&str, &str)], body: String) -> Result<String> {
    let stream = TokioIo::new(TcpStream::connect(("127.0.0.1", port)).await?);
    let (mut sender, connection) = hyper::client::conn::http1::handshake(stream).await?;
    tokio::spawn(connection);
    let mut request = hyper::Request::post("/").header("host", "127.0.0.1");
    for (name, value) in headers {
        request = request.header(*name, *value);
    }
    let (head, body) = sender.send_request(request.body(body)?).await?.into_parts();
    let text = String::from_utf8(body.collect().await?.to_bytes().into())?;
    ensure!(head.status == 200, "{}: {text}", head.status);
    Ok(text)
}

async fn call(port: u16, action: &str, mut input: Value) -> Result<Value> {
    input["QueueUrl"] = format!("http://127.0.0.1{QUEUE}").into();
    let target = format!("AmazonSQS.{action}");
    let headers = [
        ("content-type", "application/x-amz-json-1.0"),
        ("x-amz-target", &target),
    ];
    Ok(serde_json::from_str(
        &post(port, &headers, input.to_string()).await?,
    )?)
}

/// One field of each element of a list, in order.
fn sorted(list: &Value, field: &str) -> String {
    let all = list.as_array().into_iter().flatten();
    let mut values = Vec::from_iter(all.filter_map(|one| one[field].as_str()));
    values.sort_unstable();
    values.concat()
}

/// Sends entries with these ids and bodies, and gives the response in the shape of JSON.
async fn send(port: u16, entries: [(&str, &str); 3], in_json: bool) -> Result<Value> {
    if in_json {
        let entries = entries.map(|(id, body)| json!({"Id": id, "MessageBody": body}));
        return call(port, "SendMessageBatch", json!({"Entries": entries})).await;
    }
    let mut form = format!("Action=SendMessageBatch&QueueUrl=http://127.0.0.1{QUEUE}");
    for (number, (id, body)) in (1..).zip(entries) {
        let (entry, body) = (
            format!("&SendMessageBatchRequestEntry.{number}"),
            body.replace('\0', "%00"),
        );
        form += &format!("{entry}.Id={id}{entry}.MessageBody={body}");
    }
    let xml = post(
        port,
        &[("content-type", "application/x-www-form-urlencoded")],
        form,
    )
    .await?;
    let list = |element: &str| {
        let id = |rest: &str| Some(json!({"Id": rest.split_once("<Id>")?.1.get(..1)}));
        Vec::from_iter(xml.split(element).skip(1).filter_map(id))
    };
    Ok(
        json!({"Successful": list("<SendMessageBatchResultEntry>"), "Failed": list("<BatchResultErrorEntry>")}),
    )
}

pub async fn sqs(local: &Local) -> Result<()> {
    let answers = async |port| {
        call(port, "CreateQueue", json!({"QueueName": "jobs"}))
            .await
            .map(drop)
    };
    with_server(local, ELASTICMQ, answers, async |server| {
        let pump = Pump::start(Sqs::default(), server.ports[0]).await?;
        for in_json in [true, false] {
            compare("ac | b | ac", async |source| {
                let body = match source {
                    Source::Server => "\0",
                    Source::Dialect => {
                        pump.arm("entry2").await;
                        "b"
                    }
                };
                let sent = send(pump.port, [("a", "a"), ("b", body), ("c", "c")], in_json).await?;
                let all = json!({"MaxNumberOfMessages": 10, "VisibilityTimeout": 600});
                let kept = call(pump.port, "ReceiveMessage", all).await?;
                let lists = [
                    (&sent["Successful"], "Id"),
                    (&sent["Failed"], "Id"),
                    (&kept["Messages"], "Body"),
                ];
                Ok(lists.map(|(list, field)| sorted(list, field)).into())
            })
            .await?;
        }
        Ok(())
    })
    .await
}
