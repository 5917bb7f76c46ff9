//! Reports that earlier releases saved must open, and say what they said then.

use serde_json::Value;

use crate::{LOST_ACK, SWEEP, VERIFIED, plugin};

const INCONCLUSIVE: &str = include_str!("../fixtures/0.1.0/inconclusive.json");

/// Each with the verdict and the scenario that its release showed.
const SAVED: [(&str, &str, Option<&str>); 7] = [
    (LOST_ACK, "✗ Violated", Some("disconnect-before-ack")),
    (SWEEP, "✗ Violated", Some("overlap-after-select-payments")),
    (VERIFIED, "✓ Verified", Some("disconnect-before-ack")),
    (INCONCLUSIVE, "? Inconclusive", None),
    (
        include_str!("../fixtures/0.2.0/sent.json"),
        "✗ Violated",
        Some("disconnect-before-ack"),
    ),
    (
        include_str!("../fixtures/0.2.0/warned.json"),
        "✓ Verified",
        Some("crash-before-store"),
    ),
    (
        include_str!("../fixtures/0.2.0/story.json"),
        "✗ Violated",
        Some("reorder-of-message-1"),
    ),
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
fn they_are_written_back_with_their_runs_as_they_were_and_then_read_the_same() {
    for (saved, ..) in SAVED {
        let stored: Value = serde_json::from_str(saved).unwrap();
        let written = plugin("report -f - -o json", saved);
        assert_eq!(written.json()["run"], stored["run"]);
        assert_eq!(written.json()["runs"], stored["runs"]);
        assert_eq!(
            plugin("report -f -", &written.out).out,
            plugin("report -f -", saved).out
        );
    }
}
