//! What `report` says of a run besides its headline.

use serde_json::{Value, json};

use crate::report::{edit, prose, report};
use crate::{LOST_ACK, MARKUP, MARKUP_SHOWN, SWEEP, VERIFIED, plugin};

fn with_status(saved: &str, change: impl FnOnce(&mut Value)) -> String {
    edit(saved, |saved| change(&mut saved["run"]["status"]))
}

/// The words of the terminal's report, and the page.
fn both(saved: &str) -> [String; 2] {
    [
        prose(&report(saved, "")),
        plugin("report -f - --html", saved).out,
    ]
}

#[test]
fn a_violated_report_has_no_line_that_reads_as_a_pass() {
    let better_than_its_mode = with_status(LOST_ACK, |status| {
        status["scenarios"][0]["outcome"] = json!("ExactlyOnce");
        status["scenarios"][0]["reason"] = json!("NotAsPredicted");
    });
    let with_no_fault = |played: usize| {
        with_status(VERIFIED, |status| {
            status["verdict"] = json!("Violated");
            status["message"] = json!("Some messages were lost.");
            status["scenarios"].as_array_mut().unwrap().truncate(played);
            status["planned"] = Value::Null;
        })
    };
    for saved in [
        LOST_ACK.to_owned(),
        better_than_its_mode,
        with_no_fault(0),
        with_no_fault(1),
    ] {
        let text = prose(&report(&saved, "")).to_lowercase();
        assert!(text.contains("✗ violated"), "{text}");
        for pass in ["exactly once", "exactlyonce", "verified", "✓"] {
            assert!(!text.contains(pass), "{pass}: {text}");
        }
        assert!(
            !plugin("report -f - --html", &saved)
                .out
                .contains("exactly once")
        );
    }
    assert!(
        report(&with_no_fault(0), "").contains("✗ Violated  before any fault\n  Some messages")
    );
    assert!(
        both(VERIFIED)
            .iter()
            .all(|text| text.contains("exactly once under every fault"))
    );
}

#[test]
fn each_distinct_bug_is_given_once() {
    let saved = with_status(SWEEP, |status| {
        let bugs = [
            ("Lost", "paid", 0, "Use an outbox"),
            ("Lost", "paid", 0, "Use an outbox"),
            ("Lost", "paid", 0, "Ack after the commit"),
            ("Lost", "receipts", 0, "Ack after the commit"),
            ("Duplicated", "receipts", 2, "Ack after the commit"),
        ];
        for (index, (outcome, effect, count, fix)) in bugs.into_iter().enumerate() {
            let found = json!({
                "name": format!("s{index}"), "fault": "Crash", "at": "BeforeAck", "predicted": [1],
                "observed": count, "outcome": outcome, "reason": outcome, "verdict": "Violated",
                "effects": [
                    {"name": "payments", "baseline": 1, "delta": 1},
                    {"name": effect, "baseline": 1, "delta": count},
                ],
                "message": format!("It ran `a. b{index}` at point {index}. {fix}. Replay it with s{index}"),
            });
            status["scenarios"].as_array_mut().unwrap().push(found);
        }
    });
    let text = prose(&report(&saved, ""));
    assert_eq!(text.matches("A check does not lock").count(), 1, "{text}");
    for text in both(&saved) {
        let (head, _) = (text
            .split_once("Scenario overlap")
            .or(text.split_once("<main>")))
        .unwrap();
        for (words, times) in [
            (
                "Also seen in overlap-before-insert-payments and duplicate-publish-before",
                1,
            ),
            ("✗ Lost: paid", 2),
            ("✗ Lost: receipts", 1),
            ("✗ Duplicated: receipts", 1),
            ("✗ Duplicated: payments", 0),
            ("Use an outbox", 1),
            ("Also seen in s1.", 1),
        ] {
            assert_eq!(head.matches(words).count(), times, "{words}: {head}");
        }
    }
}

#[test]
fn violations_are_grouped_by_their_cause_with_the_most_harm_first() {
    let saved = with_status(LOST_ACK, |status| {
        status["cause"] = json!("RepeatedWrite");
        status["scenarios"][0]["cause"] = json!("RepeatedWrite");
        for (name, outcome, cause) in [
            ("s1", "Stuck", "NeverAnswers"),
            ("s2", "Partial", "AckedEarly"),
            ("s3", "Lost", "AckedEarly"),
            ("s4", "Lost", "Discarded"),
        ] {
            status["scenarios"].as_array_mut().unwrap().push(json!({
                "name": name, "fault": "Crash", "at": "BeforeAck", "observed": 0, "verdict": "Violated",
                "outcome": outcome, "reason": outcome, "cause": cause, "message": format!("What {name} did."),
            }));
        }
    });
    for text in both(&saved) {
        let causes = text
            .split("Cause: ")
            .skip(1)
            .filter_map(|rest| rest.split('.').next());
        assert_eq!(
            Vec::from_iter(causes),
            ["RepeatedWrite", "AckedEarly", "Discarded", "NeverAnswers"]
        );
        assert!(text.contains("Also seen in s2."), "{text}");
    }
}

