//! Every wait and threshold of the local host, with its reason. The engine has its own.

use std::time::Duration;

/// For a server to tidy up after itself when the run ends, before it is killed.
pub const TIDYING: Duration = Duration::from_secs(2);
/// For a process's last lines, once it has ended.
pub const LAST_WORDS: Duration = Duration::from_secs(1);
/// For a container engine's first answer. One that is there answers at once.
pub const ENGINE_GREETING: Duration = Duration::from_secs(10);
/// For a Toxiproxy that has been started to take orders.
pub const TOXIPROXY_START: Duration = Duration::from_secs(30);
/// For the keeper in a container that has been started to call back.
pub const KEEPER_START: Duration = Duration::from_secs(30);
/// For a connection from a container to reach this machine.
pub const WAY_BACK: Duration = Duration::from_secs(10);
/// How long a connection to a published port must stay open to show that something listens behind
/// it. The engine accepts it either way.
pub const LISTENING: Duration = Duration::from_millis(200);
/// How often to ask about things that no event announces.
pub const POLL: Duration = Duration::from_millis(20);
/// How long an engine may go on creating a container whose caller has died.
pub const LATE_CONTAINER: Duration = Duration::from_secs(5);
/// For an engine to remove all of a run's containers.
pub const SWEEPING: Duration = Duration::from_secs(60);
/// Processes that are kept prepared. A sidecar takes about a second, and a crash far less.
pub const SPARES: usize = 2;
/// A start that takes this long to turn to the network is worth a head start.
pub const SLOW_START: Duration = Duration::from_millis(500);
/// The share of that time, and of the work in it, after which a process is paused.
pub const HEAD_START: f64 = 0.85;
/// How often its work is looked at until then.
pub const WORK_POLL: Duration = Duration::from_millis(40);
/// A process that has had no processor time for this long is waiting for something.
pub const IDLE: Duration = Duration::from_millis(200);
/// Processes that are kept with a head start. Each takes the consumer's memory.
pub const STARTED_SPARES: usize = 3;
/// How long one may have been kept from the network, and still be used. KafkaJS gives a connection a second.
pub const HELD_CONTACT: Duration = Duration::from_millis(250);
/// For a process that has sent a request to begin waiting for the reply, on a busy machine.
pub const BLOCKING: Duration = Duration::from_millis(250);
/// For a process to die of SIGKILL. One with much memory takes a while.
pub const DYING: Duration = Duration::from_secs(5);
/// How often to look at a process meanwhile. Its step is held, so this is short.
pub const GLANCE: Duration = Duration::from_millis(1);
/// For a keeper's answer about a child process.
pub const KEEPER_ANSWER: Duration = Duration::from_secs(10);
/// How long the machine's load is watched before a run decides on more sandboxes.
pub const LOAD: Duration = Duration::from_secs(1);
/// How long a search watches what its first sandbox costs, at the least, before it adds others.
pub const COST_WATCH: Duration = Duration::from_millis(1500);
