//! Redis Streams, read in a group. Entries that others have left pending are claimed between reads.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{collections::VecDeque, time::Duration};

use anyhow::{Result, ensure};
use async_trait::async_trait;
use futures::future::BoxFuture;
use redis::aio::MultiplexedConnection;
use redis::streams::{StreamAutoClaimReply, StreamId, StreamReadReply};
use redis::{Cmd, cmd};
use uuid::Uuid;

use super::{Delivery, Publisher, Receipt, Subscription, Trace};
use crate::behaviour::Behaviour;
use crate::options::Options;
use crate::redis::connect;

/// An entry that is handed back is claimed after at most this long.
const BLOCK_MS: u32 = 50;

/// What a subscription and its receipts share.
struct Group {
    options: Options,
    consumer: String,
    /// A connection that blocks would hold the acks back.
    control: MultiplexedConnection,
    is_broken: AtomicBool,
}

struct Reader {
    group: Arc<Group>,
    connection: MultiplexedConnection,
    /// It outlives a cancelled call of `next`.
    reading: Option<BoxFuture<'static, Result<Vec<Delivery>>>>,
    received: VecDeque<Delivery>,
}

struct Entry {
    group: Arc<Group>,
    id: String,
}

struct Events {
    stream: String,
    connection: MultiplexedConnection,
    is_broken: AtomicBool,
}

fn add(stream: &str, body: &[u8]) -> Cmd {
    cmd("XADD")
        .arg(stream)
        .arg("*")
        .arg("body")
        .arg(body)
        .take()
}

async fn send(
    command: &Cmd,
    connection: &MultiplexedConnection,
    is_broken: &AtomicBool,
) -> Result<()> {
    let sent = command.exec_async(&mut connection.clone()).await;
    is_broken.fetch_or(
        sent.as_ref().is_err_and(|error| error.code().is_none()),
        Ordering::Relaxed,
    );
    Ok(sent?)
}

pub(super) async fn publisher(options: &Options) -> Result<Box<dyn Publisher>> {
    Ok(Box::new(Events {
        stream: options.events.clone(),
        connection: connect(&options.broker_url).await?,
        is_broken: AtomicBool::new(false),
    }))
}

#[async_trait]
impl Publisher for Events {
    async fn publish(&self, id: Option<&str>, body: &[u8]) -> Result<()> {
        let command = add(&self.stream, body)
            .arg(id.map(|id| ("message-id", id)))
            .take();
        send(&command, &self.connection, &self.is_broken).await
    }

    fn is_open(&self) -> bool {
        !self.is_broken.load(Ordering::Relaxed)
    }
}

pub async fn subscribe(options: &Options) -> Result<Box<dyn Subscription>> {
    let mut control = connect(&options.broker_url).await?;
    let mut create = cmd("XGROUP");
    create.arg(&[
        "CREATE",
        &options.destination,
        &options.group,
        "0",
        "MKSTREAM",
    ]);
    match create.exec_async(&mut control).await {
        Err(error) if error.code() != Some("BUSYGROUP") => return Err(error.into()),
        _ => {}
    }
    Ok(Box::new(Reader {
        group: Arc::new(Group {
            options: options.clone(),
            consumer: Uuid::new_v4().to_string(),
            control,
            is_broken: AtomicBool::new(false),
        }),
        connection: connect(&options.broker_url).await?,
        reading: None,
        received: VecDeque::new(),
    }))
}

impl Group {
    fn command(&self, verb: &str) -> Cmd {
        cmd(verb)
            .arg(&self.options.destination)
            .arg(&self.options.group)
            .take()
    }

    fn least_idle(&self) -> u64 {
        self.options.ack_wait.as_millis() as u64
    }

    async fn read(self: Arc<Self>, mut connection: MultiplexedConnection) -> Result<Vec<Delivery>> {
        let (options, count) = (&self.options, self.options.behaviour.prefetch());
        if !options.never_claim {
            let mut claim = self.command("XAUTOCLAIM");
            claim.arg((&self.consumer, self.least_idle(), "0", "COUNT", count));
            let reply: StreamAutoClaimReply = claim.query_async(&mut connection).await?;
            if !reply.claimed.is_empty() {
                return Ok(self.deliveries(reply.claimed, true));
            }
        }
        let mut read = cmd("XREADGROUP");
        read.arg((
            "GROUP",
            &options.group,
            &self.consumer,
            "COUNT",
            count,
            "BLOCK",
            BLOCK_MS,
        ))
        .arg((options.behaviour == Behaviour::NoAck).then_some("NOACK"))
        .arg(("STREAMS", &options.destination, ">"));
        let reply: StreamReadReply = read.query_async(&mut connection).await?;
        Ok(self.deliveries(reply.keys.into_iter().flat_map(|key| key.ids), false))
    }

    fn deliveries(
        self: &Arc<Self>,
        entries: impl IntoIterator<Item = StreamId>,
        is_repeat: bool,
    ) -> Vec<Delivery> {
        let each = entries.into_iter().map(|entry| Delivery {
            body: entry.get("body").unwrap_or_default(),
            trace: Trace::Id(entry.id.clone()),
            is_repeat,
            receipt: Box::new(Entry {
                group: self.clone(),
                id: entry.id,
            }),
        });
        each.collect()
    }
}

#[async_trait]
impl Subscription for Reader {
    async fn next(&mut self) -> Result<Delivery> {
        loop {
            ensure!(
                !self.group.is_broken.load(Ordering::Relaxed),
                "the connection to Redis is lost"
            );
            if let Some(delivery) = self.received.pop_front() {
                return Ok(delivery);
            }
            let start =
                || Box::pin(self.group.clone().read(self.connection.clone())) as BoxFuture<_>;
            let read = self.reading.get_or_insert_with(start).await;
            self.reading = None;
            self.received.extend(read?);
        }
    }

    async fn close(self: Box<Self>) {}
}

impl Entry {
    async fn send(&self, command: &Cmd) -> Result<()> {
        send(command, &self.group.control, &self.group.is_broken).await
    }

    /// Without a confirmed copy, the original comes again.
    async fn forward(&self, stream: &str, body: &[u8]) -> Result<()> {
        match self.send(&add(stream, body)).await {
            Ok(()) => self.ack().await,
            Err(error) => self.redeliver().await.and(Err(error)),
        }
    }
}

#[async_trait]
impl Receipt for Entry {
    async fn ack(&self) -> Result<()> {
        if self.group.options.behaviour == Behaviour::NoAck {
            return Ok(());
        }
        self.send(self.group.command("XACK").arg(&self.id)).await
    }

    async fn redeliver(&self) -> Result<()> {
        self.postpone(Duration::ZERO).await
    }

    /// Makes the entry look so idle that it is claimed after the delay.
    async fn postpone(&self, delay: Duration) -> Result<()> {
        let idle = self
            .group
            .least_idle()
            .saturating_sub(delay.as_millis() as u64);
        let mut claim = self.group.command("XCLAIM");
        self.send(claim.arg((&self.group.consumer, 0, &self.id, "IDLE", idle, "JUSTID")))
            .await
    }

    async fn republish(&self, body: &[u8]) -> Result<()> {
        self.forward(&self.group.options.destination, body).await
    }

    async fn dead_letter(&self, body: &[u8]) -> Result<()> {
        self.forward(&self.group.options.dead_letters(), body).await
    }
}
