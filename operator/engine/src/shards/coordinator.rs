//! Decides which shard plays what, and keeps the run's status.

use std::collections::{BTreeMap, BTreeSet};

use collider_api::{Bookmark, ExperimentSpec, FaultKind, Reason, RunPhase, Verdict};
use collider_history::Finding;
use collider_judge::Strategy;
use futures::{StreamExt, stream};
use tokio::sync::mpsc::UnboundedSender;
use tokio::time::{Instant, timeout_at};

use super::failed_fast;
use super::joining::join;
use super::line::{Call, ChapterPlan, FarEnd, Line, Reply, ScenarioReport};
use super::searching::Searching;
use crate::run::Finished;
use crate::status::Status;
use crate::waits::Waits;

pub struct Coordinator {
    pub strategy: Strategy,
    pub resume: Option<Bookmark>,
    spec: ExperimentSpec,
    status: Status,
    ends: Vec<FarEnd>,
    seats: Vec<Seat>,
    /// Each scenario that any shard has planned, and whether one has claimed it.
    planned: BTreeMap<String, bool>,
    /// The kinds that the consumer has not recovered from, each with its chapter.
    stuck: BTreeSet<(usize, FaultKind)>,
    searching: Option<Searching>,
    began: Instant,
}

/// What the coordinator knows of a shard.
struct Seat {
    replies: UnboundedSender<Reply>,
    chapter: usize,
    state: State,
}

enum State {
    /// Starting, learning, playing its plan or counting.
    Busy,
    /// For a scenario of the search.
    Waiting,
    /// Playing one that has this many faults.
    Searching(usize),
    Done(Box<Finished>),
}

impl Coordinator {
    /// With a line for each shard.
    pub fn new(spec: &ExperimentSpec, status: Status) -> (Self, Line, Vec<Line>) {
        let (own, end) = Line::new();
        let (others, ends): (_, Vec<_>) = (1..spec.shards()).map(|_| Line::new()).unzip();
        let coordinator = Self {
            strategy: Strategy::default(),
            resume: None,
            spec: spec.clone(),
            status,
            ends: [end].into_iter().chain(ends).collect(),
            seats: Vec::new(),
            planned: BTreeMap::new(),
            stuck: BTreeSet::new(),
            searching: None,
            began: Instant::now(),
        };
        (coordinator, own, others)
    }

    /// Answers the shards until all are over or one is lost, and gives the verdict.
    pub async fn serve(mut self) -> Finished {
        self.began = Instant::now();
        let mut calls = stream::SelectAll::new();
        for (shard, mut end) in self.ends.drain(..).enumerate() {
            let own = stream::poll_fn(move |context| end.calls.poll_recv(context));
            let own = own.map(Some).chain(stream::iter([None]));
            calls.push(own.map(move |call| (shard, call)));
            self.seats.push(Seat {
                replies: end.replies,
                chapter: 0,
                state: State::Busy,
            });
        }
        let mut deadline = Some(self.began + self.waits().shards());
        let mut lost = None;
        // The first shard's history is there to be had, whatever has become of the others.
        while !self.seats[0].is_done() || (lost.is_none() && !self.seats.iter().all(Seat::is_done))
        {
            let next = match deadline {
                Some(deadline) => timeout_at(deadline, calls.next()).await.ok(),
                None => Some(calls.next().await),
            };
            let shard = match next {
                Some(Some((shard, Some(call)))) => {
                    self.handle(shard, call);
                    continue;
                }
                Some(Some((shard, None))) => Some(shard).filter(|one| !self.seats[*one].is_done()),
                Some(None) => break,
                None => {
                    deadline = None;
                    (1..self.seats.len()).find(|one| !self.seats[*one].is_done())
                }
            };
            if let Some(shard) = shard.filter(|_| lost.is_none()) {
                let text = format!("shard {shard} was lost before it had played its part");
                self.halt(&Finding::new(Reason::RunnerFailed, &text));
                lost = Some(text);
            }
        }
        let bookmark = self.searching.and_then(Searching::bookmark);
        let parts = self.seats.into_iter().filter_map(|seat| match seat.state {
            State::Done(part) => Some(*part),
            _ => None,
        });
        join(self.status, parts.collect(), bookmark, lost)
    }

