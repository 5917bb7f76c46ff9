//! Keeps the status of a run of any size within what Kubernetes stores.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{FaultKind, RunStatus, ScenarioStatus, Verdict, limits};

/// How many scenarios of each verdict are only counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Omitted {
    /// Those that passed.
    pub verified: u32,
    /// Those that could not tell.
    pub inconclusive: u32,
    /// Those that failed.
    pub violated: u32,
}

impl Omitted {
    fn of(&mut self, verdict: Verdict) -> &mut u32 {
        match verdict {
            Verdict::Verified => &mut self.verified,
            Verdict::Inconclusive => &mut self.inconclusive,
            Verdict::Violated => &mut self.violated,
        }
    }
}

impl RunStatus {
    /// How many scenarios have had this verdict, listed or not.
    pub fn played_to(&self, verdict: Verdict) -> usize {
        let listed = self.scenarios.iter().filter(|one| one.verdict == verdict);
        listed.count() + *self.omitted.clone().of(verdict) as usize
    }

    /// How many have been played, listed or not.
    pub fn played(&self) -> usize {
        Verdict::ALL.map(|one| self.played_to(one)).iter().sum()
    }

    /// Leaves out the scenarios that say least, until the others fit. The worst of each kind stays,
    /// and so does one that a warning names.
    pub fn fit(&mut self) {
        let all = &self.scenarios;
        let of_kind = |kind| ScenarioStatus::worst(all.iter().filter(|one| one.fault == kind));
        let worst = FaultKind::ALL.into_iter().filter_map(of_kind);
        let warned = self.warnings.iter().map(|warning| &warning.scenario);
        let telling: BTreeSet<_> = worst.map(|one| &one.name).chain(warned).collect();
        let mut ranked = Vec::from_iter(all.iter().enumerate());
        ranked.sort_by_key(|(_, one)| {
            let weight = (telling.contains(&one.name), one.verdict);
            (Reverse(weight), one.faults.len())
        });
        let mut size = 0;
        let fitting = ranked.into_iter().take_while(|(_, one)| {
            size += serde_json::to_vec(one).map_or(0, |json| json.len() + 1);
            size <= limits::STORED_SCENARIOS
        });
        let kept: BTreeSet<_> = fitting.map(|(index, _)| index).collect();
        for (index, scenario) in std::mem::take(&mut self.scenarios).into_iter().enumerate() {
            match kept.contains(&index) {
                true => self.scenarios.push(scenario),
                false => *self.omitted.of(scenario.verdict) += 1,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn status(count: usize, verdict_of: fn(usize) -> &'static str) -> RunStatus {
        let scenarios = (0..count).map(|index| {
            json!({
                "name": format!("scenario-{index}"),
                "fault": if index + 1 == count { "Overlap" } else { "Crash" },
                "at": "BeforeAck",
                "observed": 1,
                "verdict": verdict_of(index),
                "message": "x".repeat(600),
            })
        });
        serde_json::from_value(json!({"scenarios": Vec::from_iter(scenarios)})).unwrap()
    }

    #[test]
    fn a_short_list_stays_whole() {
        let mut short = status(500, |_| "Violated");
        short.fit();
        assert_eq!(short, status(500, |_| "Violated"));
    }

    #[test]
    fn a_long_list_keeps_its_worst_and_its_counts() {
        let mut long = status(5000, |index| match index {
            ..2000 | 4999 => "Verified",
            _ => "Violated",
        });
        let worst = ScenarioStatus::worst(&long.scenarios).cloned();
        long.fit();
        assert!(serde_json::to_vec(&long.scenarios).unwrap().len() <= limits::STORED_SCENARIOS + 1);
        assert_eq!(ScenarioStatus::worst(&long.scenarios).cloned(), worst);
        assert_eq!(long.scenarios.last().unwrap().fault, FaultKind::Overlap);
        assert_eq!(long.omitted.verified, 2000);
        assert_eq!(
            (long.played(), long.played_to(Verdict::Violated)),
            (5000, 2999)
        );
    }
}
