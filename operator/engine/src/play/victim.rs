//! What can be done to a process that has been stopped at its point, and what must be waited for.

use std::time::Duration;

use anyhow::Result;
use collider_api::FaultKind;
use collider_history::{Awaited, MessageId, Observation};
use collider_judge::Rival;
use collider_wire::ProcessId;
use tokio::time::Instant;

use super::messages::Messages;
use super::supervisor::Supervisor;
use crate::broker::Accepted;
use crate::host::Order;
use crate::link::Link;
use crate::relay::Withheld;
use crate::waits::{LOOP, POLL};

/// A stopped process, and the message that it has in hand.
#[derive(Clone, Copy)]
pub struct Victim {
    pub process: ProcessId,
    pub subject: MessageId,
    /// When it was caught, and then when the fault began.
    pub since: Instant,
}

impl Victim {
    /// A fault against this process begins now.
    pub fn new(process: ProcessId, subject: MessageId) -> Self {
        Self {
            process,
            subject,
            since: Instant::now(),
        }
    }

    /// Waits for the subject's ack to overtake what is held, until there has been silence. A second
    /// worker may first have to log in to the database, which shows as no traffic at all.
    pub async fn linger(self, supervisor: &mut Supervisor<'_>) -> Result<()> {
        let (relay, waits) = (supervisor.relay.clone(), supervisor.waits());
        let silence = supervisor.silence(waits.linger());
        let replicas = supervisor.replicas.count();
        let limit = Instant::now() + waits.linger_limit(silence, replicas);
        while !relay.are_settled(&[self.subject]) {
            let is_connecting = relay.is_connecting(self.process, self.since);
            let activity = relay.activity();
            let quiet = !is_connecting && activity.last.elapsed() >= silence;
            // One of its requests is the held store.
            let asking = activity.requests_of(self.process) > 1;
            let is_over = quiet && (!asking || supervisor.database.has_blocked_session().await?);
            if is_over || Instant::now() >= limit {
                if is_over || supervisor.patient {
                    supervisor.stop_awaiting(Awaited::Ack);
                }
                break;
            }
            supervisor.pause(Instant::now() + POLL).await?;
        }
        Ok(())
    }

    pub async fn isolate(
        self,
        supervisor: &mut Supervisor<'_>,
        fault: FaultKind,
        withheld: Withheld,
    ) -> Result<()> {
        self.await_subscription(supervisor).await?;
        supervisor.relay.isolate(fault, self.process, withheld);
        let replicas = &supervisor.replicas;
        replicas.closed(self.process, Some(&Link::Broker)).await
    }

    /// A new process's poller can come to a step before that process has subscribed. To cut its
    /// link then would strike its start, which is another fault than the scenario names.
    async fn await_subscription(self, supervisor: &mut Supervisor<'_>) -> Result<()> {
        let deadline = Instant::now() + supervisor.waits().patience();
        while supervisor.replicas.starting().contains(&self.process)
            && !supervisor.relay.has_delivered_to(self.process)
            && Instant::now() < deadline
        {
            supervisor.replicas.mark_joiners().await?;
            supervisor.poll(POLL, deadline).await?;
        }
        Ok(())
    }

    pub async fn crash(self, supervisor: &mut Supervisor<'_>, fault: FaultKind) -> Result<()> {
        supervisor.relay.crash(fault, self.process);
        supervisor.replicas.retire(self.process, false).await
    }

    /// A replica that exits meanwhile stays away, as it could not start.
    pub async fn lose_database(self, supervisor: &mut Supervisor<'_>) -> Result<()> {
        supervisor.replicas.on_hold = true;
        supervisor.relay.bar_all(self.process);
        let order = Order::Close(Link::Database);
        supervisor.replicas.order_all(&order).await
    }

    pub async fn duplicate(
        self,
        supervisor: &mut Supervisor<'_>,
        messages: &Messages,
        copies: u32,
    ) -> Result<()> {
        let mut stored = false;
        for _ in 0..copies {
            supervisor.relay.announce_copy(self.process, self.subject);
            stored |= messages.offer(supervisor, self.subject).await? == Accepted::Stored;
        }
        if stored && supervisor.relay.caught().is_some() {
            let silence = supervisor.waits().duplicate();
            self.await_others(supervisor, silence).await?;
        }
        supervisor.relay.release();
        Ok(())
    }

