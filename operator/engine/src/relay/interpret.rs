//! Turns a frame's events into history: some when the relay sees it, some when it is passed on.

use collider_history::{ACK, Event, MessageId, RequestId, Side, Signature};
use collider_wire::{self as wire, ConnectionId, Disposition, ProcessId};

use super::receipts::fate;
use super::recognize::MessageMatcher;
use super::requests::peer_errors;
use super::state::State;
use super::transactions::Staged;

/// What one frame's events add up to.
#[derive(Default)]
pub(super) struct Reading {
    /// The ends of steps that it is.
    pub points: Vec<(String, Side)>,
    pub delivers: Option<MessageId>,
    pub joins: bool,
    /// The request that it is, if that has been recorded.
    pub request: Option<RequestId>,
    pub revokes: bool,
    pub on_arrival: Vec<(Option<MessageId>, wire::Event)>,
}

impl State {
    pub(super) fn recognize(&self, content: &wire::Content) -> Option<&MessageMatcher> {
        self.known.iter().rfind(|matcher| matcher.matches(content))
    }

    /// Records what is true as soon as the relay has seen an event.
    pub(super) fn interpret(
        &mut self,
        from: (ConnectionId, ProcessId),
        mut event: wire::Event,
        out: &mut Reading,
    ) {
        let (id, process) = from;
        let Some(connection) = self.connections.get_mut(&id) else {
            return;
        };
        if let wire::Event::Publish { .. } | wire::Event::Outbound(_) = event {
            out.on_arrival.push((None, event.clone()));
        }
        let (steps, journal) = (&mut self.steps, &mut self.journal);
        steps.listen_to(process, &self.receipts);
        match event {
            wire::Event::Joining => out.joins = true,
            wire::Event::Leaving => self.dismiss(process),
            wire::Event::Request(asked) => {
                connection.unused_since = None;
                let companion = connection.link.companion().map(String::from);
                let (requests, errors) = (&mut self.requests, asked.errors);
                let Some(request) = requests.handle_request(from, companion, asked, steps, journal)
                else {
                    return;
                };
                out.request = Some(request.request);
                self.check_database(id, &request);
                self.note_errors(request.step.as_ref(), errors);
                if self.trap.is_some() && self.trap == request.step.clone().zip(Some(Side::During))
                {
                    self.committing = Some(from);
                }
                out.points
                    .extend(request.step.clone().map(|step| (step, Side::Before)));
            }
            wire::Event::Reply(reply) => {
                let step = self.requests.handle_reply(id, reply, steps, journal);
                if self.trap.as_ref().map(|trap| &trap.0) == step.as_ref() {
                    self.committing = None;
                }
                out.points.extend(step.map(|step| (step, Side::After)));
            }
            wire::Event::Settle(ref settle) => {
                let covered = self.receipts.handle_answer(process, settle, journal);
                if settle.disposition == Disposition::Ack
                    && covered.iter().any(|route| steps.follows(route))
                    && let Some(step) = steps.identify(&Signature::Ack, ACK)
                {
                    out.points.push((step.clone(), Side::Before));
                    if settle.awaits_reply {
                        connection.acking = Some(step);
                    } else {
                        out.points.push((step, Side::After));
                    }
                }
                if !settle.awaits_reply {
                    out.on_arrival.push((None, event));
                }
            }
            wire::Event::SettleReply { covers, accepted } if accepted => {
                let receipts = &mut self.receipts;
                let covered = receipts.handle_settled(process, &covers, Disposition::Ack, journal);
                if covered.iter().any(|route| steps.follows(route)) {
                    let step = connection.acking.take();
                    out.points.extend(step.map(|step| (step, Side::After)));
                }
            }
            wire::Event::SettleReply { covers, .. } => {
                self.receipts.handle_refusal(process, &covers, journal);
            }
            wire::Event::Released { scope } => self.receipts.handle_release(&scope, journal),
            wire::Event::Delivery(ref delivery) => {
                if let Some(message) = self
                    .recognize(&delivery.content)
                    .map(MessageMatcher::message)
                {
                    self.note_delivery(id, message, delivery, out);
                    out.delivers = Some(message);
                    out.on_arrival.push((out.delivers, event));
                }
            }
            wire::Event::Publish {
                ref mut route,
                ref content,
                errors,
                ..
            } => {
                let Some(matcher) = self.recognize(content) else {
                    return;
                };
                let message = matcher.message();
                *route = matcher.mask(route);
                let signature = Signature::Publish {
                    route: route.clone(),
                };
                if self.steps.is_subject(message)
                    && let Some(step) = self.steps.identify(&signature, "publish")
                {
                    self.note_errors(Some(&step), errors);
                    out.points
                        .extend([(step.clone(), Side::Before), (step, Side::After)]);
                }
                out.on_arrival.push((Some(message), event));
            }
            wire::Event::Revoked => {
                out.revokes = true;
                out.on_arrival.push((None, event));
            }
            wire::Event::Staged { .. } => out.on_arrival.push((None, event)),
            wire::Event::Concluded {
                transaction,
                committed,
            } => self.conclude(process, &transaction, committed),
            wire::Event::Outbound(_) => {}
        }
    }

