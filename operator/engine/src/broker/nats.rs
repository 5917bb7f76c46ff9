//! The engine's client for NATS JetStream.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use async_nats::jetstream::publish::PublishAck;
use async_nats::jetstream::response::Response;
use async_nats::{Client, ConnectOptions, HeaderMap, HeaderName, HeaderValue, RequestErrorKind};
use async_trait::async_trait;
use bytes::Bytes;
use collider_api::sandbox::Login;
use collider_api::{ExperimentSpec, Retention, Stream};
use collider_wire::{Fate, ProcessId, Receipt, nats as wire};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::routes::{Route, Routes};
use super::seam::{Accepted, Broker, Outgoing, Unready};
use crate::link::SharedDialect;
use crate::waits::{DEPARTURE_POLL, SURVEY_INTERVAL};
use collider_wire::Missing;

/// Lists the connections of the asker's own account, which takes no privilege.
const LIST_CONNECTIONS: &str = "$SYS.REQ.ACCOUNT.PING.CONNZ";

/// NATS, with JetStream.
pub struct Nats {
    dialect: Arc<Mutex<wire::Nats>>,
    login: Login,
    streams: Vec<Stream>,
    routes: Routes,
    client: Mutex<Option<Client>>,
    next_survey: Mutex<Instant>,
}

impl Nats {
    /// A client that has yet to connect.
    pub fn new(spec: &ExperimentSpec, login: &Login) -> Self {
        Self {
            dialect: Arc::default(),
            login: login.clone(),
            streams: spec.broker.topology.streams.clone(),
            routes: Routes::of(spec),
            client: Mutex::default(),
            next_survey: Mutex::new(Instant::now()),
        }
    }

    fn client(&self) -> Result<Client> {
        self.client.lock().clone().context("not connected to NATS")
    }

    /// Calls the JetStream API, and shows the reply to the dialect.
    async fn call(&self, name: &str, request: Value) -> Result<Value> {
        let client = self.client()?;
        let reply = client.request(format!("$JS.API.{name}"), request.to_string().into());
        let reply = reply.await.with_context(|| format!("JetStream's {name}"))?;
        self.dialect.lock().learn(&reply.payload);
        match serde_json::from_slice(&reply.payload)? {
            Response::Ok(value) => Ok(value),
            Response::Err { error } => bail!("JetStream's {name}: {error}"),
        }
    }

    /// Learns the streams and consumers that a client binds to without asking about them.
    async fn survey(&self) -> Result<()> {
        let listed = self.call("STREAM.LIST", json!({})).await?;
        let streams = listed["streams"].as_array().into_iter().flatten();
        for name in streams.filter_map(|stream| stream["config"]["name"].as_str()) {
            let call = format!("CONSUMER.LIST.{name}");
            if let Err(error) = self.call(&call, json!({})).await {
                tracing::debug!(%error, "a listed stream has gone");
            }
        }
        Ok(())
    }

    fn unready_on_the_wire(
        &self,
        processes: &[ProcessId],
        source: Option<&str>,
    ) -> Option<Unready> {
        let dialect = self.dialect.lock();
        let subject = self.routes.destination();
        // An ephemeral consumer says nothing of the other processes, nor of its own next
        // connection, so then any way in which the subject reaches a process will do.
        let durable = source.filter(|source| dialect.is_durable(source));
        let is_ready = |process: &&ProcessId| match durable {
            Some(source) => dialect.consumers_read_by(**process).contains(source),
            None => dialect.reaches(subject, **process),
        };
        let late = processes.iter().find(|process| !is_ready(process))?;
        if source.is_some() || processes.iter().any(|process| is_ready(&process)) {
            return Some(Unready {
                process: Some(*late),
                why: match durable {
                    Some(source) => format!("has not pulled from or subscribed to {source}"),
                    None => format!("does not read the subject {subject}"),
                },
                elsewhere: false,
            });
        }
        let read = processes.iter().flat_map(|p| dialect.consumers_read_by(*p));
        let instead = match Vec::from_iter(BTreeSet::from_iter(read)).join(", ") {
            none if none.is_empty() => none,
            consumers => format!(", only {consumers}"),
        };
        Some(Unready {
            process: None,
            elsewhere: processes
                .iter()
                .all(|p| !dialect.consumers_read_by(*p).is_empty()),
            why: format!(
                "no replica has subscribed to the subject {subject}{instead}; check message.destination and \
                 broker.topology.streams"
            ),
        })
    }

