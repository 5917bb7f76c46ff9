//! How two runs of one experiment differ.

use std::collections::{BTreeMap, BTreeSet};

use collider_api::{RunStatus, ScenarioStatus, Verdict};

/// The verdict and the number of scenarios.
pub fn tally(status: &RunStatus) -> String {
    let violated = status
        .scenarios
        .iter()
        .filter(|s| s.verdict == Verdict::Violated);
    let (all, violated) = (status.scenarios.len(), violated.count());
    format!(
        "{} in {all} scenarios ({violated} violated)",
        verdict(status)
    )
}

fn verdict(status: &RunStatus) -> &'static str {
    status.verdict.map_or("no verdict", Verdict::as_str)
}

/// A line for the run's verdict if it differs, and for each scenario that does.
pub fn differences(local: &RunStatus, cluster: &RunStatus) -> Vec<String> {
    let line = |what: &str, here: &str, there: &str| {
        format!("  {what}: locally {here}; on the cluster {there}")
    };
    let mut lines = Vec::new();
    if local.verdict != cluster.verdict {
        lines.push(line("the run", verdict(local), verdict(cluster)));
    }
    let (local, cluster) = (by_name(local), by_name(cluster));
    for key in local.keys().chain(cluster.keys()).collect::<BTreeSet<_>>() {
        let (here, there) = (local.get(key).copied(), cluster.get(key).copied());
        if here.map(|s| s.verdict) != there.map(|s| s.verdict) {
            lines.push(line(key.0, &result(here), &result(there)));
        }
    }
    lines
}

/// Each scenario by its name, and by how many of that name came before it.
fn by_name(status: &RunStatus) -> BTreeMap<(&str, usize), &ScenarioStatus> {
    let mut found = BTreeMap::new();
    for scenario in &status.scenarios {
        let name = scenario.name.as_str();
        let earlier = found.range((name, 0)..=(name, usize::MAX)).count();
        found.insert((name, earlier), scenario);
    }
    found
}

fn result(scenario: Option<&ScenarioStatus>) -> String {
    match scenario {
        Some(played) => format!(
            "{} (predicted {:?}, observed {})",
            played.verdict, played.predicted, played.observed
        ),
        None => "not played".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn run(verdict: &str, scenarios: &[(&str, u32)]) -> RunStatus {
        let scenario = |&(name, observed): &(&str, u32)| {
            let verdict = if observed == 1 {
                "Verified"
            } else {
                "Violated"
            };
            json!({"name": name, "fault": "Crash", "at": "", "predicted": [1], "observed": observed, "verdict": verdict})
        };
        let scenarios: Vec<_> = scenarios.iter().map(scenario).collect();
        serde_json::from_value(json!({"verdict": verdict, "scenarios": scenarios})).unwrap()
    }

    #[test]
    fn equal_verdicts_agree_whatever_the_counts() {
        let local = run("Violated", &[("a", 1), ("b", 2)]);
        let cluster = run("Violated", &[("a", 1), ("b", 3)]);
        assert_eq!(differences(&local, &cluster), [""; 0]);
    }

    #[test]
    fn each_difference_gets_a_line() {
        let local = run("Violated", &[("a", 2), ("b", 1), ("b", 1)]);
        let cluster = run("Verified", &[("a", 1), ("b", 1), ("c", 1)]);
        assert_eq!(
            differences(&local, &cluster),
            [
                "  the run: locally Violated; on the cluster Verified",
                "  a: locally Violated (predicted [1], observed 2); on the cluster Verified (predicted [1], observed 1)",
                "  b: locally Verified (predicted [1], observed 1); on the cluster not played",
                "  c: locally not played; on the cluster Verified (predicted [1], observed 1)",
            ]
        );
    }
}