    fn handle(&mut self, shard: usize, call: Call) {
        let chapter = self.seats[shard].chapter;
        match call {
            Call::Plan(plan) => self.take_plan(shard, *plan),
            Call::Claim { name, kind } => {
                let is_taken = self.planned.entry(name.clone()).or_default();
                self.seats[shard].tell(match *is_taken {
                    true => Reply::Taken(name),
                    false if self.stuck.contains(&(chapter, kind)) => Reply::Spared,
                    false => {
                        *is_taken = true;
                        Reply::Granted
                    }
                });
            }
            Call::Played(report) => self.take_report(shard, *report),
            Call::Next { is_full } => {
                self.seats[shard].state = State::Waiting;
                if let Some(searching) = self.searching.as_mut().filter(|_| is_full) {
                    searching.exhaust();
                }
                self.deal();
            }
            Call::Done(part) => {
                self.seats[shard].state = State::Done(part);
                self.deal();
            }
        }
    }

    fn take_plan(&mut self, shard: usize, plan: ChapterPlan) {
        self.seats[shard].chapter = plan.setup.chapter.index;
        let known = self.planned.len();
        for name in &plan.scenarios {
            self.planned.entry(name.clone()).or_default();
        }
        self.status.update(|status| {
            status.phase = RunPhase::Running;
            *status.planned.get_or_insert(0) += (self.planned.len() - known) as u32;
        });
        let deadline = self.began + self.waits().searching();
        match &mut self.searching {
            Some(searching) => searching.learn(plan),
            none => {
                let resume = self.resume.take();
                *none = Searching::new(&self.spec, self.strategy, resume, deadline, plan);
            }
        }
    }

    fn take_report(&mut self, shard: usize, report: ScenarioReport) {
        let (status, stuck, history) = (report.status, report.stuck, report.history);
        let seat = &self.seats[shard];
        self.stuck.extend(stuck.map(|kind| (seat.chapter, kind)));
        let verdict = status.as_ref().map(|one| one.verdict);
        if let Some((searching, history)) = self.searching.as_mut().zip(history) {
            searching.note(&history, verdict);
        }
        let is_searched = matches!(seat.state, State::Searching(_));
        if report.is_moot && !is_searched {
            (self.status)
                .update(|status| status.planned = status.planned.map(|all| all.saturating_sub(1)));
        }
        let Some(scenario) = status else {
            return;
        };
        tracing::info!(name = scenario.name, verdict = %scenario.verdict, ms = scenario.duration_ms, shard);
        if is_searched {
            (self.status).update(|status| *status.planned.get_or_insert(0) += 1);
        }
        self.status.add_scenario(scenario);
        if self.spec.fail_fast && verdict == Some(Verdict::Violated) {
            self.halt(&failed_fast());
        }
    }

    /// The search begins when the single faults are over in every shard, and ends when nothing is
    /// left to deal and nothing is being played.
    fn deal(&mut self) {
        let is_waiting = |seat: &Seat| matches!(seat.state, State::Waiting);
        let Some(searching) = &mut self.searching else {
            return;
        };
        let is_busy = |seat: &Seat| matches!(seat.state, State::Busy);
        if self.seats.iter().any(is_busy) {
            return;
        }
        while let Some(shard) = self.seats.iter().position(is_waiting) {
            let lengths = self.seats.iter().filter_map(|seat| match seat.state {
                State::Searching(faults) => Some(faults),
                _ => None,
            });
            let (shortest, chapter) = (lengths.min(), self.seats[shard].chapter);
            // A longer one may turn out to hold one that is about to be violated.
            let filled = searching.draw(|scenario| {
                shortest.is_none_or(|shortest| scenario.injections.len() <= shortest)
                    && !self.stuck.contains(&(chapter, scenario.last_kind()))
            });
            (self.status).update(|status| status.coverage = Some(searching.coverage()));
            if let Some(scenario) = filled {
                self.seats[shard].state = State::Searching(scenario.injections.len());
                let (scenario, upcoming) = (Box::new(scenario), searching.upcoming());
                self.seats[shard].tell(Reply::Assign { scenario, upcoming });
                continue;
            }
            if shortest.is_none() {
                let (faults, coverage) = searching.end_chapter();
                for seat in self.seats.iter_mut().filter(|seat| is_waiting(seat)) {
                    seat.state = State::Busy;
                    seat.tell(Reply::Searched { faults, coverage });
                }
            }
            return;
        }
    }

    fn halt(&self, why: &Finding) {
        (self.seats.iter()).for_each(|seat| seat.tell(Reply::Halt(why.clone())));
    }

    fn waits(&self) -> Waits {
        Waits::new(&self.spec.timeouts, &Default::default())
    }
}

impl Seat {
    fn is_done(&self) -> bool {
        matches!(self.state, State::Done(_))
    }

    /// A line that has broken shows in its calls.
    fn tell(&self, reply: Reply) {
        let _ = self.replies.send(reply);
    }
}
