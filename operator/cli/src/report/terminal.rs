//! The report for a terminal.

use collider_api::{CollisionRun, FaultKind, RunStatus, ScenarioStatus, Verdict, Warning};
use collider_history::History;
use collider_judge::log;
use kube::ResourceExt;

use super::findings::{self, Bug};
use super::grid::Grid;
use super::{Report, diagram, summary};
use crate::text::{
    Palette, Tone, WIDTH, clip, count, either, fit, number, numbered, paragraph, plain,
};

/// For each process, where a diagram tells the story.
const LOG_LINES: usize = 10;
const PAST_RUNS: usize = 5;

/// The whole report, with the diagram of `shown`. What that changed is left out if it is a plain
/// pass, unless the user has asked for it.
pub fn render(
    report: &Report,
    shown: Option<&ScenarioStatus>,
    is_asked: bool,
    palette: Palette,
) -> String {
    let run = &report.run;
    let mut parts = vec![
        title(run, palette),
        verdict(run, report.history.as_ref(), palette),
    ];
    parts.extend(subscriptions(report, palette));
    if let Some(shown) = shown {
        parts.push(scenario(report, shown, palette));
        if is_asked || report.is_warned(shown) || shown.verdict != Verdict::Verified {
            parts.extend(report.changes(shown).map(|changes| changes.draw(palette)));
        }
    }
    if let Some((sentence, counterexample)) = summary::model(&report.run) {
        parts.push(paragraph("", &sentence) + &numbered(counterexample));
    }
    if report.scenarios().len() > 1 {
        parts.extend(Grid::all(report).iter().map(|one| grid(one, palette)));
    }
    if let Some(status) = &report.run.status {
        parts.extend(logs("The consumer's", &status.logs, status, palette));
        parts.extend(logs("The servers'", &status.server_logs, status, palette));
    }
    if report.runs.len() > 1 {
        parts.push(past_runs(report, palette));
    }
    parts.join("\n")
}

/// Which run it is, and what it tests.
pub fn title(run: &CollisionRun, palette: Palette) -> String {
    let name = format!("Run {} of {}", run.name_any(), run.spec.experiment);
    let image = summary::image(run).unwrap_or_default();
    styled(palette, Tone::Strong, &name)
        + &paragraph("", &format!("{image}: {}", summary::claim(run)))
}

/// The verdict and its diagnosis, each further bug, what was skipped, and the warnings.
pub fn verdict(run: &CollisionRun, history: Option<&History>, palette: Palette) -> String {
    let status = run.status.clone().unwrap_or_default();
    let (tone, badge) = summary::badge(status.verdict);
    let tally = clip(&summary::tally(&status), WIDTH - 16);
    let indented = |text: &String| paragraph("  ", text);
    let mut text = format!("{}  {tally}\n", palette.paint(tone, &badge));
    text.extend(status.message.iter().map(indented));
    text.extend(findings::cause_note(status.cause).iter().map(indented));
    for bug in findings::bugs(&status) {
        if !bug.is_headline {
            text += "\n";
            text += &styled(palette, Tone::Bad, &format!("✗ {}", bug.title()));
            text.extend(bug.example.message.iter().map(indented));
            text.extend(findings::cause_note(bug.example.cause).iter().map(indented));
        }
        text.extend(bug.also().iter().map(indented));
    }
    text.extend(summary::search(&status).map(|sentence| format!("\n{}", paragraph("", &sentence))));
    if let Some(skipped) = findings::skipped(&status, history) {
        text += &format!("\n{}", paragraph("", &skipped));
    }
    text + &warnings(&status.warnings, palette)
}

fn subscriptions(report: &Report, palette: Palette) -> Option<String> {
    let all = super::subscriptions::lines(report.history.as_ref()?).into_iter();
    let lines = all
        .map(|line| paragraph("  - ", &line))
        .reduce(|all, line| all + &line)?;
    Some(styled(palette, Tone::Strong, "Subscriptions") + &lines)
}

fn warnings(warnings: &[Warning], palette: Palette) -> String {
    if warnings.is_empty() {
        return String::new();
    }
    let heading = format!("! {}", count(warnings.len(), "warning"));
    let items = warnings
        .iter()
        .map(|w| paragraph("  - ", &findings::warning(w)));
    format!("\n{}", styled(palette, Tone::Doubtful, &heading)) + &items.collect::<String>()
}

fn styled(palette: Palette, tone: Tone, text: &str) -> String {
    palette.paint(tone, paragraph("", text).trim_end()) + "\n"
}

