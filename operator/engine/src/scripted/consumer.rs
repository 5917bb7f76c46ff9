//! A consumer that does as its script says.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream, Lines};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::program::Program;
use crate::link::Link;

const BACK_OFF: Duration = Duration::from_millis(50);
const LEASE_POLL: Duration = Duration::from_millis(500);

/// Functions of a number get that of the process, from 0.
#[derive(Clone)]
pub struct Script {
    /// What it says to the database for the message of this number, counted over all processes.
    /// It stops at a `SELECT` that finds a row, and starts over after a `LEASE` that gets none.
    pub statements: fn(u32) -> &'static [&'static str],
    /// What it runs in place of those.
    pub program: Option<Program>,
    pub on_database_error: Reaction,
    /// Whether it goes on after an error that a live connection has given.
    pub swallows_errors: bool,
    /// How long it waits for its statements.
    pub timeout: Option<Duration>,
    /// Whether it acknowledges a message that it cannot read, and does not hand it back.
    pub drops_unreadable: bool,
    /// Whether SIGTERM makes it acknowledge the message in hand at once, and exit.
    pub acks_on_sigterm: bool,
    /// How long it takes to notice SIGTERM.
    pub sigterm_delay: Duration,
    /// Before a statement, by the numbers of the message and of the statement.
    pub pause: fn(u32, usize) -> Duration,
    /// It acknowledges a redelivery at once, and inserts it this much later.
    pub defers_redeliveries: Option<Duration>,
    /// Whether the broker does restart when it is told to.
    pub broker_restarts: bool,
    /// Whether the database gives the stream of its changes.
    pub database_logs: bool,
    /// Whether it also reads the queue `audit`, and upserts a row of its own for each message.
    pub audits: bool,
    /// Who talks to the database. `None` on a host that cannot tell.
    pub worker: Option<Worker>,
    pub resubscribes: bool,
    pub start_time: fn(u32) -> Duration,
    /// Before its first statement.
    pub work_time: fn(u32) -> Duration,
    /// After its last statement.
    pub ack_time: Duration,
    /// How long after it has a message it opens a second connection to the database, and how long
    /// after that it acknowledges, whatever its first connection is doing.
    pub acks_aside: Option<(Duration, Duration)>,
    /// The code with which it exits as soon as it has started.
    pub fails_to_start: fn(u32) -> Option<i32>,
    /// When the broker dies by itself.
    pub broker_lifetime: Option<Duration>,
    /// When each shard but the first vanishes.
    pub shard_lifetime: Option<Duration>,
    /// When each spare shard starts, and the consumer that it finds.
    pub spares: Vec<(Duration, Script)>,
    pub handled: Arc<AtomicU32>,
}

/// To its parent, a child that dies is an error of the database.
#[derive(Clone, Copy, PartialEq)]
pub enum Worker {
    Parent,
    Child,
    /// A child that SIGKILL does not reach.
    Unkillable,
    /// A child in the first two processes, and the parent in later ones.
    ChildAtFirst,
}

#[derive(Clone, Copy)]
pub enum Reaction {
    Requeue,
    Ack,
    Exit,
    /// It acknowledges, and tries again from memory this much later.
    RetryLater(Duration),
}

impl Script {
    /// A right consumer.
    pub fn keyed() -> Self {
        Self {
            statements: |_| &["UPSERT"],
            program: None,
            on_database_error: Reaction::Requeue,
            swallows_errors: false,
            timeout: None,
            drops_unreadable: false,
            acks_on_sigterm: false,
            sigterm_delay: Duration::ZERO,
            pause: |_, _| Duration::ZERO,
            defers_redeliveries: None,
            broker_restarts: true,
            database_logs: true,
            audits: false,
            worker: None,
            resubscribes: true,
            start_time: |_| Duration::from_millis(10),
            work_time: |_| Duration::ZERO,
            ack_time: Duration::ZERO,
            acks_aside: None,
            fails_to_start: |_| None,
            broker_lifetime: None,
            shard_lifetime: None,
            spares: Vec::new(),
            handled: Arc::default(),
        }
    }

    pub fn saying(statements: fn(u32) -> &'static [&'static str]) -> Self {
        Self {
            statements,
            ..Self::keyed()
        }
    }
}

pub struct Connection(Lines<BufReader<DuplexStream>>);

impl Connection {
    fn new(stream: DuplexStream) -> Self {
        Self(BufReader::new(stream).lines())
    }

    async fn say(&mut self, line: &str) -> Option<()> {
        let line = format!("{line}\n");
        self.0.get_mut().write_all(line.as_bytes()).await.ok()
    }

    /// Whether the database has found anything.
    pub async fn ask(&mut self, line: &str) -> Option<bool> {
        self.say(line).await?;
        Some(self.hear().await? != "ROWS 0")
    }

