//! Plays a scenario's moves, one after the other.

use std::time::Duration;

use anyhow::{Context, Result};
use collider_api::Reason;
use collider_history::{Ending, Event, Finding, MessageId, Observation, Order, Scenario};
use collider_judge::Wait;
use collider_wire::ProcessId;
use tokio::time::Instant;

use super::children;
use super::counting::Effects;
use super::first_message;
use super::holding;
use super::messages::Messages;
use super::recovery::{await_ready, recover};
use super::restart::restart_broker;
use super::revocation;
use super::sandbox::Sandbox;
use super::settling::await_settled;
use super::stories;
use super::supervisor::Supervisor;
use super::termination::terminate;
use super::trap::{self, Caught};
use super::victim::Victim;
use crate::host;
use crate::link::Link;
use crate::moves::{Move, Occasion, moves, reference};
use crate::relay::{Attempt, Trap};
use crate::waits::{LATE, LOOP};

pub struct Played {
    pub ending: Ending,
    /// Whether the next scenario can start from here.
    pub clean: bool,
    /// Whether it is a race that must wait for a reference in the other order.
    pub needs_reversal: bool,
}

/// Plays one scenario. If it `traces_recovery`, the steps after each fault get names.
pub async fn scenario(
    sandbox: Sandbox<'_, '_>,
    lane: u8,
    scenario: &Scenario,
    traces_recovery: bool,
) -> Result<Played> {
    let relay = sandbox.supervisor.relay.clone();
    let opening = Event::ScenarioStarted(scenario.clone().into());
    let played = match moves(
        scenario,
        sandbox.supervisor.replicas.count(),
        sandbox.supervisor.chapter(),
    ) {
        Ok(moves) => {
            let mut interpreter = Interpreter::new(sandbox, lane, opening);
            interpreter.traces_recovery = traces_recovery;
            let subscription = scenario.subscription.as_deref();
            interpreter.play(&moves, subscription).await?
        }
        Err(finding) => {
            relay.record(opening);
            Played {
                ending: Ending::Undecided(finding),
                clean: true,
                needs_reversal: false,
            }
        }
    };
    let ending = played.ending.clone().into();
    relay.record(Event::ScenarioEnded { ending });
    Ok(played)
}

/// Plays a story with no fault. Returns whether its messages were settled.
pub async fn play_reference(sandbox: Sandbox<'_, '_>, lane: u8, order: Order) -> Result<bool> {
    let relay = sandbox.supervisor.relay.clone();
    let moves = reference(order, sandbox.supervisor.chapter());
    let interpreter = Interpreter::new(sandbox, lane, Event::ReferenceStarted { order });
    let settled = interpreter.play(&moves, None).await?.clean;
    relay.record(Event::ReferenceEnded { settled });
    Ok(settled)
}

struct Interpreter<'a, 'host> {
    supervisor: &'a mut Supervisor<'host>,
    messages: &'a mut Messages,
    effects: &'a mut Effects,
    lane: u8,
    /// The event that its part of the history begins with.
    opening: Event,
    traces_recovery: bool,
    /// The subject first.
    members: Vec<MessageId>,
    published: Vec<MessageId>,
    /// One more that has been published. It must be settled, and nothing is due of it.
    unreadable: Option<MessageId>,
    /// `None` after a trap has stayed empty.
    victim: Option<Victim>,
    /// The processes that have been given toxics, until the history has them.
    intoxicated: Vec<ProcessId>,
    toxics_until: Option<Instant>,
    /// Whether the replicas have started with no position.
    is_fresh: bool,
    /// Why the scenario shows less than its name says.
    missed: Option<Finding>,
    needs_reversal: bool,
    recovery: Option<Ending>,
}

impl<'a, 'host> Interpreter<'a, 'host> {
    fn new(sandbox: Sandbox<'a, 'host>, lane: u8, opening: Event) -> Self {
        Self {
            supervisor: sandbox.supervisor,
            messages: sandbox.messages,
            effects: sandbox.effects,
            lane,
            opening,
            traces_recovery: false,
            members: Vec::new(),
            published: Vec::new(),
            unreadable: None,
            victim: None,
            intoxicated: Vec::new(),
            toxics_until: None,
            is_fresh: false,
            missed: None,
            needs_reversal: false,
            recovery: None,
        }
    }