    /// Waits until the server has dropped the closed connections of a process. Until then it
    /// would spend a redelivery on their leftover pull requests and subscriptions.
    async fn await_departure(&self, process: ProcessId) -> Result<()> {
        let client = self.client()?;
        let closed = self.dialect.lock().closed_by(process);
        loop {
            let reply = match client.request(LIST_CONNECTIONS, Bytes::new()).await {
                Ok(reply) => reply,
                // With no system account a redelivery may be spent, and AckWait brings another.
                Err(error) if error.kind() == RequestErrorKind::NoResponders => return Ok(()),
                Err(error) => return Err(error).context("listing NATS's connections"),
            };
            let reply: Value = serde_json::from_slice(&reply.payload)?;
            let open = reply["data"]["connections"].as_array();
            let lingers = |id: &wire::ClientId| {
                reply["server"]["id"] == id.server_id
                    && open.is_some_and(|open| open.iter().any(|c| c["cid"] == id.client_id))
            };
            if !closed.iter().any(lingers) {
                return Ok(());
            }
            tokio::time::sleep(DEPARTURE_POLL).await;
        }
    }
}

#[async_trait]
impl Broker for Nats {
    fn routes(&self) -> &Routes {
        &self.routes
    }

    fn routes_read(&self, processes: &[ProcessId]) -> BTreeSet<Route> {
        let dialect = self.dialect.lock();
        let subjects = processes
            .iter()
            .flat_map(|one| dialect.subjects_read_by(*one));
        subjects.map(Route::to).collect()
    }

    async fn missing(&self) -> Result<BTreeSet<Missing>> {
        Ok(self.dialect.lock().missing())
    }

    async fn declare_missing(&self, missing: &Missing) -> Result<()> {
        match missing {
            Missing::Stream { name, subjects } => {
                let given = BTreeSet::from_iter(self.routes.destinations().map(String::from));
                let known = [subjects.clone(), Vec::from_iter(given)]
                    .into_iter()
                    .find(|all| !all.is_empty());
                let subjects = known.unwrap_or_else(|| vec![format!("{}.>", name.to_lowercase())]);
                let config = json!({"name": name, "subjects": subjects, "storage": "file"});
                if self
                    .call(&format!("STREAM.UPDATE.{name}"), config.clone())
                    .await
                    .is_err()
                {
                    self.call(&format!("STREAM.CREATE.{name}"), config).await?;
                }
                self.dialect.lock().note_supplied(name);
            }
            Missing::Durable { stream, name } => {
                let config = json!({"durable_name": name, "ack_policy": "explicit"});
                let request = json!({"stream_name": stream, "config": config});
                self.call(&format!("CONSUMER.CREATE.{stream}.{name}"), request)
                    .await?;
            }
            _ => {}
        }
        Ok(())
    }

    fn dialect(&self) -> SharedDialect {
        self.dialect.clone()
    }

    fn expires_deliveries(&self) -> bool {
        true
    }

    fn subscriptions(&self, processes: &[ProcessId]) -> BTreeMap<String, String> {
        let dialect = self.dialect.lock();
        let read = processes.iter().flat_map(|p| dialect.consumers_read_by(*p));
        read.filter(|source| {
            dialect.is_durable(source) && dialect.feeds(self.routes.destination(), source)
        })
        .filter_map(|source| Some((source.into(), source.split_once('/')?.1.into())))
        .collect()
    }

    fn last_try(&self, receipt: &Receipt) -> Option<Fate> {
        self.dialect
            .lock()
            .is_last_try(receipt.handle.as_ref()?)
            .then_some(Fate::Discarded)
    }

