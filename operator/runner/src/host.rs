//! A sandbox of pods, as the engine's host. The controller has created the servers' pods.

use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use anyhow::{Context, Result};
use async_trait::async_trait;
use collider_api::sandbox::{ISOLATION_PORT, KAFKA_RUNNER_PORT, RESTART_PROXY, TOXIPROXY_PORT};
use collider_api::{BrokerKind, Isolation, Reason};
use collider_engine::{Demand, Exit, Host, Inlet, Link, Order, ProcessId, Program, toxiproxy};
use collider_history::Finding;
use futures::future::join_all;
use tokio::net::TcpStream;
use tokio::time::{Instant, timeout, timeout_at};

use crate::isolation::{self, Route};
use crate::pods::{PodState, Pods};
use crate::process::{Factory, Process};
use crate::spares::Spares;
use crate::waits::{DROPPED, KUBELET_LAG, RESTART_POLL};

pub struct PodHost {
    factory: Factory,
    spares: Spares,
    /// Those that the engine has been given.
    processes: BTreeMap<ProcessId, Process>,
    /// How often the engine has had the broker restarted.
    broker_restarts: i32,
    /// Whether the user's code may run.
    is_open: bool,
    /// What the check found, if there was one.
    pub isolation: Option<Isolation>,
}

impl PodHost {
    pub fn new(factory: Factory) -> Self {
        Self {
            factory,
            spares: Spares::default(),
            processes: BTreeMap::new(),
            broker_restarts: 0,
            is_open: false,
            isolation: None,
        }
    }

    fn pods(&self) -> &Pods {
        &self.factory.pods
    }

    fn process(&self, id: ProcessId) -> Result<&Process> {
        self.processes.get(&id).context("there is no such process")
    }

    fn ip(&self, pod: &str) -> Option<IpAddr> {
        self.pods().state(pod).ip
    }

    /// Gives the kubelet time to say something of a pod.
    async fn await_word<T>(
        &mut self,
        pod: &str,
        word: impl Fn(PodState) -> Option<T>,
    ) -> Option<T> {
        let heard = async {
            loop {
                if let Some(word) = word(self.pods().state(pod)) {
                    return word;
                }
                self.factory.pods.changed().await;
            }
        };
        timeout(KUBELET_LAG, heard).await.ok()
    }

    /// Checks the isolation, and then starts the companions, which are the first of the user's code.
    async fn open(&mut self) -> Result<()> {
        let config = &self.factory.config;
        let deadline = Instant::now() + config.spec.timeouts.startup();
        let route = || self.check().map(|()| self.route());
        self.isolation = isolation::check(config.confinement, deadline, route).await?;
        isolation::require(config.confinement, self.isolation)?;
        if self.isolation != Some(Isolation::Enforced) {
            self.factory.relay.unseal();
        }
        for companion in &config.companions {
            self.pods().create(&companion.manifest).await?;
        }
        Ok(())
    }

    /// Through a pod that waits for a replica's place, as a quota may have no room for another.
    fn route(&self) -> Option<Route> {
        let ip = self.ip(&self.spares.all().next()?.pod)?;
        Some(Route {
            api: (ip, TOXIPROXY_PORT).into(),
            entrance: (ip, ISOLATION_PORT).into(),
            database: self.address(&Link::Database)?,
        })
    }

    /// The last lines of the server that has failed, if one has.
    pub async fn failed_servers_log(&self) -> Vec<String> {
        match self.failed_server() {
            Some((pod, _)) => self.pods().log(pod).await,
            None => Vec::new(),
        }
    }

    /// One if the broker has no pod.
    fn absent_servers(&self) -> usize {
        (!self.factory.config.spec.broker.kind.is_dialled()).into()
    }