    async fn play(mut self, moves: &[Move], subscription: Option<&str>) -> Result<Played> {
        let relay = self.supervisor.relay.clone();
        self.supervisor.learned = relay.focus(subscription);
        let mut moves = moves.iter();
        while let Some(next) = moves.next() {
            self.make(next).await?;
            let may_miss = matches!(
                next,
                Move::Catch { .. }
                    | Move::CatchAfter { .. }
                    | Move::Fail { .. }
                    | Move::KillChild(_)
            );
            if may_miss && self.victim.is_none() {
                self.supervisor.replicas.on_hold = false;
                moves.find(|skipped| **skipped == Move::Aftermath);
            }
        }
        self.supervisor.learned = relay.focus(None);
        let clean = self.is_clean();
        // A consumer that cannot finish a message that nothing was done to has not failed a test.
        let ending = self.missed.map(Ending::Undecided).or(self.recovery);
        let ending = ending.context("the scenario's moves do not recover")?;
        Ok(Played {
            ending,
            clean,
            needs_reversal: self.needs_reversal,
        })
    }

    async fn make(&mut self, next: &Move) -> Result<()> {
        let (subject, victim) = (self.members.first().copied(), self.victim);
        let subject = || subject.context("no message has been made");
        let victim = || victim.context("no process has been caught");
        let supervisor = &mut *self.supervisor;
        let (relay, waits) = (supervisor.relay.clone(), supervisor.waits());
        let published = &self.published[..];
        let member = |place: &usize| self.members.get(*place).copied().context("no such message");
        let attempt = |trap: &Option<Trap>| {
            subject().map(|message| Attempt {
                message,
                trap: trap.clone(),
                is_recovery: self.traces_recovery,
            })
        };
        match next {
            Move::AwaitReady => await_ready(supervisor, Instant::now() + waits.startup).await?,
            Move::ForgetPosition => {
                let sample = self.messages.sample(supervisor, self.lane)?;
                first_message::forget_position(supervisor, self.effects, &sample).await?;
                self.is_fresh = true;
            }
            Move::AddToxics(toxics) => {
                for (number, toxic) in toxics.iter().enumerate() {
                    let order = host::Order::AddToxic(number, toxic);
                    supervisor.replicas.order_all(&order).await?;
                }
                self.intoxicated = supervisor.replicas.ids();
                self.toxics_until = Some(Instant::now() + waits.toxics());
            }
            Move::Compose(set) => {
                let (lane, measures) = (self.lane, &mut self.effects.measures);
                let composing = self.messages.compose(supervisor, measures, lane, *set);
                self.members = composing.await?;
            }
            Move::Start(trap) => self.start(subject()?, trap.clone()),
            Move::Send(place) => self.send(member(place)?).await?,
            Move::SkipTurns(turns) => relay.skip_turns(*turns),
            Move::SendUnreadable(place) => self.send_unreadable(member(place)?).await?,
            Move::OutwaitToxics => {
                let subject = subject()?;
                let moved = || relay.caught().is_some() || relay.are_settled(&[subject]);
                if !self.outwait_toxics(moved).await? {
                    self.remove_toxics().await?;
                }
            }
            Move::Catch { trap, occasion } => {
                let caught = trap::at_step(supervisor, published, trap, *occasion).await?;
                self.note(caught, subject()?, *occasion);
            }
            Move::CatchAfter { time, occasion } => {
                let caught = trap::on_clock(supervisor, subject()?, *time).await?;
                self.note(caught, subject()?, *occasion);
            }
            Move::SuspendTurns => relay.suspend_turns(true),
            Move::Linger => victim()?.linger(supervisor).await?,

            Move::Begin => {
                // A rebalance or a restart would strike another subscription's attempt as well.
                let (process, message) = (victim()?.process, subject()?);
                supervisor
                    .wait(relay.turn(), || relay.others_rest(process, message))
                    .await?;
                supervisor.replicas.on_hold = supervisor.broker.rebalances();
                self.victim = Some(Victim::new(victim()?.process, subject()?));
            }
            Move::Isolate { fault, withheld } => {
                victim()?.isolate(supervisor, *fault, *withheld).await?;
            }
            Move::Crash(fault) => victim()?.crash(supervisor, *fault).await?,
            Move::Terminate => terminate(victim()?, supervisor, self.effects, published).await?,
            Move::CutDatabase { bar, trap } => {
                relay.cut_database(victim()?.process, *bar, attempt(trap)?)
            }
            Move::Fail { error, trap } => {
                if !relay.fail_step(victim()?.process, error, attempt(trap)?) {
                    let text = format!(
                        "Collider could not make the scenario's step fail with the error {error} \
                         this time"
                    );
                    (self.victim, self.missed) =
                        (None, Some(Finding::new(Reason::FaultNotFired, text)));
                }
            }
            Move::KillChild(trap) => {
                let (host, process) = (&mut *supervisor.replicas.host, victim()?.process);
                if let Err(missed) = children::kill(host, &relay, process, attempt(trap)?).await {
                    (self.victim, self.missed) = (None, Some(missed));
                }
            }
            Move::Revoke(way) => revocation::revoke(victim()?, supervisor, way).await?,
            Move::AwaitRevoked => revocation::await_told(victim()?, supervisor).await?,
            Move::Delay(least) => holding::delay(victim()?, supervisor, *least).await?,
            Move::Hang => self.recovery = holding::hang(victim()?, supervisor).await?,
            Move::LoseDatabase => victim()?.lose_database(supervisor).await?,
            Move::RegainDatabase => {
                relay.unbar();
                let order = host::Order::Open(Link::Database);
                supervisor.replicas.order_all(&order).await?;
            }
            Move::Duplicate(copies) => {
                (victim()?.duplicate(supervisor, self.messages, *copies)).await?;
            }
            Move::RestartBroker => restart_broker(supervisor).await?,
            Move::Close(link) => {
                let order = host::Order::Close(link.clone());
                supervisor.replicas.order(victim()?.process, &order).await?;
            }
            Move::Open(link) => {
                relay.unbar();
                let order = host::Order::Open(link.clone());
                supervisor.replicas.order(victim()?.process, &order).await?;
            }
            Move::GiveUp => supervisor.replicas.give_up(victim()?.process).await?,
            Move::AwaitRival => victim()?.await_rival(supervisor).await?,
            Move::AwaitReader => first_message::await_reader(victim()?, supervisor).await?,
            Move::FinishAttempt => victim()?.finish_attempt(supervisor).await?,
            Move::Rearm(trap) => relay.resume(attempt(trap)?),
            Move::Outlast(time) => {
                let left = time.saturating_sub(victim()?.since.elapsed());
                supervisor.spend(left).await?;
            }
            Move::Rejoin => victim()?.rejoin(supervisor, published).await?,
            Move::Heal => {
                supervisor.replicas.on_hold = false;
                relay.record(Event::Healed);
                supervisor.replicas.tend().await?;
            }

            Move::Aftermath => {}
            Move::RemoveToxics => {
                let published = published.to_vec();
                (self.outwait_toxics(|| relay.are_settled(&published))).await?;
                self.remove_toxics().await?;
            }
            Move::Recover => self.recover().await?,
            Move::Count => self.count().await?,
            Move::AwaitSettled(place) => await_settled(supervisor, member(place)?).await?,
            Move::AwaitAnswer(place) => {
                stories::await_answer(supervisor, member(place)?, waits.long_silence()).await?
            }
            Move::Rest => self.rest().await?,
            Move::Withhold(withheld) => relay.withhold(*withheld),
            Move::AwaitOriginals => stories::await_originals(supervisor, published).await?,
            &Move::Disorder(fault) => {
                let first = supervisor.replicas.ids().first().copied();
                relay.inject(fault, first.unwrap_or(ProcessId(0)));
            }
            Move::Race => {
                let second = member(&1)?;
                self.published.push(second);
                stories::race(victim()?, supervisor, self.messages, second).await?;
            }
            Move::Compare => self.compare().await?,
        }
        Ok(())
    }

