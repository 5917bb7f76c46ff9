//! Turns a scenario's events into the lanes and rows of a sequence diagram.

mod holds;
mod outgoing;
mod requests;

use std::collections::{BTreeMap, BTreeSet};

use collider_history::{
    ACK, Answer, Collection, Ending, Entry, Event, History, Learned, MessageId, Observation,
    ProcessId, Request, RequestId, Side, Try,
};

use super::fold::fold;
use super::wording::{answer_word, fault_words};
use super::{Lane, Reach, Row, Sequence, Shape};
use crate::report::index::Chapter;
use crate::text::Tone;

const RELEASED: &str = "released: ";

/// The story of a scenario, if its entries hold its traffic.
pub fn build(history: &History, chapter: &Chapter, (scenario, entries): Try) -> Option<Sequence> {
    let published = |entry: &Entry| match entry.event {
        Event::Published { message, .. } => Some(message),
        _ => None,
    };
    let first = entries.iter().position(|one| published(one).is_some())?;
    let entries = &entries[first..];
    let mut builder = Builder {
        history,
        chapter,
        struck: (history.learned()).map(|all| all.within(scenario.subscription.as_deref())),
        route: None,
        messages: entries.iter().filter_map(published).collect(),
        now_us: 0,
        rows: Vec::new(),
        copies: BTreeSet::new(),
        delivered: BTreeSet::new(),
        starting: BTreeSet::new(),
        requests: BTreeMap::new(),
        steps: Vec::new(),
        held: BTreeMap::new(),
        sent: BTreeMap::new(),
        publishing: None,
    };
    for entry in entries {
        builder.now_us = entry.at_us.saturating_sub(entries[0].at_us);
        builder.handle(&entry.event);
    }
    Some(builder.finish())
}

/// One end of a step, of one process.
type Point<'a> = (ProcessId, &'a str, Side);

