//! The requests of an attempt, and what came of each.

use std::collections::{BTreeMap, BTreeSet};

use crate::plan::MAX_STEPS;
use collider_history::{
    Entry, Event, History, Learned, ProcessId, Request, Role, Side, Signature, Step, events, until,
};

/// How often a request that is no step must come to count as polling.
const POLLS: usize = 3;

/// One request.
pub(crate) struct Trip<'a> {
    /// The index of its entry.
    pub at: usize,
    pub request: &'a Request,
    pub signature: Signature,
    /// `None` until the server has replied.
    pub reply: Option<Reply<'a>>,
    /// Whether a fault kept it, or its reply, from arriving.
    pub dropped: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Reply<'a> {
    /// The index of its entry.
    pub at: usize,
    pub error: Option<&'a str>,
    pub rows: Option<u64>,
}

impl<'a> Trip<'a> {
    pub fn error(&self) -> Option<&'a str> {
        self.reply?.error
    }

    pub fn succeeded(&self) -> bool {
        self.reply.is_some_and(|reply| reply.error.is_none())
    }

    /// Whether its sender has had the reply.
    pub fn was_heard(&self) -> bool {
        self.reply.is_some() && !self.dropped
    }
}

/// Requests, in order.
pub(crate) struct Trail<'a>(pub Vec<Trip<'a>>);

impl<'a> Trail<'a> {
    /// Those that the processes `who` made within these entries.
    pub fn of(entries: &'a [Entry], who: impl Fn(ProcessId) -> bool) -> Self {
        let (mut trips, mut places) = (Vec::<Trip>::new(), BTreeMap::new());
        for (at, event) in events(entries).enumerate() {
            match event {
                Event::Requested(request) if who(request.process) => {
                    places.insert(request.request, trips.len());
                    trips.push(Trip {
                        at,
                        request,
                        signature: Signature::of(request),
                        reply: None,
                        dropped: false,
                    });
                }
                Event::Replied {
                    request,
                    error,
                    rows,
                    ..
                } => {
                    if let Some(&place) = places.get(request) {
                        let (error, rows) = (error.as_deref(), *rows);
                        trips[place].reply = Some(Reply { at, error, rows });
                    }
                }
                Event::Dropped {
                    process,
                    step,
                    side: Side::Before | Side::After,
                } => {
                    let held = trips.iter_mut().rfind(|Trip { request, .. }| {
                        request.process == *process && request.step.as_ref() == Some(step)
                    });
                    if let Some(held) = held {
                        held.dropped = true;
                    }
                }
                _ => {}
            }
        }
        Self(trips)
    }

    /// Whether this step has been answered.
    pub fn has_done(&self, step: &Step) -> bool {
        let alike = || self.alike(&step.signature).filter(|trip| trip.was_heard());
        // The middle of so long a loop is not recorded.
        let is_far = step.occurrence as usize > MAX_STEPS;
        alike().count() >= step.occurrence as usize
            || (is_far && alike().any(|trip| trip.request.step.as_ref() == Some(&step.name)))
    }

    /// Whether every request of a fault-free attempt has been answered.
    pub fn is_finished(&self, learned: &Learned) -> bool {
        let mut requests = learned.steps.iter().filter(|step| is_request(step));
        !self.0.is_empty() && requests.all(|step| self.has_done(step))
    }

    /// Whether it asks the same again and again, as one does who waits for a lease or a lock.
    pub fn polls(&self, learned: &Learned) -> bool {
        let mut counts = BTreeMap::<_, usize>::new();
        let mut has_begun = false;
        self.0.iter().any(|Trip { signature, .. }| {
            let steps = learned.steps.iter();
            let usual = steps.filter(|step| step.signature == *signature).count();
            has_begun |= usual > 0;
            let count = counts.entry(signature).or_default();
            *count += usize::from(has_begun);
            *count >= if usual > 0 { usual + 1 } else { POLLS }
        })
    }

    pub fn has_failed(&self) -> bool {
        self.0.iter().any(|trip| trip.error().is_some())
    }

    /// Whether it shows a reason to stop short: an error, a rollback, or a number of rows that no
    /// fault-free message got.
    pub fn was_turned_away(&self, history: &History, learned: &Learned) -> bool {
        let is_step = |trip: &Trip| learned.steps.iter().any(|s| s.signature == trip.signature);
        let rolls_back = |trip: &Trip| trip.request.role == Role::Rollback && !is_step(trip);
        if self.has_failed() || self.0.iter().any(rolls_back) {
            return true;
        }
        let learning = until(&history.entries, |e| matches!(e, Event::Learned(_)));
        let fault_free = Trail::of(learning, |_| true);
        self.0.iter().filter(|trip| is_step(trip)).any(|trip| {
            let replies = fault_free.alike(&trip.signature).filter_map(|t| t.reply);
            let usual: BTreeSet<_> = replies.map(|reply| reply.rows).collect();
            trip.reply.is_some_and(|reply| !usual.contains(&reply.rows))
        })
    }

    fn alike(&self, signature: &Signature) -> impl Iterator<Item = &Trip<'a>> {
        (self.0.iter()).filter(move |trip| trip.signature == *signature)
    }
}

pub(crate) fn is_request(step: &Step) -> bool {
    matches!(step.signature, Signature::Request { .. })
}

/// Whether a request can leave something behind for others to see.
pub(crate) fn writes(signature: &Signature) -> bool {
    let Signature::Request {
        text,
        role,
        concludes,
        ..
    } = signature
    else {
        return false;
    };
    let statement = concludes.as_ref().unwrap_or(text);
    role.commits() && !statement.to_uppercase().starts_with("SELECT")
}
