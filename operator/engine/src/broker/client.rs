//! Any broker, with a deadline on each call and the experiment's `fastForward` applied.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use collider_api::Reason;
use collider_history::Finding;
use collider_wire::{Delivery, Fate, Missing, ProcessId, Receipt};
use tokio::time::timeout;

use super::choice::is_aside;
use super::routes::Route;
use super::seam::{Accepted, Broker, Outgoing, Unready};
use crate::host::Inlet;
use crate::link::SharedDialect;
use crate::redis::Access;
use crate::relay::Relay;
use crate::waits::Waits;

/// Its methods are those of [`Broker`], but where they say otherwise.
#[derive(Clone)]
pub struct BrokerClient {
    broker: Arc<dyn Broker>,
    waits: Waits,
    fast_forward: bool,
}

impl BrokerClient {
    pub fn new(broker: Arc<dyn Broker>, waits: Waits, fast_forward: bool) -> Self {
        Self {
            broker,
            waits,
            fast_forward,
        }
    }

    pub fn dialect(&self) -> SharedDialect {
        self.broker.dialect()
    }

    pub fn aim(&self, index: usize) {
        self.broker.routes().aim(index);
    }

    /// Gives each message of the story its route.
    pub fn reroute(&self, routes: Vec<Route>) {
        self.broker.routes().replace(routes);
    }

    pub fn routes_read(&self, processes: &[ProcessId]) -> BTreeSet<Route> {
        let mut all = self.broker.routes_read(processes);
        all.retain(|route| !is_aside(&route.destination));
        all
    }

    pub async fn missing(&self) -> Result<BTreeSet<Missing>> {
        self.bounded(self.broker.missing()).await
    }

    pub async fn declare_missing(&self, missing: &Missing) -> Result<()> {
        self.bounded(self.broker.declare_missing(missing)).await
    }

    pub fn orders(&self, first: &Outgoing, second: &Outgoing) -> bool {
        self.broker.orders(first, second)
    }

    pub fn pushes(&self) -> bool {
        self.broker.pushes()
    }

    pub fn attach(&self, process: ProcessId, inlet: Arc<dyn Inlet>, relay: &Relay) {
        self.broker.attach(process, inlet, relay);
    }

    pub fn keys(&self) -> Option<Access> {
        self.broker.keys()
    }

    pub fn remark(&self) -> Option<&'static str> {
        self.broker.remark()
    }

    pub fn awaits_claim(&self) -> bool {
        self.broker.awaits_claim()
    }

    pub fn rebalances(&self) -> bool {
        self.broker.rebalances()
    }

    /// Whether the engine spares these processes the timers of a rebalance, by having all but one
    /// stand by.
    pub fn suits_standby(&self, processes: &[ProcessId]) -> bool {
        self.fast_forward && processes.len() > 1 && self.broker.are_plain_members(processes)
    }

    pub fn expires_deliveries(&self) -> bool {
        self.broker.expires_deliveries()
    }

    pub fn acks_cumulatively(&self) -> bool {
        self.broker.acks_cumulatively()
    }

    pub fn has_positions(&self) -> bool {
        self.broker.has_positions()
    }

    pub fn reader_beyond(&self, receipt: &Receipt) -> Option<ProcessId> {
        self.broker.reader_beyond(receipt)
    }

    pub fn last_try(&self, receipt: &Receipt) -> Option<Fate> {
        self.broker.last_try(receipt)
    }

    pub fn subscriptions(&self, processes: &[ProcessId]) -> BTreeMap<String, String> {
        self.broker.subscriptions(processes)
    }

    pub fn keeps_lane(&self, message: &Outgoing) -> bool {
        self.broker.keeps_lane(message)
    }

    /// Whether the engine brings forward the retry that a consumer asks for by saying nothing,
    /// perhaps after it has asked for more time.
    pub fn hurries_silence(&self, is_extended: bool) -> bool {
        self.fast_forward
            && self.expires_deliveries()
            && (!is_extended || self.broker.backs_off_by_extension())
    }

    /// Whether [`Self::give_up`] forestalls the broker's own timeouts.
    pub fn hurries(&self) -> bool {
        self.fast_forward
    }

    /// How long a server gets to let go of a process.
    pub fn letting_go(&self) -> Duration {
        self.waits.letting_go()
    }

    /// For a broker that may still be starting. The caller sets the deadline.
    pub async fn connect(&self, address: SocketAddr) -> Result<()> {
        self.broker.connect(address).await
    }

    /// For a broker that should be up.
    pub async fn reconnect(&self, address: SocketAddr) -> Result<()> {
        self.bounded(self.broker.connect(address)).await
    }

    pub async fn declare(&self) -> Result<()> {
        self.bounded(self.broker.declare()).await
    }

    pub async fn publish(&self, message: &Outgoing) -> Result<Accepted> {
        self.bounded(self.broker.publish(message)).await
    }

    pub async fn unready(
        &self,
        processes: &[ProcessId],
        source: Option<&str>,
    ) -> Result<Option<Unready>> {
        self.bounded(self.broker.unready(processes, source)).await
    }

    pub async fn discard(&self, source: &str) -> Result<()> {
        self.bounded(self.broker.discard(source)).await
    }

    pub async fn forget_position(&self, message: &Outgoing) -> Result<()> {
        self.bounded(self.broker.forget_position(message)).await
    }

    pub async fn revoke(&self, process: ProcessId, delivery: &Delivery) -> Result<()> {
        self.bounded(self.broker.revoke(process, delivery)).await
    }

    pub async fn give_up(&self, process: ProcessId, unsettled: &[Receipt]) -> Result<()> {
        self.take_back(process, unsettled, self.fast_forward).await
    }

    /// Gives up at once, where the broker's real timeouts are no part of any scenario.
    pub async fn hurry(&self, process: ProcessId, unsettled: &[Receipt]) -> Result<()> {
        self.take_back(process, unsettled, true).await
    }

    async fn take_back(
        &self,
        process: ProcessId,
        unsettled: &[Receipt],
        hurry: bool,
    ) -> Result<()> {
        let giving_up = self.broker.give_up(process, unsettled, hurry);
        match timeout(self.letting_go(), giving_up).await {
            Ok(result) => result.context("the broker cannot be made to deliver the message again"),
            Err(_) if hurry => Err(anyhow::anyhow!("the broker does not answer")),
            Err(_) => {
                let text = "the broker's own timeouts are longer than timeouts.scenario; raise \
                            that, or set fastForward: true";
                Err(Finding::new(Reason::NoRedelivery, text).into())
            }
        }
    }

    async fn bounded<T>(&self, call: impl Future<Output = Result<T>>) -> Result<T> {
        let answer = timeout(self.waits.broker_call(), call).await;
        (answer.context("the broker does not answer")?).context("the broker failed")
    }
}
