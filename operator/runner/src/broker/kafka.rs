//! Apache Kafka.

mod control;
mod socket;

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use async_trait::async_trait;
use collider_resources::ExperimentSpec;
use collider_resources::sandbox::KAFKA_RUNNER_PORT;
use collider_wire::kafka::{self as wire, Identity, Waiting};
use collider_wire::{ProcessId, Receipt};
use parking_lot::Mutex;
use rdkafka::ClientConfig;
use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use rdkafka::client::DefaultClientContext;
use rdkafka::error::RDKafkaErrorCode;
use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::{FutureProducer, FutureRecord};

use super::{Accepted, Broker, Endpoint, Outgoing, SharedDialect, Unready};
use control::Control;

/// Of the destination, unless `topology` says otherwise: one for each lane.
const PARTITIONS: u32 = 2;
/// The broker announces no change to a group, so it is asked this often.
const POLL: Duration = Duration::from_millis(20);

/// The sandbox's Kafka broker.
pub struct Kafka {
    dialect: Arc<Mutex<wire::Kafka>>,
    destination: String,
    /// How many partitions each topic is created with.
    topics: BTreeMap<String, u32>,
    clients: Mutex<Option<Arc<Clients>>>,
}

struct Clients {
    config: ClientConfig,
    producer: FutureProducer,
    control: Control,
}

impl Kafka {
    /// A broker for this experiment, not yet connected.
    pub fn new(spec: &ExperimentSpec) -> Self {
        let destination = spec.message.destination.clone();
        let mut topics = BTreeMap::from([(destination.clone(), PARTITIONS)]);
        let listed = spec.broker.topology.topics.iter();
        topics.extend(listed.map(|topic| (topic.name.clone(), topic.partitions)));
        Self {
            dialect: Arc::default(),
            destination,
            topics,
            clients: Mutex::default(),
        }
    }

    fn clients(&self) -> Result<Arc<Clients>> {
        let clients = self.clients.lock().clone();
        clients.context("the runner is not connected to Kafka")
    }

    async fn readiness(&self, processes: &[ProcessId], topic: &str) -> Result<Option<Waiting>> {
        let group = match self.dialect.lock().group_of(processes, topic) {
            Ok(group) => group,
            Err(waiting) => return Ok(Some(waiting)),
        };
        let control = &self.clients()?.control;
        let unanswered = |why| Ok(Some(Waiting { process: None, why }));
        let Some(roster) = control.describe(&group).await? else {
            return unanswered(format!("waits for the coordinator of {}", group.id));
        };
        // Asked each time, because a consumer may add partitions when it starts.
        let Some(partitions) = control.partitions(topic).await? else {
            return unanswered(format!("waits for the topic {topic}"));
        };
        // The wire is consulted last, so that it shows any rebalance begun in the meantime.
        let dialect = self.dialect.lock();
        let ready = dialect.check_ready(processes, topic, partitions, &group.id, &roster);
        Ok(ready.err())
    }
}

#[async_trait]
impl Broker for Kafka {
    fn dialect(&self) -> SharedDialect {
        self.dialect.clone()
    }

    fn rebalances(&self) -> bool {
        true
    }

    async fn connect(&self, endpoint: &Endpoint) -> Result<()> {
        self.clients.lock().take();
        let address = SocketAddr::new(endpoint.ip, KAFKA_RUNNER_PORT);
        let control = Control::new(address);
        control.check_coordinator().await?;
        let mut config = ClientConfig::new();
        config
            .set("bootstrap.servers", address.to_string())
            .set("socket.nagle.disable", "true");
        let producer = (config.clone())
            .set("linger.ms", "0")
            // A repeat that the producer caused would be blamed on the consumer.
            .set("enable.idempotence", "true")
            .create()
            .context("creating the Kafka producer")?;
        *self.clients.lock() = Some(Arc::new(Clients {
            config,
            producer,
            control,
        }));
        Ok(())
    }

    async fn declare(&self) -> Result<()> {
        let admin: AdminClient<DefaultClientContext> =
            (self.clients()?.config.create()).context("creating the Kafka admin client")?;
        let mut topics = Vec::new();
        for (name, partitions) in &self.topics {
            let partitions = i32::try_from(*partitions)
                .with_context(|| format!("broker.topology.topics: partitions of {name}"))?;
            topics.push(NewTopic::new(name, partitions, TopicReplication::Fixed(1)));
        }
        let created = admin.create_topics(&topics, &AdminOptions::new()).await;
        for outcome in created.context("creating Kafka topics")? {
            match outcome {
                Ok(_) | Err((_, RDKafkaErrorCode::TopicAlreadyExists)) => {}
                Err((name, code)) => bail!(
                    "Kafka refused to create the topic {name}: {code}; check \
                     message.destination and broker.topology.topics"
                ),
            }
        }
        Ok(())
    }

    async fn publish(&self, message: &Outgoing) -> Result<Accepted> {
        let clients = self.clients()?;
        let topic = &message.destination;
        let Some(partitions) = clients.control.partitions(topic).await? else {
            return Ok(Accepted::Unroutable(format!(
                "the topic {topic} does not exist; list it in broker.topology.topics"
            )));
        };
        let headers = (message.headers.iter()).fold(OwnedHeaders::new(), |all, (key, value)| {
            let value = Some(value);
            all.insert(Header { key, value })
        });
        let mut record = FutureRecord::to(topic)
            .partition(i32::from(message.lane) % partitions)
            .headers(headers)
            .payload(&message.body);
        record.key = message.key.as_ref();
        let sent = clients.producer.send(record, Duration::ZERO).await;
        sent.map_err(|(error, _)| error)
            .with_context(|| format!("publishing to the topic {topic}"))?;
        Ok(Accepted::Stored)
    }

    async fn unready(
        &self,
        processes: &[ProcessId],
        source: Option<&str>,
    ) -> Result<Option<Unready>> {
        let topic = source.unwrap_or(&self.destination);
        let waiting = self.readiness(processes, topic).await?;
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
        let control = &self.clients()?.control;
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

    async fn discard(&self, source: &str) -> Result<()> {
        let control = &self.clients()?.control;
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
