//! The engine's client for a Redis that holds queues.

mod commands;

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Context, Result};
use async_trait::async_trait;
use collider_api::sandbox::Login;
use collider_api::{ExperimentSpec, RedisLibrary};
use collider_wire::redis::{self as wire, Library, Source};
use collider_wire::{Missing, ProcessId, Receipt};
use parking_lot::Mutex;

use super::routes::{Route, Routes};
use super::seam::{Accepted, Broker, Outgoing, Unready};
use crate::link::SharedDialect;
use crate::redis::{Access, Connection, Frame, Words, texts};

const CELERY_GAP: &str = "Celery on Redis loses a task if its worker dies after taking it from the queue and before \
    noting it as unacknowledged. No task can prevent that, so Collider does not hold that loss against the consumer";

/// Redis or Valkey.
pub struct Redis {
    dialect: Arc<Mutex<wire::Redis>>,
    library: Library,
    login: Option<Words>,
    routes: Routes,
    address: Mutex<Option<SocketAddr>>,
    /// The groups that are known to exist.
    groups: Mutex<BTreeSet<Source>>,
}

impl Redis {
    /// A client that has yet to connect.
    pub fn new(spec: &ExperimentSpec, login: &Login) -> Self {
        let library = match spec.broker.library.unwrap_or_default() {
            RedisLibrary::Streams => Library::Streams,
            RedisLibrary::Celery => Library::Celery,
            RedisLibrary::BullMq => Library::BullMq,
        };
        Self {
            dialect: Arc::new(Mutex::new(wire::Redis::new(library))),
            library,
            login: (spec.broker.has_login())
                .then(|| vec!["AUTH".into(), login.password.clone().into()]),
            routes: Routes::of(spec),
            address: Mutex::default(),
            groups: Mutex::default(),
        }
    }

    /// Each call has a connection of its own, so one that is given up leaves no reply behind.
    async fn open(&self, database: u32) -> Result<Connection> {
        let address = (*self.address.lock()).context("not connected to Redis")?;
        let mut connection = Connection::open(address, self.login.as_ref()).await?;
        connection
            .require(&["SELECT", &database.to_string()])
            .await?;
        Ok(connection)
    }

    fn source(&self, is_it: impl Fn(&Source) -> bool) -> Option<Source> {
        self.dialect
            .lock()
            .queues
            .sources()
            .iter()
            .find(|one| is_it(one))
            .cloned()
    }

    /// A read shows on the wire before the answer that its group does not exist.
    async fn exists(&self, source: &Source) -> Result<bool> {
        let Some(group) = source
            .group
            .as_ref()
            .filter(|_| !self.groups.lock().contains(source))
        else {
            return Ok(true);
        };
        let mut connection = self.open(source.database).await?;
        let pending = connection
            .ask(&[b"XPENDING", &source.key[..], group.as_bytes()])
            .await?;
        Ok(!matches!(pending, Frame::Error(_)) && self.groups.lock().insert(source.clone()))
    }

    /// Ends the waits of `XREADGROUP` as their timeouts would, so that a reader that claims between reads does so now.
    async fn end_waits(&self) -> Result<()> {
        let mut connection = self.open(0).await?;
        let clients = texts(connection.require(&["CLIENT", "LIST"]).await?).concat();
        let clients = String::from_utf8_lossy(&clients);
        let readers = clients
            .lines()
            .filter(|line| line.contains(" cmd=xreadgroup "));
        for id in readers.filter_map(|line| line.strip_prefix("id=")?.split(' ').next()) {
            connection.ask(&["CLIENT", "UNBLOCK", id]).await?;
        }
        Ok(())
    }
}

#[async_trait]
impl Broker for Redis {
    fn dialect(&self) -> SharedDialect {
        self.dialect.clone()
    }

    fn routes(&self) -> &Routes {
        &self.routes
    }

    fn routes_read(&self, processes: &[ProcessId]) -> BTreeSet<Route> {
        let dialect = self.dialect.lock();
        let sources = processes.iter().flat_map(|one| dialect.read_by(*one));
        sources.map(|source| Route::to(&source.name)).collect()
    }

    async fn missing(&self) -> Result<BTreeSet<Missing>> {
        let mut still = BTreeSet::new();
        let asked = self.dialect.lock().queues.missing.clone();
        for (source, missing) in asked {
            still.extend((!self.exists(&source).await?).then_some(missing));
        }
        Ok(still)
    }

