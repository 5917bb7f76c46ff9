//! Processes that are made ready before the run asks for them.
//!
//! Those of a consumer that is slow to start get a head start.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use anyhow::Result;
use collider_engine::{Demand, ProcessId, Program};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::head_start::{self, Lead};
use crate::life::Life;
use crate::process::{Question, Shared};
use crate::replica::{Form, Replica};
use crate::waits::{HELD_CONTACT, SLOW_START, SPARES, STARTED_SPARES};

pub struct Stock {
    shared: Arc<Shared>,
    form: Arc<dyn Form>,
    /// The oldest first.
    spares: VecDeque<Spare>,
    next_id: u32,
    /// Whether head starts are given.
    starts_ahead: bool,
    /// The least that any process has had.
    lead: Option<Lead>,
    /// The processes that have been handed out with a head start.
    started_ahead: BTreeSet<ProcessId>,
}

/// Dropping it ends the process.
pub struct Process {
    pub replica: Replica,
    pub life: Life,
    started: Option<Instant>,
    is_observed: bool,
}

struct Spare {
    id: ProcessId,
    has_head_start: bool,
    wanted: CancellationToken,
    task: AbortOnDropHandle<Result<Process>>,
}

impl Process {
    /// Starts it, unless it has had a head start.
    pub async fn start(&mut self) -> Result<()> {
        if self.started.is_none() {
            self.replica.process.start(self.life.clone()).await?;
            self.started = Some(Instant::now());
        }
        Ok(())
    }

    /// Whether its head start may have done it harm.
    fn is_spoiled(&self) -> bool {
        let contact = self.replica.gate.first_contact();
        self.life.exit().is_some() || contact.is_some_and(|at| at.elapsed() > HELD_CONTACT)
    }
}

impl Stock {
    pub fn new(shared: &Arc<Shared>, form: Arc<dyn Form>, starts_ahead: bool) -> Self {
        Self {
            shared: shared.clone(),
            form,
            spares: VecDeque::new(),
            next_id: 0,
            starts_ahead,
            lead: None,
            started_ahead: BTreeSet::new(),
        }
    }

    /// Learns from a process of the consumer how long a start takes. A pause only makes that seem longer.
    pub async fn observe(&mut self, process: &mut Process) {
        if let Some((started, contact)) = process.started.zip(process.replica.gate.first_contact())
            && self.starts_ahead
            && !std::mem::replace(&mut process.is_observed, true)
        {
            let (time, work) = (contact - started, process.replica.ask(Question::Work).await);
            let lead = Lead { time, work };
            self.lead = Some(self.lead.map_or(lead, |known| known.least(lead)));
        }
    }

    /// Keeps a spare for each vacant replica, and a few for later.
    pub fn refill(&mut self, demand: Demand) {
        let head_start = (self.lead).filter(|lead| self.starts_ahead && lead.time >= SLOW_START);
        let later = match head_start {
            _ if demand.starting => 0,
            Some(_) => demand.later.min(STARTED_SPARES),
            None => demand.later.min(SPARES),
        };
        while self.spares.len() < demand.vacancies + later {
            let spare = self.begin(Program::Consumer, head_start);
            self.spares.push_back(spare);
        }
    }

    /// The oldest spare that is fit for use, or else a new process.
    pub async fn take(&mut self, program: Program) -> Result<(ProcessId, Process)> {
        loop {
            let spare = self.spares.pop_front_if(|_| program == Program::Consumer);
            let spare = spare.unwrap_or_else(|| self.begin(program, None));
            spare.wanted.cancel();
            let mut process = spare.task.await??;
            if !process.is_spoiled() {
                self.started_ahead.extend(process.started.map(|_| spare.id));
                return Ok((spare.id, process));
            }
            self.observe(&mut process).await;
        }
    }

    /// Returns whether a process that has failed to start had a head start. If so, no other gets one.
    pub fn take_blame(&mut self, id: ProcessId) -> bool {
        let is_to_blame = self.started_ahead.contains(&id);
        if is_to_blame {
            self.starts_ahead = false;
            self.spares.retain(|spare| !spare.has_head_start);
        }
        is_to_blame
    }

    fn begin(&mut self, program: Program, head_start: Option<Lead>) -> Spare {
        let (id, form, life) = (
            ProcessId(self.next_id),
            self.form.clone(),
            self.shared.life(),
        );
        self.next_id += 1;
        let wanted = CancellationToken::new();
        let call = wanted.clone();
        let task = tokio::spawn(async move {
            let replica = form.prepare(id, program).await?;
            let mut process = Process {
                replica,
                life,
                started: None,
                is_observed: false,
            };
            if let Some(lead) = head_start {
                process.start().await?;
                if let Some(lifeline) = process.replica.process.lifeline() {
                    head_start::give(lifeline, lead, &call).await;
                }
            }
            Ok(process)
        });
        Spare {
            id,
            has_head_start: head_start.is_some(),
            wanted,
            task: AbortOnDropHandle::new(task),
        }
    }
}
