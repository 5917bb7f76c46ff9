//! Keeps the consumer's replicas running.

use anyhow::{Context, Result};
use collider_api::{ExperimentSpec, FaultKind, Reason};
use collider_history::{Event, Finding, Observation};
use collider_judge::log;
use collider_wire::ProcessId;
use tokio::time::{Instant, timeout};

use crate::broker::{BrokerClient, Unready};
use crate::host::{Demand, Host, Order, Program};
use crate::link::Link;
use crate::moves::ends_process;
use crate::redact::Redactor;
use crate::relay::Relay;
use crate::waits::{FAILED_STARTS, FAREWELL, LONGEST_STANDBY};

/// How many of the last lines of each process the status holds.
const LOG_LINES: usize = 20;

/// One life of one replica.
pub struct Process {
    pub id: ProcessId,
    pub started: Instant,
    /// Whether it has ever been ready for a message.
    pub was_ready: bool,
    /// Whether it has been told to stop, so that its exit is the scenario's to deal with.
    pub terminating: bool,
}

pub struct Replicas<'host> {
    pub host: &'host mut dyn Host,
    /// While true, empty slots stay empty.
    pub on_hold: bool,
    relay: Relay,
    broker: BrokerClient,
    redactor: Redactor,
    /// The live process of each replica.
    slots: Vec<Option<Process>>,
    /// How many processes the faults to come will end.
    doomed: usize,
    ever_ready: bool,
    failed_starts: u32,
    /// The last lines of the last process that exited by itself.
    last_words: Vec<String>,
}

impl<'host> Replicas<'host> {
    pub fn new(
        count: u32,
        host: &'host mut dyn Host,
        relay: Relay,
        broker: BrokerClient,
        redactor: Redactor,
    ) -> Self {
        Self {
            host,
            on_hold: true,
            relay,
            broker,
            redactor,
            slots: (0..count).map(|_| None).collect(),
            doomed: 0,
            ever_ready: false,
            failed_starts: 0,
            last_words: Vec::new(),
        }
    }

    pub fn count(&self) -> u32 {
        self.slots.len() as u32
    }

    pub fn live(&self) -> impl Iterator<Item = &Process> {
        self.slots.iter().flatten()
    }

    pub fn ids(&self) -> Vec<ProcessId> {
        self.live().map(|process| process.id).collect()
    }

    /// The replica that a live process is.
    pub fn number(&self, id: ProcessId) -> Option<usize> {
        let is_it = |slot: &Option<Process>| slot.as_ref().is_some_and(|process| process.id == id);
        self.slots.iter().position(is_it)
    }

    /// Why a message published now might not reach every replica, or `None` if it would.
    pub async fn unready(&self) -> Result<Option<Unready>> {
        if self.slots.iter().any(Option::is_none) {
            return Ok(Some(Unready {
                process: None,
                why: "a replica has not been started".into(),
                elsewhere: false,
            }));
        }
        let mut members = self.ids();
        members.retain(|id| !self.relay.stands_by(*id));
        for source in self.relay.subscribed_sources() {
            if let Some(unready) = self.broker.unready(&members, Some(&source)).await? {
                return Ok(Some(unready));
            }
        }
        let source = self.relay.source();
        self.broker.unready(&members, source.as_deref()).await
    }

    /// Notes that all are ready. Returns whether that is news for any of them.
    pub fn mark_ready(&mut self) -> bool {
        (self.ever_ready, self.failed_starts) = (true, 0);
        let new = self.starting();
        new.iter().for_each(|id| self.mark_joined(*id));
        !new.is_empty()
    }

    /// Notes which new processes have subscribed, although not all are ready. Returns whether any
    /// has.
    pub async fn mark_joiners(&mut self) -> Result<bool> {
        let (source, mut news) = (self.relay.source(), false);
        for id in self.starting() {
            let unready = self.broker.unready(&[id], source.as_deref()).await?;
            if self.relay.stands_by(id) || unready.is_none_or(|unready| unready.process != Some(id))
            {
                self.mark_joined(id);
                news = true;
            }
        }
        Ok(news)
    }

    /// The processes that have never been ready.
    pub fn starting(&self) -> Vec<ProcessId> {
        let new = self.live().filter(|process| !process.was_ready);
        new.map(|process| process.id).collect()
    }

