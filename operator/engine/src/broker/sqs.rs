//! The engine's client for SQS. Its few calls are plain JSON, and the sandbox's server wants no signature.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use async_trait::async_trait;
use collider_api::placeholders::{AWS_ACCOUNT, AWS_REGION};
use collider_api::{ExperimentSpec, Queue};
use collider_wire::{Fate, ProcessId, Receipt, sqs as wire};
use http::Request;
use parking_lot::Mutex;
use serde_json::{Value, json};
use uuid::Uuid;

use super::routes::{Route, Routes};
use super::seam::{Accepted, Broker, Outgoing, Unready};
use crate::http_call;
use crate::link::SharedDialect;
use collider_wire::Missing;

/// The header that gives a message of a FIFO queue its id, and is no attribute.
const DEDUPLICATION_ID: &str = "MessageDeduplicationId";

/// Amazon SQS.
pub struct Sqs {
    dialect: Arc<Mutex<wire::Sqs>>,
    routes: Routes,
    /// The attributes that each queue is created with, in the order of their creation.
    queues: Vec<(String, Value)>,
    address: Mutex<Option<SocketAddr>>,
    /// A FIFO queue answers a repeat with the id of the original.
    published: Mutex<BTreeSet<String>>,
}

impl Sqs {
    /// A client that has yet to connect.
    pub fn new(spec: &ExperimentSpec) -> Self {
        let routes = Routes::of(spec);
        Self {
            dialect: Arc::default(),
            queues: queues(&spec.broker.topology.queues, routes.destinations()),
            routes,
            address: Mutex::default(),
            published: Mutex::default(),
        }
    }

    /// The output of an action on a queue, or the server's error.
    async fn try_call(
        &self,
        action: &str,
        queue: &str,
        mut input: Value,
    ) -> Result<Result<Value, Value>> {
        let address = (*self.address.lock()).context("not connected to SQS")?;
        input["QueueUrl"] = format!("http://{address}/{AWS_ACCOUNT}/{queue}").into();
        let request = Request::post("/")
            .header("content-type", "application/x-amz-json-1.0")
            .header("x-amz-target", format!("AmazonSQS.{action}"));
        let (status, body) = http_call::send(address, request, &input).await?;
        let output = serde_json::from_slice(&body).unwrap_or_default();
        match status.is_success() {
            true => Ok(Ok(output)),
            false => Ok(Err(output)),
        }
    }

    async fn call(&self, action: &str, queue: &str, input: Value) -> Result<Value> {
        match self.try_call(action, queue, input).await? {
            Ok(output) => Ok(output),
            Err(error) => bail!(
                "SQS refused {action} for the queue {queue}: {}",
                error["Message"]
            ),
        }
    }

    async fn create(&self, queues: &[(String, Value)]) -> Result<()> {
        for (name, attributes) in queues {
            let input = json!({"QueueName": name, "Attributes": attributes});
            self.call("CreateQueue", name, input).await?;
            self.dialect.lock().configure(name, attributes);
        }
        Ok(())
    }

    fn deduplicates_by_content(&self, queue: &str) -> bool {
        (self.queues.iter()).any(|(name, attributes)| {
            name == queue && attributes["ContentBasedDeduplication"] == "true"
        })
    }
}

#[async_trait]
impl Broker for Sqs {
    fn routes(&self) -> &Routes {
        &self.routes
    }

    fn routes_read(&self, processes: &[ProcessId]) -> BTreeSet<Route> {
        let dialect = self.dialect.lock();
        let queues = processes.iter().flat_map(|one| dialect.polled_by(*one));
        queues.map(Route::to).collect()
    }

    async fn missing(&self) -> Result<BTreeSet<Missing>> {
        Ok(self
            .dialect
            .lock()
            .missing
            .iter()
            .cloned()
            .map(Missing::Queue)
            .collect())
    }

    async fn declare_missing(&self, missing: &Missing) -> Result<()> {
        let Missing::Queue(name) = missing else {
            return Ok(());
        };
        self.create(&queues(&[], [&name[..]].into_iter())).await
    }

    fn dialect(&self) -> SharedDialect {
        self.dialect.clone()
    }

    fn expires_deliveries(&self) -> bool {
        true
    }

    fn backs_off_by_extension(&self) -> bool {
        true
    }

    fn last_try(&self, receipt: &Receipt) -> Option<Fate> {
        self.dialect.lock().last_try(receipt.handle.as_ref()?)
    }

    /// A message goes to one queue.
    fn subscriptions(&self, _: &[ProcessId]) -> BTreeMap<String, String> {
        BTreeMap::new()
    }

