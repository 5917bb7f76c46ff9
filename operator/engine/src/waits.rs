//! Every wait and threshold of the engine, with its reason.

use std::time::Duration;

use collider_api::Timeouts;
use collider_history::Learned;
use collider_judge::Reaction;

const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

// Asking about things that no event announces.

/// Readiness, lock waits, and Kafka's groups.
pub const POLL: Duration = ms(20);
/// Whether RabbitMQ or NATS has noticed a closed connection. Every redelivery waits for this.
pub const DEPARTURE_POLL: Duration = ms(5);
/// Whether a database session has begun, or ended, its wait for a commit.
pub const BACKEND_POLL: Duration = ms(1);
/// InnoDB's list of transactions, which is brought up to date only if it has not been read for 100 ms.
pub const INNODB_POLL: Duration = ms(110);
/// Whether a server that is starting answers.
pub const SERVER_POLL: Duration = ms(50);
/// Whether an effect has come with no traffic to announce it.
pub const RECOUNT: Duration = ms(100);
/// JetStream's streams and consumers. A survey costs the server more than a message does.
pub const SURVEY_INTERVAL: Duration = ms(1000);

// Patience with the sandbox's own parts.

/// The first and the longest pause before a refused webhook is posted again. Providers wait for minutes.
pub const WEBHOOK_BACK_OFF: (Duration, Duration) = (ms(10), ms(250));
/// How far off the engine's idea of when a Redis key expires may be.
pub const REDIS_EXPIRY: Duration = ms(50);
/// For one attempt to reach a server that is starting.
pub const CONNECT: Duration = ms(15_000);
/// The least for a call to the broker, however short `timeouts.scenario` is.
const BROKER_CALL: Duration = ms(30_000);
/// For a call to Toxiproxy.
pub const TOXIPROXY_CALL: Duration = ms(10_000);
/// Beyond the database's own statement timeout, for it to say that it has passed.
pub const QUERY_SLACK: Duration = ms(5000);
/// For a lock in a query's way, before the engine does something else and asks again.
pub const QUERY_LOCK: Duration = ms(500);
/// For a host to report the end of a process whose connections have broken.
pub const HOST_LAG: Duration = ms(5000);
/// For a server to act on what it was sent before a cut or an exit, and close.
pub const FAREWELL: Duration = ms(2000);
/// For the first bytes on a connection to an address that the spec does not list. A client that sends
/// none is waiting for a greeting. A JVM that has yet to load its TLS can take seconds.
pub const FIRST_BYTES: Duration = ms(5000);
/// How often a shard that waits for its next scenario looks after its sandbox.
pub const CARE: Duration = ms(500);
/// What is kept of `timeouts.run` for storing the result before Kubernetes ends the runner.
const REPORTING: Duration = ms(10_000);

/// How long a consumer may take to start before the status says how far it has come, and how often
/// that is brought up to date.
pub const NOTICE: Duration = ms(10_000);

/// How long a consumer gets to declare what it has asked for in vain, unless it exits.
pub const UNDECLARED: Duration = ms(2000);
/// How long its subscriptions must stay the same before a destination is chosen among them.
pub const SUBSCRIBING: Duration = ms(1000);

// Learning.

/// The least that the idle consumer is watched.
pub const STEADY: Duration = ms(300);
/// How long the first message's effects must stand still to count as whole. A poller with a period of a second shows in it.
pub const LATE: Duration = ms(1200);
/// A pause before a message's first step that is worth naming when a run is out of time.
pub const LULL: Duration = ms(2000);
/// The silence that ends a message's steps.
pub const TAIL: Duration = ms(30);
/// The most that the idle consumer is watched.
pub const LONGEST_IDLE_WATCH: Duration = ms(10_000);
/// The least silence that ends the turn of one of several subscriptions.
const TURN: Duration = ms(500);
/// How often that watch may begin.
pub const IDLE_WATCHES: usize = 3;
/// Returns of a fault-free message that show that it will never be settled.
pub const BOUNCING: u32 = 20;

