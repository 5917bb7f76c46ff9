//! Reads the path that a consumer took after a scenario's last fault.

use std::collections::{BTreeMap, BTreeSet};

use collider_api::hash;

use crate::evidence::Evidence;
use crate::plan::likelihood::behind;
use crate::plan::name::detour_name;
use crate::trail::writes;
use collider_history::{
    ACK, Answer, Entry, Event, Injection, Learned, Observation, Occurrences, PeerError, ProcessId,
    Request, RequestId, Signature, Step, events,
};

/// What followed a fault.
#[derive(Default)]
pub(super) struct Recovery {
    /// Its steps, as if a fault-free message took them.
    pub path: Learned,
    /// Those that leave something behind which outlives their process.
    lasting: BTreeSet<String>,
    /// Those that a new process took before it had subscribed.
    pub at_start: BTreeSet<String>,
    /// The same for two scenarios with the same kinds of fault, the same lasting steps before each,
    /// and the same path with the same replies after the last.
    pub fingerprint: String,
}

impl Recovery {
    pub fn of(evidence: &Evidence) -> Self {
        let entries = evidence.entries;
        let is_mark = |e: &Entry| e.event == Event::Observed(Observation::Recovering);
        let start = entries.iter().rposition(is_mark).unwrap_or(entries.len());
        let mut reader = Reader::new(evidence);
        for (index, event) in events(entries).enumerate() {
            reader.hear(event, index > start);
        }
        let subscription = &evidence.scenario.subscription;
        let all = (evidence.struck(), subscription, reader.gist);
        Self {
            fingerprint: hash(&all, 16),
            ..reader.recovery
        }
    }

    /// How many lasting steps lie behind a point. To a crash, that is all that sets points apart.
    pub fn progress(&self, injection: &Injection) -> usize {
        let done = behind(&self.path, injection).iter();
        done.filter(|one| self.lasting.contains(&one.name)).count()
    }
}

struct Reader<'a, 'e> {
    evidence: &'e Evidence<'a>,
    /// Whether a commit may be missing from the history.
    is_blind: bool,
    recovery: Recovery,
    gist: Vec<String>,
    /// The requests with no reply yet, and the tables that were committed to meanwhile.
    asked: BTreeMap<RequestId, (&'a Request, BTreeSet<String>)>,
    starting: BTreeSet<ProcessId>,
    /// Those that are at work for another subscription, whose steps have scenarios of their own.
    elsewhere: BTreeSet<ProcessId>,
    publishes: Occurrences,
}

impl<'a, 'e> Reader<'a, 'e> {
    fn new(evidence: &'e Evidence<'a>) -> Self {
        let mut learning =
            (evidence.history.events()).take_while(|e| !matches!(e, Event::Learned(_)));
        Self {
            evidence,
            is_blind: !evidence.learned.unheld.is_empty()
                || learning.any(|e| matches!(e, Event::Unseen { .. })),
            recovery: Recovery::default(),
            gist: Vec::new(),
            asked: BTreeMap::new(),
            starting: BTreeSet::new(),
            elsewhere: BTreeSet::new(),
            publishes: Occurrences::default(),
        }
    }

