//! `report` in a terminal.

use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use crate::{LOST_ACK, MARKUP_SHOWN, SWEEP, marked_up, plugin, repository};

/// The report, which must keep within a terminal's width and hold no control.
pub fn report(saved: &str, flags: &str) -> String {
    let ended = plugin(&format!("report -f - {flags}"), saved);
    assert_eq!((ended.code, ended.err.as_str()), (0, ""));
    for line in ended.out.lines() {
        assert!(line.width() <= 80, "too wide: {line}");
        assert!(!line.contains(char::is_control), "{line:?}");
    }
    ended.out
}

/// `text` on one line.
pub fn prose(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn edit(saved: &str, change: impl FnOnce(&mut Value)) -> String {
    let mut saved = serde_json::from_str(saved).unwrap();
    change(&mut saved);
    saved.to_string()
}

fn edited(change: impl FnOnce(&mut Value)) -> String {
    edit(LOST_ACK, change)
}

/// Adds events just before the scenario's end.
fn with_events(events: impl Iterator<Item = Value>) -> String {
    edited(|saved| {
        let entries = saved["history"]["entries"].as_array_mut().unwrap();
        let end = entries
            .iter()
            .position(|entry| entry["event"] == "ScenarioEnded")
            .unwrap();
        entries.splice(end..end, events);
    })
}

/// `COLLIDER_BLESS=1` rewrites it.
#[test]
fn the_manual_shows_the_real_report() {
    let path = repository().join("docs/reference/reports.md");
    let manual = std::fs::read_to_string(&path).unwrap();
    let (before, rest) = manual.split_once("```text\n").unwrap();
    let (_, after) = rest.split_once("```\n").unwrap();
    let text = report(include_str!("../fixtures/demo.json"), "");
    let wanted = format!("{before}```text\n{text}```\n{after}");
    if std::env::var_os("COLLIDER_BLESS").is_some() {
        std::fs::write(path, wanted).unwrap();
    } else {
        assert!(
            manual == wanted,
            "docs/reference/reports.md is stale: run `make generate`"
        );
    }
}

#[test]
fn a_lost_ack_is_told_in_order() {
    let text = report(LOST_ACK, "");
    let mut rest = text.as_str();
    for expected in [
        "✗ Violated",
        "─ deliver ─",
        "─ insert-payments ─",
        "held ├",
        "Disconnect: replica 0",
        "lost ✗",
        "─ redeliver ─",
        "─ insert-payments ─",
        "◄─",
        "ack ─│",
        "Predicted  1 execution",
        "Observed   2: Duplicated",
    ] {
        rest = rest
            .split_once(expected)
            .unwrap_or_else(|| panic!("{expected}:\n{text}"))
            .1;
    }
}

#[test]
fn every_scenario_of_a_sweep_shows_its_fault_and_its_deliveries() {
    let saved: Value = serde_json::from_str(SWEEP).unwrap();
    let scenarios = saved["run"]["status"]["scenarios"].as_array().unwrap();
    assert!(scenarios.len() > 20);
    for scenario in scenarios {
        let text = report(
            SWEEP,
            &format!("--scenario {}", scenario["name"].as_str().unwrap()),
        );
        let banner = format!("━ {}: ", scenario["fault"].as_str().unwrap());
        assert!(text.contains(&banner), "{text}");
        let is_delivery = |line: &&str| {
            (line.contains("─ deliver") || line.contains("─ redeliver"))
                && (line.contains("#1") || !line.contains('#'))
        };
        assert_eq!(
            scenario["deliveries"],
            text.lines().filter(is_delivery).count(),
            "{text}"
        );
    }
}

#[test]
fn an_unknown_scenario_lists_the_known_ones() {
    let ended = plugin("report -f - --scenario crash", LOST_ACK);
    assert_eq!(ended.code, 3);
    assert!(
        ended.err.ends_with("it has:\n  disconnect-before-ack\n"),
        "{}",
        ended.err
    );
}

#[test]
fn markup_and_escapes_stay_text() {
    let text = report(&marked_up(), "");
    assert!(text.contains(&format!("\n  {MARKUP_SHOWN}\n")), "{text}");

    let json = plugin("report -f - -o json", marked_up());
    assert!(!json.out.contains(['\x1b', '\u{9b}']));
    assert_eq!(json.json()["run"]["status"]["logs"], json!([crate::MARKUP]));
}

#[test]
fn a_run_with_no_history_or_no_status_is_still_reported() {
    let text = report(&edited(|saved| saved["history"] = Value::Null), "");
    assert!(text.contains("stored no history") && text.contains("Observed   2"));
    assert!(
        report(&edited(|saved| saved["run"]["status"] = Value::Null), "").contains("Unfinished")
    );
}

#[test]
fn many_lanes_and_wide_letters_keep_within_the_width() {
    for lanes in [1, 4, 16] {
        let request = |n: u32| {
            json!({
                "atUs": u64::MAX, "event": "Requested", "request": 900 + n, "process": n % 8,
                "companion": format!("cache-{}", n / 2), "text": "", "label": "注文".repeat(30),
                "role": "Atomic",
            })
        };
        assert!(report(&with_events((0..lanes).map(request)), "").contains("注文注文"));
    }
}

#[test]
fn a_loop_is_cut_and_says_so() {
    let start = json!({"atUs": 0, "event": "ProcessStarted", "process": 9, "replica": 0});
    let text = report(&with_events(std::iter::repeat_n(start, 5000)), "");
    assert!(text.lines().count() < 200 && text.contains("events left out"));
}

#[test]
fn no_error_is_cut_from_the_logs() {
    let error = "[exited] java.lang.IllegalStateException: no region";
    let frames = vec!["[exited]     at shop.Main.main(Main.java:3)"; 3];
    let logs = [
        vec!["[exited] starting", error],
        frames,
        vec!["[exited] closing"; 15],
        vec!["[replica 0] waiting"; 20],
    ];
    for (verdict, waits) in [("Violated", 10), ("Inconclusive", 20)] {
        let saved = edited(|saved| {
            saved["run"]["status"]["verdict"] = json!(verdict);
            saved["run"]["status"]["logs"] = json!(logs.concat());
        });
        let text = report(&saved, "");
        assert!(text.contains(error), "{text}");
        assert_eq!(text.matches("] waiting").count(), waits);
    }
}

#[test]
fn a_report_that_powershell_saved_is_the_same_report() {
    let saved = plugin(
        "report -f - -o json",
        marked_up().replace("injected", "größe"),
    )
    .out;
    let windows = format!("\u{feff}{}", saved.replace('\n', "\r\n"));
    let wide = |bytes: fn(u16) -> [u8; 2]| Vec::from_iter(windows.encode_utf16().flat_map(bytes));
    let (little, big) = (wide(u16::to_le_bytes), wide(u16::to_be_bytes));
    for bytes in [windows.as_bytes(), &little, &big] {
        let ended = plugin("report -f - -o json", bytes);
        assert_eq!((ended.err.as_str(), &ended.out), ("", &saved));
    }
    let refusal = plugin("report -f -", b"{\n\"caf\xe9\"").err;
    assert!(refusal.contains("line 2 is not UTF-8"), "{refusal}");
}
