//! One consumer pod, with relay ports of its own so that its traffic needs no other name.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use anyhow::{Context, Result};
use collider_api::sandbox::{GATE_PORT, PROXIES_ANNOTATION, RunnerConfig};
use collider_engine::toxiproxy::{forwards, proxy_config, proxy_name};
use collider_engine::{Link, ProcessId, Program, Relay};
use kube::ResourceExt;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::dials::{Dials, watcher_of};
use crate::gate::Gate;
use crate::pods::Pods;
use crate::unlisted::Unlisted;
use crate::waits::LAST_HOOK;

pub struct Process {
    pub id: ProcessId,
    pub pod: String,
    pub uid: String,
    pub gate: Gate,
    pub dials: Dials,
    /// Whether the runner has asked Kubernetes to stop it.
    pub terminating: bool,
    listeners: JoinSet<()>,
}

/// Makes a run's consumer pods.
pub struct Factory {
    pub config: RunnerConfig,
    pub pods: Pods,
    runner_ip: IpAddr,
    pub relay: Relay,
    /// Unless the pods have the cluster's names.
    unlisted: Option<Unlisted>,
    next_id: u32,
}

impl Factory {
    pub async fn new(
        config: RunnerConfig,
        runner_ip: IpAddr,
        relay: Relay,
        pods: Pods,
    ) -> Result<Self> {
        let unlisted = match config
            .consumer
            .spec
            .as_ref()
            .and_then(|spec| spec.dns_config.as_ref())
        {
            Some(_) => Some(Unlisted::listen(runner_ip, relay.clone(), pods.clone()).await?),
            None => None,
        };
        Ok(Self {
            config,
            pods,
            runner_ip,
            relay,
            unlisted,
            next_id: 0,
        })
    }

    /// Creates a pod. Its program waits until the gate is opened.
    pub async fn prepare(&mut self, program: Program) -> Result<Process> {
        let id = ProcessId(self.next_id);
        self.next_id += 1;
        let (config, runner_ip) = (&self.config, self.runner_ip);
        let template = match program {
            Program::Consumer => &config.consumer,
            Program::Migration => {
                (config.migrate.as_ref()).context("the config has no migration")?
            }
        };
        let mut listeners = JoinSet::new();
        let mut proxies = Vec::new();
        for (link, listen) in Link::all(&config.spec) {
            let listener = TcpListener::bind((runner_ip, 0)).await?;
            let (upstream, relay) = (listener.local_addr()?, self.relay.clone());
            proxies.push(proxy_config(&proxy_name(&link), listen, upstream));
            listeners.spawn(collider_engine::listen(listener, relay, id, link));
        }
        let (gate, listener) = (Gate::default(), TcpListener::bind((runner_ip, 0)).await?);
        let everywhere: IpAddr = match runner_ip {
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let listen = (everywhere, GATE_PORT).into();
        proxies.push(proxy_config("gate", listen, listener.local_addr()?));
        let serve_gate = gate.clone().serve(listener);
        proxies.extend(forwards(&config.spec));

        let mut pod = template.clone();
        let dials = Dials::new(id, config, runner_ip, self.relay.clone(), self.pods.clone());
        if let Some(watcher) = watcher_of(&mut pod) {
            let listener = TcpListener::bind((runner_ip, 0)).await?;
            let address = listener.local_addr()?.to_string();
            watcher.args.get_or_insert_default().push(address);
            listeners.spawn(dials.clone().serve(listener, serve_gate));
        } else {
            listeners.spawn(serve_gate);
        }

        // A fixed name makes the call safe to repeat.
        let stem = pod.metadata.generate_name.take().unwrap_or_default();
        let name = format!("{stem}{}", id.0);
        pod.metadata.name = Some(name.clone());
        pod.annotations_mut()
            .insert(PROXIES_ANNOTATION.into(), serde_json::to_string(&proxies)?);
        if let Some(unlisted) = &self.unlisted {
            unlisted.add(id, &mut pod);
        }
        let uid = self.pods.create(&pod).await?;
        Ok(Process {
            id,
            pod: name,
            uid,
            gate,
            dials,
            terminating: false,
            listeners,
        })
    }
}

impl Process {
    /// Deletes the pod. The gate stays for the preStop hook, which would else fail with a warning.
    pub async fn remove(self, pods: &Pods) -> Result<()> {
        pods.delete(&self.pod, &self.uid, false).await?;
        tokio::spawn(async move {
            let _ = timeout(LAST_HOOK, self.gate.stopping()).await;
            drop(self.listeners);
        });
        Ok(())
    }
}