    fn hear(&mut self, event: &'a Event, is_on_path: bool) {
        match event {
            Event::ProcessStarted { process, .. } => _ = self.starting.insert(*process),
            Event::Observed(Observation::Joined { process }) => _ = self.starting.remove(process),
            Event::Observed(Observation::Recovering) => self.gist.push("fault".into()),
            Event::Delivered {
                process,
                delivery,
                redelivered,
                ..
            } => {
                self.starting.remove(process);
                match self.evidence.is_own(*delivery) {
                    true => self.elsewhere.remove(process),
                    false => self.elsewhere.insert(*process),
                };
                self.gist.push(format!("delivered {redelivered}"));
            }
            Event::Requested(request) => {
                let tables = BTreeSet::new();
                self.asked.insert(request.request, (request, tables));
            }
            Event::Committed { changes } => {
                let asked = self.asked.values_mut();
                for (_, tables) in asked.filter(|(one, _)| one.role.commits()) {
                    tables.extend(changes.iter().map(|change| change.collection.name()));
                }
            }
            Event::Replied {
                request,
                error,
                rows,
                ..
            } => {
                if let Some((request, tables)) = self.asked.remove(request) {
                    self.handle_reply(request, tables, &format!("{error:?} {rows:?}"), is_on_path);
                }
            }
            Event::Republished {
                process,
                route,
                errors,
                ..
            } => {
                self.gist.push(format!("published {route}"));
                if is_on_path && !self.elsewhere.contains(process) {
                    self.handle_publish(route, errors);
                }
            }
            Event::Settled {
                answer, process, ..
            } if *answer != Answer::Extend => {
                self.gist.push(format!("{answer:?}"));
                let is_on_path = !self.elsewhere.remove(process) && is_on_path;
                if is_on_path && *answer == Answer::Ack && self.evidence.learned.step(ACK).is_some()
                {
                    self.add(ACK, Signature::Ack, true, &[]);
                }
            }
            _ => {}
        }
    }

    fn handle_reply(
        &mut self,
        request: &Request,
        tables: BTreeSet<String>,
        reply: &str,
        is_on_path: bool,
    ) {
        let is_on_path = is_on_path && !self.elsewhere.contains(&request.process);
        let signature = Signature::of(request);
        // What looks like the idle consumer's own changes is not recorded.
        let may_be_unseen = match self.is_blind {
            true => request.role.commits(),
            false => !self.evidence.learned.background.is_empty() && writes(&signature),
        };
        let commits = request.companion.is_none() && !tables.is_empty();
        let lasts = commits || may_be_unseen || request.companion.is_some();
        let is_starting = self.starting.contains(&request.process);
        if (is_starting && !commits) || (!is_on_path && !lasts) {
            return;
        }
        self.gist.push(format!("{signature:?} {reply}"));
        let Some(name) = request.step.as_ref().filter(|_| is_on_path) else {
            return;
        };
        if is_starting {
            self.recovery.at_start.insert(name.clone());
        }
        if commits {
            self.recovery.path.commits.insert(name.clone(), tables);
        }
        self.add(name, signature, lasts, &request.errors);
    }

    fn handle_publish(&mut self, route: &str, errors: &[PeerError]) {
        let learned = self.evidence.learned;
        let signature = Signature::Publish {
            route: route.into(),
        };
        let occurrence = self.publishes.next(&signature);
        let usual = (learned.steps.iter())
            .find(|one| one.signature == signature && one.occurrence == occurrence);
        let name = usual.map(|step| step.name.clone());
        if let Some(name) = name.or_else(|| detour_name(learned, &signature, "publish", occurrence))
        {
            self.add(&name, signature, true, errors);
        }
    }

    fn add(&mut self, name: &str, signature: Signature, lasts: bool, errors: &[PeerError]) {
        let (path, usual) = (&mut self.recovery.path, self.evidence.learned);
        if path.step(name).is_some() {
            return;
        }
        let step = Step {
            name: name.into(),
            signature,
            occurrence: 1,
            stores: (usual.step(name)).map_or(path.commits.contains_key(name), |step| step.stores),
            after_ack: path.step(ACK).is_some(),
            by_child: false,
            errors: errors.to_vec(),
        };
        // An ack races with the step that follows it, so its place is the one that was learned.
        let is_later = |one: &Step| usual.step(&one.name).is_some_and(|step| step.after_ack);
        let place = path.steps.iter().position(is_later).filter(|_| name == ACK);
        path.steps.insert(place.unwrap_or(path.steps.len()), step);
        self.recovery.lasting.extend(lasts.then(|| name.to_owned()));
    }
}