    async fn declare_missing(&self, missing: &Missing) -> Result<()> {
        let asked = self.dialect.lock().queues.missing.clone();
        for (source, _) in asked.into_iter().filter(|(_, one)| one == missing) {
            let mut connection = self.open(source.database).await?;
            connection.require(&commands::create_group(&source)).await?;
        }
        Ok(())
    }

    fn keys(&self) -> Option<Access> {
        let dialect = self.dialect.clone();
        Some(Access {
            login: self.login.clone(),
            is_of_queue: Some(Arc::new(move |key| dialect.lock().queues.owns(key))),
        })
    }

    fn remark(&self) -> Option<&'static str> {
        (self.library == Library::Celery).then_some(CELERY_GAP)
    }

    fn expires_deliveries(&self) -> bool {
        self.library == Library::Streams
    }

    fn awaits_claim(&self) -> bool {
        self.library == Library::Streams && self.dialect.lock().queues.habits.claims_after.is_none()
    }

    fn subscriptions(&self, processes: &[ProcessId]) -> BTreeMap<String, String> {
        let dialect = self.dialect.lock();
        let read = processes.iter().flat_map(|one| dialect.read_by(*one));
        read.filter(|source| source.name == self.routes.destination())
            .filter_map(|source| Some((source.to_string(), source.group.clone()?)))
            .collect()
    }

    async fn connect(&self, address: SocketAddr) -> Result<()> {
        *self.address.lock() = Some(address);
        // A server that is still loading its data takes SELECT, and not this.
        self.open(0).await?.require(&["DBSIZE"]).await.map(drop)
    }

    async fn declare(&self) -> Result<()> {
        Ok(())
    }

    async fn publish(&self, message: &Outgoing) -> Result<Accepted> {
        let queue = &message.destination;
        let Some(source) = self.source(|one| one.name == *queue) else {
            let why = format!(
                "no replica reads the queue {queue}; check message.destination and broker.library"
            );
            return Ok(Accepted::Unroutable(why));
        };
        let command = commands::publish(self.library, &source, message);
        match self.open(source.database).await?.require(&command).await? {
            Frame::Integer(0) => Ok(Accepted::Deduplicated),
            _ => Ok(Accepted::Stored),
        }
    }

    async fn unready(
        &self,
        processes: &[ProcessId],
        source: Option<&str>,
    ) -> Result<Option<Unready>> {
        let queue = self.routes.destination();
        let read = |process: &ProcessId| {
            Vec::from_iter(self.dialect.lock().read_by(*process).into_iter().cloned())
        };
        let read = Vec::from_iter(processes.iter().map(read));
        let is_it =
            |one: &&Source| source.map_or(one.name == queue, |source| one.to_string() == source);
        let elsewhere =
            (read.iter()).all(|all| !all.is_empty() && all.iter().all(|one| one.name != queue));
        for (process, all) in processes.iter().zip(&read) {
            let why = match all.iter().find(is_it) {
                Some(own) if self.exists(own).await? => continue,
                Some(own) => format!("reads the group {own}, which does not exist"),
                None if elsewhere => format!(
                    "no replica reads the queue {queue}, only {}; check message.destination",
                    Vec::from_iter(all.iter().map(|one| &one.name[..])).join(", ")
                ),
                None if source.is_some() => format!("does not read the queue {queue}"),
                None => format!(
                    "has not read from Redis as broker.library {} does",
                    commands::reading(self.library)
                ),
            };
            let process = (!elsewhere).then_some(*process);
            return Ok(Some(Unready {
                process,
                why,
                elsewhere,
            }));
        }
        Ok(None)
    }

    async fn give_up(&self, _: ProcessId, unsettled: &[Receipt], hurry: bool) -> Result<()> {
        if !hurry || unsettled.is_empty() {
            return Ok(());
        }
        let habits = self.dialect.lock().queues.habits.clone();
        for receipt in unsettled {
            let Some(held) = self.dialect.lock().queues.take_back(receipt) else {
                continue;
            };
            let mut connection = self.open(held.source.database).await?;
            connection
                .require(&commands::take_back(self.library, &held, &habits))
                .await?;
        }
        if self.library == Library::Streams && !habits.blocks_for_ever {
            self.end_waits().await?;
        }
        Ok(())
    }

    async fn discard(&self, source: &str) -> Result<()> {
        let Some(source) = self.source(|one| one.to_string() == source) else {
            return Ok(());
        };
        let held = self.dialect.lock().queues.drain(&source);
        let mut connection = self.open(source.database).await?;
        for command in commands::discard(self.library, &source, &held) {
            connection.require(&command).await?;
        }
        Ok(())
    }
}
