//! What the engine asks of any broker.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use collider_wire::{Delivery, Fate, Missing, ProcessId, Receipt};

use super::routes::{Route, Routes};
use crate::host::Inlet;
use crate::link::SharedDialect;
use crate::redis::Access;
use crate::relay::Relay;

/// A message with its placeholders filled in.
#[derive(Clone, Debug, Default)]
pub struct Outgoing {
    /// The queue or routing key, the subject, or the topic.
    pub destination: String,
    /// RabbitMQ's exchange.
    pub exchange: Option<String>,
    /// Kafka's key, or the message group on SQS.
    pub key: Option<String>,
    /// The headers.
    pub headers: BTreeMap<String, String>,
    /// AMQP's properties, by the names that `message.properties` gives them.
    pub properties: BTreeMap<String, String>,
    /// The payload.
    pub body: Vec<u8>,
    /// The JSON that the payload has been encoded from, if it has.
    pub source: Vec<u8>,
    /// 0 or 1. Messages of one lane share a partition, unless a key picks it.
    pub lane: u8,
}

/// What the broker did with a published message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Accepted {
    /// It is stored for delivery.
    Stored,
    /// The broker took it for a repeat of one that it has.
    Deduplicated,
    /// Nothing takes it in yet. The text says what is missing and which field declares it.
    Unroutable(String),
}

/// Why a message published now might not reach every replica that should be able to get it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unready {
    /// The process to blame, if it is one.
    pub process: Option<ProcessId>,
    /// A clause for people: "has not subscribed to the queue payments".
    pub why: String,
    /// Whether every process is consuming, only not where the message goes.
    pub elsewhere: bool,
}

/// One kind of broker. No method retries for ever, and the caller sets every deadline.
#[async_trait]
pub trait Broker: Send + Sync {
    /// What reads the consumer's traffic to this broker.
    fn dialect(&self) -> SharedDialect;

    /// Readiness and subscriptions are about the one that these are aimed at.
    fn routes(&self) -> &Routes;

    /// What these processes read of a producer's messages.
    fn routes_read(&self, _: &[ProcessId]) -> BTreeSet<Route> {
        BTreeSet::new()
    }

    /// What a process has asked for, and does not exist.
    async fn missing(&self) -> Result<BTreeSet<Missing>> {
        Ok(BTreeSet::new())
    }

    /// Declares one of those, with the settings that most clients expect.
    async fn declare_missing(&self, _: &Missing) -> Result<()> {
        Ok(())
    }

    /// Whether it dials the replicas, and has no server that they could dial.
    fn pushes(&self) -> bool {
        false
    }

    /// Tells one that pushes of a process that has been started.
    fn attach(&self, _: ProcessId, _: Arc<dyn Inlet>, _: &Relay) {}

    /// How to follow the keys that a consumer keeps in this broker, if it is a Redis.
    fn keys(&self) -> Option<Access> {
        None
    }

    /// What every user of it should know, and no consumer can mend.
    fn remark(&self) -> Option<&'static str> {
        None
    }

    /// Whether only a claim brings a message back, and no process has ever looked for one to claim.
    fn awaits_claim(&self) -> bool {
        false
    }

    /// Whether a replica that joins makes the others give up what they are working on.
    fn rebalances(&self) -> bool {
        false
    }

    /// Whether each of these processes has been one member of one group, and nothing else. Then one
    /// can stand by for another.
    fn are_plain_members(&self, _: &[ProcessId]) -> bool {
        false
    }

    /// Whether the broker delivers a message again once it has gone unanswered for a while, so
    /// that silence is a way to ask for a retry.
    fn expires_deliveries(&self) -> bool {
        false
    }

    /// Whether asking for more time is also how a consumer backs off after an error.
    fn backs_off_by_extension(&self) -> bool {
        false
    }

    /// Whether each ack also covers the earlier messages of its lane.
    fn acks_cumulatively(&self) -> bool {
        false
    }

    /// Whether a new reader chooses where to start, until it has settled a message.
    fn has_positions(&self) -> bool {
        false
    }

    /// A process that asks for what comes after this delivery.
    fn reader_beyond(&self, _: &Receipt) -> Option<ProcessId> {
        None
    }

    /// What becomes of a message if this delivery fails, unless it simply comes again.
    fn last_try(&self, _: &Receipt) -> Option<Fate> {
        None
    }

    /// The lasting sources that these processes read and that each get every message, with a short
    /// name for each.
    fn subscriptions(&self, processes: &[ProcessId]) -> BTreeMap<String, String>;

    /// Whether a message would go down its lane. Its key may lead elsewhere.
    fn keeps_lane(&self, _: &Outgoing) -> bool {
        true
    }

    /// Whether no consumer can get the second of these messages before the first.
    fn orders(&self, _: &Outgoing, _: &Outgoing) -> bool {
        false
    }

    /// Makes one attempt to reach the broker, dropping any earlier connection. It succeeds once
    /// the broker can serve a consumer, and is called again after the broker restarts.
    async fn connect(&self, address: SocketAddr) -> Result<()>;

    /// Declares `broker.topology`, and whatever else must exist before a consumer starts.
    async fn declare(&self) -> Result<()>;

    /// Publishes durably, and waits for the broker to confirm.
    async fn publish(&self, message: &Outgoing) -> Result<Accepted>;

    /// Why these processes are not all ready for a message, or `None` if they are. `source` is
    /// where the message was delivered from, once one has been.
    async fn unready(
        &self,
        processes: &[ProcessId],
        source: Option<&str>,
    ) -> Result<Option<Unready>>;

    /// Returns once the broker is bound to deliver `unsettled` again, and no longer counts on
    /// `process`, whose connections to it are closed. With `hurry` it makes the broker give up
    /// now, and abort the open transactions of `process`; without, it waits for the broker's own
    /// timeouts where reconnecting would stop them.
    async fn give_up(&self, process: ProcessId, unsettled: &[Receipt], hurry: bool) -> Result<()>;

    /// Has the broker take a delivery back from `process` in good order, where that is not left to
    /// [the dialect](collider_wire::Dialect::revoke).
    async fn revoke(&self, _process: ProcessId, _: &Delivery) -> Result<()> {
        Ok(())
    }

    /// Removes every message that waits in `source`. No consumer is connected, and `give_up` has
    /// been called for each.
    async fn discard(&self, source: &str) -> Result<()>;

    /// Leaves the place where this message would go as if nothing had ever been published or settled
    /// there. It follows `discard`, on a broker that has positions.
    async fn forget_position(&self, _: &Outgoing) -> Result<()> {
        Ok(())
    }
}