    async fn connect(&self, address: SocketAddr) -> Result<()> {
        self.client.lock().take();
        let client = ConnectOptions::new()
            .user_and_password(self.login.user.clone(), self.login.password.clone())
            .connect(format!("nats://{address}"))
            .await
            .context("connecting to NATS")?;
        *self.client.lock() = Some(client);
        self.survey().await
    }

    async fn declare(&self) -> Result<()> {
        for (index, stream) in self.streams.iter().enumerate() {
            let config = json!({
                "name": stream.name,
                "subjects": stream.subjects,
                "storage": "file",
                "retention": match stream.retention {
                    Retention::Limits => "limits",
                    Retention::Interest => "interest",
                    Retention::WorkQueue => "workqueue",
                },
            });
            self.call(&format!("STREAM.CREATE.{}", stream.name), config)
                .await
                .with_context(|| format!("NATS refused broker.topology.streams[{index}]"))?;
        }
        Ok(())
    }

    async fn publish(&self, message: &Outgoing) -> Result<Accepted> {
        let subject = &message.destination;
        // Asking first, because a plain subscriber would take the message and never confirm it.
        let takers = self.call("STREAM.NAMES", json!({ "subject": subject }));
        if takers.await?["streams"][0].is_null() {
            return Ok(Accepted::Unroutable(format!(
                "no stream takes the subject {subject}; list one in broker.topology.streams"
            )));
        }
        let (client, body) = (self.client()?, Bytes::from(message.body.clone()));
        let reply = if message.headers.is_empty() {
            client.request(subject.clone(), body).await
        } else {
            let headers = headers(message)?;
            client
                .request_with_headers(subject.clone(), headers, body)
                .await
        };
        let reply = reply.context("publishing the message to NATS")?;
        match serde_json::from_slice(&reply.payload).context("reading JetStream's confirmation")? {
            Response::Ok(PublishAck { duplicate, .. }) if duplicate => Ok(Accepted::Deduplicated),
            Response::Ok(_) => Ok(Accepted::Stored),
            Response::Err { error } => bail!("JetStream refused the message: {error}"),
        }
    }

    async fn unready(
        &self,
        processes: &[ProcessId],
        source: Option<&str>,
    ) -> Result<Option<Unready>> {
        if self.unready_on_the_wire(processes, source).is_none() {
            return Ok(None);
        }
        let now = Instant::now();
        if *self.next_survey.lock() <= now {
            *self.next_survey.lock() = now + SURVEY_INTERVAL;
            self.survey().await?;
        }
        Ok(self.unready_on_the_wire(processes, source))
    }

    async fn give_up(&self, process: ProcessId, unsettled: &[Receipt], hurry: bool) -> Result<()> {
        if !hurry {
            return Ok(());
        }
        self.await_departure(process).await?;
        let client = self.client()?;
        for handle in unsettled.iter().filter_map(|r| r.handle.as_ref()) {
            match client.request(handle.clone(), "-NAK".into()).await {
                // Nobody answers for an ephemeral consumer that is gone, and it holds nothing.
                Err(error) if error.kind() != RequestErrorKind::NoResponders => {
                    return Err(error).context("asking JetStream to deliver again");
                }
                _ => {}
            }
        }
        Ok(())
    }

    async fn discard(&self, source: &str) -> Result<()> {
        let stream = self.dialect.lock().stream_of(source).map(String::from);
        // Nothing waits for a plain subscription.
        if let Some(stream) = stream {
            let call = format!("STREAM.PURGE.{stream}");
            self.call(&call, json!({})).await?;
        }
        Ok(())
    }
}

fn headers(message: &Outgoing) -> Result<HeaderMap> {
    let header = |(name, value): (&String, &String)| {
        let invalid = || format!("message.headers: NATS cannot carry the header {name:?}");
        Ok((
            name.parse::<HeaderName>().with_context(invalid)?,
            value.parse::<HeaderValue>().with_context(invalid)?,
        ))
    };
    message.headers.iter().map(header).collect()
}