// Scenarios.

/// The least silence that ends an ack's chance to overtake a held store.
const LINGER: Duration = ms(250);
/// The least for a process to act on SIGTERM before its held step goes on. A graceful one shows
/// nothing on the wire until then, so there is no event to wait for.
const SIGNAL: Duration = ms(500);
/// The same for a run's first SIGTERM, which serves to measure how soon the consumer leaves.
const FIRST_SIGNAL: Duration = ms(100);
/// The same once a process has sat that out with no sign, where a signal takes no time to arrive.
const GRACEFUL_SIGNAL: Duration = ms(150);
/// For the news of a `Revoke` to reach its victim. Kafka's clients send a heartbeat every 3 s by default.
pub const HEARTBEAT: Duration = ms(4000);
/// For the victim to act on that news before its held step goes on.
pub const REVOKED: Duration = ms(250);
/// However long a consumer buffers, its client hands a message over within half of this.
pub const LONGEST_LULL: Duration = ms(3000);
/// How long a replica may have stood by when a scenario begins.
pub const STANDBY: Duration = ms(10_000);
/// How long it may at all. Some clients give up on a request after 30 s.
pub const LONGEST_STANDBY: Duration = ms(28_000);
/// The least for an effect to arrive before the run goes on without it, the first time.
const GRACE: Duration = ms(250);
/// How often all effects that the run has gone on without are looked for.
pub const PENDING_POLL: Duration = ms(1000);
/// The default `duration` of `DatabaseOutage`: longer than a few quick retries last.
pub const OUTAGE: Duration = ms(3000);
/// Failed attempts, after the fault is over, that make a loop.
pub const LOOP: u32 = 3;
/// The same for a consumer that backs off, and may yet give the message up.
pub const PATIENT_LOOP: u32 = 10;
/// Deliveries of one message after which each is slowed, so that they cannot flood the history.
pub const SPINNING: u32 = 10;
/// By how much they are slowed.
pub const BRAKE: Duration = ms(100);
/// Exits before readiness, in a row. Replicas that start together may trip over each other's
/// migrations, but not this often.
pub const FAILED_STARTS: u32 = 3;
/// Messages that one scenario may spend on coming to its step.
pub const TRIES: usize = 4;
/// Messages that may be made up to find one whose key leads to a given partition.
pub const KEY_TRIES: usize = 1000;

/// The waits that depend on the experiment, and on how fast the consumer has shown itself to be.
#[derive(Clone, Copy)]
pub struct Waits {
    /// `timeouts.startup`.
    pub startup: Duration,
    /// `timeouts.scenario`.
    pub scenario: Duration,
    run: Duration,
    work: Duration,
    ack: Duration,
    works_after_ack: bool,
}

impl Waits {
    pub fn new(timeouts: &Timeouts, learned: &Learned) -> Self {
        Self {
            startup: timeouts.startup(),
            scenario: timeouts.scenario(),
            run: timeouts.run(),
            work: ms(learned.work_ms),
            ack: ms(learned.ack_ms),
            works_after_ack: learned.works_after_ack(),
        }
    }

    /// For the whole run.
    pub fn run(self) -> Duration {
        self.run - REPORTING.min(self.run / 4)
    }

    /// How long into the run the search may go on. The rest is for a last scenario that is stuck,
    /// and for the final count.
    pub fn searching(self) -> Duration {
        self.run() - (self.scenario * 3).min(self.run() / 2)
    }

    /// For a call to the broker.
    pub fn broker_call(self) -> Duration {
        self.scenario.max(BROKER_CALL)
    }

    /// For a server to let go of a process that has been cut off.
    pub fn letting_go(self) -> Duration {
        self.scenario + HOST_LAG
    }

