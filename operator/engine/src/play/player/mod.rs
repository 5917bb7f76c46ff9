//! The order of a shard's work: for each message of the story, learn, play scenarios, search, count.

mod pending;
mod references;

use std::collections::BTreeSet;

use anyhow::Result;
use collider_api::{FaultKind, Outcome, Reason, RunPhase, ScenarioStatus, Verdict, limits};
use collider_history::{Ending, Event, Finding, Order, Scenario, Workload};
use collider_judge::{Plan, Planner, Reaction, judge_latest, reaction, unreached};
use tokio::time::{Instant, timeout};

use crate::assignment::Assignment;
use crate::encode::encoders;
use crate::measure::Measure;
use crate::moves::{ends_process, message_count};
use crate::play::background;
use crate::play::counting::Effects;
use crate::play::interpreter::{self, Played};
use crate::play::late_work::LateWork;
use crate::play::messages::Messages;
use crate::play::provision::provision;
use crate::play::recovery::{await_ready, reset};
use crate::play::sandbox::Sandbox;
use crate::play::supervisor::Supervisor;
use crate::relay::Relay;
use crate::shards::{Call, ChapterPlan, FORESIGHT, Line, Reply, ScenarioReport, failed_fast};
use crate::waits::{CARE, STANDBY, TRIES};

pub struct Player<'a, 'host> {
    supervisor: &'a mut Supervisor<'host>,
    effects: Effects,
    /// The scenarios that left an effect for later or were played beside one, unless they are violated anyway.
    unsure: Vec<Scenario>,
    assignment: &'a Assignment,
    /// To whoever shares the scenarios out.
    line: Line,
    messages: Messages,
    planner: Planner,
    /// How many scenarios the planner has had so far.
    listed: usize,
    /// Whether the replicas, as they first joined their group, can stand by for each other.
    suits_standby: bool,
    chapter: Progress,
    /// Whether this is the run's first shard.
    pub is_first: bool,
}

/// How much of each chapter's plan is played on one way through the story.
#[derive(Clone, Copy, PartialEq)]
enum Round {
    /// Only the likeliest scenarios, so that a bug with a later message does not wait for all of an earlier one's.
    Leading,
    Whole,
}

/// What holds for one message of the story.
#[derive(Default)]
struct Progress {
    late_work: LateWork,
    /// The orders in which references have been played.
    references: BTreeSet<Order>,
    /// Whether the consumer has been made to reconnect and to stop with no message.
    has_background: bool,
    has_standby: bool,
}

impl<'a, 'host> Player<'a, 'host> {
    pub fn new(
        supervisor: &'a mut Supervisor<'host>,
        assignment: &'a Assignment,
        measures: Vec<Box<dyn Measure>>,
        line: Line,
    ) -> Self {
        Self {
            supervisor,
            assignment,
            line,
            messages: Messages::default(),
            effects: Effects::new(measures),
            planner: Planner::new(&assignment.spec),
            unsure: Vec::new(),
            listed: 0,
            suits_standby: false,
            chapter: Progress::default(),
            is_first: false,
        }
    }

    /// What it finds goes into the history; an error is why it stopped short.
    pub async fn play(mut self) -> Result<()> {
        let status = self.supervisor.status.clone();
        let encoders = encoders(self.assignment.spec.story());
        let encoders =
            encoders.map_err(|why| Finding::new(Reason::InvalidSpec, why.to_string()))?;
        let story = provision(self.supervisor, self.assignment).await?;
        self.messages = Messages::new(story, encoders);
        status.update(|status| status.phase = RunPhase::Running);
        let learned = self.learn().await;
        // A kubelet names the digest up to a second late, which learning has filled.
        let image_id = self.supervisor.replicas.host.image_id().await;
        // Nodes may know one digest under different repositories.
        let digest = image_id.as_ref().and_then(|id| id.rsplit('@').next());
        let digest = digest.unwrap_or_default().to_owned();
        status.update(|status| status.image_id = image_id);
        learned?;
        self.suits_standby =
            (self.supervisor.broker).suits_standby(&self.supervisor.replicas.ids());
        let spec = &self.assignment.spec;
        let is_urgent = spec.fail_fast || (spec.faults.is_empty() && spec.story().len() > 1);
        if self.is_first && is_urgent && spec.sweeps() > 0 && self.supervisor.chapter().last > 0 {
            self.play_story(Round::Leading, &digest).await?;
            (self.planner, self.listed) = (Planner::new(spec), 0);
            self.begin_chapter(0).await?;
        }
        self.play_story(Round::Whole, &digest).await
    }

