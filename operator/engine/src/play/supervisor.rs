//! The sandbox as one thing that can be waited on.
//!
//! All of a run's decisions are made by one task. Whenever it waits, it also looks after the
//! sandbox: it ends the run if a part has failed, and replaces consumers that have exited. So a
//! scenario never races with that care.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use collider_api::{Reason, Timeouts};
use collider_history::{Awaited, Chapter, Finding, Learned, Observation};
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};
use tokio_util::task::AbortOnDropHandle;

use super::children;
use super::replicas::Replicas;
use crate::assignment::Assignment;
use crate::broker::{Broker, BrokerClient};
use crate::database::Database;
use crate::host::{Host, Order};
use crate::link::Link;
use crate::redact::Redactor;
use crate::redis::Follower;
use crate::relay::Relay;
use crate::status::Status;
use crate::waits::{HOST_LAG, Waits};

pub struct Supervisor<'host> {
    pub relay: Relay,
    pub broker: BrokerClient,
    pub database: Arc<dyn Database>,
    pub status: Status,
    pub replicas: Replicas<'host>,
    /// Empty until learning is over.
    pub learned: Learned,
    /// Whether the scenario is being played again, because a wait was too short.
    pub patient: bool,
    /// Whether every process has left its message alone, after SIGTERM, for as long as its step was
    /// held. It is unknown until one has been held for the whole time.
    pub is_graceful: Option<bool>,
    /// The task that follows the database's commits.
    pub observer: Option<AbortOnDropHandle<()>>,
    /// The same for each Redis, unless it cannot be followed.
    pub followers: BTreeMap<Link, Option<Follower>>,
    timeouts: Timeouts,
    changes: watch::Receiver<()>,
}

impl<'host> Supervisor<'host> {
    pub fn new(
        assignment @ Assignment { spec, .. }: &Assignment,
        host: &'host mut dyn Host,
        relay: &Relay,
        status: &Status,
        broker: Arc<dyn Broker>,
        database: Arc<dyn Database>,
    ) -> Self {
        children::look_if_needed(spec, host, relay);
        let learned = Learned::default();
        let waits = Waits::new(&spec.timeouts, &learned);
        let broker = BrokerClient::new(broker, waits, spec.fast_forward);
        let (count, redactor) = (spec.consumer.replicas, Redactor::new(assignment));
        Self {
            relay: relay.clone(),
            replicas: Replicas::new(count, host, relay.clone(), broker.clone(), redactor),
            broker,
            database,
            status: status.clone(),
            learned,
            patient: false,
            is_graceful: None,
            observer: None,
            followers: BTreeMap::new(),
            timeouts: spec.timeouts.clone(),
            changes: relay.subscribe(),
        }
    }

    pub fn waits(&self) -> Waits {
        Waits::new(&self.timeouts, &self.learned)
    }

    /// Which message of the story is under test.
    pub fn chapter(&self) -> Chapter {
        self.relay.ask(|_, history| history.setup.chapter)
    }

    /// The silence that ends a wait in this try of the scenario.
    pub fn silence(&self, usual: Duration) -> Duration {
        match self.patient {
            true => self.waits().stretched(usual),
            false => usual,
        }
    }

    /// Records that a wait ends in vain.
    pub fn stop_awaiting(&self, awaited: Awaited) {
        let patient = self.patient;
        (self.relay).observe(Observation::Silence { awaited, patient });
    }

    /// Waits for any change, or until `deadline`, and then looks after the sandbox.
    pub async fn pause(&mut self, deadline: Instant) -> Result<()> {
        self.watch(deadline).await?;
        children::examine_senders(self.replicas.host, &self.relay).await;
        self.replicas.tend().await
    }

    /// The same, until the next look at something that is polled with this `period`.
    pub async fn poll(&mut self, period: Duration, deadline: Instant) -> Result<()> {
        self.pause(deadline.min(Instant::now() + period)).await
    }

    /// Like [`Self::pause`], but it leaves the replicas alone, as it must while the broker is down.
    pub async fn watch(&mut self, deadline: Instant) -> Result<()> {
        self.idle(deadline).await;
        match self.failure().or_else(|| self.relay.trouble()) {
            Some(finding) => Err(finding.into()),
            None => Ok(()),
        }
    }

    /// Waits until a condition is met. False if `limit` passes first.
    pub async fn wait(&mut self, limit: Duration, met: impl Fn() -> bool) -> Result<bool> {
        let deadline = Instant::now() + limit;
        while !met() {
            if Instant::now() >= deadline {
                return Ok(false);
            }
            self.pause(deadline).await?;
        }
        Ok(true)
    }

    /// Lets time pass, where that is itself the point: a fault's duration, an idle watch.
    pub async fn spend(&mut self, time: Duration) -> Result<()> {
        self.wait(time, || false).await.map(drop)
    }

    /// Waits until there has been no work on any message for `silence`.
    pub async fn await_silence(&mut self, silence: Duration) -> Result<()> {
        self.wait_for_quiet(silence, || false).await
    }

    /// Waits until `done`, or until there has been no work on any message for `silence`.
    pub async fn wait_for_quiet(
        &mut self,
        silence: Duration,
        done: impl Fn() -> bool,
    ) -> Result<()> {
        let began = Instant::now();
        let limit = began + self.waits().quiet_limit(silence);
        loop {
            let (over, activity) = (done(), self.relay.activity());
            let until = match activity.is_busy() {
                true => limit,
                false => (activity.last.max(began) + silence).min(limit),
            };
            if over || Instant::now() >= until {
                return Ok(());
            }
            self.pause(until).await?;
        }
    }

    /// Makes sure, before the consumer is blamed for silence, that the silence is not ours: a
    /// sidecar or a broker can hang without its host noticing.
    pub async fn check_own_parts(&mut self) -> Result<()> {
        self.replicas.order_all(&Order::Ping).await?;
        if self.broker.pushes() {
            return Ok(());
        }
        let address = self.replicas.host.broker_control_address();
        let address = address.context("the broker has no address")?;
        self.broker.reconnect(address).await
    }

    /// Turns the error that stopped a run into its reason. When a connection breaks, the host's
    /// word on the part behind it comes a moment later, and says more.
    pub async fn explain(&mut self, error: anyhow::Error) -> Finding {
        let error = match error.downcast::<Finding>() {
            Ok(finding) => return finding,
            Err(error) => error,
        };
        let deadline = Instant::now() + HOST_LAG;
        while Instant::now() < deadline {
            if let Some(finding) = self.failure() {
                return finding;
            }
            self.idle(deadline).await;
        }
        Finding::new(Reason::SandboxFailed, format!("{error:#}"))
    }

    async fn idle(&mut self, deadline: Instant) {
        tokio::select! {
            _ = self.changes.changed() => {}
            () = self.replicas.host.changed() => {}
            () = sleep_until(deadline) => {}
        }
    }

    fn failure(&self) -> Option<Finding> {
        self.replicas.host.failure()
    }
}
