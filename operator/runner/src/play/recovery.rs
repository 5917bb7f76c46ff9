//! Waits for the consumer to be ready and its messages settled, and starts over when it is stuck.

use anyhow::Result;
use collider_judge::{Doubt, Ending, MessageId, Progress};
use collider_resources::Reason;
use collider_wire::ProcessId;
use tokio::time::Instant;

use super::rig::{POLL, Rig};
use super::stall::{LOOP, Stall};
use crate::broker::Unready;
use crate::sandbox::toxiproxy::Order;

impl Rig {
    async fn unready(&self) -> Result<Option<Unready>> {
        if self.replicas.vacancies() > 0 {
            return Ok(Some(Unready {
                process: None,
                why: "a replica has not been started".into(),
                elsewhere: false,
            }));
        }
        let processes: Vec<_> = self.replicas.live().map(|process| process.id).collect();
        let source = self.relay.read(|state| state.source());
        self.ask_broker(self.broker.unready(&processes, source.as_deref()))
            .await
    }

    pub(super) async fn await_ready(&mut self, deadline: Instant) -> Result<()> {
        // A consumer of several sources subscribes to them one by one.
        let mut last_hope = Instant::now();
        while let Some(unready) = self.unready().await? {
            if !unready.elsewhere {
                last_hope = Instant::now();
            } else if self.sent.is_empty() && last_hope.elapsed() > self.scenario_timeout() {
                return Err(Doubt::new(Reason::Unroutable, unready.why).into());
            }
            if Instant::now() >= deadline {
                self.check_own_parts().await?;
                return Err(self.never_ready(&unready).into());
            }
            self.pause(Instant::now() + POLL).await?;
        }
        self.replicas.mark_ready();
        Ok(())
    }

    fn never_ready(&self, Unready { process, why, .. }: &Unready) -> Doubt {
        let replica = process.and_then(|id| self.replicas.number(id));
        let subject = replica
            .map(|number| format!("replica {number} "))
            .unwrap_or_default();
        let text = format!(
            "the consumer was not ready within timeouts.startup; see status.logs for whether it \
             reached $(BROKER_URL): {subject}{why}"
        );
        Doubt::new(Reason::ConsumerNotReady, text)
    }

    /// Makes sure, before the consumer is blamed for silence, that the silence is not ours: a
    /// sidecar or a broker can hang without the kubelet noticing.
    pub(super) async fn check_own_parts(&mut self) -> Result<()> {
        self.order_all(|| Order::Ping).await?;
        self.ask_broker(self.broker.connect(&self.broker_endpoint()?))
            .await
    }

    /// The first of `messages` that is not settled.
    fn unsettled(&self, messages: &[MessageId]) -> Option<Progress> {
        self.relay.read(|state| {
            messages
                .iter()
                .map(|m| state.journal.progress(*m))
                .find(|p| !p.settled())
                .cloned()
        })
    }

    /// How often the most troubled of `messages` has been set to come back.
    pub(super) fn returns(&self, messages: &[MessageId]) -> u32 {
        let returns = |m: &MessageId| self.relay.read(|state| state.journal.progress(*m).returns);
        messages.iter().map(returns).max().unwrap_or(0)
    }

    /// Waits, once a fault is over, until its messages are settled and every replica is ready.
    pub(super) async fn recover(&mut self, messages: &[MessageId]) -> Result<Ending> {
        let timeout = self.scenario_timeout();
        let returns_before = self.returns(messages);
        let mut deadline = Instant::now() + timeout;
        loop {
            let unready = self.unready().await?;
            let failures = self.returns(messages) - returns_before;
            // The time that a pod takes to start is not the consumer's.
            if unready.is_none() && self.replicas.mark_ready() && failures < LOOP {
                deadline = Instant::now() + timeout;
            }
            let unsettled = self.unsettled(messages);
            if unready.is_none() && unsettled.is_none() {
                return Ok(Ending::Recovered);
            }
            if Instant::now() >= deadline {
                let progress = unsettled.unwrap_or_default();
                let failures = if progress.settled() { 0 } else { failures };
                if let Some(ending) = self.stall(&progress, failures, unready.as_ref()).ending() {
                    return Ok(ending);
                }
                let startup = self.brief.spec.timeouts.startup();
                let late = self
                    .replicas
                    .live()
                    .any(|p| !p.was_ready && p.started.elapsed() > startup);
                if let Some(unready) = unready.as_ref().filter(|_| late) {
                    return Err(self.never_ready(unready).into());
                }
            }
            self.expire_silence(messages).await?;
            self.pause(Instant::now() + POLL).await?;
        }
    }

    fn stall(&self, progress: &Progress, failures: u32, unready: Option<&Unready>) -> Stall {
        let once_ready = |id| {
            self.replicas
                .get(id)
                .is_some_and(|process| process.was_ready)
        };
        Stall {
            timeout: self.scenario_timeout(),
            failures,
            delayed: progress.delayed && !progress.settled(),
            holder: progress
                .holder()
                .and_then(|id| self.replicas.number(ProcessId(id))),
            may_go_on: progress.extended || self.broker.expires_deliveries(),
            unready: unready.map(|Unready { process, why, .. }| {
                let blamed = process.filter(|id| once_ready(*id));
                (blamed.and_then(|id| self.replicas.number(id)), why.clone())
            }),
            starting: self.replicas.live().any(|process| !process.was_ready),
        }
    }

    /// Fast-forwards the retry that a consumer asks for by saying nothing.
    pub(super) async fn expire_silence(&mut self, messages: &[MessageId]) -> Result<()> {
        if !self.brief.spec.fast_forward || !self.broker.expires_deliveries() {
            return Ok(());
        }
        let due = self.patience() * 2 + std::time::Duration::from_millis(self.learned.ack_ms);
        let silent = self
            .relay
            .read(|s| !s.is_busy() && s.journal.last_traffic().elapsed() > due);
        let holder = self
            .unsettled(messages)
            .filter(|p| silent && !p.extended)
            .and_then(|p| p.holder());
        match holder {
            Some(process) => self.give_up(ProcessId(process)).await,
            None => Ok(()),
        }
    }

    /// Starts over with new processes and an empty queue, so that one stuck consumer or leftover
    /// message does not spoil every later scenario.
    pub(super) async fn reset(&mut self) -> Result<()> {
        self.wait_for_quiet(self.patience(), |_| false).await?;
        self.recount().await?;
        self.replicas.on_hold = true;
        let processes: Vec<_> = self.replicas.live().map(|process| process.id).collect();
        self.relay
            .update(|state| processes.iter().for_each(|id| state.fence(*id, false)));
        for process in processes {
            // The broker's real timeouts are no part of any scenario here.
            self.remove(process, false).await?;
            self.take_back(process, true).await?;
        }
        for source in self.relay.read(|state| state.sources()) {
            self.ask_broker(self.broker.discard(&source)).await?;
        }
        self.relay.update(|state| state.record_reset());
        self.replicas.on_hold = false;
        self.await_ready(Instant::now() + self.brief.spec.timeouts.startup())
            .await?;
        self.rebase();
        Ok(())
    }
}