    /// Its first chapter has been learned.
    async fn play_story(&mut self, round: Round, digest: &str) -> Result<()> {
        self.play_chapter(round, digest).await?;
        for index in 1..=self.supervisor.chapter().last {
            self.begin_chapter(index).await?;
            self.play_chapter(round, digest).await?;
        }
        Ok(())
    }

    async fn play_chapter(&mut self, round: Round, digest: &str) -> Result<()> {
        // A consumer that lacks one of its peers would be blamed for what follows from that.
        (self.supervisor.relay)
            .ask(|oracle, history| unreached(history, oracle))
            .map_or(Ok(()), Err)?;
        self.check_references()?;
        let (spec, mut scenarios) = (&self.assignment.spec, self.plan(round, digest)?);
        // A default plan ends with its slow scenarios, and the search waits for them. So further shards begin there.
        if !self.is_first && spec.faults.is_empty() && !spec.fail_fast {
            scenarios.reverse();
        }
        // A lone scenario has no other to save time for, and is played with the whole group.
        self.chapter.has_standby =
            self.suits_standby && self.supervisor.waits().suits_standby() && scenarios.len() > 1;
        // These two must know at once whether a scenario has passed.
        let may_defer = spec.search().is_none() && !spec.fail_fast;
        for (index, scenario) in scenarios.iter().enumerate() {
            let (name, kind) = (scenario.name.clone(), scenario.last_kind());
            match self.ask(Call::Claim { name, kind }).await? {
                Reply::Granted => {}
                Reply::Taken(scenario) => {
                    self.supervisor.relay.record(Event::Yielded { scenario });
                    continue;
                }
                _ => continue,
            }
            self.require_references(scenario.workload.order()).await?;
            let upcoming = &scenarios[index + 1..];
            self.expect(upcoming.iter().flat_map(|one| one.kinds()));
            (self.play_scenario(scenario, may_defer && !upcoming.is_empty())).await?;
            self.review_pending().await?;
        }
        self.expect(std::iter::empty());
        self.settle_pending().await?;
        if spec.search().is_some() && round == Round::Whole {
            self.search(scenarios.len()).await?;
        }
        self.readmit_victims().await?;
        self.chapter.late_work.await_all(self.supervisor).await?;
        self.sandbox().flush().await?;
        self.supervisor.relay.record(Event::Finished);
        Ok(())
    }

    /// Plays what the search deals this shard, after the `listed` scenarios.
    async fn search(&mut self, listed: usize) -> Result<()> {
        let (relay, mut scenarios) = (self.supervisor.relay.clone(), listed as u32);
        loop {
            let is_full = relay.is_half_full();
            match self.ask(Call::Next { is_full }).await? {
                Reply::Assign { scenario, upcoming } => {
                    self.expect(upcoming.into_iter());
                    let (_, result) = self.play_and_tell(&scenario).await?;
                    scenarios += u32::from(result.is_some());
                }
                Reply::Searched(searched) => {
                    self.expect(std::iter::empty());
                    relay.record(Event::Searched(searched));
                    relay.record(Event::Planned { scenarios });
                    return Ok(());
                }
                _ => anyhow::bail!("the first shard has answered out of turn"),
            }
        }
    }

    async fn ask(&mut self, call: Call) -> Result<Reply> {
        self.line.tell(call);
        loop {
            match timeout(CARE, self.line.hear()).await {
                Ok(reply) => return Ok(reply?),
                Err(_) => self.supervisor.pause(Instant::now()).await?,
            }
        }
    }

    async fn begin_chapter(&mut self, index: usize) -> Result<()> {
        self.messages.next_chapter(index, self.supervisor.lag());
        self.effects.next_chapter();
        self.chapter = Progress::default();
        self.supervisor.learned = Default::default();
        self.supervisor.relay.next_chapter();
        self.supervisor.broker.aim(self.messages.template(index));
        self.admit_all().await?;
        self.learn().await
    }

    async fn admit_all(&mut self) -> Result<()> {
        self.supervisor.relay.end_standby();
        let deadline = Instant::now() + self.supervisor.waits().startup;
        await_ready(self.supervisor, deadline).await
    }