#[test]
fn skipped_scenarios_are_said_to_be_skipped_and_why() {
    let stuck = with_status(SWEEP, |status| {
        status["planned"] = json!(40);
        status["scenarios"][0]["outcome"] = json!("Stuck");
    });
    let unproven = edit(LOST_ACK, |saved| {
        saved["run"]["status"]["planned"] = json!(3);
        let entries = saved["history"]["entries"].as_array_mut().unwrap();
        let end = entries
            .iter_mut()
            .find(|entry| entry["event"] == "ScenarioEnded");
        end.unwrap()["ending"] = json!({"Stuck": ""});
    });
    let aborted = edit(SWEEP, |saved| {
        saved["run"]["status"]["planned"] = json!(32);
        let end = json!({"atUs": 0, "event": "Aborted", "reason": "SandboxFailed", "message": ""});
        saved["history"]["entries"]
            .as_array_mut()
            .unwrap()
            .push(end);
    });
    for (saved, why) in [
        (
            stuck,
            "9 scenarios were skipped: the consumer did not recover from Disconnect",
        ),
        (
            unproven,
            "2 scenarios were skipped: the consumer did not recover from Disconnect",
        ),
        (
            aborted,
            "1 scenario was skipped: the run ended early (SandboxFailed).",
        ),
    ] {
        assert!(both(&saved).iter().all(|text| text.contains(why)), "{why}");
    }
    let playing = with_status(SWEEP, |status| {
        status["planned"] = json!(40);
        status["phase"] = json!("Running");
    });
    for saved in [SWEEP, &playing] {
        assert!(!report(saved, "").contains("skipped"));
    }
}

#[test]
fn a_pass_shows_its_warnings_and_the_scenario_of_the_first() {
    let mut last = String::new();
    let saved = with_status(SWEEP, |status| {
        status["verdict"] = json!("Verified");
        let scenarios = status["scenarios"].as_array_mut().unwrap();
        scenarios.retain(|scenario| scenario["verdict"] == "Verified");
        last = scenarios.last().unwrap()["name"]
            .as_str()
            .unwrap()
            .to_owned();
        status["warnings"] = json!([
            {"message": MARKUP},
            {"effect": "smtp", "scenario": last, "message": "a mail went out again"},
        ]);
    });
    let text = report(&saved, "");
    assert!(
        text.contains(&format!("! 2 warnings\n  - {MARKUP_SHOWN}\n")),
        "{text}"
    );
    assert!(text.contains(&format!("\nScenario {last}\n")), "{text}");
    for text in both(&saved) {
        assert!(text.contains(&format!(
            "smtp: a mail went out again. First seen in {last}."
        )));
        assert!(!text.contains("exactly once under every fault"));
    }
}

#[test]
fn an_allowed_repeat_shows_its_count_its_path_and_its_allowance() {
    let saved = edit(VERIFIED, |saved| {
        let scenario = &mut saved["run"]["status"]["scenarios"][0];
        scenario["observed"] = json!(2.0);
        scenario["allowances"] = json!(["Deduplicated"]);
        let warning = json!({"effect": "psp", "scenario": "disconnect-before-ack", "message": "Deduplicated: psp"});
        saved["run"]["status"]["warnings"] = json!([warning]);
        let mut entries = saved["history"]["entries"].as_array().unwrap().iter();
        let started = entries
            .find(|one| one["event"] == "ScenarioStarted")
            .unwrap();
        let difference = json!({"path": "psp POST /charges", "due": "1 × cents=250", "left": "2 × cents=250", "allowance": "Deduplicated"});
        let comparison =
            json!({"startedUs": started["atUs"], "passed": true, "differences": [difference]});
        saved["history"]["comparisons"] = json!({"disconnect-before-ack": comparison});
    });
    for text in both(&saved) {
        for part in [
            "psp POST /charges (allowed: Deduplicated)",
            "1 × cents=250",
            "2 × cents=250",
        ] {
            assert!(text.contains(part), "{part}: {text}");
        }
    }
}

/// The lost ack, with a row that holds `note` for each of its inserts.
pub fn with_rows(note: &str) -> String {
    edit(LOST_ACK, |saved| {
        saved["history"]["format"] = json!(2);
        let (mut entries, mut message) = (Vec::new(), Value::Null);
        for entry in saved["history"]["entries"].as_array().unwrap() {
            if entry["event"] == "Delivered" {
                message = entry["message"].clone();
            }
            if entry["event"] == "Replied" {
                let cells = json!([["order_id", "$(UUID)"], ["note", note]]);
                let new = json!({"digest": entry["request"].to_string(), "cells": cells});
                let changes = json!([{"table": "payments", "message": message, "new": new}]);
                entries
                    .push(json!({"atUs": entry["atUs"], "event": "Committed", "changes": changes}));
            }
            entries.push(entry.clone());
        }
        saved["history"]["entries"] = entries.into();
    })
}

#[test]
fn what_changed_is_shown_for_a_violation_and_on_request() {
    let changes = "
  payments
    note=a, order_id=$(UUID)             │ note=a, order_id=$(UUID)
                                         │ note=a, order_id=$(UUID)
";
    let text = report(&with_rows("a"), "");
    assert!(text.contains(changes), "{text}");
    assert!(report(&with_rows(MARKUP), "").contains(r"\x1b[2J"));

    let passed = with_status(&with_rows("a"), |status| {
        status["verdict"] = json!("Verified");
        status["scenarios"][0]["verdict"] = json!("Verified");
    });
    assert!(report(&passed, "--scenario disconnect-before-ack").contains(changes));
    let cut = edit(&with_rows("a"), |saved| {
        saved["history"]["truncated"] = json!(1)
    });
    for saved in [&passed, &cut, LOST_ACK] {
        assert!(!report(saved, "").contains("What changed"));
    }
}