    /// For each thing that must follow from a fault-free message. The rest of `timeouts.scenario`
    /// is the margin that a verdict of `Lost` or `Stuck` rests on.
    pub fn fault_free(self) -> Duration {
        self.scenario / 4
    }

    /// How long an attempt may be silent before it is taken to be over.
    pub fn patience(self) -> Duration {
        self.work * 2 + ms(1000)
    }

    /// How long an effect may be missing before it is late, if work goes on for `lag` after an ack.
    pub fn grace(self, lag: Duration, is_first: bool) -> Duration {
        (self.work + lag) * 2 + if is_first { GRACE } else { POLL }
    }

    /// Whether a scenario is over before a replica that stands by must be let in.
    pub fn suits_standby(self) -> bool {
        (self.work + self.ack) * 2 < LONGEST_STANDBY - STANDBY
    }

    /// For the other shards, which keep to [`Waits::run`] themselves.
    pub fn shards(self) -> Duration {
        self.run() + (self.run - self.run()) / 2
    }

    /// The most that is waited for `silence`, since unknown background traffic may never pause.
    pub fn quiet_limit(self, silence: Duration) -> Duration {
        (silence * 2 + self.patience()).min(self.scenario)
    }

    /// The silence that ends another replica's attempt at a redelivery.
    pub fn rival(self) -> Duration {
        self.patience() * 2 + self.ack
    }

    /// The same for a duplicate, which may well be queued behind the held copy.
    pub fn duplicate(self) -> Duration {
        self.patience() / 4
    }

    /// The silence that ends a delay. A poller whose work comes `lag` after an ack gets two turns.
    pub fn delay(self, lag: Duration) -> Duration {
        self.patience().max(lag * 2)
    }

    /// The silence that is taken as asking for a retry, on a broker that works that way.
    pub fn silent_retry(self) -> Duration {
        self.patience() * 2 + self.ack
    }

    /// For an ack, which may be on a timer, to overtake a held store.
    pub fn linger(self) -> Duration {
        self.ack * 2 + LINGER
    }

    /// The most that is waited for that `silence`. One replica may take a crowd's messages in turn.
    pub fn linger_limit(self, silence: Duration, replicas: u32) -> Duration {
        (self.work + self.ack) * replicas + silence + self.patience()
    }

    /// How long a step is held after SIGTERM: longer than the consumer has taken to leave.
    pub fn signal(self, reaction: Reaction, is_graceful: bool) -> Duration {
        match reaction {
            Reaction::Unknown => FIRST_SIGNAL,
            Reaction::Within(time) if is_graceful => GRACEFUL_SIGNAL.max(time + time / 4),
            Reaction::Within(time) => SIGNAL.max(time + time / 4),
            Reaction::Ignores => SIGNAL,
        }
    }

    /// What a silence becomes when a scenario is played again, as the `usual` one was too short.
    pub fn stretched(self, usual: Duration) -> Duration {
        (usual * 2).max(self.long_silence())
    }

    /// The silence after which a live process is taken to have dropped its work, or to ignore
    /// SIGTERM.
    pub fn long_silence(self) -> Duration {
        self.scenario / 4
    }

    /// The silence that ends one subscription's turn, if all took this long for a message.
    pub fn turn(self, handling_us: u64) -> Duration {
        (Duration::from_micros(handling_us) * 2 + TURN).min(self.fault_free())
    }

    /// How long toxics stay. Some let nothing through, which is no fault of the consumer's.
    pub fn toxics(self) -> Duration {
        self.scenario / 2
    }

    /// How long a replica is kept from joining while the others work on a redelivery.
    pub fn rejoining(self) -> Duration {
        self.scenario / 2
    }

    /// The silence that ends a scenario's work, where an ack does not show that it is over.
    pub fn late_work(self) -> Duration {
        self.work * 2 * u32::from(self.works_after_ack)
    }

    /// The silence before the final count.
    pub fn final_count(self) -> Duration {
        self.late_work() * 2 + RECOUNT
    }
}
