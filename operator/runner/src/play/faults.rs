//! What each kind of fault does to a process that has been stopped at its point.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, Result};
use collider_judge::{Doubt, Event, MessageId, Side};
use collider_resources::sandbox::RESTART_PROXY;
use collider_resources::{Fault, FaultKind, Reason};
use collider_wire::ProcessId;
use tokio::net::TcpStream;
use tokio::time::{Instant, timeout};

use super::rig::{POLL, Rig};
use super::stall::LOOP;
use crate::broker::Accepted;
use crate::relay::{Link, State};
use crate::sandbox::toxiproxy::{self, Order, proxy_name};

/// How long a process gets to act on SIGTERM before its held step goes on. A graceful one shows
/// nothing on the wire until then, so there is no event to wait for.
const SIGNAL: Duration = Duration::from_millis(500);

impl Rig {
    /// Injects a fault and sees it through to its end. `again` is the trap for the next attempt.
    pub(super) async fn strike(
        &mut self,
        fault: &Fault,
        victim: ProcessId,
        messages: &[MessageId],
        again: Option<(String, Side)>,
    ) -> Result<()> {
        let (kind, subject) = (fault.kind, messages[0]);
        let duration = fault
            .duration
            .as_ref()
            .map_or(Duration::ZERO, |duration| duration.get());
        let rearm = |state: &mut State| {
            state.arm(subject, again.clone());
            state.withhold(false);
        };
        self.replicas.on_hold = self.broker.rebalances();
        let began = Instant::now();
        let mut downed = None;
        match kind {
            FaultKind::Disconnect => {
                self.cut_broker_link(kind, victim).await?;
                downed = Some(Link::Broker);
                self.order(victim, Order::Disable(proxy_name(&Link::Broker)))
                    .await?;
                self.finish_attempt(victim).await?;
                self.give_up(victim).await?;
            }
            FaultKind::Crash => {
                self.inject(kind, victim, |state| {
                    state.withhold(true);
                    state.fence(victim, false);
                });
                self.retire(victim, false).await?;
            }
            FaultKind::Overlap => self.overlap(victim, subject).await?,
            FaultKind::DatabaseDisconnect => {
                // With no duration the link is not taken down at all: whether an immediate
                // reconnection got in would be a race.
                if !duration.is_zero() {
                    downed = Some(Link::Database);
                }
                self.inject(kind, victim, |state| {
                    state.cut_database(victim, downed.is_some());
                    state.release();
                    rearm(state);
                    state.begin_attempt();
                });
                if let Some(link) = &downed {
                    self.order(victim, Order::Disable(proxy_name(link))).await?;
                }
            }
            FaultKind::Terminate => self.terminate(victim, messages).await?,
            FaultKind::DuplicatePublish => {
                self.duplicate(victim, subject, fault.repeat.unwrap_or(1))
                    .await?
            }
            FaultKind::BrokerRestart => {
                self.cut_broker_link(kind, victim).await?;
                self.restart_broker().await?;
                self.finish_attempt(victim).await?;
                self.give_up(victim).await?;
            }
        }
        if kind != FaultKind::DatabaseDisconnect {
            self.relay.update(rearm);
        }
        self.spend(duration.saturating_sub(began.elapsed())).await?;
        if downed == Some(Link::Database) {
            self.restore(victim, &Link::Database).await?;
        }
        self.spare_redelivery_a_rebalance(victim, messages).await?;
        self.relay.update(|state| state.rejoin(victim));
        if downed == Some(Link::Broker) {
            self.restore(victim, &Link::Broker).await?;
        }
        self.replicas.on_hold = false;
        self.relay.record(Event::Healed);
        self.tend_replicas().await
    }

    /// Records the fault and applies it, with no frame between the two.
    fn inject(&self, fault: FaultKind, victim: ProcessId, apply: impl FnOnce(&mut State)) {
        self.relay.update(|state| {
            state.journal.record(Event::Injected {
                fault,
                process: victim.0,
            });
            apply(state);
        });
    }

    async fn restore(&mut self, victim: ProcessId, link: &Link) -> Result<()> {
        self.relay.update(|state| state.unbar());
        self.order(victim, Order::Enable(proxy_name(link))).await
    }

    async fn cut_broker_link(&mut self, kind: FaultKind, victim: ProcessId) -> Result<()> {
        self.inject(kind, victim, |state| {
            state.withhold(kind != FaultKind::Overlap);
            state.isolate(victim);
        });
        self.closed(victim, Some(&Link::Broker)).await
    }

    /// Lets the stopped attempt run to its end.
    async fn finish_attempt(&mut self, victim: ProcessId) -> Result<()> {
        self.relay.update(State::release);
        let ack_follows_work = !self.learned.steps.iter().any(|step| step.after_ack);
        self.wait_for_quiet(self.patience(), |state| {
            state.finished_attempt(victim) || (ack_follows_work && state.answered_in_vain(victim))
        })
        .await
    }

    /// The victim hears nothing of the cut, so that it stays alive and goes on as if it still
    /// had the message.
    async fn overlap(&mut self, victim: ProcessId, subject: MessageId) -> Result<()> {
        let deliveries = self
            .relay
            .read(|state| state.journal.progress(subject).deliveries);
        self.cut_broker_link(FaultKind::Overlap, victim).await?;
        self.give_up(victim).await?;
        let redelivered = |state: &State| {
            let progress = state.journal.progress(subject);
            progress.deliveries > deliveries || progress.settled()
        };
        if self.wait(self.scenario_timeout(), redelivered).await? {
            // After the ack there is no redelivery, but another replica's poller may find the work.
            let rivalled = self.relay.read(|s| s.journal.progress(subject).deliveries) > deliveries;
            let silence = self.patience() * if rivalled { 2 } else { 1 };
            self.await_rival(victim, subject, silence).await?;
        }
        self.finish_attempt(victim).await
    }

