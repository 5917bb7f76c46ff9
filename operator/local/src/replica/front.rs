//! What the two forms of a replica have in common.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};

use anyhow::Result;
use async_trait::async_trait;
use collider_engine::{Ends, HeldStep, Link, Order, ProcessId, Program, Relay};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::gateway::Gate;
use crate::life::Runnable;
use crate::plan::Plan;
use crate::process::Question;
use crate::way::Way;

/// A way to run the consumer.
#[async_trait]
pub trait Form: Send + Sync {
    /// A process that has yet to be started.
    async fn prepare(&self, id: ProcessId, program: Program) -> Result<Replica>;

    /// As [`Host::signals_directly`](collider_engine::Host::signals_directly).
    fn signals_directly(&self) -> bool {
        false
    }

    /// As [`Host::sees_children`](collider_engine::Host::sees_children).
    fn sees_children(&self) -> bool {
        false
    }
}

/// What a process dials, and what stands between it and the relay.
#[async_trait]
pub trait Front: Send + Sync {
    async fn order(&mut self, order: &Order<'_>) -> Result<()>;

    /// How it has failed, if it has.
    fn failure(&self) -> Option<String> {
        None
    }
}

/// Dropping it ends all of these.
pub struct Replica {
    pub process: Box<dyn Runnable>,
    pub front: Box<dyn Front>,
    /// Only a sealed process has to pass it.
    pub gate: Gate,
    /// Those that begin on this machine.
    pub ways: Vec<Way>,
    pub _relayed: Relayed,
}

impl Replica {
    /// Asks its keeper. With none, the answer is 0.
    pub async fn ask(&mut self, question: Question) -> u64 {
        match self.process.lifeline() {
            Some(lifeline) => lifeline.ask(&question).await,
            None => 0,
        }
    }

    /// A step with the connections that the process itself has.
    pub fn own_ends(&self, step: &HeldStep) -> HeldStep {
        // The relay gets a connection to an unlisted host as it is.
        let own =
            |ends: &Ends| (self.ways.iter().find_map(|way| way.origin(*ends))).unwrap_or(*ends);
        HeldStep {
            connection: own(&step.connection),
            brokers: step.brokers.iter().map(own).collect(),
        }
    }
}

/// The relay's ports for one process.
pub struct Relayed {
    pub addresses: BTreeMap<Link, SocketAddr>,
    _listeners: JoinSet<()>,
}

impl Relayed {
    pub async fn listen(plan: &Plan, relay: &Relay, id: ProcessId, ip: IpAddr) -> Result<Self> {
        let (mut addresses, mut listeners) = (BTreeMap::new(), JoinSet::new());
        for (link, _) in plan.links() {
            let listener = TcpListener::bind((ip, 0)).await?;
            addresses.insert(link.clone(), listener.local_addr()?);
            listeners.spawn(collider_engine::listen(listener, relay.clone(), id, link));
        }
        Ok(Self {
            addresses,
            _listeners: listeners,
        })
    }
}

/// The end of a process's name, which the run's name begins.
pub fn part_name(id: ProcessId, program: Program) -> String {
    match program {
        Program::Consumer => format!("consumer-{}", id.0),
        Program::Migration => format!("migrate-{}", id.0),
    }
}