    /// A process that has lost its place to a fault has yet to show that it can take one again.
    async fn readmit_victims(&mut self) -> Result<()> {
        let (relay, replicas) = (&self.supervisor.relay, &self.supervisor.replicas);
        let is_victim = |id| relay.stands_by(id) && relay.has_delivered_to(id);
        match replicas.ids().into_iter().any(is_victim) {
            true => self.admit_all().await,
            false => Ok(()),
        }
    }

    fn plan(&mut self, round: Round, digest: &str) -> Result<Vec<Scenario>, Finding> {
        let Supervisor { relay, learned, .. } = &*self.supervisor;
        let setup = relay.ask(|_, history| history.setup.clone());
        let Plan {
            mut scenarios,
            leading,
            skipped,
        } = self.planner.next(&setup, learned);
        self.listed += scenarios.len();
        if self.listed > limits::SCENARIOS {
            let text = format!(
                "spec.faults makes {} scenarios of this consumer's steps, and a run plays at most \
                 {}; spread the fault kinds over several experiments",
                self.listed,
                limits::SCENARIOS
            );
            return Err(Finding::new(Reason::TooManyScenarios, text));
        }
        let (replicas, chapter) = (setup.replicas, setup.chapter);
        let messages = scenarios
            .iter()
            .map(|one| message_count(one, replicas, chapter));
        relay.require_room(messages.sum::<usize>() / self.assignment.spec.shards() as usize)?;
        self.line.tell(Call::Plan(Box::new(ChapterPlan {
            digest: digest.into(),
            setup,
            learned: learned.clone(),
            scenarios: scenarios.iter().map(|one| one.name.clone()).collect(),
        })));
        match round {
            Round::Leading => scenarios.truncate(leading),
            Round::Whole => {
                (skipped.into_iter()).for_each(|why| relay.record(Event::Skipped { why }))
            }
        }
        let planned = scenarios.len() as u32;
        relay.record(Event::Planned { scenarios: planned });
        Ok(scenarios)
    }

    /// Tells the host of this shard's share of the next faults.
    fn expect(&mut self, upcoming: impl Iterator<Item = FaultKind>) {
        let share = upcoming.step_by(self.assignment.spec.shards() as usize);
        self.supervisor.replicas.expect(share.take(FORESIGHT));
    }

    /// Plays a scenario, and returns whether it is violated. If it `may_defer`, it does not wait for
    /// an effect that is missing.
    async fn play_scenario(&mut self, scenario: &Scenario, may_defer: bool) -> Result<bool> {
        self.effects.may_defer =
            may_defer && !self.effects.loss_confirmed && !scenario.workload.is_joint();
        let is_listed = self.unsure.first() == Some(scenario);
        let (has_deferred, result) = self.play_and_tell(scenario).await?;
        let violated = result.as_ref().is_some_and(is_violated);
        self.effects.may_defer = false;
        if !is_listed && (has_deferred || (!violated && !self.effects.deferred.is_empty())) {
            self.unsure.push(scenario.clone());
        }
        Ok(violated)
    }

    /// Returns whether it has left an effect for later, and its status. One that is moot has none.
    async fn play_and_tell(
        &mut self,
        scenario: &Scenario,
    ) -> Result<(bool, Option<ScenarioStatus>)> {
        let (spec, relay) = (&self.assignment.spec, self.supervisor.relay.clone());
        if scenario.kinds().any(ends_process) {
            self.chapter.late_work.spare(self.supervisor).await?;
        }
        let members = self.supervisor.replicas.ids();
        relay.admit_after(STANDBY);
        // A story's messages may have to reach different replicas.
        match self.chapter.has_standby && !scenario.kind().is_story() {
            true => relay.begin_standby(members),
            false => relay.end_standby(),
        }
        let deferred = self.effects.deferred.len();
        let (played, result) = self.try_until_shown(scenario).await?;
        let has_deferred = self.effects.deferred.len() > deferred;
        let violated = result.as_ref().is_some_and(is_violated);
        // The lines around the first violation say more than those at the end.
        if (violated || has_deferred) && !self.supervisor.status.has_logs() {
            (self.supervisor.status).set_logs(&self.supervisor.replicas.logs().await);
        }
        let extract = || relay.ask(|_, history| history.extract_latest());
        self.line.tell(Call::Played(Box::new(ScenarioReport {
            status: result.clone().filter(|_| violated || !has_deferred),
            is_moot: result.is_none(),
            stuck: matches!(played.ending, Ending::Stuck(_)).then(|| scenario.last_kind()),
            history: spec.search().is_some().then(extract),
        })));
        if violated && spec.fail_fast {
            return Err(failed_fast().into());
        } else if !played.clean {
            reset(self.supervisor, &mut self.effects).await?;
        } else if scenario
            .kinds()
            .any(|kind| kind == FaultKind::DatabaseOutage)
        {
            // The dead connections in their pools would be faults of later scenarios.
            self.start_afresh().await?;
        }
        Ok((has_deferred, result))
    }