struct Builder<'a> {
    history: &'a History,
    chapter: &'a Chapter,
    /// The steps of the subscription that the scenario strikes.
    struck: Option<&'a Learned>,
    /// The subscription that the next delivery is for, if the consumer has several.
    route: Option<&'a str>,
    messages: BTreeSet<MessageId>,
    now_us: u64,
    rows: Vec<Row>,
    copies: BTreeSet<MessageId>,
    delivered: BTreeSet<(MessageId, Option<&'a str>)>,
    /// The new processes that have had no delivery yet.
    starting: BTreeSet<ProcessId>,
    /// The requests that have no reply yet, with their latest rows.
    requests: BTreeMap<RequestId, (&'a Request, usize)>,
    /// The arrows that a trap could catch, with their rows.
    steps: Vec<(Point<'a>, usize)>,
    /// What is held for each process, and its row.
    held: BTreeMap<ProcessId, (Point<'a>, usize)>,
    /// How much has gone out to each place for each message.
    sent: BTreeMap<(&'a Collection, Option<MessageId>), usize>,
    /// The last row, while it is of a publish that only one of its two events has told.
    publishing: Option<(usize, PublishEvent)>,
}

/// Which event tells of a publish. One that names the message and goes downstream has both.
#[derive(Clone, Copy, PartialEq)]
enum PublishEvent {
    Republished,
    Sent,
}

impl<'a> Builder<'a> {
    fn handle(&mut self, event: &'a Event) {
        match *event {
            Event::Published { message } => {
                let is_new = self.copies.insert(message);
                let again = if is_new { "" } else { " again" };
                let label = self.about(message, "published") + again;
                self.push(Shape::Note(Lane::Broker), label, Tone::Normal);
            }
            Event::Withdrawn { message } => self.at_broker(message, "copy not kept"),
            Event::Returned { message, .. } => self.at_broker(message, "to be redelivered"),
            Event::Delivered {
                message,
                process,
                redelivered,
                ..
            } => {
                let route = self.route.take();
                let (verb, tone) = match (self.delivered.insert((message, route)), redelivered) {
                    (true, _) => ("deliver", Tone::Normal),
                    (false, true) => ("redeliver", Tone::Strong),
                    (false, false) => ("deliver again", Tone::Strong),
                };
                self.starting.remove(&process);
                let shape = arrow(Lane::Broker, self.lane(process), false);
                let to = route.map_or(String::new(), |route| format!(" to {route}"));
                self.push(shape, self.about(message, verb) + &to, tone);
            }
            Event::Answered {
                message,
                process,
                answer,
                indirect,
            } => {
                let covering = if indirect { ", cumulative" } else { "" };
                let label = self.about(message, answer_word(answer)) + covering;
                if answer == Answer::Ack {
                    self.steps
                        .push(((process, ACK, Side::Before), self.rows.len()));
                }
                let shape = arrow(self.lane(process), Lane::Broker, false);
                self.push(shape, label, Tone::Normal);
            }
            Event::Refused { message, process } => {
                let shape = arrow(Lane::Broker, self.lane(process), true);
                self.push(shape, self.about(message, "refused"), Tone::Doubtful);
            }
            Event::Republished {
                process, ref route, ..
            } => {
                self.publish(process, route, PublishEvent::Republished);
            }
            Event::Requested(ref request) => self.request(request),
            Event::Replied {
                request,
                ref error,
                rows,
                ..
            } => self.reply(request, error.as_deref(), rows),
            Event::Held {
                process,
                ref step,
                side,
            } => self.hold((process, step, side)),
            Event::Released { process } => self.resolve(process, Reach::Arrives),
            Event::Dropped {
                process,
                ref step,
                side,
            } => self.lose((process, step, side)),
            Event::Injected { fault, process } => {
                let label =
                    fault_words(fault, &self.name(&self.lane(process)), self.called(process));
                self.push(Shape::Banner, format!("{fault}: {label}"), Tone::Bad);
            }
            Event::ProcessEnded { process, exited } => {
                let label = if exited { "exits" } else { "gone" };
                self.push(Shape::Note(self.lane(process)), label, Tone::Doubtful);
            }
            Event::ProcessStarted { process, replica } => {
                self.starting.insert(process);
                let lane = Lane::Replica(replica);
                self.push(Shape::Note(lane), "new process", Tone::Normal);
            }
            Event::RequestsOmitted => {
                let label = "further requests were not recorded";
                self.push(Shape::Banner, label, Tone::Faint);
            }
            Event::ScenarioEnded { ref ending } => match &**ending {
                Ending::Recovered => {}
                Ending::Stuck(_) => self.push(Shape::Banner, "stuck", Tone::Bad),
                Ending::Undecided(why) => self.push(Shape::Banner, &why.reason, Tone::Doubtful),
            },
            Event::Observed(Observation::Blocked) => {
                let label = "a session waits for a lock";
                self.push(Shape::Note(Lane::Database), label, Tone::Normal);
            }
            Event::Observed(Observation::Routed {
                ref subscription, ..
            }) => self.route = Some(subscription),
            Event::Sent(ref sent) => self.send(sent),
            // The rest is the run's own bookkeeping.
            _ => {}
        }
    }

    fn push(&mut self, shape: Shape, label: impl Into<String>, tone: Tone) {
        let row = Row::new(self.now_us, shape, label.into(), tone);
        self.rows.push(row);
    }

    fn at_broker(&mut self, message: MessageId, what: &str) {
        let label = self.about(message, what);
        self.push(Shape::Note(Lane::Broker), label, Tone::Normal);
    }

    /// Numbers the message, if there is more than one.
    fn about(&self, message: MessageId, what: &str) -> String {
        match self.messages.iter().position(|known| *known == message) {
            None => format!("{what} (earlier)"),
            Some(_) if self.messages.len() == 1 => what.to_owned(),
            Some(index) => format!("{what} #{}", index + 1),
        }
    }

    fn lane(&self, process: ProcessId) -> Lane {
        Lane::Replica(*self.chapter.replicas.get(&process).unwrap_or(&process))
    }

    fn name(&self, lane: &Lane) -> String {
        match lane {
            Lane::Broker => self.history.setup.broker.to_string(),
            Lane::Replica(replica) => format!("replica {replica}"),
            Lane::Database => "database".to_owned(),
            Lane::Companion(name) => name.clone(),
        }
    }

    fn finish(mut self) -> Sequence {
        self.rows = fold(std::mem::take(&mut self.rows));
        let mut lanes = BTreeSet::from([Lane::Broker, Lane::Database]);
        for row in &self.rows {
            match &row.shape {
                Shape::Arrow { from, to, .. } => lanes.extend([from.clone(), to.clone()]),
                Shape::Note(lane) => lanes.extend([lane.clone()]),
                Shape::Banner => {}
            }
        }
        let named = |lane: &Lane| (lane.clone(), self.name(lane));
        Sequence {
            lanes: lanes.iter().map(named).collect(),
            rows: self.rows,
        }
    }
}

fn arrow(from: Lane, to: Lane, is_reply: bool) -> Shape {
    Shape::Arrow {
        from,
        to,
        reach: Reach::Arrives,
        is_reply,
    }
}

fn server(request: &Request) -> Lane {
    (request.companion.clone()).map_or(Lane::Database, Lane::Companion)
}
