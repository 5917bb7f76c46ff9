//! Apache Kafka.

mod control;
mod forget;
mod partition;
mod produce;
mod rebalance;
mod scram;
mod socket;

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering};

use anyhow::{Context, Result};
use async_trait::async_trait;
use collider_api::ExperimentSpec;
use collider_api::sandbox::Login;
use collider_wire::kafka::{self as wire, Group, Identity, Waiting, without_group};
use collider_wire::{Delivery, ProcessId, Receipt};
use parking_lot::Mutex;

use super::routes::{Route, Routes};
use super::seam::{Accepted, Broker, Outgoing, Unready};
use crate::link::SharedDialect;
use crate::waits::POLL;
use collider_wire::Missing;
use control::Control;

/// Of the destination, unless `topology` says otherwise: one for each lane.
const PARTITIONS: u32 = 2;

/// The sandbox's Kafka broker.
pub struct Kafka {
    dialect: Arc<Mutex<wire::Kafka>>,
    routes: Routes,
    /// What consumers log in with, if they must.
    login: Option<Login>,
    /// How many partitions each topic is created with.
    topics: BTreeMap<String, u32>,
    /// How many the destination had when last asked.
    partitions: AtomicI32,
    control: Mutex<Option<Arc<Control>>>,
}

impl Kafka {
    /// A broker for this experiment, not yet connected.
    pub fn new(spec: &ExperimentSpec, login: &Login) -> Self {
        let routes = Routes::of(spec);
        let mut topics =
            BTreeMap::from_iter(routes.destinations().map(|name| (name.into(), PARTITIONS)));
        let listed = spec.broker.topology.topics.iter();
        topics.extend(listed.map(|topic| (topic.name.clone(), topic.partitions)));
        Self {
            dialect: Arc::default(),
            routes,
            login: spec.broker.has_login().then(|| login.clone()),
            topics,
            partitions: AtomicI32::new(1),
            control: Mutex::default(),
        }
    }

    fn control(&self) -> Result<Arc<Control>> {
        let control = self.control.lock().clone();
        control.context("Collider is not connected to Kafka")
    }

    async fn readiness(&self, processes: &[ProcessId], topic: &str) -> Result<Option<Waiting>> {
        let groups = match self.dialect.lock().groups_of(processes, topic) {
            Ok(groups) => groups,
            Err(waiting) => return Ok(Some(waiting)),
        };
        for group in &groups {
            if let Some(waiting) = self.readiness_of(group, processes, topic).await? {
                return Ok(Some(waiting));
            }
        }
        Ok(None)
    }

    async fn readiness_of(
        &self,
        group: &Group,
        processes: &[ProcessId],
        topic: &str,
    ) -> Result<Option<Waiting>> {
        let control = self.control()?;
        let unanswered = |why| Ok(Some(Waiting { process: None, why }));
        let Some(roster) = control.describe(group).await? else {
            return unanswered(format!("waits for the coordinator of {}", group.id));
        };
        // Asked each time, because a consumer may add partitions when it starts.
        let Some(partitions) = control.partitions(topic).await? else {
            return unanswered(format!("waits for the topic {topic}"));
        };
        self.partitions.store(partitions, Ordering::Relaxed);
        // The wire is consulted last, so that it shows any rebalance begun in the meantime.
        let dialect = self.dialect.lock();
        let ready = dialect.check_ready(processes, topic, partitions, &group.id, &roster);
        Ok(ready.err())
    }
}

#[async_trait]
impl Broker for Kafka {
    fn routes(&self) -> &Routes {
        &self.routes
    }

    fn routes_read(&self, _: &[ProcessId]) -> BTreeSet<Route> {
        self.dialect.lock().topics_read().map(Route::to).collect()
    }

    /// A destination that is given exists, and a consumer of it waits for no other topic.
    async fn missing(&self) -> Result<BTreeSet<Missing>> {
        let (awaited, mut missing) = (self.dialect.lock().topics_awaited(), BTreeSet::new());
        for topic in awaited.into_iter().filter(|_| self.routes.has_open()) {
            if self.control()?.partitions(&topic).await?.is_none() {
                missing.insert(Missing::Topic(topic));
            }
        }
        Ok(missing)
    }

    async fn declare_missing(&self, missing: &Missing) -> Result<()> {
        let Missing::Topic(name) = missing else {
            return Ok(());
        };
        produce::create_topic(self.control()?.sockets(), name, PARTITIONS.cast_signed()).await
    }

    fn dialect(&self) -> SharedDialect {
        self.dialect.clone()
    }

    fn rebalances(&self) -> bool {
        true
    }

    fn are_plain_members(&self, processes: &[ProcessId]) -> bool {
        let dialect = self.dialect.lock();
        processes.iter().all(|process| {
            let all = dialect.identities(*process).into_values().flatten();
            all.filter(|one| matches!(one, Identity::Member(_))).count() == 1
        })
    }

    fn acks_cumulatively(&self) -> bool {
        true
    }

    fn has_positions(&self) -> bool {
        true
    }

    fn reader_beyond(&self, receipt: &Receipt) -> Option<ProcessId> {
        self.dialect.lock().reader_beyond(receipt)
    }

    fn subscriptions(&self, processes: &[ProcessId]) -> BTreeMap<String, String> {
        self.dialect
            .lock()
            .sources(processes, self.routes.destination())
    }

