//! The demo's experiments: a lost ack, on each broker.

use anyhow::{Result, ensure};
use collider_api::{BrokerKind, Verdict};

use crate::{Experiment, Run};

/// One of the demo's three claims.
#[derive(Clone, Copy)]
pub struct Row {
    name: &'static str,
    predicted: u32,
    observed: u32,
}

pub const AT_LEAST_ONCE: Row = Row {
    name: "at-least-once",
    predicted: 2,
    observed: 2,
};
pub const GUARDED: Row = Row {
    name: "guarded",
    predicted: 1,
    observed: 1,
};
pub const UNGUARDED: Row = Row {
    name: "unguarded",
    predicted: 1,
    observed: 2,
};

impl Row {
    /// Its manifest for that broker.
    pub fn experiment(self, broker: BrokerKind) -> Result<Experiment> {
        if broker == BrokerKind::Redis {
            return Ok(self
                .experiment(BrokerKind::Nats)?
                .set("broker", serde_json::json!({"kind": broker})));
        }
        let broker = broker.to_string().to_lowercase();
        Experiment::load(&format!(
            "manifests/examples/demo/{broker}-{}.yaml",
            self.name
        ))
    }

    /// Checks a run that lost this many acks.
    pub fn check(self, run: &Run, hits: usize) -> Result<()> {
        run.counted(hits, self.predicted, self.observed)?;
        if self.predicted == self.observed {
            return run.verified();
        }
        ensure!(
            run.violations().count() == hits,
            "not every duplicate is a violation"
        );
        run.violated()?;
        run.ended(Verdict::Violated, "Duplicated")
    }
}

#[test]
fn the_demo_is_valid_and_expects_what_these_tests_do() -> Result<()> {
    for broker in [BrokerKind::RabbitMq, BrokerKind::Nats, BrokerKind::Kafka] {
        for row in [AT_LEAST_ONCE, GUARDED, UNGUARDED] {
            let experiment = row.experiment(broker)?;
            experiment.validate()?;
            let expected =
                &experiment.document()["metadata"]["annotations"]["collider.dev/expected-verdict"];
            assert_eq!(
                expected,
                if row.predicted == row.observed {
                    "Verified"
                } else {
                    "Violated"
                }
            );
        }
    }
    Ok(())
}