    fn mark_joined(&mut self, id: ProcessId) {
        let mut live = self.slots.iter_mut().flatten();
        if let Some(process) = live.find(|process| process.id == id) {
            process.was_ready = true;
            self.relay.observe(Observation::Joined { process: id.0 });
        }
    }

    /// Expects scenarios of these kinds.
    pub fn expect(&mut self, kinds: impl Iterator<Item = FaultKind>) {
        self.doomed = kinds.filter(|kind| ends_process(*kind)).count();
    }

    /// Guesses the scenarios before there is a plan.
    pub fn foresee(&mut self, spec: &ExperimentSpec) {
        /// A consumer of three steps has this many points.
        const POINTS: usize = 6;
        let sweep = spec.faults.is_empty().then_some((FaultKind::Crash, POINTS));
        let listed = (spec.faults.iter())
            .map(|fault| (fault.kind, if fault.is_sweep() { POINTS } else { 1 }));
        let kinds = listed.chain(sweep);
        self.expect(kinds.flat_map(|(kind, points)| std::iter::repeat_n(kind, points)));
        // Learning replaces every process once.
        self.doomed += self.slots.len();
    }

    /// Retires processes that have exited, and fills empty slots.
    pub async fn tend(&mut self) -> Result<()> {
        // What a scenario holds of a process is the scenario's to release or drop.
        let caught = self.relay.caught();
        let exited = (self.live())
            .filter(|process| Some(process.id) != caught && !process.terminating)
            .filter_map(|one| Some((one.id, one.was_ready, self.host.exit(one.id)?)));
        for (id, was_ready, exit) in Vec::from_iter(exited) {
            self.keep_last_words(id).await;
            let served = self.relay.has_delivered_to(id);
            let has_failed = !was_ready && !served && !self.host.takes_blame_for_start(id);
            self.failed_starts += u32::from(has_failed);
            if self.failed_starts >= FAILED_STARTS {
                let text = format!(
                    "the consumer {} before it was ready, {FAILED_STARTS} times in a row",
                    exit.how
                );
                return Err(Finding::new(Reason::ConsumerExited, text).into());
            }
            self.retire(id, true).await?;
        }
        while !self.on_hold
            && let Some(replica) = self.slots.iter().position(Option::is_none)
        {
            let id = self.host.prepare(Program::Consumer).await?;
            self.relay.record(Event::ProcessStarted {
                process: id.0,
                replica: replica as u32,
            });
            self.host.start(id).await?;
            if self.broker.pushes() {
                self.broker.attach(id, self.host.inlet(id)?, &self.relay);
            }
            self.slots[replica] = Some(Process {
                id,
                started: Instant::now(),
                was_ready: false,
                terminating: false,
            });
        }
        self.relay.admit_after(LONGEST_STANDBY);
        let demand = Demand {
            vacancies: self.slots.len() - self.live().count(),
            later: self.doomed,
            starting: !self.ever_ready,
        };
        self.host.anticipate(demand).await
    }

    /// Sends SIGTERM, and calls `about_to` just before.
    pub async fn terminate(&mut self, id: ProcessId, about_to: &dyn Fn()) -> Result<()> {
        let mut live = self.slots.iter_mut().flatten();
        let process = live.find(|process| process.id == id);
        process.context("the held process is gone")?.terminating = true;
        self.host.terminate(id, about_to).await
    }

    /// Ends a process for good, and has the broker take back what it held.
    pub async fn retire(&mut self, id: ProcessId, exited: bool) -> Result<()> {
        self.remove(id, exited).await?;
        self.give_up(id).await
    }

    /// Whether a process has exited before it was ready, since all last were.
    pub fn has_failed_start(&self) -> bool {
        self.failed_starts > 0
    }

    /// Ends every process, and holds no failed start against the next ones.
    pub async fn start_over(&mut self) -> Result<()> {
        (self.failed_starts, self.last_words) = (0, Vec::new());
        self.retire_all().await
    }

    /// Ends every process, and has the broker take all back at once, whatever `fastForward` says.
    pub async fn retire_all(&mut self) -> Result<()> {
        let ids = self.ids();
        self.relay.fence(&ids, false);
        for id in ids {
            self.remove(id, false).await?;
            let unsettled = self.relay.void(id);
            self.broker.hurry(id, &unsettled).await?;
            self.relay.abandon_transactions(id, true);
            self.relay.dismiss(id);
        }
        Ok(())
    }

