//! Kafka, through rdkafka. The client reconnects and rejoins its group by itself.

use std::sync::atomic::{AtomicBool, Ordering};
use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use async_trait::async_trait;
use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use rdkafka::consumer::{CommitMode, Consumer, StreamConsumer};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::{FutureProducer, FutureRecord};
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList, client::DefaultClientContext};
use tokio::task::spawn_blocking;

use super::{Delivery, Publisher, Receipt, Subscription, Trace};
use crate::behaviour::Behaviour;
use crate::options::{Commit, GroupProtocol, Options};

const TIMEOUT: Duration = Duration::from_secs(5);

struct Member {
    consumer: StreamConsumer,
    producer: Option<FutureProducer>,
    topic: String,
    dead_letters: String,
    timed: bool,
    fragile: bool,
    /// Set when a seek failed: reading on would commit past a message that is not done.
    position_lost: AtomicBool,
}

struct Record {
    member: Arc<Member>,
    partition: i32,
    offset: i64,
}

pub async fn subscribe(options: &Options) -> Result<Box<dyn Subscription>> {
    let behaviour = options.behaviour;
    if behaviour == Behaviour::DeadLetter {
        create_topic(options, &options.dead_letters()).await?;
    }
    let publishes = matches!(
        behaviour,
        Behaviour::Republish | Behaviour::SkipsAhead | Behaviour::DeadLetter
    );
    let producer = publishes.then(|| producer(options)).transpose()?;

    let stores_on_handover = behaviour == Behaviour::TimedCommit;
    let timed = stores_on_handover || options.commit == Commit::Timed;
    let mut config = client_config(options);
    config
        .set("group.id", &options.group)
        .set("auto.offset.reset", &options.offset_reset)
        .set("enable.auto.commit", timed.to_string())
        .set("enable.auto.offset.store", stores_on_handover.to_string());
    if !options.stock_timers {
        config
            .set("auto.commit.interval.ms", "500")
            .set("fetch.wait.max.ms", "100")
            .set("fetch.error.backoff.ms", "50");
    }
    if options.cooperative {
        config.set("partition.assignment.strategy", "cooperative-sticky");
    }
    match options.group_protocol {
        GroupProtocol::Consumer => config.set("group.protocol", "consumer"),
        GroupProtocol::Classic if options.stock_timers => &mut config,
        GroupProtocol::Classic => config.set("heartbeat.interval.ms", "100").set(
            "session.timeout.ms",
            options.session_timeout.as_millis().to_string(),
        ),
    };
    let consumer: StreamConsumer = config.create()?;
    consumer.subscribe(&[&options.destination])?;
    Ok(Box::new(Arc::new(Member {
        consumer,
        producer,
        topic: options.destination.clone(),
        dead_letters: options.dead_letters(),
        timed,
        fragile: options.is_fragile(),
        position_lost: AtomicBool::new(false),
    })))
}

fn client_config(options: &Options) -> ClientConfig {
    let mut config = ClientConfig::new();
    config
        .set("bootstrap.servers", &options.broker_url)
        // `localhost` also resolves to ::1, and each refused attempt costs a back-off.
        .set("broker.address.family", "v4");
    if !options.stock_timers {
        config
            .set("reconnect.backoff.ms", "20")
            .set("reconnect.backoff.max.ms", "100")
            .set("retry.backoff.ms", "20")
            .set("retry.backoff.max.ms", "200");
    }
    config
}

fn producer(options: &Options) -> Result<FutureProducer> {
    Ok(client_config(options)
        .set("compression.type", &options.compression)
        .set("linger.ms", "0")
        .set("message.timeout.ms", TIMEOUT.as_millis().to_string())
        .create()?)
}

async fn create_topic(options: &Options, name: &str) -> Result<()> {
    let admin: AdminClient<DefaultClientContext> = client_config(options).create()?;
    let topic = NewTopic::new(name, 1, TopicReplication::Fixed(1));
    let limit = AdminOptions::new().request_timeout(Some(TIMEOUT));
    for created in admin.create_topics([&topic], &limit).await? {
        match created {
            Ok(_) | Err((_, RDKafkaErrorCode::TopicAlreadyExists)) => {}
            Err((_, code)) => bail!("cannot create the topic {name}: {code}"),
        }
    }
    Ok(())
}

