//! The command line.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::{Parser, ValueEnum};

use crate::{behaviour::Behaviour, broker::Kind};

/// Stores payment messages in a database, in one of many right and wrong ways.
#[derive(Clone, Debug, Parser)]
pub struct Options {
    /// What to do with each message.
    pub behaviour: Behaviour,
    /// amqp://… for RabbitMQ, nats://… for NATS, http://… for SQS, redis://… for Redis Streams, or host:port for Kafka.
    #[arg(
        long,
        env = "BROKER_URL",
        hide_env_values = true,
        required_unless_present = "port",
        default_value = ""
    )]
    pub broker_url: String,
    /// With no broker, the port on which to take webhooks.
    #[arg(long, env = "PORT")]
    pub port: Option<u16>,
    /// A PostgreSQL or MySQL URL.
    #[arg(long, env = "DATABASE_URL", hide_env_values = true)]
    pub database_url: String,
    /// The host:port of Redis, for the behaviours that use it.
    #[arg(long, env = "REDIS_ADDRESS", default_value = "redis:6379")]
    pub redis_address: String,
    /// The host:port of the payment provider, which speaks HTTP.
    #[arg(long, env = "PSP_ADDRESS", default_value = "psp:80")]
    pub psp_address: String,
    /// How long `stable-key` waits for the provider's answer.
    #[arg(long, default_value = "30s", value_parser = duration)]
    pub call_timeout: Duration,
    /// The host:port of the mail server.
    #[arg(long, env = "SMTP_ADDRESS", default_value = "smtp:25")]
    pub smtp_address: String,
    /// The queue, subject or topic.
    #[arg(long, default_value = "payments")]
    pub destination: String,
    /// The queue, subject or topic of the events that it publishes.
    #[arg(long, default_value = "paid")]
    pub events: String,
    /// The NATS durable, or the group on Kafka or Redis.
    #[arg(long, default_value = "reference-consumer")]
    pub group: String,
    /// Also gives each message to this behaviour, through a second durable or group.
    #[arg(long, value_name = "BEHAVIOUR")]
    pub also: Option<Behaviour>,
    /// Independent subscriptions in this process.
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..))]
    pub threads: u8,
    /// Makes the handler this much slower, such as 3s or 250ms.
    #[arg(long, value_parser = duration)]
    pub work: Option<Duration>,
    /// Where the handler spends that time.
    #[arg(long, default_value = "before-ack")]
    pub work_at: WorkAt,
    /// Reads the database this many times before the store, which gives a message more steps.
    #[arg(long, default_value_t = 0)]
    pub lookups: u16,
    /// The pause of the behaviours that retry after a delay.
    #[arg(long, default_value = "2s", value_parser = duration)]
    pub retry_delay: Duration,
    /// How long it tries to reach the database before a message fails.
    #[arg(long, default_value = "10s", value_parser = duration)]
    pub connect_patience: Duration,
    /// How long a lease lasts.
    #[arg(long, default_value = "1s", value_parser = duration)]
    pub lease: Duration,
    /// Gives any behaviour the bug of never-resubscribes.
    #[arg(long)]
    pub never_resubscribe: bool,

    /// Poll with basic.get instead of subscribing.
    #[arg(long, help_heading = "RabbitMQ")]
    pub poll: bool,
    /// Wrong: take no notice when the broker cancels the subscription.
    #[arg(long, help_heading = "RabbitMQ")]
    pub ignore_cancel: bool,

    /// Use a push consumer instead of pulling.
    #[arg(long, help_heading = "NATS")]
    pub push: bool,
    /// Wait for the server to confirm each ack.
    #[arg(long, help_heading = "NATS")]
    pub double_ack: bool,
    /// How long the server waits for an ack. On Redis, an entry is claimed after that long.
    #[arg(long, help_heading = "NATS", default_value = "30s", value_parser = duration)]
    pub ack_wait: Duration,
    /// How often the server delivers a message before it gives up. The default is without end.
    #[arg(long, help_heading = "NATS")]
    pub max_deliver: Option<u16>,

    /// Wrong: leave the entries alone that are pending.
    #[arg(long, help_heading = "Redis")]
    pub never_claim: bool,

    /// The group protocol.
    #[arg(long, help_heading = "Kafka", default_value = "classic")]
    pub group_protocol: GroupProtocol,
    /// Use the cooperative assignor of the classic protocol.
    #[arg(long, help_heading = "Kafka")]
    pub cooperative: bool,
    /// Where it starts on a partition with no committed offset.
    #[arg(long, help_heading = "Kafka", default_value = "earliest", value_parser = ["earliest", "latest"])]
    pub offset_reset: String,
    /// When the offsets of handled messages are committed.
    #[arg(long, help_heading = "Kafka", default_value = "sync")]
    pub commit: Commit,
    /// The session timeout of the classic protocol. Under the other, the broker sets it.
    #[arg(long, help_heading = "Kafka", default_value = "45s", value_parser = duration)]
    pub session_timeout: Duration,
    /// Leave the client's heartbeat, fetch wait, back-offs and commit timer as librdkafka ships them.
    #[arg(long, help_heading = "Kafka")]
    pub stock_timers: bool,
    /// The codec for messages that it publishes.
    #[arg(long, help_heading = "Kafka", default_value = "none", value_parser = ["none", "gzip", "snappy", "lz4", "zstd"])]
    pub compression: String,
}