    async fn recover(&mut self) -> Result<()> {
        if matches!(self.recovery, Some(Ending::Stuck(_))) {
            return Ok(());
        }
        let all = Vec::from_iter(self.published.iter().copied().chain(self.unreadable));
        let ending = recover(self.supervisor, &all).await?;
        if ending != Ending::Recovered || self.missed.is_some() {
            self.supervisor.check_own_parts().await?;
        }
        self.recovery = Some(ending);
        self.read_on().await
    }

    /// A consumer that acks first asks for its retry when the message seemed to be settled. That
    /// retry belongs to the scenario.
    async fn count(&mut self) -> Result<()> {
        for _ in 0..LOOP {
            let (late_work, clean) = (self.supervisor.waits().late_work(), self.is_clean());
            (self.supervisor.wait_for_quiet(late_work, || !clean)).await?;
            (self.effects.count(self.supervisor, &self.published, clean)).await?;
            if !clean || self.supervisor.relay.are_settled(&self.published) {
                break;
            }
            self.recover().await?;
        }
        Ok(())
    }

    fn is_clean(&self) -> bool {
        self.recovery == Some(Ending::Recovered)
    }

    fn start(&mut self, subject: MessageId, trap: Option<Trap>) {
        let relay = &self.supervisor.relay;
        relay.start(
            self.opening.clone(),
            Attempt {
                message: subject,
                trap,
                is_recovery: false,
            },
        );
        if self.is_fresh {
            relay.observe(Observation::NoPosition);
        }
        for process in std::mem::take(&mut self.intoxicated) {
            relay.observe(Observation::Toxics { process: process.0 });
        }
    }

