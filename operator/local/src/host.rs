//! This machine, as the engine's host.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use async_trait::async_trait;
use collider_api::Reason;
use collider_engine::{Demand, Exit, HeldStep, Host, Inlet, Link, Order, ProcessId, Program};
use collider_history::Finding;
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

use crate::process::{Question, Shared};
use crate::replica::Form;
use crate::servers::Running;
use crate::stock::{Process, Stock};

/// Dropping it stops everything.
pub struct LocalHost {
    form: Arc<dyn Form>,
    servers: Vec<Running>,
    image_id: Option<String>,
    processes: BTreeMap<ProcessId, Process>,
    stock: Stock,
    /// That of `consumer.migrate`, whose start says nothing of the consumer's.
    migration: Option<ProcessId>,
    /// What the host itself has failed to do.
    failure: Option<String>,
    changes: watch::Receiver<()>,
}

impl LocalHost {
    /// `started` is the servers and the digest of the consumer's image, or why there are none.
    pub fn new(
        shared: &Arc<Shared>,
        form: Arc<dyn Form>,
        starts_ahead: bool,
        started: Result<(Vec<Running>, Option<String>)>,
    ) -> Self {
        let failure = started.as_ref().err().map(|error| format!("{error:#}"));
        let (servers, image_id) = started.unwrap_or_default();
        Self {
            stock: Stock::new(shared, form.clone(), starts_ahead),
            form,
            servers,
            image_id,
            processes: BTreeMap::new(),
            migration: None,
            failure,
            changes: shared.changed.subscribe(),
        }
    }

    fn process(&mut self, id: ProcessId) -> Result<&mut Process> {
        let process = self.processes.get_mut(&id);
        process.context("there is no such process")
    }

    async fn ask(
        &mut self,
        id: ProcessId,
        question: fn(HeldStep) -> Question,
        step: &HeldStep,
    ) -> bool {
        match self.processes.get_mut(&id) {
            Some(Process { replica, .. }) => {
                replica.ask(question(replica.own_ends(step))).await != 0
            }
            None => false,
        }
    }

    /// Keeps an error as the host's failure, so that the engine need not wait for another cause.
    fn noting<T>(&mut self, result: Result<T>) -> Result<T> {
        result.inspect_err(|error| self.failure = Some(format!("{error:#}")))
    }
}

#[async_trait(?Send)]
impl Host for LocalHost {
    fn address(&self, link: &Link) -> Option<SocketAddr> {
        self.servers.iter().find_map(|server| server.address(link))
    }

    fn broker_control_address(&self) -> Option<SocketAddr> {
        let mut servers = self.servers.iter();
        servers.find_map(Running::broker_control_address)
    }

    async fn restart_broker(&mut self, deadline: Instant) -> Result<()> {
        let mut servers = self.servers.iter();
        let broker = servers.find(|server| server.address(&Link::Broker).is_some());
        let restarting = broker.context("there is no broker")?.restart();
        let late = |_| anyhow!("the broker did not stop within timeouts.startup");
        timeout_at(deadline, restarting).await.map_err(late)?
    }

    async fn anticipate(&mut self, demand: Demand) -> Result<()> {
        let consumers = self.processes.iter_mut();
        for (_, process) in consumers.filter(|(id, _)| Some(**id) != self.migration) {
            self.stock.observe(process).await;
        }
        if self.failure.is_none() {
            self.stock.refill(demand);
        }
        Ok(())
    }

    async fn prepare(&mut self, program: Program) -> Result<ProcessId> {
        let taken = self.stock.take(program).await;
        let (id, process) = self.noting(taken)?;
        if program == Program::Migration {
            self.migration = Some(id);
        }
        self.processes.insert(id, process);
        Ok(id)
    }

    async fn start(&mut self, id: ProcessId) -> Result<()> {
        let process = self.process(id)?;
        process.replica.gate.open();
        let started = process.start().await;
        self.noting(started.context("the consumer could not be started"))
    }

    fn inlet(&mut self, id: ProcessId) -> Result<Arc<dyn Inlet>> {
        let lifeline = self.process(id)?.replica.process.lifeline();
        Ok(Arc::new(
            lifeline.context("the consumer has no keeper")?.inlet()?,
        ))
    }

    fn takes_blame_for_start(&mut self, id: ProcessId) -> bool {
        self.stock.take_blame(id)
    }

    fn signals_directly(&self) -> bool {
        self.form.signals_directly()
    }

    async fn terminate(&mut self, id: ProcessId, about_to: &dyn Fn()) -> Result<()> {
        let process = self.process(id)?;
        about_to();
        process.replica.process.terminate().await
    }

    fn sees_children(&self) -> bool {
        self.form.sees_children()
    }

    async fn has_child_at(&mut self, id: ProcessId, step: &HeldStep) -> bool {
        self.ask(id, Question::Find, step).await
    }

    async fn kill_child_at(&mut self, id: ProcessId, step: &HeldStep) -> bool {
        self.ask(id, Question::Kill, step).await
    }

    async fn remove(&mut self, id: ProcessId) -> Result<()> {
        self.processes.remove(&id);
        Ok(())
    }

    fn exit(&self, id: ProcessId) -> Option<Exit> {
        self.processes.get(&id)?.life.exit()
    }

    async fn order(&mut self, id: ProcessId, order: &Order<'_>) -> Result<()> {
        self.process(id)?.replica.front.order(order).await
    }

    async fn log(&self, id: ProcessId) -> Vec<String> {
        let process = self.processes.get(&id);
        process.map(|one| one.life.log()).unwrap_or_default()
    }

    async fn server_logs(&self) -> Vec<(String, Vec<String>)> {
        self.servers.iter().map(Running::log).collect()
    }

    async fn image_id(&mut self) -> Option<String> {
        self.image_id.clone()
    }

    fn failure(&self) -> Option<Finding> {
        let server = || self.servers.iter().find_map(Running::failure);
        let front = || (self.processes.values()).find_map(|one| one.replica.front.failure());
        let failure = self.failure.clone().or_else(server).or_else(front)?;
        Some(Finding::new(Reason::SandboxFailed, failure))
    }

    async fn changed(&mut self) {
        // The stock has the sender, so this cannot fail.
        let _ = self.changes.changed().await;
    }
}
