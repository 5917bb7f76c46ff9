//! A host whose processes are tasks, and whose connections are pipes.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use collider_api::Reason;
use collider_history::Finding;
use parking_lot::Mutex;
use tokio::io::{DuplexStream, copy_bidirectional, duplex};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout_at};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::consumer::{Consumer, Script, Worker};
use super::servers::Servers;
use crate::relay::carry;
use crate::{Ends, Exit, HeldStep, Host, Link, Order, ProcessId, Program, Relay};

const PIPE: usize = 4096;

pub struct ScriptedHost {
    /// What it was asked to do, as `VERB #PROCESS`.
    pub calls: Vec<String>,
    script: Script,
    relay: Relay,
    servers: Arc<Servers>,
    processes: BTreeMap<ProcessId, Process>,
    next_id: u32,
    broker_dies: Option<Instant>,
    changed: watch::Sender<()>,
    changes: watch::Receiver<()>,
}

#[derive(Default)]
struct Process {
    sigterm: CancellationToken,
    /// Cancelled while the link is closed.
    links: Arc<Mutex<BTreeMap<Link, CancellationToken>>>,
    exit: Arc<Mutex<Option<Exit>>>,
    task: Option<AbortOnDropHandle<()>>,
}

impl ScriptedHost {
    pub fn new(script: Script, relay: Relay, servers: Arc<Servers>) -> Self {
        let (changed, changes) = watch::channel(());
        Self {
            calls: Vec::new(),
            broker_dies: script.broker_lifetime.map(|time| Instant::now() + time),
            script,
            relay,
            servers,
            processes: BTreeMap::new(),
            next_id: 0,
            changed,
            changes,
        }
    }

    fn note(&mut self, verb: &str, id: ProcessId) {
        self.calls.push(format!("{verb} #{}", id.0));
    }

    fn dialler(&self, id: ProcessId) -> impl Fn(Link) -> Option<DuplexStream> + use<> {
        let (relay, servers) = (self.relay.clone(), self.servers.clone());
        let links = self.processes[&id].links.clone();
        move |link| {
            let closed = links.lock().entry(link.clone()).or_default().clone();
            if closed.is_cancelled() {
                return None;
            }
            let ((own, mut near), (mut far, relayed)) = (duplex(PIPE), duplex(PIPE));
            tokio::spawn(closed.run_until_cancelled_owned(async move {
                copy_bidirectional(&mut near, &mut far).await
            }));
            let (servers, is_broker) = (servers.clone(), link == Link::Broker);
            let dial = async move |_| {
                let (ours, theirs) = duplex(PIPE);
                match is_broker {
                    true => tokio::spawn(servers.serve_broker(theirs)),
                    false => tokio::spawn(servers.serve_database(theirs)),
                };
                Ok(ours)
            };
            tokio::spawn(carry(
                relayed,
                Some(Ends::default()),
                relay.clone(),
                id,
                link,
                dial,
            ));
            Some(own)
        }
    }
}

#[async_trait(?Send)]
impl Host for ScriptedHost {
    fn address(&self, _: &Link) -> Option<SocketAddr> {
        Some(([127, 0, 0, 1], 0).into())
    }

    async fn restart_broker(&mut self, _: Instant) -> Result<()> {
        self.calls.push("restart the broker".into());
        if self.script.broker_restarts {
            self.servers.restart_broker();
        }
        Ok(())
    }

    async fn prepare(&mut self, _: Program) -> Result<ProcessId> {
        let id = ProcessId(self.next_id);
        self.next_id += 1;
        self.processes.insert(id, Process::default());
        Ok(id)
    }

    async fn start(&mut self, id: ProcessId) -> Result<()> {
        self.note("start", id);
        let consumer = Consumer {
            script: self.script.clone(),
            number: id.0,
            sigterm: self.processes[&id].sigterm.clone(),
            dial: self.dialler(id),
        };
        let process = self.processes.get_mut(&id).unwrap();
        let (exit, changed) = (process.exit.clone(), self.changed.clone());
        process.task = Some(AbortOnDropHandle::new(tokio::spawn(async move {
            let code = consumer.run().await;
            *exit.lock() = Some(Exit::with_code(code));
            changed.send_replace(());
        })));
        Ok(())
    }

    async fn terminate(&mut self, id: ProcessId, about_to: &dyn Fn()) -> Result<()> {
        self.note("terminate", id);
        about_to();
        let (sigterm, delay) = (
            self.processes[&id].sigterm.clone(),
            self.script.sigterm_delay,
        );
        match delay.is_zero() {
            true => sigterm.cancel(),
            false => drop(tokio::spawn(async move {
                sleep(delay).await;
                sigterm.cancel();
            })),
        }
        Ok(())
    }

    fn sees_children(&self) -> bool {
        self.script.worker.is_some()
    }

    async fn has_child_at(&mut self, id: ProcessId, step: &HeldStep) -> bool {
        self.note("examine", id);
        let is_child = match self.script.worker {
            Some(Worker::Child | Worker::Unkillable) => true,
            Some(Worker::ChildAtFirst) => id.0 < 2,
            Some(Worker::Parent) | None => false,
        };
        is_child && !step.brokers.is_empty()
    }

    async fn kill_child_at(&mut self, id: ProcessId, _: &HeldStep) -> bool {
        self.note("kill the child", id);
        self.script.worker != Some(Worker::Unkillable)
    }

    async fn remove(&mut self, id: ProcessId) -> Result<()> {
        self.note("remove", id);
        self.processes.remove(&id);
        Ok(())
    }

    fn exit(&self, id: ProcessId) -> Option<Exit> {
        self.processes.get(&id)?.exit.lock().clone()
    }

    async fn order(&mut self, id: ProcessId, order: &Order<'_>) -> Result<()> {
        let links = self.processes[&id].links.clone();
        let verb = match order {
            Order::Close(link) => {
                links.lock().entry(link.clone()).or_default().cancel();
                format!("close {link}")
            }
            Order::Open(link) => {
                links.lock().remove(link);
                format!("open {link}")
            }
            Order::AddToxic(_, toxic) => format!("add {}", toxic.r#type),
            Order::RemoveToxics => "clear toxics".into(),
            Order::Ping => "ping".into(),
        };
        self.note(&verb, id);
        Ok(())
    }

    async fn log(&self, id: ProcessId) -> Vec<String> {
        vec![format!("process {} knows the-secret-of-the-broker", id.0)]
    }

    fn failure(&self) -> Option<Finding> {
        let is_dead = self.broker_dies.is_some_and(|time| time <= Instant::now());
        is_dead.then(|| Finding::new(Reason::SandboxFailed, "the broker died"))
    }

    async fn changed(&mut self) {
        match self.broker_dies {
            Some(time) => _ = timeout_at(time, self.changes.changed()).await,
            None => self.changes.changed().await.unwrap(),
        }
    }
}
