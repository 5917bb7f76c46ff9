//! The connections that a pod cannot make, as its watcher reports them.

use anyhow::{Result, ensure};
use collider_api::BrokerKind::RabbitMq;
use collider_api::Verdict;
use collider_e2e::catalogue::lost_ack;
use collider_e2e::{Experiment, Namespace, has};
use serde_json::json;

cases! {
    a_swallowed_failure_to_connect_is_no_pass => swallows_failures();
}

/// The pika consumer, which also dials in every way as it handles a message. The address of
/// documentation, 192.0.2.0/24, leads nowhere in the development cluster's own network.
const CONSUMER: &str = r#"
import contextlib, socket, consumer
own, waiting, store = socket.create_server(("127.0.0.1", 7000), backlog=999), [], consumer.handle

def dial(host, port, timeout):
    with contextlib.suppress(OSError):
        socket.create_connection((host, port), timeout).close()

def dial_without_waiting(host, port):
    waiting.append(socket.socket())
    waiting[-1].setblocking(False)
    waiting[-1].connect_ex((host, port))

def handle(*message):
    dial("localhost", 7001, 1)
    dial("localhost", 7002, None)
    dial_without_waiting("192.0.2.1", 7003)
    dial("192.0.2.2", 7004, 0.01)
    for host, port in [("::1", 7000), ("localhost", 7000), ("localhost", 8126), ("localhost", 7005)]:
        dial(host, port, 1)
    store(*message)

dial("localhost", 7006, 1)
dial_without_waiting("192.0.2.3", 7007)
consumer.handle = handle
consumer.main()
"#;

async fn swallows_failures(namespace: &Namespace) -> Result<()> {
    let experiment = Experiment::reference(RabbitMq, "should-skip")
        .set("consumer.image", "dev.test/consumer-pika:dev")
        .set("consumer.command", json!(["python", "-c", CONSUMER]))
        .set("consumer.replicas", 1)
        .set("ignore", json!(["localhost:7005"]))
        .hits(lost_ack(), 1);
    let run = namespace.run(&experiment).await?;
    run.ended(Verdict::Inconclusive, "UnlistedAddress")?;
    let message = run.message();
    let named = [
        "localhost:7001",
        "a port of localhost",
        "192.0.2.1:7003",
        "192.0.2.2:7004",
    ];
    has(message, &named)?;
    ensure!(
        message.matches("dialled").count() == named.len(),
        "{message}"
    );
    Ok(())
}