    /// Makes void what a process has not answered, and sees to it that the broker agrees.
    pub async fn give_up(&self, id: ProcessId) -> Result<()> {
        let unsettled = self.relay.void(id);
        for receipt in &unsettled {
            if let Some(fate) = self.broker.last_try(receipt) {
                self.relay.record_spent(id, receipt, fate);
            }
        }
        self.broker.give_up(id, &unsettled).await?;
        (self.relay).abandon_transactions(id, self.broker.hurries());
        self.relay.dismiss(id);
        Ok(())
    }

    /// Waits until the servers have seen the end of connections that the relay has cut.
    pub async fn closed(&self, id: ProcessId, link: Option<&Link>) -> Result<()> {
        let closing = self.outlast(|| self.relay.is_closing(id, link));
        let closed = timeout(self.broker.letting_go(), closing).await;
        closed.context("the relay is stalled")
    }

    async fn outlast(&self, holds: impl Fn() -> bool) {
        let mut changes = self.relay.subscribe();
        while holds() {
            let _ = changes.changed().await;
        }
    }

    /// Changes the network of a process, unless it is gone.
    pub async fn order(&mut self, id: ProcessId, order: &Order<'_>) -> Result<()> {
        match (self.number(id), order) {
            // The relay alone keeps a broker that pushes from a process.
            (_, Order::Close(Link::Broker) | Order::Open(Link::Broker)) if self.broker.pushes() => {
                Ok(())
            }
            (Some(_), _) => self.host.order(id, order).await,
            (None, _) => Ok(()),
        }
    }

    pub async fn order_all(&mut self, order: &Order<'_>) -> Result<()> {
        for id in self.ids() {
            self.host.order(id, order).await?;
        }
        Ok(())
    }

    /// The last lines of each replica, and of the last process that exited by itself.
    pub async fn logs(&self) -> Vec<String> {
        let last_words = log::excerpt(&self.last_words, LOG_LINES).into_iter();
        let mut logs: Vec<_> = last_words.map(|line| format!("[exited] {line}")).collect();
        let live = self.slots.iter().enumerate();
        let live = live.filter_map(|(number, slot)| Some((number, slot.as_ref()?.id)));
        for (number, id) in live.take(3) {
            let lines = log::excerpt(&self.log(id).await, LOG_LINES).into_iter();
            logs.extend(lines.map(|line| format!("[replica {number}] {line}")));
        }
        logs
    }

    /// Keeps the log of a process that has failed, and returns its end as a clause to append.
    pub async fn keep_last_words(&mut self, id: ProcessId) -> String {
        self.last_words = self.log(id).await;
        self.redactor.quote_end(&self.last_words)
    }

    /// The end of a live process's log, or else of the last that exited, as a clause to append.
    pub async fn quote_end(&self, id: Option<ProcessId>) -> String {
        self.redactor.quote_end(&self.log_or_last_words(id).await)
    }

    /// The same, of its errors alone.
    pub async fn quote_errors(&self, id: Option<ProcessId>) -> String {
        let lines = self.log_or_last_words(id).await;
        self.redactor.quote(&log::errors(&lines))
    }

    async fn log_or_last_words(&self, id: Option<ProcessId>) -> Vec<String> {
        match id.filter(|id| self.number(*id).is_some()) {
            Some(id) => self.log(id).await,
            None => self.last_words.clone(),
        }
    }

    async fn log(&self, id: ProcessId) -> Vec<String> {
        log::uncoloured(&self.host.log(id).await)
    }

    /// Ends a process, and waits until its servers know.
    async fn remove(&mut self, id: ProcessId, exited: bool) -> Result<()> {
        // What a process sent before it exited arrives, however soon its host tells of the exit.
        if exited {
            let leaving = self.outlast(|| self.relay.is_connected(id, None));
            let _ = timeout(FAREWELL, leaving).await;
        }
        self.relay.fence(&[id], exited);
        let Some(number) = self.number(id) else {
            return Ok(());
        };
        self.slots[number] = None;
        self.host.remove(id).await?;
        self.closed(id, None).await
    }
}
