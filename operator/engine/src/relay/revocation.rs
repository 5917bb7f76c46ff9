//! The relay's part in having the broker take a delivery back on a live connection.

use collider_api::FaultKind;
use collider_history::{DELIVERY, Event, MessageId, Observation, Side};
use collider_wire::{ConnectionId, Content, Delivery, ProcessId};

use super::interpret::Reading;
use super::shared::Relay;
use super::state::{State, Wait, Withheld};

#[derive(Default)]
pub(super) struct Revocation {
    /// The latest delivery of the attempt that is followed.
    target: Option<(ConnectionId, Delivery)>,
    /// The way in which it is to be taken back, until the broker has been asked.
    pending: Option<String>,
    /// Whether the broker has been asked, on the victim's own connection.
    is_asked: bool,
    /// Whether the frame that tells the victim waits.
    pub keeps_notice: bool,
    is_told: bool,
    /// The ways that every fault-free delivery has had.
    ways: Option<Vec<String>>,
}

impl State {
    /// Notes a delivery that the relay has read. That of the subject is a point to be caught at.
    pub(super) fn note_delivery(
        &mut self,
        id: ConnectionId,
        message: MessageId,
        delivery: &Delivery,
        out: &mut Reading,
    ) {
        let subscription = self.subscriptions.name(&delivery.source).map(String::from);
        if !self.steps.is_learned() {
            let dialect = self.dialect_of(id);
            let own = dialect.map_or(&[][..], |one| one.lock().revocations(id, delivery));
            let all = || own.iter().map(|way| (*way).to_owned()).collect();
            let ways = self.revocation.ways.get_or_insert_with(all);
            ways.retain(|way| own.contains(&way.as_str()));
            self.journal.setup_mut().revocations.clone_from(ways);
        } else if self.steps.follows(&(message, subscription)) {
            let bare = Delivery {
                content: Content::default(),
                ..delivery.clone()
            };
            self.revocation.target = Some((id, bare));
            out.points.push((DELIVERY.into(), Side::After));
        }
    }

    pub(super) fn handle_revoked(&mut self, process: ProcessId) {
        self.revocation.is_told = true;
        let told = Observation::Revoked { process: process.0 };
        self.journal.record(Event::Observed(told));
    }

    fn ask_to_revoke(&mut self, id: ConnectionId) -> Option<Vec<u8>> {
        let (_, delivery) = self.revocation.target.as_ref().filter(|one| one.0 == id)?;
        let way = self.revocation.pending.as_ref()?;
        let bytes = self.dialect_of(id)?.lock().revoke(id, delivery, way)?;
        (self.revocation.pending, self.revocation.is_asked) = (None, true);
        Some(bytes)
    }
}

impl Relay {
    /// Begins to take back the subject's delivery, which it returns with the process that has it, and
    /// keeps redeliveries back. If that delivery is held, so is the notice, until [`Relay::pass_notice`].
    pub(crate) fn revoke(&self, victim: ProcessId, way: &str) -> Option<(ProcessId, Delivery)> {
        let target = self.update(|state| {
            let (id, delivery) = state.revocation.target.clone()?;
            let holder = state.connections.get(&id).map_or(victim, |one| one.process);
            state.inject(FaultKind::Revoke, holder);
            state.withheld = Withheld::All;
            let keeps_notice = state.held_frame().is_some_and(|held| held.1 == DELIVERY);
            let own = &mut state.revocation;
            (own.pending, own.keeps_notice) = (Some(way.into()), keeps_notice);
            (own.is_asked, own.is_told) = (false, false);
            Some((holder, delivery))
        });
        self.revoking.send_replace(true);
        target
    }

    pub(crate) fn keeps_notice(&self) -> bool {
        self.read(|state| state.revocation.keeps_notice)
    }

    /// Whether the notice is held, or is bound to come right behind the delivery.
    pub(crate) fn is_notice_ready(&self) -> bool {
        self.read(|state| {
            let all = state.connections.values();
            let mut held = all.flat_map(|one| one.held.iter().flatten());
            state.revocation.is_asked || held.any(|held| held.wait == Wait::Notice)
        })
    }

    pub(crate) fn pass_notice(&self) {
        self.update(|state| state.revocation.keeps_notice = false);
    }

    /// Whether the notice has passed.
    pub(crate) fn has_revoked(&self) -> bool {
        self.read(|state| state.revocation.is_told)
    }

    pub(crate) fn end_revocation(&self) {
        self.revoking.send_replace(false);
        self.update(|state| state.revocation.pending = None);
    }

    /// Waits until something is to be sent to the broker in the name of this connection's client.
    pub(super) async fn interjection(&self, id: ConnectionId) -> Vec<u8> {
        // The sender is in `self`, so this cannot fail.
        let _ = self.revoking.subscribe().wait_for(|is_on| *is_on).await;
        self.once(|state| state.ask_to_revoke(id)).await
    }
}