#[async_trait]
impl Subscription for Arc<Member> {
    async fn next(&mut self) -> Result<Delivery> {
        ensure!(!self.position_lost.load(Ordering::Relaxed), "a seek failed");
        loop {
            match self.consumer.recv().await {
                Ok(message) => {
                    let (partition, offset) = (message.partition(), message.offset());
                    return Ok(Delivery {
                        body: message.payload().unwrap_or_default().to_vec(),
                        is_repeat: false,
                        trace: Trace::Offset { partition, offset },
                        receipt: Box::new(Record {
                            member: Arc::clone(self),
                            partition,
                            offset,
                        }),
                    });
                }
                Err(error @ KafkaError::MessageConsumptionFatal(_)) => return Err(error.into()),
                // Not AllBrokersDown, which the client can also report during a healthy start.
                Err(
                    error
                    @ KafkaError::MessageConsumption(RDKafkaErrorCode::BrokerTransportFailure),
                ) if self.fragile => return Err(error.into()),
                Err(error) => eprintln!("{error}"),
            }
        }
    }

    async fn close(self: Box<Self>) {
        // Dropping the consumer commits stored offsets and leaves the group, blocking meanwhile.
        let _ = spawn_blocking(move || drop(self)).await;
    }
}

impl Record {
    /// Publishes a copy and commits the original; without a confirmed copy, the original comes again.
    async fn forward(&self, topic: &str, body: &[u8]) -> Result<()> {
        let producer = self
            .member
            .producer
            .as_ref()
            .context("this behaviour has no producer")?;
        match producer
            .send(FutureRecord::<(), _>::to(topic).payload(body), TIMEOUT)
            .await
        {
            Ok(_) => self.ack().await,
            Err((error, _)) => {
                self.redeliver().await?;
                Err(error.into())
            }
        }
    }
}

#[async_trait]
impl Receipt for Record {
    async fn ack(&self) -> Result<()> {
        let member = Arc::clone(&self.member);
        let mut next = TopicPartitionList::new();
        next.add_partition_offset(
            &member.topic,
            self.partition,
            Offset::Offset(self.offset + 1),
        )?;
        if member.timed {
            return Ok(member.consumer.store_offsets(&next)?);
        }
        Ok(spawn_blocking(move || member.consumer.commit(&next, CommitMode::Sync)).await??)
    }

    async fn redeliver(&self) -> Result<()> {
        let member = Arc::clone(&self.member);
        let (partition, offset) = (self.partition, Offset::Offset(self.offset));
        let sought = spawn_blocking(move || {
            member
                .consumer
                .seek(&member.topic, partition, offset, TIMEOUT)
        })
        .await?;
        self.member
            .position_lost
            .fetch_or(sought.is_err(), Ordering::Relaxed);
        Ok(sought?)
    }

    async fn postpone(&self, delay: Duration) -> Result<()> {
        tokio::time::sleep(delay).await;
        self.redeliver().await
    }

    async fn republish(&self, body: &[u8]) -> Result<()> {
        self.forward(&self.member.topic, body).await
    }

    async fn dead_letter(&self, body: &[u8]) -> Result<()> {
        self.forward(&self.member.dead_letters, body).await
    }
}

struct Events {
    producer: FutureProducer,
    topic: String,
}

pub(super) async fn publisher(options: &Options) -> Result<Box<dyn Publisher>> {
    create_topic(options, &options.events).await?;
    Ok(Box::new(Events {
        producer: producer(options)?,
        topic: options.events.clone(),
    }))
}

#[async_trait]
impl Publisher for Events {
    async fn publish(&self, id: Option<&str>, body: &[u8]) -> Result<()> {
        let mut record = FutureRecord::<(), _>::to(&self.topic).payload(body);
        if id.is_some() {
            record = record.headers(OwnedHeaders::new().insert(Header {
                key: "message-id",
                value: id,
            }));
        }
        match self.producer.send(record, TIMEOUT).await {
            Ok(_) => Ok(()),
            Err((error, _)) => Err(error.into()),
        }
    }
}
