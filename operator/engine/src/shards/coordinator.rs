//! Decides which shard plays what, and keeps the run's status.

use std::pin::pin;

use collider_api::{Bookmark, ExperimentSpec, Reason, RunPhase, Verdict};
use collider_history::{Finding, Searched};
use collider_judge::Strategy;
use futures::{FutureExt, StreamExt, stream};
use tokio::sync::mpsc::UnboundedSender;
use tokio::time::{Instant, timeout_at};

use super::claims::Claims;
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
    /// Each with whether it is for a spare shard.
    ends: Vec<(FarEnd, bool)>,
    seats: Vec<Seat>,
    claims: Claims,
    searching: Option<Searching>,
    /// How the search of each chapter has ended.
    searched: Vec<Searched>,
    began: Instant,
}

/// What the coordinator knows of a shard.
struct Seat {
    replies: UnboundedSender<Reply>,
    chapter: usize,
    state: State,
    /// Whether the run can do without it, since it has been given nothing to play.
    is_spare: bool,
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
            ends: Vec::from_iter([end].into_iter().chain(ends).map(|end| (end, false))),
            seats: Vec::new(),
            claims: Claims::default(),
            searching: None,
            searched: Vec::new(),
            began: Instant::now(),
        };
        (coordinator, own, others)
    }

    /// A line for a shard that may or may not come.
    pub fn spare_line(&mut self) -> Line {
        let (line, end) = Line::new();
        self.ends.push((end, true));
        line
    }

    /// Answers the shards until all are over or one is lost, and gives the verdict. `stop` halts them all.
    pub async fn serve(mut self, stop: impl Future<Output = Finding>) -> Finished {
        let mut stop = pin!(stop.fuse());
        self.began = Instant::now();
        let mut calls = stream::SelectAll::new();
        for (shard, (mut end, is_spare)) in self.ends.drain(..).enumerate() {
            let own = stream::poll_fn(move |context| end.calls.poll_recv(context));
            let own = own.map(Some).chain(stream::iter([None]));
            calls.push(own.map(move |call| (shard, call)));
            self.seats.push(Seat {
                replies: end.replies,
                chapter: 0,
                state: State::Busy,
                is_spare,
            });
        }
        let mut deadline = Some(self.began + self.waits().shards());
        let mut lost = None;
        // The first shard's history is there to be had, whatever has become of the others.
        while self.seats[0].is_awaited()
            || (lost.is_none() && self.seats.iter().any(Seat::is_awaited))
        {
            let next = async {
                match deadline {
                    Some(deadline) => timeout_at(deadline, calls.next()).await.ok(),
                    None => Some(calls.next().await),
                }
            };
            let next = tokio::select! {
                next = next => next,
                why = &mut stop => {
                    self.halt(&why);
                    continue;
                }
            };
            let shard = match next {
                Some(Some((shard, Some(call)))) => {
                    self.handle(shard, call);
                    continue;
                }
                Some(Some((shard, None))) => {
                    Some(shard).filter(|one| self.seats[*one].is_awaited())
                }
                Some(None) => break,
                None => {
                    deadline = None;
                    (1..self.seats.len()).find(|one| self.seats[*one].is_awaited())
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
            State::Done(part) if !seat.is_spare => Some(*part),
            _ => None,
        });
        join(self.status, parts.collect(), bookmark, lost)
    }

    fn handle(&mut self, shard: usize, call: Call) {
        let chapter = self.seats[shard].chapter;
        match call {
            Call::Plan(plan) => self.take_plan(shard, *plan),
            Call::Claim { name, kind } => {
                let reply = self.claims.claim(shard, chapter, name, kind);
                self.seats[shard].is_spare &= !matches!(reply, Reply::Granted);
                self.seats[shard].tell(reply);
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
        let seat = &mut self.seats[shard];
        seat.chapter = plan.setup.chapter.index;
        if seat.is_spare && !self.claims.is_known(&plan) {
            let text = "the consumer took different steps in this shard than in the first shard";
            return seat.tell(Reply::Halt(Finding::new(Reason::UnstableBaseline, text)));
        }
        let added = self.claims.add(shard, &plan);
        self.status.update(|status| {
            status.phase = RunPhase::Running;
            *status.planned.get_or_insert(0) += added as u32;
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
        if let Some(kind) = stuck {
            self.claims.give_up(seat.chapter, kind);
        }
        let verdict = status.as_ref().map(|one| one.verdict);
        if let Some((searching, history)) = self.searching.as_mut().zip(history) {
            searching.note(history, verdict);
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
        let Some(searching) = &mut self.searching else {
            return;
        };
        // A spare may come when the search of its chapter is over.
        answer_ended(&mut self.seats, &self.searched);
        let is_busy = |seat: &Seat| matches!(seat.state, State::Busy) && !seat.is_spare;
        if self.seats.iter().any(is_busy) {
            return;
        }
        while let Some(shard) = self.seats.iter().position(Seat::is_waiting) {
            let lengths = self.seats.iter().filter_map(|seat| match seat.state {
                State::Searching(faults) => Some(faults),
                _ => None,
            });
            let (shortest, chapter) = (lengths.min(), self.seats[shard].chapter);
            // A longer one may turn out to hold one that is about to be violated.
            let filled = searching.draw(|scenario| {
                shortest.is_none_or(|shortest| scenario.injections.len() <= shortest)
                    && !self.claims.is_given_up(chapter, scenario.last_kind())
            });
            (self.status).update(|status| status.coverage = Some(searching.coverage()));
            if let Some(scenario) = filled {
                self.seats[shard].state = State::Searching(scenario.injections.len());
                self.seats[shard].is_spare = false;
                let (scenario, upcoming) = (Box::new(scenario), searching.upcoming());
                self.seats[shard].tell(Reply::Assign { scenario, upcoming });
                continue;
            }
            if shortest.is_none() {
                self.searched.push(searching.end_chapter());
                answer_ended(&mut self.seats, &self.searched);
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

/// Lets those go on that wait for a search which is over.
fn answer_ended(seats: &mut [Seat], searched: &[Searched]) {
    for seat in seats.iter_mut().filter(|seat| seat.is_waiting()) {
        if let Some(&end) = searched.get(seat.chapter) {
            seat.state = State::Busy;
            seat.tell(Reply::Searched(end));
        }
    }
}

impl Seat {
    /// Whether the verdict needs its part, and does not have it.
    fn is_awaited(&self) -> bool {
        !self.is_spare && !matches!(self.state, State::Done(_))
    }

    fn is_waiting(&self) -> bool {
        matches!(self.state, State::Waiting)
    }

    /// A line that has broken shows in its calls.
    fn tell(&self, reply: Reply) {
        let _ = self.replies.send(reply);
    }
}
