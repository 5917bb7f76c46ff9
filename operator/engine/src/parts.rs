//! The engine's own clients in a sandbox.

use std::sync::Arc;

use crate::assignment::Assignment;
use crate::broker::{Broker, Kafka, Nats, RabbitMq, Sqs};
use crate::database::{Database, MySql, Postgres};
use crate::measure::{Measure, Outside, Query, Redis};
use collider_api::{BrokerKind, DatabaseKind, ExperimentSpec};

/// One of each seam but the host. None is connected yet.
pub struct Parts {
    pub broker: Arc<dyn Broker>,
    pub database: Arc<dyn Database>,
    /// One for each effect, in the order of the history's lists.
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

/// One for each declared effect.
pub fn measures(spec: &ExperimentSpec, database: &Arc<dyn Database>) -> Vec<Box<dyn Measure>> {
    let effects = spec.effects.iter().enumerate();
    let measures = effects.map(|(index, effect)| -> Box<dyn Measure> {
        match (Outside::new(index, effect), Redis::new(index, spec)) {
            (Some(outside), _) => Box::new(outside),
            (_, Some(redis)) => Box::new(redis),
            _ => Box::new(Query::new(index, effect, database.clone())),
        }
    });
    measures.collect()
}
