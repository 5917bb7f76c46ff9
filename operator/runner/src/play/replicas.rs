//! Keeps the consumer's replicas running.

use anyhow::{Context, Result};
use collider_judge::{Doubt, Event};
use collider_resources::ExperimentSpec;
use collider_resources::Reason;
use collider_wire::ProcessId;
use tokio::time::{Instant, timeout};

use super::rig::{KUBELET_LAG, Rig};
use crate::relay::Link;
use crate::sandbox::process::Process;
use crate::sandbox::report::{passwords, quote_end};
use crate::sandbox::toxiproxy::{self, Order};

/// Replicas that start together may trip over each other's migrations, but not this often.
const MAX_FAILED_STARTS: u32 = 3;

pub struct Replicas {
    /// The live process of each replica.
    slots: Vec<Option<Process>>,
    /// While true, empty slots stay empty.
    pub on_hold: bool,
    failed_starts: u32,
    /// The last lines of the last process that exited by itself.
    last_words: Vec<String>,
}

impl Replicas {
    pub fn new(spec: &ExperimentSpec) -> Self {
        let replicas = spec.consumer.replicas as usize;
        Self {
            slots: (0..replicas).map(|_| None).collect(),
            on_hold: true,
            failed_starts: 0,
            last_words: Vec::new(),
        }
    }

    pub fn live(&self) -> impl Iterator<Item = &Process> {
        self.slots.iter().flatten()
    }

    pub fn get(&self, id: ProcessId) -> Option<&Process> {
        self.live().find(|process| process.id == id)
    }

    pub fn get_mut(&mut self, id: ProcessId) -> Option<&mut Process> {
        self.slots
            .iter_mut()
            .flatten()
            .find(|process| process.id == id)
    }

    /// The replica that a live process is.
    pub fn number(&self, id: ProcessId) -> Option<usize> {
        self.slots
            .iter()
            .position(|slot| slot.as_ref().is_some_and(|process| process.id == id))
    }

    /// How many replicas have no process.
    pub fn vacancies(&self) -> usize {
        self.slots.len() - self.live().count()
    }

    /// Notes that all are ready. Returns whether that is news for any of them.
    pub fn mark_ready(&mut self) -> bool {
        self.failed_starts = 0;
        let new = self.live().any(|process| !process.was_ready);
        self.slots
            .iter_mut()
            .flatten()
            .for_each(|process| process.was_ready = true);
        new
    }
}

impl Rig {
    /// Retires processes that have exited, fills empty slots, and restocks the spares.
    pub(super) async fn tend_replicas(&mut self) -> Result<()> {
        // What a scenario holds of a process is the scenario's to release or drop.
        let caught = self.relay.read(|state| state.caught());
        let exited: Vec<_> = (self.replicas.live())
            .filter(|process| Some(process.id) != caught && !process.terminating)
            .filter_map(|p| {
                Some((
                    p.id,
                    p.pod.clone(),
                    p.was_ready,
                    self.pods.state(&p.pod).exit?,
                ))
            })
            .collect();
        for (id, pod, was_ready, exit) in exited {
            self.replicas.last_words = self.pods.consumer_log(&pod).await;
            let served = self.relay.read(|state| state.has_delivered_to(id));
            self.replicas.failed_starts += u32::from(!was_ready && !served);
            if self.replicas.failed_starts >= MAX_FAILED_STARTS {
                let text = format!(
                    "the consumer {} before it was ready, {MAX_FAILED_STARTS} times in a row \
                     (status.logs has its last lines){}",
                    exit.how,
                    quote_end(&self.replicas.last_words, &passwords(&self.brief))
                );
                return Err(Doubt::new(Reason::ConsumerExited, text).into());
            }
            self.retire(id, true).await?;
        }
        while !self.replicas.on_hold
            && let Some(replica) = self.replicas.slots.iter().position(Option::is_none)
        {
            let mut process = self.take_spare().await?;
            self.relay.record(Event::ProcessStarted {
                process: process.id.0,
                replica: replica as u32,
            });
            process.start();
            self.replicas.slots[replica] = Some(process);
        }
        self.restock().await
    }

    /// Ends a process for good, and has the broker take back what it held.
    pub(super) async fn retire(&mut self, id: ProcessId, exited: bool) -> Result<()> {
        self.remove(id, exited).await?;
        self.give_up(id).await
    }