    /// Lets the stopped attempt run to its end. A publish is part of it, or else the link's return
    /// would race with that.
    pub async fn finish_attempt(self, supervisor: &mut Supervisor<'_>) -> Result<()> {
        let relay = supervisor.relay.clone();
        relay.release();
        let ack_follows_work = !supervisor.learned.steps.iter().any(|step| step.after_ack);
        let finished = || {
            (relay.has_finished(self.process) && !relay.may_publish(self.process))
                || (ack_follows_work && relay.has_answered_in_vain(self.process))
        };
        let silence = supervisor.silence(supervisor.waits().patience());
        supervisor.wait_for_quiet(silence, &finished).await?;
        if !finished() {
            supervisor.stop_awaiting(Awaited::Attempt);
        }
        Ok(())
    }

    /// Waits for the redelivery, and for another replica to work on it.
    pub async fn await_rival(self, supervisor: &mut Supervisor<'_>) -> Result<()> {
        let (relay, waits) = (supervisor.relay.clone(), supervisor.waits());
        let redelivered =
            || relay.playing(|playing| playing.rival() != Rival::Absent) == Some(true);
        let deadline = Instant::now() + waits.scenario;
        while !redelivered() && !relay.are_settled(&[self.subject]) {
            if Instant::now() >= deadline {
                return Ok(());
            }
            // An earlier fault may have cost the others their lives. A join then disturbs nobody.
            supervisor.replicas.on_hold &= supervisor.replicas.live().count() > 1;
            supervisor.poll(POLL, deadline).await?;
        }
        // After the ack there is no redelivery, but another replica's poller may find the work.
        let silence = match redelivered() {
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
        let returns = relay.returns(messages);
        let in_hand = || {
            !relay.are_settled(messages)
                && relay.caught().is_none()
                && relay.returns(messages) < returns + LOOP
        };
        while supervisor.broker.rebalances()
            && supervisor.replicas.live().any(|p| p.id != self.process)
            && in_hand()
            && Instant::now() < deadline
        {
            supervisor.pause(deadline).await?;
        }
        relay.rejoin(self.process);
        Ok(())
    }

    /// Waits until another replica has done with a copy of the message, or can get no further
    /// without the held one. The `usual` silence ends that, unless it has yet to meet the held one.
    async fn await_others(self, supervisor: &mut Supervisor<'_>, usual: Duration) -> Result<()> {
        let (relay, waits, began) = (supervisor.relay.clone(), supervisor.waits(), Instant::now());
        let returns = relay.returns(&[self.subject]);
        loop {
            let activity = relay.activity();
            let asking = activity.requests() > activity.requests_of(self.process);
            let progress = relay.progress(self.subject);
            let is_due = progress.awaits_others_than(self.process.0);
            let is_finished =
                |rival: &ProcessId| *rival != self.process && relay.has_finished(*rival);
            let is_over = supervisor.replicas.ids().iter().any(is_finished)
                || (!is_due && !supervisor.learned.works_after_ack())
                || progress.returns > returns;
            let rival = supervisor.relay.playing(|playing| playing.rival());
            let silence = match rival.unwrap_or(Rival::Absent) {
                Rival::Working => supervisor.silence(waits.rival()),
                // What has ended is an attempt at an earlier copy, such as one that was republished.
                Rival::Absent if is_due => supervisor.silence(usual),
                _ if is_over => return Ok(()),
                Rival::Absent => supervisor.silence(usual),
                Rival::Arrived => usual,
            };
            if asking && supervisor.database.has_blocked_session().await? {
                relay.observe(Observation::Blocked);
                return Ok(());
            }
            if (!asking && relay.activity().last.elapsed() >= silence)
                || began.elapsed() >= (silence * 2).min(waits.scenario)
            {
                supervisor.stop_awaiting(Awaited::Rival);
                return Ok(());
            }
            supervisor.pause(Instant::now() + POLL).await?;
        }
    }
}