    async fn hear(&mut self) -> Option<String> {
        self.0
            .next_line()
            .await
            .ok()?
            .filter(|line| line != "ERROR")
    }
}

/// One process.
pub struct Consumer<D> {
    pub script: Script,
    pub number: u32,
    pub sigterm: CancellationToken,
    /// Gives `None` for a link that is closed.
    pub dial: D,
}

impl<D: Fn(Link) -> Option<DuplexStream>> Consumer<D> {
    /// Returns its exit code.
    pub async fn run(self) -> i32 {
        sleep((self.script.start_time)(self.number)).await;
        if let Some(code) = (self.script.fails_to_start)(self.number) {
            return code;
        }
        match self.script.audits {
            true => tokio::join!(self.read("audit"), self.read("payments")).1,
            false => self.read("payments").await,
        }
    }

    async fn read(&self, queue: &str) -> i32 {
        loop {
            if let Some(stream) = (self.dial)(Link::Broker)
                && let Some(code) = self.consume(Connection::new(stream), queue).await
            {
                return code;
            }
            match self.script.resubscribes {
                true => sleep(BACK_OFF).await,
                false => std::future::pending().await,
            }
        }
    }

    /// `None` if it has lost the broker.
    async fn consume(&self, mut broker: Connection, queue: &str) -> Option<i32> {
        broker.say(&format!("SUB {queue}")).await?;
        loop {
            let line = tokio::select! {
                biased;
                () = self.sigterm.cancelled() => return Some(0),
                line = broker.hear() => line?,
            };
            let words: Vec<_> = line.split(' ').collect();
            let stored = tokio::select! {
                biased;
                () = self.sigterm.cancelled(), if self.script.acks_on_sigterm => Some(()),
                Some(()) = self.defer(words[3]), if words[2] == "true" => Some(()),
                () = async {}, if words[3].starts_with('{') => self.script.drops_unreadable.then_some(()),
                () = sleep(self.script.timeout.unwrap_or_default()), if self.script.timeout.is_some() => None,
                Some(()) = self.log_in_aside() => Some(()),
                stored = self.audit(words[3]), if queue == "audit" => stored,
                stored = self.store(words[3], words[2] == "true"), if queue != "audit" => stored,
            };
            let verb = match (stored, self.script.on_database_error) {
                (Some(()), _) | (None, Reaction::Ack) => "ACK",
                (None, Reaction::RetryLater(time)) => {
                    self.say_later(time, format!("UPSERT {}", words[3]));
                    "ACK"
                }
                (None, Reaction::Exit) => return Some(1),
                (None, Reaction::Requeue) => {
                    sleep(BACK_OFF).await;
                    "NAK"
                }
            };
            if !self.script.ack_time.is_zero() {
                sleep(self.script.ack_time).await;
            }
            broker.say(&format!("{verb} {}", words[1])).await?;
        }
    }

    async fn log_in_aside(&self) -> Option<()> {
        let (before, login) = self.script.acks_aside?;
        sleep(before).await;
        let _connection = (self.dial)(Link::Database);
        sleep(login).await;
        Some(())
    }

    async fn defer(&self, body: &str) -> Option<()> {
        self.say_later(self.script.defers_redeliveries?, format!("INSERT {body}"))
    }

    fn say_later(&self, time: Duration, line: String) -> Option<()> {
        let mut database = Connection::new((self.dial)(Link::Database)?);
        tokio::spawn(async move {
            sleep(time).await;
            database.say(&line).await?;
            database.hear().await
        });
        Some(())
    }

    async fn audit(&self, body: &str) -> Option<()> {
        let mut database = Connection::new((self.dial)(Link::Database)?);
        database.say(&format!("UPSERT audit-{body}")).await?;
        database.hear().await.map(drop)
    }

    async fn store(&self, body: &str, is_redelivered: bool) -> Option<()> {
        if let Some(program) = &self.script.program {
            let dial = || (self.dial)(Link::Database).map(Connection::new);
            return program.run(body, is_redelivered, dial).await;
        }
        sleep((self.script.work_time)(self.number)).await;
        let mut database = Connection::new((self.dial)(Link::Database)?);
        let message = self.script.handled.fetch_add(1, Ordering::Relaxed);
        let mut next = 0;
        while let Some(verb) = (self.script.statements)(message).get(next) {
            let pause = (self.script.pause)(message, next);
            if !pause.is_zero() {
                sleep(pause).await;
            }
            database.say(&format!("{verb} {body}")).await?;
            let reply = database.0.next_line().await.ok()??;
            if reply == "ERROR" && !self.script.swallows_errors {
                return None;
            }
            next = match (*verb, reply == "ROWS 0") {
                ("SELECT", false) => break,
                ("LEASE", true) => {
                    sleep(LEASE_POLL).await;
                    0
                }
                _ => next + 1,
            };
        }
        Some(())
    }
}