    async fn send(&mut self, message: MessageId) -> Result<()> {
        if self.published.contains(&message) {
            self.messages.offer(self.supervisor, message).await?;
            return Ok(());
        }
        self.published.push(message);
        self.messages.publish(self.supervisor, message).await
    }

    async fn send_unreadable(&mut self, message: MessageId) -> Result<()> {
        self.unreadable = Some(message);
        self.messages.make_unreadable(message);
        self.supervisor
            .relay
            .observe(Observation::Unreadable { message });
        self.messages.publish(self.supervisor, message).await?;
        let limit = self.supervisor.waits().patience();
        stories::await_answer(self.supervisor, message, limit).await
    }

    /// A reference is where it first shows how long the story's next message takes.
    async fn rest(&mut self) -> Result<()> {
        let is_new = matches!(self.opening, Event::ReferenceStarted { .. })
            && self.supervisor.chapter().last > 0;
        let least = if is_new { LATE / 2 } else { Duration::ZERO };
        self.supervisor.rest(self.supervisor.lag().max(least)).await
    }

    async fn compare(&mut self) -> Result<()> {
        let is_tested = matches!(self.opening, Event::ScenarioStarted(_));
        let patient = is_tested && self.is_clean();
        let (effects, published) = (&mut *self.effects, &self.published);
        if effects.count(self.supervisor, published, patient).await? == Wait::Reversal {
            let text = "the story had not been played in the other order yet";
            (self.needs_reversal, self.missed) = (true, Some(Finding::new(Reason::Unproven, text)));
        }
        Ok(())
    }

    /// Where acks are cumulative, a consumer that has given no answer may simply have gone on, and
    /// its next ack settles the message. So it gets a next message. If that is what makes it do the
    /// work, it was stuck.
    async fn read_on(&mut self) -> Result<()> {
        let (relay, waits) = (self.supervisor.relay.clone(), self.supervisor.waits());
        let (Some(Ending::Stuck(_)), &[subject]) = (&self.recovery, &self.published[..]) else {
            return Ok(());
        };
        if !self.supervisor.broker.acks_cumulatively()
            || self.unreadable.is_some()
            || !self.messages.is_first_of_its_story()
            || self.supervisor.relay.playing(|one| one.may_have_read_on()) != Some(true)
        {
            return Ok(());
        }
        let mut sandbox = Sandbox {
            supervisor: self.supervisor,
            messages: self.messages,
            effects: self.effects,
        };
        let was_done = sandbox.completes(subject, Duration::ZERO).await?;
        let other = sandbox.compose(self.lane).await?;
        self.published.push(other);
        sandbox.messages.publish(sandbox.supervisor, other).await?;
        let settled = || relay.are_settled(&self.published);
        sandbox.supervisor.wait(waits.fault_free(), settled).await?;
        if settled() && was_done == sandbox.completes(subject, Duration::ZERO).await? {
            self.recovery = Some(Ending::Recovered);
        }
        Ok(())
    }

    fn note(&mut self, caught: Caught, subject: MessageId, occasion: Occasion) {
        self.victim = (caught.as_ref().ok()).map(|process| Victim::new(*process, subject));
        // An attempt that no longer comes to the point only ends the series.
        self.missed = caught.err().filter(|_| occasion != Occasion::Again);
    }

    /// Waits until `met`, or until the toxics' time is up. Returns whether it was met.
    async fn outwait_toxics(&mut self, met: impl Fn() -> bool) -> Result<bool> {
        let left = self.toxics_until.map(|until| until - Instant::now());
        self.supervisor.wait(left.unwrap_or_default(), met).await
    }

    async fn remove_toxics(&mut self) -> Result<()> {
        if self.toxics_until.take().is_some() {
            let replicas = &mut self.supervisor.replicas;
            replicas.order_all(&host::Order::RemoveToxics).await?;
        }
        Ok(())
    }
}
