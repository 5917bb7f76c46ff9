//! A behaviour of the reference consumer as the subject of an experiment.

use collider_api::Outcome::{self, Lost, Partial, Stuck};
use collider_api::{BrokerKind, Cause, FaultKind};
use serde_json::{Value, json};

use crate::Experiment;

pub const UNIQUE_PAYMENTS: &str = "create unique index on payments (order_id)";
/// A loss or a stall is known only at `timeouts.scenario`, so tests that expect one set this.
pub const SHORT_TIMEOUT: &str = "8s";

/// A behaviour of the reference consumer, and what it needs around it.
#[derive(Clone, Copy, Debug)]
pub struct Consumer {
    pub(super) args: &'static str,
    sql: &'static str,
    needs: Needs,
    /// Whether its experiment has `effects`.
    pub(super) declares: bool,
    /// Whether a sweep of it may have warnings.
    pub(super) is_warned: bool,
}

/// What a behaviour touches besides `payments`. Each brings its stub or companion, and its `effects`.
#[derive(Clone, Copy, Debug)]
pub(super) enum Needs {
    Nothing,
    Total,
    Receipts,
    Events,
    Provider,
    MailServer,
    Redis,
    /// A total in Redis. It takes the place of `payments`.
    RedisTotal,
    Pika,
    /// An account that `given` makes. It takes the place of `payments`.
    Account,
    /// The same, on Kafka with the account as the key.
    KeyedAccount,
    /// An account that its first message creates.
    NewAccount,
    /// An account that the first of two messages opens.
    Opening,
    /// The same, with that key.
    KeyedOpening,
}

/// A wrong consumer, and how the sweep shows it.
#[derive(Clone, Copy)]
pub struct Bug {
    pub(super) consumer: Consumer,
    pub(super) outcome: Outcome,
    pub(super) cause: Cause,
    /// Each of these exposes it. With none listed, any may.
    pub(super) exposed_by: &'static [FaultKind],
    /// The effect that goes wrong. Declared effects are named as found ones are.
    pub(super) effect: &'static str,
    /// How the name of an exposing scenario starts.
    pub(super) scenario: &'static str,
}

pub(super) const fn plain(args: &'static str) -> Consumer {
    Consumer {
        args,
        sql: "",
        needs: Needs::Nothing,
        declares: true,
        is_warned: false,
    }
}

pub(super) const fn keyed(args: &'static str) -> Consumer {
    plain(args).with_sql(UNIQUE_PAYMENTS)
}

pub(super) const fn bug(
    consumer: Consumer,
    outcome: Outcome,
    cause: Cause,
    exposed_by: &'static [FaultKind],
) -> Bug {
    Bug {
        consumer,
        outcome,
        cause,
        exposed_by,
        effect: "payments",
        scenario: "",
    }
}

impl Consumer {
    pub(super) const fn with_sql(self, sql: &'static str) -> Self {
        Self { sql, ..self }
    }

    pub(super) const fn needing(self, needs: Needs) -> Self {
        Self { needs, ..self }
    }

    pub(super) const fn warned(mut self) -> Self {
        self.is_warned = true;
        self
    }

    /// With `effects`.
    pub const fn declared(mut self) -> Self {
        self.declares = true;
        self
    }

    /// With none.
    pub const fn found(mut self) -> Self {
        self.declares = false;
        self
    }

    /// Its default sweep.
    pub fn experiment(self, broker: BrokerKind) -> Experiment {
        let bare = Experiment::reference(broker, self.args).schema_with(self.sql);
        let experiment = match self.needs {
            Needs::Nothing => bare,
            Needs::Pika => bare.set("consumer.image", "dev.test/consumer-pika:dev"),
            Needs::Total => bare.push(
                "effects",
                json!({"name": "totals.cents", "query": "select cents from totals"}),
            ),
            Needs::Receipts => {
                let query = "select count(*) from receipts join receipt_lines on receipt = receipts.id where order_id = '$(UUID)'";
                bare.set("effects", json!([{"name": "receipts", "query": query}]))
            }
            Needs::Events => bare.push(
                "effects",
                json!({"name": "paid", "publish": {"destination": "paid"}}),
            ),
            Needs::Provider => with_provider(bare).push(
                "effects",
                json!({"name": "psp", "http": {"to": "psp", "method": "POST", "path": "/charges"}}),
            ),
            Needs::MailServer => with_mail_server(bare)
                .push("effects", json!({"name": "smtp", "mail": {"to": "smtp"}})),
            Needs::Account => with_account(bare),
            Needs::KeyedAccount => with_account(bare).set("message.key", "$(ENTITY)"),
            Needs::NewAccount => with_balance(bare).set("message.body", DEPOSIT),
            Needs::Opening => with_opening(bare, Value::Null),
            Needs::KeyedOpening => with_opening(bare, "$(ENTITY)".into()),
            Needs::Redis => bare.push("companions", redis()),
            Needs::RedisTotal => bare.push("companions", redis()).set(
                "effects",
                json!([{"name": "total", "redis": {"to": "redis", "command": ["GET", "total"]}}]),
            ),
        };
        if self.declares {
            experiment
        } else {
            experiment.no_effects()
        }
    }
}