    fn keeps_lane(&self, message: &Outgoing) -> bool {
        let partitions = self.partitions.load(Ordering::Relaxed);
        partition::of(message, partitions) == partition::of_lane(message.lane, partitions)
    }

    fn orders(&self, first: &Outgoing, second: &Outgoing) -> bool {
        let partitions = self.partitions.load(Ordering::Relaxed);
        first.destination == second.destination
            && partition::of(first, partitions) == partition::of(second, partitions)
    }

    async fn connect(&self, address: SocketAddr) -> Result<()> {
        self.control.lock().take();
        let control = Control::new(address);
        control.check_coordinator().await?;
        *self.control.lock() = Some(Arc::new(control));
        Ok(())
    }

    async fn declare(&self) -> Result<()> {
        if let Some(login) = &self.login {
            self.control()?.add_scram_user(login).await?;
        }
        let control = self.control()?;
        for (name, partitions) in &self.topics {
            let partitions = i32::try_from(*partitions)
                .with_context(|| format!("broker.topology.topics: partitions of {name}"))?;
            produce::create_topic(control.sockets(), name, partitions).await?;
        }
        Ok(())
    }

    async fn publish(&self, message: &Outgoing) -> Result<Accepted> {
        let control = self.control()?;
        let topic = &message.destination;
        let Some(partitions) = control.partitions(topic).await? else {
            return Ok(Accepted::Unroutable(format!(
                "the topic {topic} does not exist; list it in broker.topology.topics"
            )));
        };
        let partition = partition::of(message, partitions);
        (produce::append(control.sockets(), message, partition).await)
            .with_context(|| format!("publishing to the topic {topic}"))?;
        Ok(Accepted::Stored)
    }

    async fn unready(
        &self,
        processes: &[ProcessId],
        source: Option<&str>,
    ) -> Result<Option<Unready>> {
        let topic = without_group(source.unwrap_or(self.routes.destination()));
        // A reader with no position would miss any message of the story, not only this one.
        let mut others = BTreeSet::from_iter(self.routes.destinations());
        others.remove(self.routes.destination());
        let mut waiting = None;
        for topic in others.into_iter().chain([topic]) {
            waiting = self.readiness(processes, topic).await?.or(waiting);
        }
        let dialect = self.dialect.lock();
        let elsewhere = dialect.groups_reading(topic).is_empty()
            && processes.iter().all(|p| !dialect.identities(*p).is_empty());
        Ok(waiting.map(|Waiting { process, why }| Unready {
            process,
            why,
            elsewhere,
        }))
    }

    /// Whoever gets a member's partitions starts from the committed offsets, so it does not matter
    /// what is unsettled.
    async fn give_up(&self, process: ProcessId, _: &[Receipt], hurry: bool) -> Result<()> {
        let control = self.control()?;
        // This comes first, because whoever gets its partitions may take the same ids.
        let open = self.dialect.lock().open_transactions(process);
        for id in open.iter().filter(|_| hurry) {
            while !control.fence(id).await? {
                tokio::time::sleep(POLL).await;
            }
            self.dialect.lock().note_fenced(id);
        }
        let groups = self.dialect.lock().identities(process);
        for (id, identities) in groups {
            let group = self.dialect.lock().group(&id);
            let is_ours = |member| identities.contains(&Identity::Member(member));
            // A join that was already on its way can bring a member back, hence the second look.
            loop {
                let asked = !hurry || control.evict(&id, &identities).await?;
                if asked
                    && let Some(roster) = control.describe(&group).await?
                    && !roster.members.into_iter().any(is_ours)
                {
                    break;
                }
                tokio::time::sleep(POLL).await;
            }
        }
        Ok(())
    }

    async fn revoke(&self, process: ProcessId, delivery: &Delivery) -> Result<()> {
        let (control, topic) = (self.control()?, without_group(&delivery.source));
        let mut groups = self.dialect.lock().sources(&[process], topic);
        let (Some(group), Some(receipt)) = (groups.remove(&delivery.source), &delivery.receipt)
        else {
            return Ok(());
        };
        let protocol = rebalance::protocol(&control, &group).await?;
        let (scope, assignor) = (&receipt.scope, &protocol.assignor);
        let has_it = (self.dialect.lock()).expect_rebalance(process, scope, &group, assignor);
        match has_it && !assignor.is_empty() {
            true => rebalance::pass_through(&control, &group, topic, &protocol).await,
            false => Ok(()),
        }
    }

    async fn forget_position(&self, message: &Outgoing) -> Result<()> {
        let (control, topic) = (self.control()?, &message.destination);
        let partition = partition::of(message, self.partitions.load(Ordering::Relaxed));
        forget::records(control.sockets(), topic, partition).await?;
        let groups = self.dialect.lock().groups_reading(topic);
        for group in groups {
            forget::offset(control.sockets(), &group, topic, partition).await?;
        }
        Ok(())
    }

    async fn discard(&self, source: &str) -> Result<()> {
        let control = self.control()?;
        let source = without_group(source);
        let groups = self.dialect.lock().groups_reading(source);
        for group in groups {
            let ends = control.end_offsets(source).await?;
            while !control.commit(&group, source, &ends).await? {
                tokio::time::sleep(POLL).await;
            }
        }
        Ok(())
    }
}
