//! Reports that release 0.1 saved must open, and say what they said then.

use collider_api::RunStatus;
use collider_judge::{History, judge};
use serde::Deserialize;
use serde_json::Value;

use crate::{LOST_ACK, SWEEP, VERIFIED, plugin};

const INCONCLUSIVE: &str = include_str!("../fixtures/0.1.0/inconclusive.json");

/// Each with the verdict and the scenario that 0.1 showed.
const SAVED: [(&str, &str, Option<&str>); 4] = [
    (LOST_ACK, "✗ Violated", Some("disconnect-before-ack")),
    (SWEEP, "✗ Violated", Some("overlap-after-select-payments")),
    (VERIFIED, "✓ Verified", Some("disconnect-before-ack")),
    (INCONCLUSIVE, "? Inconclusive", None),
];

#[test]
fn they_open_with_their_verdicts_and_their_diagrams() {
    for (saved, verdict, scenario) in SAVED {
        let text = plugin("report -f -", saved);
        assert_eq!((text.code, text.err.as_str()), (0, ""));
        let line = |start| text.out.lines().find_map(|line| line.strip_prefix(start));
        assert!(line(verdict).is_some(), "{}", text.out);
        assert_eq!(line("Scenario "), scenario);
        assert_eq!(text.out.contains("─ deliver"), scenario.is_some());
        assert_eq!(plugin("report -f - --html", saved).code, 0);
    }
}

#[test]
fn they_are_written_back_as_they_were() {
    for (saved, ..) in SAVED {
        let stored: Value = serde_json::from_str(saved).unwrap();
        assert_eq!(plugin("report -f - -o json", saved).json(), stored);
    }
}

#[test]
fn their_histories_get_the_same_verdicts() {
    let findings = |status: RunStatus| {
        let scenarios = status.scenarios.into_iter();
        let each = scenarios.map(|s| (s.name, s.verdict, s.outcome, s.predicted, s.observed));
        let whole = (
            status.verdict,
            status.reason,
            status.predicted,
            status.observed,
        );
        (whole, each.collect::<Vec<_>>())
    };
    for (saved, ..) in SAVED {
        let stored: Value = serde_json::from_str(saved).unwrap();
        let then = RunStatus::deserialize(&stored["run"]["status"]).unwrap();
        let now = judge(&History::deserialize(&stored["history"]).unwrap());
        assert_eq!(findings(now.conclude(RunStatus::default())), findings(then));
    }
}