    /// Plays a scenario until it shows what its name says, or cannot.
    async fn try_until_shown(
        &mut self,
        scenario: &Scenario,
    ) -> Result<(Played, Option<ScenarioStatus>)> {
        let spec = &self.assignment.spec;
        let repeats = (scenario.asked.iter()).any(|entry| entry.repeat.is_some());
        let traces_recovery =
            (spec.search().is_some() || scenario.injections.len() > 1) && !repeats;
        let (mut tries, deferred) = (0, self.effects.deferred.len());
        loop {
            let lane = ((scenario.place + tries) % 2) as u8;
            let knows_reaction =
                |relay: &Relay| relay.ask(|_, history| reaction(history) != Reaction::Unknown);
            let measures = scenario.kinds().any(|kind| kind == FaultKind::Terminate)
                && !knows_reaction(&self.supervisor.relay);
            let sandbox = self.sandbox();
            let played = interpreter::scenario(sandbox, lane, scenario, traces_recovery).await?;
            if played.needs_reversal {
                if !self.play_references(Order::Reversed).await? {
                    self.start_afresh().await?;
                }
                continue;
            }
            if played.clean
                && !self.chapter.has_background
                && let Some(suspect) = background::suspect(&self.supervisor.relay)
            {
                self.chapter.has_background = true;
                background::examine(self.supervisor, suspect).await?;
                self.effects.measures.forget_last_reading();
            }
            let (supervisor, has_loss) = (&*self.supervisor, self.effects.loss_confirmed);
            let result = supervisor
                .relay
                .ask(|oracle, history| judge_latest(history, oracle, has_loss));
            tries += 1;
            let is = |test: fn(&ScenarioStatus) -> bool| result.as_ref().is_some_and(test);
            let has_deferred = self.effects.deferred.len() > deferred;
            // One that passes beside a missing effect is played again, unless the run is violated anyway.
            if self.effects.deferred.is_empty() || is(is_violated) {
                let late_work = &mut self.chapter.late_work;
                late_work.note(supervisor, scenario.last_kind(), is(is_violated));
            }
            // A sandbox's first SIGTERM only measures the consumer, so the next try needs no longer silences.
            let has_measured =
                measures && is(is_unproven) && knows_reaction(&self.supervisor.relay);
            let needs_patience = is(is_unproven) && !self.supervisor.patient && !has_measured;
            let is_batch = matches!(scenario.workload, Workload::Batch { .. });
            let may_come = tries < TRIES
                && !is_batch
                && (is(took_another_path) || (result.is_none() && tries == 1));
            if !played.clean || has_deferred || !(needs_patience || may_come || has_measured) {
                self.supervisor.patient = false;
                return Ok((played, result));
            }
            self.supervisor.patient |= needs_patience;
        }
    }

    async fn start_afresh(&mut self) -> Result<()> {
        self.chapter.late_work.spare(self.supervisor).await?;
        reset(self.supervisor, &mut self.effects).await
    }

    fn sandbox(&mut self) -> Sandbox<'_, 'host> {
        Sandbox {
            supervisor: self.supervisor,
            messages: &mut self.messages,
            effects: &mut self.effects,
        }
    }
}

/// Whether the message went through unharmed, past the step. A pool that has just made a fresh
/// connection skips its health check, say. Nothing was tested, so another message may be tried.
fn took_another_path(result: &ScenarioStatus) -> bool {
    result.hits < result.faults.len() as u32
        && (result.outcome == Some(Outcome::ExactlyOnce) || result.fault.is_story())
        && result.reason.as_deref() == Some(Reason::FaultNotFired.as_str())
}

fn is_unproven(result: &ScenarioStatus) -> bool {
    result.reason.as_deref() == Some(Reason::Unproven.as_str())
}

fn is_violated(result: &ScenarioStatus) -> bool {
    result.verdict == Verdict::Violated
}