    /// Waits until another replica has done with a copy of the message, or can get no further
    /// without the held one.
    async fn await_rival(
        &mut self,
        victim: ProcessId,
        subject: MessageId,
        silence: Duration,
    ) -> Result<()> {
        let began = Instant::now();
        let limit = began + (silence * 2).min(self.scenario_timeout());
        let returns = self.returns(&[subject]);
        loop {
            let asking = self.relay.read(|state| state.is_busy_besides(victim));
            let over = self.relay.read(|state| {
                let mut rivals = self.replicas.live().filter(|process| process.id != victim);
                let progress = state.journal.progress(subject);
                let working = asking || state.journal.last_traffic().elapsed() < silence;
                rivals.any(|rival| state.finished_attempt(rival.id))
                    || (!progress.awaits_others_than(victim.0) && !self.learned.works_after_ack())
                    || progress.returns > returns
                    || !working
            });
            let blocked = asking && self.database()?.has_blocked_session().await?;
            if over || blocked || Instant::now() >= limit {
                return Ok(());
            }
            self.pause(Instant::now() + POLL).await?;
        }
    }

    async fn duplicate(
        &mut self,
        victim: ProcessId,
        subject: MessageId,
        copies: u32,
    ) -> Result<()> {
        let mut stored = false;
        for _ in 0..copies {
            self.inject(FaultKind::DuplicatePublish, victim, |state| {
                if state.journal.settled(&[subject]) {
                    state.release();
                }
            });
            stored |= self.offer(subject).await? == Accepted::Stored;
        }
        if stored && self.relay.read(State::caught).is_some() {
            // The copy may well be queued behind the held one.
            self.await_rival(victim, subject, self.patience() / 4)
                .await?;
        }
        self.relay.update(State::release);
        Ok(())
    }

    async fn terminate(&mut self, victim: ProcessId, messages: &[MessageId]) -> Result<()> {
        let process = self
            .replicas
            .get_mut(victim)
            .context("the held process is gone")?;
        process.terminating = true;
        let (pod, gate) = (process.pod.clone(), process.gate.clone());
        self.pods.delete(&pod, true).await?;
        let limit = self.brief.spec.timeouts.startup();
        if timeout(limit, gate.stopping()).await.is_err() {
            let text = format!("the kubelet did not stop {pod} within timeouts.startup");
            return Err(Doubt::new(Reason::FaultNotFired, text).into());
        }
        let connections = self
            .relay
            .read(|state| state.open_connections(victim, None));
        self.inject(FaultKind::Terminate, victim, |_| {});
        self.wait(SIGNAL, |state| {
            state.open_connections(victim, None) < connections
        })
        .await?;
        self.relay.update(State::release);

        // Once the work is done, the rest of the grace period can change nothing.
        let deadline = Instant::now() + limit;
        let exited = loop {
            let state = self.pods.state(&pod);
            if state.exit.is_some() || state.gone {
                break true;
            }
            let mut done = self
                .relay
                .read(|s| s.journal.settled(messages) && !s.is_busy());
            for &message in messages {
                done = done && self.has_effect(message).await?;
            }
            if done || Instant::now() >= deadline {
                break false;
            }
            self.pause(deadline).await?;
        };
        self.relay.update(|state| state.withhold(true));
        self.retire(victim, exited).await
    }

    /// Fails the broker's liveness probe, so that the kubelet restarts it on the same volume.
    async fn restart_broker(&mut self) -> Result<()> {
        let pod = self.brief.broker_pod.clone();
        let ip = self.broker_endpoint()?.ip;
        let address = SocketAddr::new(ip, self.brief.broker_listen.port());
        let deadline = Instant::now() + self.brief.spec.timeouts.startup();
        let switch = async |order| {
            toxiproxy::send(ip, &order)
                .await
                .context("the broker's sidecar failed")
        };
        self.broker_restarts += 1;
        switch(Order::Disable(RESTART_PROXY.into())).await?;
        let mut going_down = false;
        while self.pods.state(&pod).restarts < self.broker_restarts {
            if Instant::now() >= deadline {
                let text = "the broker did not restart within timeouts.startup";
                return Err(Doubt::new(Reason::SandboxNotReady, text).into());
            }
            // The probe must pass again before the new container is asked.
            if !going_down && TcpStream::connect(address).await.is_err() {
                going_down = true;
                switch(Order::Enable(RESTART_PROXY.into())).await?;
            }
            self.spend(POLL * 2).await?;
        }
        switch(Order::Enable(RESTART_PROXY.into())).await?;
        self.connect_broker(deadline).await.map(drop)
    }

    /// A replica that joins now would make the others drop the redelivery half done, which is a
    /// second fault that nobody predicted. So it waits until they have settled it.
    async fn spare_redelivery_a_rebalance(
        &mut self,
        victim: ProcessId,
        messages: &[MessageId],
    ) -> Result<()> {
        let deadline = Instant::now() + self.scenario_timeout() / 2;
        let returns = self.returns(messages);
        while self.broker.rebalances()
            && self.replicas.live().any(|process| process.id != victim)
            && self
                .relay
                .read(|s| !s.journal.settled(messages) && s.caught().is_none())
            && self.returns(messages) < returns + LOOP
            && Instant::now() < deadline
        {
            self.pause(deadline).await?;
        }
        Ok(())
    }
}
