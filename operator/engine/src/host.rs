//! The seam between the engine and the place where a sandbox runs.

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use collider_api::Toxic;
use collider_history::Finding;
use collider_wire::ProcessId;
use serde::{Deserialize, Serialize};
use tokio::net::TcpStream;
use tokio::time::Instant;

use crate::link::Link;

/// Starts, signals and ends a sandbox's processes.
///
/// A host starts the servers by itself. It leads each connection of a process to the relay, through
/// [`listen`](crate::listen) with that process's id. One task makes all calls, one at a time. An
/// error that is a `Finding` becomes the run's reason; any other becomes `SandboxFailed`.
#[async_trait(?Send)]
pub trait Host {
    /// Where the relay finds a server. `None` until it has an address, which it then keeps.
    fn address(&self, link: &Link) -> Option<SocketAddr>;

    /// Where the engine's own client finds the broker.
    fn broker_control_address(&self) -> Option<SocketAddr> {
        self.address(&Link::Broker)
    }

    /// Stops the broker cleanly and starts it again on the same data. It need not answer yet.
    async fn restart_broker(&mut self, deadline: Instant) -> Result<()>;

    /// Says how many processes will be wanted, for a host that is slow to prepare them. It is
    /// called whenever the engine has waited.
    async fn anticipate(&mut self, _: Demand) -> Result<()> {
        Ok(())
    }

    /// A new process, which reaches nothing until it is started.
    async fn prepare(&mut self, program: Program) -> Result<ProcessId>;

    /// Lets a prepared process start.
    async fn start(&mut self, process: ProcessId) -> Result<()>;

    /// The way to the server of a process that has been started, for a broker that dials it.
    fn inlet(&mut self, _: ProcessId) -> Result<Arc<dyn Inlet>> {
        anyhow::bail!("this host cannot dial a consumer")
    }

    /// Whether a process that has exited before it was ready may have failed by the host's own doing.
    /// If so, the host does not do that again.
    fn takes_blame_for_start(&mut self, _: ProcessId) -> bool {
        false
    }

    /// Sends SIGTERM. It calls `about_to` at the last moment before, so that the history has the
    /// signal ahead of all that it causes.
    async fn terminate(&mut self, process: ProcessId, about_to: &dyn Fn()) -> Result<()>;

    /// Whether a process has its signal as soon as `about_to` returns, with no daemon in between.
    fn signals_directly(&self) -> bool {
        false
    }

    /// Whether it can tell the operating system's processes within one of its own apart, and kill one.
    fn sees_children(&self) -> bool {
        false
    }

    /// Whether a child is waiting for its step: a process within this one that neither holds the
    /// connections to the broker, nor has started the one that does.
    async fn has_child_at(&mut self, _: ProcessId, _: &HeldStep) -> bool {
        false
    }

    /// Sends that child SIGKILL, and nothing else. True once it is dead.
    async fn kill_child_at(&mut self, _: ProcessId, _: &HeldStep) -> bool {
        false
    }

    /// Ends a process and forgets it. The relay has fenced it, so its death may come later.
    async fn remove(&mut self, process: ProcessId) -> Result<()>;

    /// How a process has ended, if it has.
    fn exit(&self, process: ProcessId) -> Option<Exit>;

    /// Changes the network of one process. It is no error if the process has just ended.
    async fn order(&mut self, process: ProcessId, order: &Order<'_>) -> Result<()>;

    /// The last lines that a process has written, if they can be had.
    async fn log(&self, process: ProcessId) -> Vec<String>;

    /// The same of each server, under its name: `broker`, `database`, `companion NAME`.
    async fn server_logs(&self) -> Vec<(String, Vec<String>)> {
        Vec::new()
    }

    /// The digest of the image that the replicas run, if they run one.
    async fn image_id(&mut self) -> Option<String> {
        None
    }

    /// Which part has failed by itself, and how. Nothing after that is the consumer's
    /// fault.
    fn failure(&self) -> Option<Finding>;

    /// Ends when an address, an exit or a failure may have changed since it last ended. It must be
    /// safe to cancel.
    async fn changed(&mut self);
}

/// The way into one process.
#[async_trait]
pub trait Inlet: Send + Sync {
    /// A connection to the port on which it believes that it listens.
    async fn connect(&self, port: u16) -> std::io::Result<TcpStream>;
}

/// The connections that tell who is taking a step which the relay holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeldStep {
    /// The one that carries the step.
    pub connection: Ends,
    /// Those on which the process gets its messages.
    pub brokers: Vec<Ends>,
}

/// A TCP connection, by its ports.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Ends {
    /// That of the side which has dialled.
    pub from: u16,
    /// That of the side which has accepted.
    pub to: u16,
}

impl Ends {
    /// Those of a connection that has been accepted here.
    pub fn of_accepted(stream: &TcpStream) -> Option<Self> {
        Some(Self {
            from: stream.peer_addr().ok()?.port(),
            to: stream.local_addr().ok()?.port(),
        })
    }
}

/// What a process runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    /// The consumer.
    Consumer,
    /// `consumer.migrate`.
    Migration,
}

/// How many processes of the consumer the engine expects to ask for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Demand {
    /// For replicas that have none now.
    pub vacancies: usize,
    /// For those that the faults to come will end. It is a guess until the run has a plan.
    pub later: usize,
    /// Whether the first replicas are still starting.
    pub starting: bool,
}

/// The end of a process.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exit {
    /// Its exit code, or 128 plus the signal that ended it.
    pub code: i32,
    /// As a clause: "exited with code 137 (OOMKilled)".
    pub how: String,
}

impl Exit {
    /// An end of which only the code is known.
    pub fn with_code(code: i32) -> Self {
        let how = format!("exited with code {code}");
        Self { code, how }
    }
}

/// A change to the network of one process.
#[derive(Clone, Debug, PartialEq)]
pub enum Order<'a> {
    /// Closes a link's connections, and refuses new ones.
    Close(Link),
    /// Takes connections again.
    Open(Link),
    /// Adds a toxic, under a number that is unique among those in place.
    AddToxic(usize, &'a Toxic),
    /// Removes all toxics, and opens every link.
    RemoveToxics,
    /// Changes nothing, and shows that what carries the links is alive.
    Ping,
}
