//! What can be done to a process that has been stopped at its point, and what must be waited for.

use std::cell::Cell;
use std::time::Duration;

use anyhow::Result;
use collider_judge::{Event, MessageId};
use collider_resources::FaultKind;
use collider_wire::ProcessId;
use tokio::time::Instant;

use super::effects::Effects;
use super::messages::Messages;
use super::supervisor::Supervisor;
use crate::broker::Accepted;
use crate::link::Link;
use crate::moves::Trap;
use crate::relay::{Relay, State};
use crate::waits::{LOOP, POLL, SIGNAL};

/// A stopped process, and the message that it has in hand.
#[derive(Clone, Copy)]
pub struct Victim {
    pub process: ProcessId,
    pub subject: MessageId,
    /// How often that had been delivered when the fault began.
    deliveries: u32,
    /// When it was caught, and then when the fault began.
    pub since: Instant,
}

impl Victim {
    /// A fault against this process begins now.
    pub fn new(relay: &Relay, process: ProcessId, subject: MessageId) -> Self {
        Self {
            process,
            subject,
            deliveries: relay.read(|state| state.journal.progress(subject).deliveries),
            since: Instant::now(),
        }
    }

    /// Waits for the subject's ack to overtake what is held, until there has been `silence`. A
    /// second worker may first have to log in to the database, which shows as no traffic at all.
    pub async fn linger(self, supervisor: &mut Supervisor<'_>, silence: Duration) -> Result<()> {
        let limit = Instant::now() + silence + supervisor.waits().patience();
        loop {
            let until = supervisor.relay.read(|state| {
                let quiet = state.journal.last_traffic() + silence;
                let until = match state.is_connecting(self.process, self.since) {
                    true => limit,
                    false => quiet.min(limit),
                };
                (!state.journal.settled(&[self.subject])).then_some(until)
            });
            match until.filter(|until| Instant::now() < *until) {
                Some(until) => supervisor.pause(until).await?,
                None => return Ok(()),
            }
        }
    }

    pub async fn isolate(
        self,
        supervisor: &Supervisor<'_>,
        fault: FaultKind,
        withhold: bool,
    ) -> Result<()> {
        self.inject(&supervisor.relay, fault, |state| {
            state.withhold(withhold);
            state.isolate(self.process);
        });
        let replicas = &supervisor.replicas;
        replicas.closed(self.process, Some(&Link::Broker)).await
    }

    pub async fn crash(self, supervisor: &mut Supervisor<'_>) -> Result<()> {
        self.inject(&supervisor.relay, FaultKind::Crash, |state| {
            state.withhold(true);
            state.fence(self.process, false);
        });
        supervisor.replicas.retire(self.process, false).await
    }

    pub fn cut_database(self, relay: &Relay, bar: bool, trap: Option<Trap>) {
        self.inject(relay, FaultKind::DatabaseDisconnect, |state| {
            state.cut_database(self.process, bar);
            state.release();
            state.arm(self.subject, trap);
            state.begin_attempt();
        });
    }

    pub async fn terminate(
        self,
        supervisor: &mut Supervisor<'_>,
        effects: &mut Effects,
        messages: &[MessageId],
    ) -> Result<()> {
        let relay = supervisor.relay.clone();
        let connections = |state: &State| state.open_connections(self.process, None);
        let before = Cell::new(0);
        let about_to = || {
            self.inject(&relay, FaultKind::Terminate, |state| {
                before.set(connections(state));
            });
        };
        (supervisor.replicas.terminate(self.process, &about_to)).await?;
        // With its work and its ack behind it, it has no step to hold, and may shut down freely.
        let is_through =
            relay.read(|state| state.journal.settled(messages) && !state.holds_frame());
        if is_through && !supervisor.learned.works_after_ack() {
            relay.update(State::release);
        }
        (supervisor.wait(SIGNAL, |state| connections(state) < before.get())).await?;
        relay.update(State::release);

        // Once the work is done, the rest of the grace period can change nothing.
        let deadline = Instant::now() + supervisor.waits().startup;
        let exited = loop {
            if supervisor.replicas.host.exit(self.process).is_some() {
                break true;
            }
            let mut done = relay.read(|state| state.journal.settled(messages) && !state.is_busy());
            for &message in messages {
                done = done && effects.has_effect(supervisor, message).await?;
            }
            if done || Instant::now() >= deadline {
                break false;
            }
            supervisor.pause(deadline).await?;
        };
        relay.update(|state| state.withhold(true));
        supervisor.replicas.retire(self.process, exited).await
    }

