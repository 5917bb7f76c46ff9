//! The experiments' series, in Prometheus's text format.
//!
//! They are written directly, because a registry copies and sorts all 25 series of every
//! experiment at each scrape. Each label is a Kubernetes name or an enum, so none needs escaping.

use std::{fmt, sync::Arc};

use collider_api::{FaultSummary, Verdict};
use jiff::Timestamp;

use crate::{cache::Key, digest::ExperimentDigest};

/// A value, with the labels that tell it from the experiment's others.
type Sample = (Vec<(&'static str, &'static str)>, f64);

struct Gauge {
    name: &'static str,
    help: &'static str,
    samples: fn(&ExperimentDigest) -> Vec<Sample>,
}

const GAUGES: [Gauge; 8] = [
    Gauge {
        name: "collider_experiment_verdict",
        help: "1 for the current verdict, 0 for the others.",
        samples: verdicts,
    },
    Gauge {
        name: "collider_experiment_regressed",
        help: "1 if a verified consumer has since been violated.",
        samples: |experiment| vec![plain(experiment.regressed)],
    },
    Gauge {
        name: "collider_experiment_warnings",
        help: "How many warnings the verdict's run gave.",
        samples: |experiment| vec![plain(experiment.warnings as f64)],
    },
    Gauge {
        name: "collider_experiment_last_conclusive_timestamp_seconds",
        help: "When a run last ended Verified or Violated.",
        samples: |experiment| seconds(experiment.last_conclusive),
    },
    Gauge {
        name: "collider_experiment_next_run_timestamp_seconds",
        help: "When the schedule is next due.",
        samples: |experiment| seconds(experiment.next_run),
    },
    Gauge {
        name: "collider_observed_executions",
        help: "Executions counted in the worst scenario of a kind of fault.",
        samples: observed,
    },
    Gauge {
        name: "collider_predicted_executions",
        help: "Executions that the model allows in that scenario.",
        samples: predicted,
    },
    Gauge {
        name: "collider_search_scenarios",
        help: "Scenarios of the search that the verdict's run played, pruned or left, or that earlier runs passed.",
        samples: coverage,
    },
];

fn plain(value: impl Into<f64>) -> Sample {
    (Vec::new(), value.into())
}

fn seconds(time: Option<Timestamp>) -> Vec<Sample> {
    Vec::from_iter(time.map(|time| plain(time.as_second() as f64)))
}

fn verdicts(experiment: &ExperimentDigest) -> Vec<Sample> {
    let sample = |verdict: Verdict| {
        let is_current = experiment.verdict == Some(verdict);
        (vec![("verdict", verdict.as_str())], is_current.into())
    };
    Verdict::ALL.map(sample).into()
}

fn coverage(experiment: &ExperimentDigest) -> Vec<Sample> {
    let counts = experiment.coverage.into_iter().flat_map(|all| {
        [
            ("played", all.played),
            ("pruned", all.pruned),
            ("left", all.left),
            ("earlier", all.earlier),
        ]
    });
    let sample = |(state, count)| (vec![("state", state)], f64::from(count));
    counts.map(sample).collect()
}

fn observed(experiment: &ExperimentDigest) -> Vec<Sample> {
    let sample = |one: &FaultSummary| (vec![("fault", one.fault.as_str())], one.observed);
    experiment.faults.iter().map(sample).collect()
}

fn predicted(experiment: &ExperimentDigest) -> Vec<Sample> {
    let mut samples = Vec::new();
    for summary in &experiment.faults {
        let counts = || summary.predicted.iter().copied();
        for (bound, count) in [("min", counts().min()), ("max", counts().max())] {
            let labels = vec![("bound", bound), ("fault", summary.fault.as_str())];
            samples.extend(count.map(|count| (labels, count.into())));
        }
    }
    samples
}

pub struct Series<'a>(pub &'a [(Key, Arc<ExperimentDigest>)]);

impl fmt::Display for Series<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for gauge in GAUGES {
            let Gauge { name, help, .. } = gauge;
            writeln!(f, "# HELP {name} {help}\n# TYPE {name} gauge")?;
            for (key, experiment) in self.0 {
                let shared = [
                    ("broker", experiment.broker.as_str()),
                    ("experiment", &key.name),
                    ("namespace", &key.namespace),
                ];
                for (own, value) in (gauge.samples)(experiment) {
                    let mut labels = [&shared[..], &own[..]].concat();
                    labels.sort_unstable();
                    f.write_str(name)?;
                    for (index, (label, text)) in labels.into_iter().enumerate() {
                        let separator = if index == 0 { '{' } else { ',' };
                        write!(f, "{separator}{label}=\"{text}\"")?;
                    }
                    writeln!(f, "}} {value}")?;
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_status_becomes_these_samples() {
        let object = json!({
            "metadata": {},
            "spec": {"broker": {"kind": "NATS"}},
            "status": {
                "verdict": "Violated",
                "regressed": true,
                "coverage": {"played": 50, "pruned": 70, "left": 3},
                "warnings": [{"effect": "\"} 1\n", "message": "a"}, {"message": "b"}],
                "lastConclusiveTime": "2027-01-15T08:00:00Z",
                "faults": [
                    {"fault": "Crash", "observed": 2.5, "predicted": [1, 2]},
                    {"fault": "Overlap", "observed": 1, "predicted": []},
                ],
            },
        });
        let digest = ExperimentDigest::of(&serde_json::from_value(object).unwrap());
        let text = Series(&[(Key::new("shop", "pay"), digest.into())]).to_string();
        let samples: Vec<_> = text.lines().filter(|line| !line.starts_with('#')).collect();
        let expected = r#"
collider_experiment_verdict{broker="NATS",experiment="pay",namespace="shop",verdict="Verified"} 0
collider_experiment_verdict{broker="NATS",experiment="pay",namespace="shop",verdict="Inconclusive"} 0
collider_experiment_verdict{broker="NATS",experiment="pay",namespace="shop",verdict="Violated"} 1
collider_experiment_regressed{broker="NATS",experiment="pay",namespace="shop"} 1
collider_experiment_warnings{broker="NATS",experiment="pay",namespace="shop"} 2
collider_experiment_last_conclusive_timestamp_seconds{broker="NATS",experiment="pay",namespace="shop"} 1800000000
collider_observed_executions{broker="NATS",experiment="pay",fault="Crash",namespace="shop"} 2.5
collider_observed_executions{broker="NATS",experiment="pay",fault="Overlap",namespace="shop"} 1
collider_predicted_executions{bound="min",broker="NATS",experiment="pay",fault="Crash",namespace="shop"} 1
collider_predicted_executions{bound="max",broker="NATS",experiment="pay",fault="Crash",namespace="shop"} 2
collider_search_scenarios{broker="NATS",experiment="pay",namespace="shop",state="played"} 50
collider_search_scenarios{broker="NATS",experiment="pay",namespace="shop",state="pruned"} 70
collider_search_scenarios{broker="NATS",experiment="pay",namespace="shop",state="left"} 3
collider_search_scenarios{broker="NATS",experiment="pay",namespace="shop",state="earlier"} 0"#;
        assert_eq!(samples.join("\n"), expected.trim());
    }
}