    fn orders(&self, first: &Outgoing, second: &Outgoing) -> bool {
        is_fifo(&first.destination)
            && (&first.destination, group(first)) == (&second.destination, group(second))
    }

    async fn connect(&self, address: SocketAddr) -> Result<()> {
        *self.address.lock() = Some(address);
        self.call("ListQueues", "", json!({})).await.map(drop)
    }

    async fn declare(&self) -> Result<()> {
        self.create(&self.queues).await
    }

    async fn publish(&self, message: &Outgoing) -> Result<Accepted> {
        let (queue, mut headers) = (&message.destination, message.headers.clone());
        let mut input = json!({"MessageBody": str::from_utf8(&message.body)?});
        if is_fifo(queue) {
            input["MessageGroupId"] = group(message).into();
            // A producer's repeat may come after the five minutes in which SQS would know it.
            let fresh = (!self.deduplicates_by_content(queue)).then(|| Uuid::new_v4().to_string());
            if let Some(id) = headers.remove(DEDUPLICATION_ID).or(fresh) {
                input[DEDUPLICATION_ID] = id.into();
            }
        }
        for (name, value) in headers {
            input["MessageAttributes"][name] = json!({"DataType": "String", "StringValue": value});
        }
        let output = self.call("SendMessage", queue, input).await?;
        let id = output["MessageId"].to_string();
        match self.published.lock().insert(id) {
            true => Ok(Accepted::Stored),
            false => Ok(Accepted::Deduplicated),
        }
    }

    async fn unready(&self, processes: &[ProcessId], _: Option<&str>) -> Result<Option<Unready>> {
        let (dialect, queue) = (self.dialect.lock(), self.routes.destination());
        let polled = Vec::from_iter(processes.iter().map(|process| dialect.polled_by(*process)));
        let Some(late) = polled.iter().position(|queues| !queues.contains(queue)) else {
            return Ok(None);
        };
        let elsewhere = polled
            .iter()
            .all(|queues| !queues.is_empty() && !queues.contains(queue));
        let why = match elsewhere {
            true => format!(
                "no replica polls the queue {queue}, only {}; check message.destination",
                Vec::from_iter(polled[late].iter().copied()).join(", ")
            ),
            false => format!("does not poll the queue {queue}"),
        };
        Ok(Some(Unready {
            process: (!elsewhere).then_some(processes[late]),
            why,
            elsewhere,
        }))
    }

    async fn give_up(&self, process: ProcessId, unsettled: &[Receipt], hurry: bool) -> Result<()> {
        self.dialect.lock().forget(process);
        if !hurry {
            return Ok(());
        }
        for receipt in unsettled {
            let input = json!({"ReceiptHandle": receipt.handle, "VisibilityTimeout": 0});
            // It is refused if the message has come back by itself.
            let _ = self
                .try_call("ChangeMessageVisibility", &receipt.scope, input)
                .await?;
        }
        Ok(())
    }

    async fn discard(&self, source: &str) -> Result<()> {
        self.call("PurgeQueue", source, json!({})).await.map(drop)
    }
}

fn is_fifo(queue: &str) -> bool {
    queue.ends_with(".fifo")
}

fn group(message: &Outgoing) -> String {
    (message.key.clone()).unwrap_or_else(|| format!("group-{}", message.lane))
}

/// The listed queues, the destinations and all dead-letter queues. One with a redrive policy comes after the others.
fn queues<'a>(
    listed: &[Queue],
    destinations: impl Iterator<Item = &'a str>,
) -> Vec<(String, Value)> {
    let mut all = BTreeMap::from_iter(destinations.map(|name| (name.to_owned(), json!({}))));
    for queue in listed {
        let text = |value: &Value| match value {
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        let given = queue.arguments.iter();
        let mut attributes = Value::from_iter(given.map(|(name, one)| (name.clone(), text(one))));
        if let Ok(Some(redrive)) = queue.redrive() {
            let target = format!("arn:aws:sqs:{AWS_REGION}:{AWS_ACCOUNT}:{}", redrive.queue);
            let policy =
                json!({"deadLetterTargetArn": target, "maxReceiveCount": redrive.receives});
            attributes["RedrivePolicy"] = policy.to_string().into();
            all.entry(redrive.queue).or_insert(json!({}));
        }
        all.insert(queue.name.clone(), attributes);
    }
    let mut all = Vec::from_iter(all);
    for (_, attributes) in all.iter_mut().filter(|(name, _)| is_fifo(name)) {
        attributes["FifoQueue"] = "true".into();
    }
    all.sort_by_key(|(_, attributes)| attributes.get("RedrivePolicy").is_some());
    all
}