/// Where a slow handler spends its time.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum WorkAt {
    BeforeStore,
    BeforeAck,
}

/// Kafka's two group protocols.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum GroupProtocol {
    Classic,
    Consumer,
}

/// When Kafka offsets are committed.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Commit {
    /// After each message, waiting for the answer.
    Sync,
    /// Every 500 ms.
    Timed,
}

impl Options {
    /// Refuses a behaviour that cannot exist on the chosen broker.
    pub fn check(&self) -> Result<()> {
        let kind = Kind::of(&self.broker_url)?;
        if let Some(second) = self.second() {
            ensure!(
                matches!(kind, Kind::Nats | Kind::Kafka | Kind::Redis),
                "--also needs NATS, Kafka or Redis, where each durable or group gets every message"
            );
            second.check()?;
        }
        match (self.behaviour, kind) {
            (Behaviour::PulseCoupled, _) if self.database_url.starts_with("mysql:") => {
                bail!("pulse-coupled needs the LISTEN of PostgreSQL")
            }
            (Behaviour::NoAck | Behaviour::WorkerPool, Kind::Sqs) => {
                bail!("on SQS each message is deleted by itself")
            }
            (Behaviour::WorkerPool, Kind::Redis | Kind::Http) => {
                bail!("here no ack covers another message")
            }
            (Behaviour::NoAck, Kind::Http) => bail!("a webhook is always answered"),
            (Behaviour::NoAck, Kind::Kafka) => {
                bail!("no-ack needs RabbitMQ or NATS; on Kafka, use timed-commit")
            }
            (
                Behaviour::TimedCommit,
                Kind::RabbitMq | Kind::Nats | Kind::Sqs | Kind::Redis | Kind::Http,
            ) => {
                bail!("timed-commit needs Kafka; on this broker, use no-ack")
            }
            (
                Behaviour::OffsetGuard | Behaviour::OffsetPerKey | Behaviour::NoSeek,
                Kind::RabbitMq | Kind::Nats | Kind::Sqs | Kind::Redis | Kind::Http,
            ) => bail!("this behaviour works with offsets, so it needs Kafka"),
            _ => Ok(()),
        }
    }

    /// The options of the subscription that `--also` asks for.
    pub fn second(&self) -> Option<Self> {
        Some(Self {
            behaviour: self.also?,
            group: format!("{}-also", self.group),
            also: None,
            ..self.clone()
        })
    }

    /// Whether it subscribes again after losing the broker.
    pub fn resubscribes(&self) -> bool {
        !self.never_resubscribe && self.behaviour != Behaviour::NeverResubscribes
    }

    /// Whether a dropped link ends the subscription even where the client library would mend it.
    pub fn is_fragile(&self) -> bool {
        !self.resubscribes() || self.behaviour == Behaviour::ExitOnError
    }

    /// Where messages go that are given up on.
    pub fn dead_letters(&self) -> String {
        format!("{}.dead", self.destination)
    }
}

fn duration(text: &str) -> Result<Duration, String> {
    let parsed = match text.strip_suffix("ms") {
        Some(millis) => millis.parse().ok().map(Duration::from_millis),
        None => text
            .strip_suffix('s')
            .and_then(|seconds| seconds.parse().ok())
            .map(Duration::from_secs),
    };
    parsed.ok_or_else(|| "write whole seconds or milliseconds, such as 3s or 250ms".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(behaviour: &str, broker: &str) -> Result<()> {
        Options::try_parse_from([
            "consumer",
            behaviour,
            "--broker-url",
            broker,
            "--database-url",
            "unused",
        ])?
        .check()
    }

    #[test]
    fn durations_need_a_unit() {
        assert_eq!(duration("3s"), Ok(Duration::from_secs(3)));
        assert_eq!(duration("250ms"), Ok(Duration::from_millis(250)));
        for bad in ["3", "s", "-1s", "1m"] {
            assert!(duration(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn a_behaviour_must_suit_the_broker() {
        check("no-ack", "nats://localhost").unwrap();
        check("timed-commit", "localhost:9092").unwrap();
        let refusal = |behaviour, broker| check(behaviour, broker).unwrap_err().to_string();
        assert!(refusal("no-ack", "localhost:9092").contains("use timed-commit"));
        assert!(refusal("timed-commit", "amqp://localhost").contains("use no-ack"));
        assert!(refusal("no-seek", "nats://localhost").contains("needs Kafka"));
        assert!(refusal("idempotent", "mqtt://localhost").contains("BROKER_URL"));
    }
}