    /// Its pod, and how it failed.
    fn failed_server(&self) -> Option<(&str, Finding)> {
        let config = &self.factory.config;
        let restarts = self.broker_restarts;
        let servers = [
            (Link::Broker.to_string(), &config.broker_pod, restarts),
            (Link::Database.to_string(), &config.database_pod, 0),
        ];
        let companions = (config.companions.iter())
            .map(|one| (format!("the companion {}", one.name), &one.pod, 0));
        let servers = servers.into_iter().skip(self.absent_servers());
        (servers.chain(companions)).find_map(|(part, pod, allowed)| {
            let state = self.pods().state(pod);
            let exit = state.exit.filter(|_| state.restarts >= allowed);
            let restart = (state.restarts > allowed).then(|| "restarted".to_owned());
            let (reason, how) = match (state.removed, exit) {
                (Some(how), _) => (Reason::PodLost, how),
                (None, Some(exit)) => (Reason::SandboxFailed, exit.how),
                (None, None) => (Reason::SandboxFailed, restart?),
            };
            let text = format!("{part} {how} during the run");
            Some((pod.as_str(), Finding::new(reason, text)))
        })
    }

    fn failed_consumer_pod(&self) -> Option<Finding> {
        let all = self.processes.values().chain(self.spares.all());
        all.filter(|process| !process.terminating)
            .find_map(|process| {
                let (pod, state) = (&process.pod, self.pods().state(&process.pod));
                if let Some(how) = state.removed {
                    let text = format!("the consumer's pod {pod} {how}");
                    return Some(Finding::new(Reason::PodLost, text));
                }
                let text = format!(
                    "the {} sidecar of {pod} restarted",
                    state.restarted_sidecar?
                );
                Some(Finding::new(Reason::SandboxFailed, text))
            })
    }

    fn check(&self) -> Result<(), Finding> {
        self.failure().map_or(Ok(()), Err)
    }
}

/// A pod's own address, which is where a Service would send a webhook.
struct PodInlet(Pods, String);

#[async_trait]
impl Inlet for PodInlet {
    async fn connect(&self, port: u16) -> io::Result<TcpStream> {
        let ip = self
            .0
            .state(&self.1)
            .ip
            .ok_or(io::ErrorKind::HostUnreachable)?;
        let stream = timeout(DROPPED, TcpStream::connect((ip, port))).await??;
        stream.set_nodelay(true).map(|()| stream)
    }
}

#[async_trait(?Send)]
impl Host for PodHost {
    fn address(&self, link: &Link) -> Option<SocketAddr> {
        let config = &self.factory.config;
        let (pod, port) = match link {
            Link::Broker => (&config.broker_pod, config.broker_listen.port()),
            Link::Database => (&config.database_pod, config.database_listen.port()),
            Link::Companion { name, port } => {
                let mut companions = config.companions.iter();
                (&companions.find(|known| known.name == *name)?.pod, *port)
            }
        };
        Some((self.ip(pod)?, port).into())
    }

    fn broker_control_address(&self) -> Option<SocketAddr> {
        let mut address = self.address(&Link::Broker)?;
        if self.factory.config.spec.broker.kind == BrokerKind::Kafka {
            address.set_port(KAFKA_RUNNER_PORT);
        }
        Some(address)
    }

    /// Fails the broker's liveness probe, so that the kubelet restarts it on the same volume.
    async fn restart_broker(&mut self, deadline: Instant) -> Result<()> {
        let pod = self.factory.config.broker_pod.clone();
        let address = (self.address(&Link::Broker)).context("the broker's pod has no address")?;
        let sidecar = SocketAddr::new(address.ip(), TOXIPROXY_PORT);
        let switch = async |enabled| {
            let switched = toxiproxy::switch(sidecar, RESTART_PROXY, enabled).await;
            switched.context("the broker's sidecar failed")
        };
        self.broker_restarts += 1;
        switch(false).await?;
        let mut going_down = false;
        while self.pods().state(&pod).restarts < self.broker_restarts {
            if Instant::now() >= deadline {
                let text = "the broker did not restart within timeouts.startup";
                return Err(Finding::new(Reason::SandboxNotReady, text).into());
            }
            // The probe must pass again before the new container is asked.
            if !going_down && TcpStream::connect(address).await.is_err() {
                going_down = true;
                switch(true).await?;
            }
            let _ = timeout_at(Instant::now() + RESTART_POLL, self.changed()).await;
            self.check()?;
        }
        switch(true).await
    }

    async fn anticipate(&mut self, demand: Demand) -> Result<()> {
        if !std::mem::replace(&mut self.is_open, true) {
            // Spares must not take the companions' room.
            let later = demand.later * usize::from(self.factory.config.companions.is_empty());
            let first = Demand { later, ..demand };
            self.spares.restock(&mut self.factory, first).await?;
            self.open().await?;
        }
        self.spares.restock(&mut self.factory, demand).await
    }

