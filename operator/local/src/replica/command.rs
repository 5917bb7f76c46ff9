//! A replica that is a command on this machine. It has ports and files of its own.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use async_trait::async_trait;
use collider_engine::toxiproxy::{proxy_config, proxy_name};
use collider_engine::{Link, ProcessId, Relay};
use collider_sandbox::servers::toxiproxy;

use super::front::{Form, Front, Relayed, Replica, part_name};
use super::ports::Ports;
use super::sidecar::Sidecar;
use crate::life::Runnable;
use crate::plan::Plan;
use crate::port::Port;
use crate::process::{Program, Shared, host_name};

pub struct Commands {
    pub plan: Plan,
    pub run: String,
    pub relay: Relay,
    pub shared: Arc<Shared>,
    /// Toxiproxy's program, if the run has toxics.
    pub toxiproxy: Option<PathBuf>,
    /// Whether each process gets a host name of its own.
    pub names_hosts: bool,
}

#[async_trait]
impl Form for Commands {
    fn signals_directly(&self) -> bool {
        true
    }

    async fn prepare(&self, id: ProcessId, program: collider_engine::Program) -> Result<Replica> {
        let relayed =
            Relayed::listen(&self.plan, &self.relay, id, Ipv4Addr::LOCALHOST.into()).await?;
        let (mut ways, mut ports) = (Vec::new(), BTreeMap::new());
        for (link, relay) in &relayed.addresses {
            let port = Port::reserve()?;
            if *link == Link::Broker {
                self.relay.readvertise(id, port.number());
            }
            ports.insert(link.clone(), port.address());
            ways.push((link.clone(), port, *relay));
        }
        let front: Box<dyn Front> = match &self.toxiproxy {
            Some(toxiproxy) => Box::new(self.sidecar(toxiproxy, ways).await?),
            None => Box::new(Ports::open(ways, &self.relay).await?),
        };

        let part = part_name(id, program);
        let (name, root) = (format!("{}-{part}", self.run), self.shared.path(&part));
        let launch = self.plan.launch(program, &name, &ports, &root)?;
        std::fs::create_dir_all(root.join("tmp"))?;
        for entry in &launch.files {
            (entry.write(&root)).with_context(|| format!("cannot write {}", entry.path))?;
        }
        let mut process = Program::new(&self.shared, launch.words).with(launch.variables);
        process.host_name = self.names_hosts.then(|| host_name(id.0));
        Ok(Replica {
            process: Box::new(process),
            front,
            _relayed: relayed,
        })
    }
}

impl Commands {
    async fn sidecar(&self, path: &Path, ways: Vec<(Link, Port, SocketAddr)>) -> Result<Sidecar> {
        let api = Port::reserve()?;
        let (address, recipe) = (api.address(), toxiproxy::recipe(api.address()));
        let mut program = Program::new(&self.shared, [path]).with(recipe.env);
        let args = recipe.args.into_iter().map(Into::into);
        program.words.extend(args);
        let life = self.shared.life();
        program.start(life.clone()).await?;
        let (mut proxies, mut ports) = (Vec::new(), Vec::new());
        for (link, port, relay) in ways {
            proxies.push(proxy_config(&proxy_name(&link), port.address(), relay));
            ports.push(port);
        }
        ports.push(api);
        Sidecar::configure(program, life, (address, ports), &proxies).await
    }
}
