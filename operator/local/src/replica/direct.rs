//! A replica whose way to the relay begins on this machine: a command, or a sealed container.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use async_trait::async_trait;
use collider_api::sandbox::AUTHORITY_PATH;
use collider_api::server::TOXIPROXY;
use collider_engine::toxiproxy::{proxy_config, proxy_name};
use collider_engine::{Link, ProcessId, Relay};
use collider_sandbox::TRUST_STORES;
use collider_sandbox::servers::toxiproxy;

use super::front::{Form, Front, Relayed, Replica, part_name};
use super::ports::Ports;
use super::sidecar::Sidecar;
use crate::containers::{Blueprint, Network, Yard};
use crate::gateway::{Gate, Gateway};
use crate::life::Runnable;
use crate::plan::{Consumer, NOT_INHERITED, Plan};
use crate::port::Port;
use crate::process::{Program, Seal, Shared};
use crate::sealing::Sealing;
use crate::way::Way;

pub struct Direct {
    pub plan: Plan,
    pub run: String,
    pub relay: Relay,
    pub shared: Arc<Shared>,
    pub sealing: Sealing,
    /// Toxiproxy's program. Without one, a run with toxics has a container of it.
    pub toxiproxy: Option<PathBuf>,
    pub yard: Option<Yard>,
}

#[async_trait]
impl Form for Direct {
    fn signals_directly(&self) -> bool {
        true
    }

    /// Toxiproxy does not tell which connection it has passed on as which.
    fn sees_children(&self) -> bool {
        cfg!(target_os = "linux") && !self.plan.has_toxics()
    }

    async fn prepare(&self, id: ProcessId, program: collider_engine::Program) -> Result<Replica> {
        let relayed =
            Relayed::listen(&self.plan, &self.relay, id, Ipv4Addr::LOCALHOST.into()).await?;
        let part = part_name(id, program);
        let (mut reserved, mut ports, mut ways) = (Vec::new(), BTreeMap::new(), BTreeMap::new());
        for (link, relay) in &relayed.addresses {
            let port = Port::reserve()?;
            let to = if self.plan.has_toxics() {
                port.address()
            } else {
                *relay
            };
            let run = self.relay.clone();
            let way = Way::new(to, move |error| run.note_failed_connection(error));
            ports.insert(link.clone(), port.address());
            ways.insert(link.clone(), way.clone());
            reserved.push((link.clone(), port, way));
        }
        let front: Box<dyn Front> = match self.plan.has_toxics() {
            true => Box::new(self.sidecar(&part, reserved, &relayed).await?),
            false => Box::new(Ports::open(reserved).await?),
        };

        // In a network of its own, a process finds its servers where a pod does.
        let ports = (self.sealing != Sealing::Network).then_some(&ports);
        let broker = ports
            .and_then(|all| all.get(&Link::Broker))
            .map(SocketAddr::port);
        (self.relay).readvertise(id, broker.unwrap_or(self.plan.spec().broker.kind.port()));
        let gate = Gate::default();
        let mut gateway = Gateway::new(self.relay.clone(), id, ways.clone(), &gate);
        if let Some(ports) = ports {
            gateway = gateway.sharing_network(ports.values().map(SocketAddr::port).collect());
        }
        let name = format!("{}-{part}", self.run);
        let process: Box<dyn Runnable> = match &self.plan.consumer {
            Consumer::Image(image) => {
                let blueprint = self.plan.blueprint(program, &name, image)?;
                Box::new(
                    self.yard()?
                        .create_sealed(&part, blueprint, Network::None, gateway)
                        .await?,
                )
            }
            Consumer::Command(_) => {
                let root = self.shared.path(&part);
                let launch = self.plan.launch(program, &name, ports, &root)?;
                std::fs::create_dir_all(root.join("tmp"))?;
                for entry in &launch.files {
                    (entry.write(&root)).with_context(|| format!("cannot write {}", entry.path))?;
                }
                let mut process = Program::new(&self.shared, launch.words).with(launch.variables);
                (process.hidden, process.gateway) = (&NOT_INHERITED, Some(gateway));
                process.seal = self.seal(&part, &root)?;
                Box::new(process)
            }
        };
        Ok(Replica {
            process,
            front,
            gate,
            ways: ways.into_values().collect(),
            _relayed: relayed,
        })
    }
}

impl Direct {
    fn yard(&self) -> Result<&Yard> {
        self.yard.as_ref().context("there is no container engine")
    }

    fn seal(&self, host_name: &str, root: &Path) -> Result<Seal> {
        let mut seal = self.sealing.of_command(host_name, root)?;
        if let Seal::Namespaces { files, .. } = &mut seal {
            files.extend(TRUST_STORES.map(|store| (root.join(&AUTHORITY_PATH[1..]), store.into())));
        }
        Ok(seal)
    }

    async fn sidecar(
        &self,
        part: &str,
        reserved: Vec<(Link, Port, Way)>,
        relayed: &Relayed,
    ) -> Result<Sidecar> {
        let api = Port::reserve()?;
        let (address, recipe) = (api.address(), toxiproxy::recipe(api.address()));
        let mut toxiproxy: Box<dyn Runnable> = match &self.toxiproxy {
            Some(path) => {
                let mut program = Program::new(&self.shared, [path]).with(recipe.env);
                program
                    .words
                    .extend(recipe.args.into_iter().map(Into::into));
                Box::new(program)
            }
            None => {
                let (part, blueprint) = (
                    format!("{part}-toxiproxy"),
                    Blueprint::of(TOXIPROXY.image, recipe),
                );
                Box::new(
                    self.yard()?
                        .create(&part, &blueprint, Network::Host)
                        .await?,
                )
            }
        };
        let life = self.shared.life();
        toxiproxy.start(life.clone()).await?;
        let (mut proxies, mut ports) = (Vec::new(), vec![api]);
        for ((link, port, _), relay) in reserved.into_iter().zip(relayed.addresses.values()) {
            proxies.push(proxy_config(&proxy_name(&link), port.address(), relay));
            ports.push(port);
        }
        Sidecar::configure(toxiproxy, life, (address, ports), &proxies).await
    }
}
