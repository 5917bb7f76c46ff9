//! Sends a stopped process SIGTERM, and sees it out.

use std::cell::Cell;
use std::time::Duration;

use anyhow::Result;
use collider_api::FaultKind;
use collider_history::{Awaited, MessageId, Observation};
use collider_judge::{Reaction, reaction};
use collider_wire::ProcessId;
use tokio::time::Instant;

use super::counting::Effects;
use super::supervisor::Supervisor;
use super::victim::Victim;
use crate::link::Link;
use crate::relay::Withheld;

/// Holds the victim's step until it has had time to act on the signal, lets it go on, and ends it
/// once it has exited or done its work.
pub async fn terminate(
    victim: Victim,
    supervisor: &mut Supervisor<'_>,
    effects: &mut Effects,
    messages: &[MessageId],
) -> Result<()> {
    let (relay, waits, process) = (supervisor.relay.clone(), supervisor.waits(), victim.process);
    let known = relay.ask(|_, history| reaction(history));
    let was_connected = Cell::new(false);
    // A connection that carries one delivery ends whether or not the process is leaving.
    let stays_connected = !supervisor.broker.pushes();
    let about_to = || {
        was_connected.set(stays_connected && relay.is_connected(process, Some(&Link::Broker)));
        relay.inject(FaultKind::Terminate, process);
    };
    supervisor.replicas.terminate(process, &about_to).await?;
    let mut departure = Departure {
        process,
        was_connected: was_connected.get(),
        signalled: Instant::now(),
        seen: false,
    };
    // With its work and its ack behind it, it has no step to hold, and may shut down freely.
    let is_through = relay.are_settled(messages) && !relay.holds_frame();
    if is_through && !supervisor.learned.works_after_ack() {
        relay.release();
    }
    let is_graceful =
        supervisor.is_graceful == Some(true) && supervisor.replicas.host.signals_directly();
    let is_open = || {
        relay
            .unsettled(messages)
            .is_some_and(|one| one.returns == 0)
    };
    let was_open = is_open();
    let has_left = (departure.comes(supervisor, waits.signal(known, is_graceful))).await?;
    if !has_left {
        supervisor.stop_awaiting(Awaited::Reaction);
    }
    if was_open && (has_left || !is_open()) {
        supervisor.is_graceful = Some(false);
    } else if was_open && known != Reaction::Unknown {
        supervisor.is_graceful.get_or_insert(true);
    }
    relay.release();
    if known == Reaction::Unknown && !departure.comes(supervisor, waits.long_silence()).await? {
        supervisor.stop_awaiting(Awaited::Shutdown);
    }

    // Once the work is done, the rest of the grace period can change nothing.
    let deadline = Instant::now() + waits.startup;
    let exited = loop {
        departure.look(supervisor);
        if supervisor.replicas.host.exit(process).is_some() {
            break true;
        }
        let mut done = relay.are_settled(messages) && !relay.activity().is_busy();
        for &message in messages {
            done = done
                && effects
                    .completes(supervisor, message, Duration::ZERO)
                    .await?;
        }
        if done || Instant::now() >= deadline {
            break false;
        }
        supervisor.pause(deadline).await?;
    };
    relay.withhold(Withheld::All);
    supervisor.replicas.retire(process, exited).await
}

/// The sure sign that a process has acted on SIGTERM: it exits, or leaves the broker.
struct Departure {
    process: ProcessId,
    was_connected: bool,
    signalled: Instant,
    seen: bool,
}

impl Departure {
    /// Whether it comes within this time of the signal.
    async fn comes(&mut self, supervisor: &mut Supervisor<'_>, time: Duration) -> Result<bool> {
        let deadline = self.signalled + time;
        while !self.look(supervisor) && Instant::now() < deadline {
            supervisor.pause(deadline).await?;
        }
        Ok(self.seen)
    }

    /// Whether it has come. The history gets it the first time.
    fn look(&mut self, supervisor: &Supervisor<'_>) -> bool {
        let (relay, process) = (&supervisor.relay, self.process);
        let has_left = supervisor.replicas.host.exit(process).is_some()
            || (self.was_connected && !relay.is_connected(process, Some(&Link::Broker)));
        if has_left && !std::mem::replace(&mut self.seen, true) {
            relay.observe(Observation::Left { process: process.0 });
        }
        self.seen
    }
}