fn scenario(report: &Report, scenario: &ScenarioStatus, palette: Palette) -> String {
    let title = format!("Scenario {}", scenario.name);
    let mut text = styled(palette, Tone::Strong, &title);
    if let (Some(message), Some(status)) = (&scenario.message, &report.run.status) {
        let is_example = |bug: &Bug| bug.example.name == scenario.name;
        if !findings::is_told(status, scenario) && !findings::bugs(status).iter().any(is_example) {
            text += &paragraph("  ", message);
        }
    }
    text += "\n";
    text += &match report.sequence(scenario) {
        Ok(sequence) => diagram::draw(&sequence, palette),
        Err(why) => paragraph("  ", why),
    };
    let outcome = summary::outcome(scenario).map(|word| format!(": {}", plain(&word)));
    let observed = number(scenario.observed) + &outcome.unwrap_or_default();
    let plural = if scenario.predicted == [1] { "" } else { "s" };
    text += &format!(
        "\n  Predicted  {} execution{plural}\n  Observed   {}\n",
        either(&scenario.predicted),
        palette.paint(Tone::of(scenario.verdict), &observed)
    );
    let effects = summary::effects(scenario);
    if !effects.is_empty() {
        text += &paragraph("  Effects    ", &effects.join(", "));
    }
    text
}

fn grid(grid: &Grid, palette: Palette) -> String {
    const COLUMN: usize = 7;
    let longest = grid.rows.iter().map(|row| row.point.chars().count()).max();
    let room = (longest.unwrap_or(0) + 1).clamp(20, (WIDTH - COLUMN * grid.faults.len()).max(20));
    let mut heading = fit(grid.heading, room);
    for fault in &grid.faults {
        heading += &format!("{:>COLUMN$}", abbreviation(*fault));
    }
    let mut text = palette.paint(Tone::Strong, &heading) + "\n";
    for row in &grid.rows {
        text += &fit(&row.point, room);
        for cell in &row.cells {
            let worst = (cell.iter()).max_by_key(|one| (one.scenario.verdict, one.is_flagged));
            let (tone, content) = match worst {
                None => (Tone::Faint, "·".to_owned()),
                Some(worst) => {
                    let observed = clip(&number(worst.scenario.observed), COLUMN - 3);
                    let (tone, mark) = worst.mark();
                    (tone, format!("{mark} {observed}"))
                }
            };
            text += &palette.paint(tone, &format!("{content:>COLUMN$}"));
        }
        text += "\n";
    }
    text.extend(grid.legend().map(|legend| paragraph("", legend)));
    text
}

fn abbreviation(fault: FaultKind) -> &'static str {
    match fault {
        FaultKind::Disconnect => "Discon",
        FaultKind::Crash => "Crash",
        FaultKind::Overlap => "Overlp",
        FaultKind::DatabaseDisconnect => "DBDisc",
        FaultKind::Terminate => "Term",
        FaultKind::DuplicatePublish => "DupPub",
        FaultKind::BrokerRestart => "Restrt",
        FaultKind::DatabaseOutage => "Outage",
        FaultKind::Race => "Race",
        FaultKind::Replay => "Replay",
        FaultKind::Reorder => "Reordr",
        FaultKind::Burst => "Burst",
        FaultKind::ErrorReply => "Error",
        FaultKind::Delay => "Delay",
        FaultKind::Revoke => "Revoke",
        FaultKind::KillChild => "Child",
        FaultKind::FirstMessage => "First",
        FaultKind::Hang => "Hang",
        FaultKind::Poison => "Poison",
    }
}

fn logs(whose: &str, all: &[String], status: &RunStatus, palette: Palette) -> Option<String> {
    if all.is_empty() || status.verdict == Some(Verdict::Verified) {
        return None;
    }
    let mut text = styled(palette, Tone::Strong, &format!("{whose} last log lines"));
    for own in all.chunk_by(|a, b| source(a) == source(b)) {
        let source = own.first().map_or("", |line| source(line));
        let mut lines = Vec::from_iter(own.iter().map(|line| line[source.len()..].to_owned()));
        if status.verdict == Some(Verdict::Violated) {
            lines = log::excerpt(&lines, LOG_LINES);
        }
        for line in lines {
            text += &paragraph("  ", &format!("{source}{line}"));
        }
    }
    Some(text)
}

/// The start of a line of `status.logs` that says whose it is, such as `[replica 0] `.
fn source(line: &str) -> &str {
    let end = line.find("] ").filter(|_| line.starts_with('['));
    end.map_or("", |end| &line[..end + 2])
}

fn past_runs(report: &Report, palette: Palette) -> String {
    let mut text = styled(palette, Tone::Strong, "The latest runs (UTC)");
    for run in report.runs.iter().rev().take(PAST_RUNS) {
        let (tone, badge) = summary::badge(run.verdict);
        let badge = palette.paint(tone, &fit(&badge, 14));
        let name = clip(&run.name, WIDTH - 36);
        text += &format!("  {}  {badge}  {name}\n", run.time());
    }
    text
}
