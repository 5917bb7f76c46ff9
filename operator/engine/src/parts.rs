//! The engine's own clients in a sandbox.

use std::sync::Arc;

use crate::assignment::Assignment;
use crate::broker::{self, Broker, Kafka, Nats, RabbitMq, Sqs};
use crate::database::{Database, MySql, Postgres};
use crate::measure::{Measure, Query, Redis};
use collider_api::{BrokerKind, DatabaseKind, ExperimentSpec};

/// One of each seam but the host. None is connected yet.
pub struct Parts {
    pub broker: Arc<dyn Broker>,
    pub database: Arc<dyn Database>,
    pub measures: Vec<Box<dyn Measure>>,
}

impl Parts {
    /// The ones that an experiment names.
    pub fn of(Assignment { spec, logins, .. }: &Assignment) -> Self {
        let broker: Arc<dyn Broker> = match spec.broker.kind {
            BrokerKind::RabbitMq => Arc::new(RabbitMq::new(spec, &logins.broker)),
            BrokerKind::Nats => Arc::new(Nats::new(spec, &logins.broker)),
            BrokerKind::Kafka => Arc::new(Kafka::new(spec, &logins.broker)),
            BrokerKind::Sqs => Arc::new(Sqs::new(spec)),
            BrokerKind::Http => Arc::new(broker::Webhooks::new(spec)),
            BrokerKind::Redis => Arc::new(broker::Redis::new(spec, &logins.broker)),
        };
        let database: Arc<dyn Database> = match spec.database.kind {
            DatabaseKind::PostgreSql => Arc::new(Postgres::new(logins, spec.timeouts.scenario())),
            DatabaseKind::MySql => Arc::new(MySql::new(logins, spec.timeouts.scenario())),
        };
        Self {
            broker,
            measures: measures(spec, &database),
            database,
        }
    }
}

/// One for each declared effect that reads a number.
pub fn measures(spec: &ExperimentSpec, database: &Arc<dyn Database>) -> Vec<Box<dyn Measure>> {
    let effects = spec.effects.iter().enumerate();
    let measures = effects.filter_map(|(index, effect)| -> Option<Box<dyn Measure>> {
        match effect.query {
            Some(_) => Some(Box::new(Query::new(index, effect, database.clone()))),
            None => Some(Box::new(Redis::new(index, spec)?)),
        }
    });
    measures.collect()
}