impl Bug {
    pub(super) const fn in_effect(self, effect: &'static str) -> Self {
        Self { effect, ..self }
    }

    pub(super) const fn at(self, scenario: &'static str) -> Self {
        Self { scenario, ..self }
    }

    /// With `effects`.
    pub const fn declared(mut self) -> Self {
        self.consumer = self.consumer.declared();
        self
    }

    /// With none.
    pub const fn found(mut self) -> Self {
        self.consumer = self.consumer.found();
        self
    }

    /// Its default sweep.
    pub fn experiment(self, broker: BrokerKind) -> Experiment {
        let experiment = self.consumer.experiment(broker);
        match self.outcome {
            Lost | Partial | Stuck => experiment.set("timeouts.scenario", SHORT_TIMEOUT),
            _ => experiment,
        }
    }
}

const DEPOSIT: &str =
    r#"{"orderId": "$(UUID)", "account": "$(ENTITY)", "version": $(SEQ), "cents": 250}"#;

fn with_balance(experiment: Experiment) -> Experiment {
    let query = "select cents from accounts where id = '$(ENTITY)'";
    experiment.set(
        "effects",
        json!([{"name": "accounts.cents", "query": query}]),
    )
}

fn with_account(experiment: Experiment) -> Experiment {
    with_balance(experiment).set("message.body", DEPOSIT).set(
        "message.given",
        "insert into accounts (id) values ('$(ENTITY)')",
    )
}

fn with_opening(experiment: Experiment, key: Value) -> Experiment {
    let mut message = json!({"destination": "payments", "body": DEPOSIT});
    if !key.is_null() {
        message["key"] = key;
    }
    with_balance(experiment)
        .without("message")
        .set("messages", vec![message; 2])
}

/// Adds the stub `psp`, and tells the consumer where it is.
pub(super) fn with_provider(experiment: Experiment) -> Experiment {
    let charged = json!({"method": "POST", "path": "/charges", "status": 201, "body": r#"{"id": "$(UUID)"}"#});
    let stub = json!({"name": "psp", "protocol": "HTTP", "port": 80, "responses": [charged]});
    let address = json!({"name": "PSP_ADDRESS", "value": "$(PSP_HOST):$(PSP_PORT)"});
    experiment.push("stubs", stub).push("consumer.env", address)
}

/// Adds the stub `smtp`, and tells the consumer where it is.
pub(super) fn with_mail_server(experiment: Experiment) -> Experiment {
    let stub = json!({"name": "smtp", "protocol": "SMTP", "port": 25});
    let address = json!({"name": "SMTP_ADDRESS", "value": "$(SMTP_HOST):$(SMTP_PORT)"});
    experiment.push("stubs", stub).push("consumer.env", address)
}

/// The companion `redis`.
pub fn redis() -> Value {
    let mut context = Experiment::security_context();
    context["runAsUser"] = 999.into();
    json!({
        "name": "redis",
        "image": "dev.test/redis:dev",
        "ports": [6379],
        "securityContext": context,
    })
}

#[test]
fn every_kind_of_set_up_is_valid() {
    use super::*;

    let bugs = [
        NO_GUARD,
        UPSERT_AND_TOTAL,
        REDIS_CLAIM,
        SHOULD_SKIP,
        MAIL_LIST,
    ];
    let right = [OUTBOX, STABLE_KEY, GENERATED_IDS];
    for consumer in bugs.map(|bug| bug.consumer).into_iter().chain(right) {
        for way in [consumer.declared(), consumer.found()] {
            way.experiment(BrokerKind::RabbitMq).validate().unwrap();
        }
    }
}
