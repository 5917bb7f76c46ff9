//! Runs as JUnit XML: a suite for each run, and a case for each scenario.

use std::time::Duration;

use anyhow::Result;
use collider_api::{Cause, CollisionRun, ScenarioStatus, Verdict, Warning, secrecy::without_log};
use kube::ResourceExt;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::report::{findings, verdict_of};
use crate::text::{either, number, plain};

/// The report. `error` is why the command could not finish, if it could not.
pub fn render(runs: &[CollisionRun], error: Option<&str>) -> Result<String> {
    let mut report = Report::new("collider");
    report.add_test_suites(runs.iter().map(suite));
    if let Some(error) = error {
        let mut suite = TestSuite::new("kubectl collider");
        let status = status(Verdict::Inconclusive, "NoVerdict", error);
        suite.add_test_case(TestCase::new("run", status));
        report.add_test_suite(suite);
    }
    Ok(report.to_string()?)
}

fn suite(run: &CollisionRun) -> TestSuite {
    let found = run.status.clone().unwrap_or_default();
    let (experiment, verdict) = (plain(&run.spec.experiment), verdict_of(run));
    // Those with one cause stand together, at the top. A case keeps its name whatever its verdict.
    let bugs = findings::bugs(&found);
    let mut scenarios = Vec::from_iter(&found.scenarios);
    scenarios.sort_by_key(|scenario| {
        let is_own =
            |bug: &findings::Bug| scenario.cause.is_some() && bug.example.cause == scenario.cause;
        bugs.iter().position(is_own).unwrap_or(bugs.len())
    });
    let mut cases: Vec<_> = (scenarios.into_iter())
        .map(|scenario| case(scenario, &found.warnings))
        .collect();
    if let Some(why) = findings::skipped(&found, None) {
        let mut status = TestCaseStatus::skipped();
        status.set_message(plain(&why));
        cases.push(TestCase::new("skipped", status));
    }
    // A run can fail outside its scenarios, and must not then look like a row of passes.
    if found.scenarios.iter().map(|one| one.verdict).max() != Some(verdict) {
        let reason = found.reason.unwrap_or_default();
        let message = found.message.unwrap_or_default();
        let message = with_cause(found.cause, &message);
        cases.push(TestCase::new("run", status(verdict, &reason, &message)));
    }
    let mut suite = TestSuite::new(experiment.as_str());
    for mut case in cases {
        case.set_classname(experiment.as_str());
        suite.add_test_case(case);
    }
    let times = found.scenarios.iter().map(|one| one.duration_ms);
    suite.set_time(times.map(Duration::from_millis).sum());
    for (name, value) in [
        ("run", run.name_any()),
        ("verdict", verdict.to_string()),
        ("broker", run.spec.template.broker.kind.to_string()),
        ("mode", run.spec.template.consumer.mode.to_string()),
        ("warnings", found.warnings.len().to_string()),
        ("image", found.image.unwrap_or_default()),
    ] {
        suite.add_property((name, plain(&value).as_str()));
    }
    if let Some(cause) = found.cause {
        suite.add_property(("cause", cause.as_str()));
    }
    if let Some(lines) = warned(found.warnings.iter()) {
        suite.set_system_err(lines);
    }
    suite
}

/// A line for each warning, if there is any.
fn warned<'a>(warnings: impl Iterator<Item = &'a Warning>) -> Option<String> {
    let lines =
        warnings.map(|warning| format!("warning: {}\n", plain(&findings::warning(warning))));
    lines.reduce(|all, line| all + &line)
}

fn case(scenario: &ScenarioStatus, warnings: &[Warning]) -> TestCase {
    let reason = scenario.reason.as_deref().unwrap_or_default();
    let message = scenario.message.as_deref().unwrap_or_default();
    let status = status(
        scenario.verdict,
        reason,
        &with_cause(scenario.cause, message),
    );
    let mut case = TestCase::new(plain(&scenario.name), status);
    case.set_time(Duration::from_millis(scenario.duration_ms));
    if let Some(cause) = scenario.cause {
        case.add_property(("cause", cause.as_str()));
    }
    case.set_system_out(format!(
        "predicted {}, observed {}, deliveries {}",
        either(&scenario.predicted),
        number(scenario.observed),
        scenario.deliveries
    ));
    if let Some(lines) = warned(warnings.iter().filter(|w| w.scenario == scenario.name)) {
        case.set_system_err(lines);
    }
    case
}

/// A list of failures shows only the start of each message.
fn with_cause(cause: Option<Cause>, message: &str) -> String {
    cause.map_or(message.into(), |cause| format!("{cause}: {message}"))
}