    /// Ends a process, and waits until its servers know.
    pub(super) async fn remove(&mut self, id: ProcessId, exited: bool) -> Result<()> {
        self.relay.update(|state| state.fence(id, exited));
        let slot = self
            .replicas
            .number(id)
            .and_then(|number| self.replicas.slots[number].take());
        let Some(process) = slot else {
            return Ok(());
        };
        process.remove(&self.pods).await?;
        self.spares.any_deleted = true;
        self.closed(id, None).await
    }

    /// Waits until the servers have seen the end of connections that the relay has cut.
    pub(super) async fn closed(&self, id: ProcessId, link: Option<&Link>) -> Result<()> {
        let mut changes = self.relay.subscribe();
        let closing = async {
            while self.relay.read(|state| state.open_connections(id, link)) > 0 {
                let _ = changes.changed().await;
            }
        };
        timeout(self.scenario_timeout() + KUBELET_LAG, closing)
            .await
            .context("the relay is stalled")
    }

    /// Makes void what a process has not answered, and sees to it that the broker agrees.
    pub(super) async fn give_up(&mut self, id: ProcessId) -> Result<()> {
        self.take_back(id, self.brief.spec.fast_forward).await
    }

    /// The same, with or without fast-forward.
    pub(super) async fn take_back(&mut self, id: ProcessId, hurry: bool) -> Result<()> {
        let unsettled = self.relay.update(|state| state.void(id));
        let limit = self.scenario_timeout() + KUBELET_LAG;
        match timeout(limit, self.broker.give_up(id, &unsettled, hurry)).await {
            Ok(result) => result.context("the broker cannot be made to deliver the message again"),
            Err(_) if hurry => Err(anyhow::anyhow!("the broker does not answer")),
            Err(_) => {
                let text = "the broker's own timeouts are longer than timeouts.scenario; raise \
                            that, or set fastForward: true";
                Err(Doubt::new(Reason::NoRedelivery, text).into())
            }
        }
    }

    /// Gives an order to a process's sidecar. That ends with the consumer, so a failure counts
    /// only if the consumer turns out to be alive.
    pub(super) async fn order(&mut self, id: ProcessId, order: Order<'_>) -> Result<()> {
        let Some(pod) = self.replicas.get(id).map(|process| process.pod.clone()) else {
            return Ok(());
        };
        let deadline = Instant::now() + KUBELET_LAG;
        while self.pods.state(&pod).ip.is_none() && Instant::now() < deadline {
            self.pause(deadline).await?;
        }
        let ip = self
            .pods
            .state(&pod)
            .ip
            .with_context(|| format!("{pod} has no address"))?;
        let Err(error) = toxiproxy::send(ip, &order).await else {
            return Ok(());
        };
        let deadline = Instant::now() + KUBELET_LAG;
        while self.pods.state(&pod).exit.is_none() {
            if Instant::now() >= deadline {
                let text = format!("the Toxiproxy sidecar of {pod} failed: {error:#}");
                return Err(Doubt::new(Reason::SandboxFailed, text).into());
            }
            self.pause(deadline).await?;
        }
        Ok(())
    }

    /// The last lines of each replica, and of the last process that exited by itself.
    pub async fn consumer_logs(&self) -> Vec<String> {
        let tagged = |tag: &str, lines: &[String]| -> Vec<String> {
            lines.iter().map(|line| format!("[{tag}] {line}")).collect()
        };
        let mut logs = tagged("exited", &self.replicas.last_words);
        for (number, process) in self.replicas.live().enumerate().take(3) {
            let number = self.replicas.number(process.id).unwrap_or(number);
            let lines = self.pods.consumer_log(&process.pod).await;
            logs.extend(tagged(&format!("replica {number}"), &lines));
        }
        logs
    }

    pub(super) fn keep_last_words(&mut self, lines: Vec<String>) {
        self.replicas.last_words = lines;
    }

    /// The digest of the image that runs. The wire can be ahead of the kubelet's report.
    pub(super) async fn consumer_image_id(&mut self) -> Result<Option<String>> {
        let deadline = Instant::now() + KUBELET_LAG;
        loop {
            let found = self
                .replicas
                .live()
                .find_map(|process| self.pods.state(&process.pod).image_id);
            if found.is_some() || Instant::now() >= deadline {
                return Ok(found);
            }
            self.pause(deadline).await?;
        }
    }
}
