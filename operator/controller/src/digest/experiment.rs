//! An experiment, read untyped so that an unreadable spec still has a digest.

use collider_api::{Coverage, ExperimentStatus, FaultSummary, Verdict};
use jiff::Timestamp;
use kube::{ResourceExt, api::DynamicObject};
use serde::Deserialize;

/// What the operator keeps of an experiment: what should wake it, and what its metrics need.
#[derive(Debug, PartialEq)]
pub struct ExperimentDigest {
    version: Option<String>,
    pub follows: Option<String>,
    /// The ConfigMaps that hold its SQL.
    pub scripts: Vec<String>,
    pub broker: String,
    pub verdict: Option<Verdict>,
    pub regressed: bool,
    pub last_conclusive: Option<Timestamp>,
    pub next_run: Option<Timestamp>,
    pub faults: Vec<FaultSummary>,
    pub warnings: usize,
    pub coverage: Option<Coverage>,
}

impl ExperimentDigest {
    pub fn of(object: &DynamicObject) -> Self {
        let (spec, status) = (&object.data["spec"], status_of(object).unwrap_or_default());
        Self {
            version: object.resource_version(),
            follows: spec["consumer"]["deployment"]["name"]
                .as_str()
                .map(Into::into),
            scripts: (spec["database"]["initSqlFrom"].as_array().into_iter())
                .flatten()
                .filter_map(|source| Some(source["name"].as_str()?.to_owned()))
                .collect(),
            broker: spec["broker"]["kind"].as_str().unwrap_or_default().into(),
            verdict: status.verdict,
            regressed: status.regressed,
            last_conclusive: status.last_conclusive_time.map(|time| time.0),
            next_run: status.next_run_time.map(|time| time.0),
            faults: status.faults,
            coverage: status.coverage,
            warnings: status.warnings.len(),
        }
    }
}

pub fn status_of(object: &DynamicObject) -> serde_json::Result<ExperimentStatus> {
    Option::deserialize(&object.data["status"]).map(Option::unwrap_or_default)
}