    pub async fn duplicate(
        self,
        supervisor: &mut Supervisor<'_>,
        messages: &Messages,
        copies: u32,
    ) -> Result<()> {
        let mut stored = false;
        for _ in 0..copies {
            self.inject(&supervisor.relay, FaultKind::DuplicatePublish, |state| {
                if state.journal.settled(&[self.subject]) {
                    state.release();
                }
            });
            stored |= messages.offer(supervisor, self.subject).await? == Accepted::Stored;
        }
        if stored && supervisor.relay.read(State::caught).is_some() {
            let silence = supervisor.waits().duplicate();
            self.await_others(supervisor, silence).await?;
        }
        supervisor.relay.update(State::release);
        Ok(())
    }

    /// Lets the stopped attempt run to its end.
    pub async fn finish_attempt(self, supervisor: &mut Supervisor<'_>) -> Result<()> {
        supervisor.relay.update(State::release);
        let ack_follows_work = !supervisor.learned.steps.iter().any(|step| step.after_ack);
        let finished = |state: &State| {
            state.finished_attempt(self.process)
                || (ack_follows_work && state.answered_in_vain(self.process))
        };
        let silence = supervisor.waits().patience();
        supervisor.wait_for_quiet(silence, finished).await
    }

    /// Waits for the redelivery, and for another replica to work on it.
    pub async fn await_rival(self, supervisor: &mut Supervisor<'_>) -> Result<()> {
        let waits = supervisor.waits();
        let redelivered =
            |state: &State| state.journal.progress(self.subject).deliveries > self.deliveries;
        let moved = |state: &State| redelivered(state) || state.journal.settled(&[self.subject]);
        if !supervisor.wait(waits.scenario, moved).await? {
            return Ok(());
        }
        // After the ack there is no redelivery, but another replica's poller may find the work.
        let silence = match supervisor.relay.read(redelivered) {
            true => waits.rival(),
            false => waits.patience(),
        };
        self.await_others(supervisor, silence).await
    }

    /// Ends the isolation. Where a replica that joins makes the others drop a redelivery half done,
    /// that would be a second fault that nobody predicted, so it waits until they have settled it.
    pub async fn rejoin(
        self,
        supervisor: &mut Supervisor<'_>,
        messages: &[MessageId],
    ) -> Result<()> {
        let relay = supervisor.relay.clone();
        let deadline = Instant::now() + supervisor.waits().rejoining();
        let returns = relay.read(|state| state.journal.returns(messages));
        let in_hand = |state: &State| {
            !state.journal.settled(messages)
                && state.caught().is_none()
                && state.journal.returns(messages) < returns + LOOP
        };
        while supervisor.broker.rebalances()
            && supervisor.replicas.live().any(|p| p.id != self.process)
            && relay.read(in_hand)
            && Instant::now() < deadline
        {
            supervisor.pause(deadline).await?;
        }
        relay.update(|state| state.rejoin(self.process));
        Ok(())
    }

    /// Waits until another replica has done with a copy of the message, or can get no further
    /// without the held one.
    async fn await_others(self, supervisor: &mut Supervisor<'_>, silence: Duration) -> Result<()> {
        let relay = supervisor.relay.clone();
        let limit = Instant::now() + (silence * 2).min(supervisor.waits().scenario);
        let returns = relay.read(|state| state.journal.returns(&[self.subject]));
        loop {
            let asking = relay.read(|state| state.is_busy_besides(self.process));
            let over = relay.read(|state| {
                let mut rivals = supervisor.replicas.live().filter(|p| p.id != self.process);
                let progress = state.journal.progress(self.subject);
                let working = asking || state.journal.last_traffic().elapsed() < silence;
                rivals.any(|rival| state.finished_attempt(rival.id))
                    || (!progress.awaits_others_than(self.process.0)
                        && !supervisor.learned.works_after_ack())
                    || progress.returns > returns
                    || !working
            });
            let blocked = asking && supervisor.store.has_blocked_session().await?;
            if over || blocked || Instant::now() >= limit {
                return Ok(());
            }
            supervisor.pause(Instant::now() + POLL).await?;
        }
    }

    /// Records the fault and applies it, with no frame between the two.
    fn inject(self, relay: &Relay, fault: FaultKind, apply: impl FnOnce(&mut State)) {
        relay.update(|state| {
            let process = self.process.0;
            state.journal.record(Event::Injected { fault, process });
            apply(state);
        });
    }
}