fn status(verdict: Verdict, reason: &str, message: &str) -> TestCaseStatus {
    let message = &without_log(message);
    let mut status = TestCaseStatus::non_success(match verdict {
        Verdict::Verified => return TestCaseStatus::success(),
        Verdict::Violated => NonSuccessKind::Failure,
        Verdict::Inconclusive => NonSuccessKind::Error,
    });
    status.set_type(plain(reason));
    status
        .set_message(plain(message))
        .set_description(plain(message));
    status
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::run::progress::Progress;
    use crate::text::Palette;

    fn finished(verdict: &str, scenario: &str, message: &str) -> CollisionRun {
        let scenario: Value = json!({
            "name": "crash-before-ack", "fault": "Crash", "at": "BeforeAck",
            "predicted": [1], "observed": 1, "verdict": scenario, "message": message,
        });
        let mut run = CollisionRun::new("payments-1", collider_api::RunSpec::default());
        run.status = serde_json::from_value(json!({
            "phase": "Finished", "verdict": verdict, "message": message,
            "scenarios": [scenario], "logs": [message],
        }))
        .unwrap();
        run
    }

    #[test]
    fn each_verdict_has_its_own_count() {
        for (verdict, scenario, counts) in [
            (
                "Verified",
                "Verified",
                r#"tests="1" failures="0" errors="0""#,
            ),
            (
                "Violated",
                "Violated",
                r#"tests="1" failures="1" errors="0""#,
            ),
            (
                "Inconclusive",
                "Inconclusive",
                r#"tests="1" failures="0" errors="1""#,
            ),
            (
                "Inconclusive",
                "Verified",
                r#"tests="2" failures="0" errors="1""#,
            ),
        ] {
            let xml = render(&[finished(verdict, scenario, "")], None).unwrap();
            assert!(xml.replace(r#" skipped="0""#, "").contains(counts), "{xml}");
        }
    }

    #[test]
    fn violations_with_one_cause_stand_together_with_the_worst_first() {
        let mut run = finished("Violated", "Verified", "");
        let scenarios = &mut run.status.as_mut().unwrap().scenarios;
        for (name, outcome, cause) in [
            ("one", "Duplicated", "NoKey"),
            ("two", "Lost", "AckedEarly"),
            ("three", "Duplicated", "NoKey"),
            ("four", "Lost", "AckedEarly"),
        ] {
            let found = json!({
                "name": name, "fault": "Crash", "at": "", "observed": 0,
                "verdict": "Violated", "outcome": outcome, "cause": cause,
            });
            scenarios.push(serde_json::from_value(found).unwrap());
        }
        let xml = render(&[run], None).unwrap();
        let names = xml.split("<testcase name=\"").skip(1);
        let names = Vec::from_iter(names.filter_map(|rest| rest.split('"').next()));
        assert_eq!(names, ["two", "four", "one", "three", "crash-before-ack"]);
        assert_eq!(xml.matches(r#"name="cause" value="NoKey""#).count(), 2);
    }

    #[test]
    fn log_lines_stay_out() {
        let run = finished(
            "Inconclusive",
            "Inconclusive",
            "it exited; its log says: tangerine",
        );
        let xml = render(&[run], None).unwrap();
        assert!(
            xml.contains("it exited") && !xml.contains("tangerine"),
            "{xml}"
        );
    }

    #[test]
    fn a_violation_with_no_scenario_is_a_failure() {
        let mut run = finished("Violated", "Verified", "lost with no fault");
        run.status.as_mut().unwrap().scenarios.clear();
        let xml = render(&[run], None).unwrap();
        assert!(
            xml.contains(r#"<failure message="lost with no fault""#),
            "{xml}"
        );
    }

    #[test]
    fn warnings_and_skipped_scenarios_are_told_and_fail_nothing() {
        let mut run = finished("Verified", "Verified", "");
        let status = run.status.as_mut().unwrap();
        status.planned = Some(3);
        status.warnings = vec![Warning {
            effect: "smtp".into(),
            scenario: "crash-before-ack".into(),
            message: "<sent>\x1b twice".into(),
            allowance: None,
        }];
        let xml = render(std::slice::from_ref(&run), None).unwrap();
        let line =
            r"<system-err>warning: smtp: &lt;sent&gt;\x1b twice. First seen in crash-before-ack.";
        assert_eq!(xml.matches(line).count(), 2, "{xml}");
        for expected in [
            r#"failures="0""#,
            r#"errors="0""#,
            r#"name="warnings" value="1""#,
            r#"<skipped message="2 scenarios were skipped: the run ended early.""#,
        ] {
            assert!(xml.contains(expected), "{expected}: {xml}");
        }

        let lines = Progress::new(Palette::default()).news(&run);
        assert!(
            lines.contains("! 1 warning\n  - smtp: <sent>\\x1b twice"),
            "{lines}"
        );
    }

    #[test]
    fn markup_and_escapes_stay_text() {
        let run = finished("Violated", "Violated", "]]></failure>\"&\x1b[2J\u{ffff}");
        let xml = render(std::slice::from_ref(&run), None).unwrap();
        let escaped = r"]]&gt;&lt;/failure&gt;&quot;&amp;\x1b[2J\u{ffff}";
        assert_eq!(xml.matches(escaped).count(), 2, "{xml}");
        assert_eq!(xml.matches("</failure>").count(), 1);

        let lines = Progress::new(Palette::default()).news(&run);
        assert!(lines.contains(r"\x1b[2J") && !lines.contains('\x1b'));
    }
}