    async fn prepare(&mut self, program: Program) -> Result<ProcessId> {
        let process = match program {
            Program::Consumer => self.spares.take(&mut self.factory).await?,
            Program::Migration => self.factory.prepare(program).await?,
        };
        let id = process.id;
        self.processes.insert(id, process);
        Ok(id)
    }

    async fn start(&mut self, id: ProcessId) -> Result<()> {
        self.process(id)?.gate.open();
        Ok(())
    }

    fn inlet(&mut self, id: ProcessId) -> Result<Arc<dyn Inlet>> {
        Ok(Arc::new(PodInlet(
            self.pods().clone(),
            self.process(id)?.pod.clone(),
        )))
    }

    async fn terminate(&mut self, id: ProcessId, about_to: &dyn Fn()) -> Result<()> {
        (self.processes.entry(id)).and_modify(|process| process.terminating = true);
        let Process { pod, uid, gate, .. } = self.process(id)?;
        self.pods().delete(pod, uid, true).await?;
        let limit = self.factory.config.spec.timeouts.startup();
        if timeout(limit, gate.stopping()).await.is_err() {
            let text = format!("the kubelet did not stop {pod} within timeouts.startup");
            return Err(Finding::new(Reason::FaultNotFired, text).into());
        }
        about_to();
        Ok(())
    }

    async fn remove(&mut self, id: ProcessId) -> Result<()> {
        if let Some(process) = self.processes.remove(&id) {
            process.remove(self.pods()).await?;
            self.spares.any_deleted = true;
        }
        Ok(())
    }

    fn exit(&self, id: ProcessId) -> Option<Exit> {
        let process = self.processes.get(&id)?;
        let state = self.pods().state(&process.pod);
        // A pod that was asked to stop can go before its container's end has been reported.
        let went = || (state.gone && process.terminating).then(|| Exit::with_code(0));
        state.exit.clone().or_else(went)
    }

    /// The sidecar ends with the consumer, so its failure counts only if the consumer lives.
    async fn order(&mut self, id: ProcessId, order: &Order<'_>) -> Result<()> {
        if let Order::Close(_) = order {
            self.process(id)?.dials.note_closed_link();
        }
        let pod = self.process(id)?.pod.clone();
        let ip = self.await_word(&pod, |state| state.ip).await;
        let ip = ip.with_context(|| format!("{pod} has no address"))?;
        let Err(error) = toxiproxy::send((ip, TOXIPROXY_PORT).into(), order).await else {
            return Ok(());
        };
        let exit = self.await_word(&pod, |state| state.exit).await;
        self.check()?;
        let text = format!("the Toxiproxy sidecar of {pod} failed: {error:#}");
        anyhow::ensure!(exit.is_some(), Finding::new(Reason::SandboxFailed, text));
        Ok(())
    }

    async fn log(&self, id: ProcessId) -> Vec<String> {
        match self.processes.get(&id) {
            Some(process) => self.pods().log(&process.pod).await,
            None => Vec::new(),
        }
    }

    async fn server_logs(&self) -> Vec<(String, Vec<String>)> {
        let config = &self.factory.config;
        let companions = (config.companions.iter())
            .map(|companion| (format!("companion {}", companion.name), &companion.pod));
        let own = [
            ("broker".to_owned(), &config.broker_pod),
            ("database".to_owned(), &config.database_pod),
        ];
        let all = own
            .into_iter()
            .skip(self.absent_servers())
            .chain(companions);
        join_all(all.map(async |(name, pod)| (name, self.pods().log(pod).await))).await
    }

    /// The wire can be ahead of the kubelet's report.
    async fn image_id(&mut self) -> Option<String> {
        let pod = self.processes.values().next()?.pod.clone();
        self.await_word(&pod, |state| state.image_id).await
    }

    fn failure(&self) -> Option<Finding> {
        let server = self.failed_server().map(|(_, finding)| finding);
        server.or_else(|| self.failed_consumer_pod())
    }

    async fn changed(&mut self) {
        self.factory.pods.changed().await;
    }
}