    fn note_errors(&mut self, step: Option<&String>, errors: &'static [wire::Transient]) {
        if self.trap.as_ref().is_some_and(|trap| Some(&trap.0) == step) {
            self.offered = errors;
        }
    }

    /// Records what is true once a frame is on its way.
    pub(super) fn arrive(
        &mut self,
        from: (ConnectionId, ProcessId),
        events: Vec<(Option<MessageId>, wire::Event)>,
    ) {
        let (process, mut within) = (from.1, None);
        for event in events {
            if let Some(connection) = self.connections.get_mut(&from.0) {
                connection.has_delivered |= matches!(event.1, wire::Event::Delivery(_));
                connection.unconfirmed = match event.1 {
                    wire::Event::Settle(_) => true,
                    wire::Event::Delivery(_) => false,
                    _ => connection.unconfirmed,
                };
            }
            match event {
                (Some(message), wire::Event::Delivery(delivery)) => {
                    if let Some(receipt) = delivery.receipt.as_ref().filter(|r| !r.connection_bound)
                    {
                        let position = receipt.position;
                        self.journal.record(Event::Located { message, position });
                    }
                    let subscription = self.subscriptions.name(&delivery.source);
                    let route = (message, subscription.map(String::from));
                    self.steps.handle_delivery(&route);
                    self.receipts
                        .handle_delivery(from, route, &delivery, &mut self.journal);
                    self.served.insert(process);
                    if self.source.is_none() && !self.journal.oracle().is_preparing() {
                        self.source = Some(delivery.source.clone());
                    }
                    if !self.sources.contains(&delivery.source) {
                        self.sources.push(delivery.source);
                    }
                }
                (
                    Some(message),
                    wire::Event::Publish {
                        route,
                        content,
                        fate: bound_for,
                        errors,
                        ..
                    },
                ) => {
                    let matcher = self.recognize(&content);
                    let whole = matcher.is_some_and(|one| one.is_carried_by(&content));
                    self.journal.record(Event::Republished {
                        message,
                        process: process.0,
                        route: route.into(),
                        fate: fate(bound_for),
                        whole,
                        errors: peer_errors(errors).into(),
                    });
                }
                (_, wire::Event::Settle(settle)) => {
                    let (receipts, journal) = (&mut self.receipts, &mut self.journal);
                    receipts.handle_settled(process, &settle.covers, settle.disposition, journal);
                }
                (_, wire::Event::Outbound(outbound)) => self.handle_outbound(from, &outbound),
                (_, wire::Event::Revoked) => self.handle_revoked(process),
                (_, wire::Event::Staged { transaction }) => within = Some(transaction),
                (_, publish) if let Some(transaction) = within.clone() => {
                    self.staged.push(Staged {
                        transaction,
                        process,
                        publish,
                    });
                }
                (_, event) => self.handle_published(process, &event),
            }
        }
    }

    pub(super) fn lose(
        &mut self,
        process: ProcessId,
        events: Vec<(Option<MessageId>, wire::Event)>,
    ) {
        for (_, event) in events {
            if let wire::Event::Delivery(delivery) = event {
                self.receipts.handle_unheard(process, delivery);
            }
        }
    }
}
