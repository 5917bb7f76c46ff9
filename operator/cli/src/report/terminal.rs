//! The report for a terminal.

use collider_resources::{CollisionRun, FaultKind, ScenarioStatus, Verdict};
use kube::ResourceExt;

use super::grid::Grid;
use super::{Report, diagram, summary};
use crate::text::{Palette, Tone, WIDTH, clip, either, fit, mark, number, numbered, paragraph};

const LOG_LINES: usize = 10;
const PAST_RUNS: usize = 5;

/// The whole report, with the diagram of `shown`.
pub fn render(report: &Report, shown: Option<&ScenarioStatus>, palette: Palette) -> String {
    let mut parts = vec![title(&report.run, palette), verdict(&report.run, palette)];
    parts.extend(shown.map(|shown| scenario(report, shown, palette)));
    if let Some((sentence, counterexample)) = summary::model(&report.run) {
        parts.push(paragraph("", &sentence) + &numbered(counterexample));
    }
    if report.scenarios().len() > 1 {
        parts.push(grid(&Grid::of(report), palette));
    }
    parts.extend(logs(&report.run, palette));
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

/// The verdict and its diagnosis.
pub fn verdict(run: &CollisionRun, palette: Palette) -> String {
    let status = run.status.clone().unwrap_or_default();
    let (tone, badge) = summary::badge(status.verdict);
    let tally = clip(&summary::tally(&status), WIDTH - 16);
    let message = status.message.map(|message| paragraph("  ", &message));
    format!(
        "{}  {tally}\n{}",
        palette.paint(tone, &badge),
        message.unwrap_or_default()
    )
}

fn styled(palette: Palette, tone: Tone, text: &str) -> String {
    palette.paint(tone, paragraph("", text).trim_end()) + "\n"
}

fn scenario(report: &Report, scenario: &ScenarioStatus, palette: Palette) -> String {
    let mut text = styled(
        palette,
        Tone::Strong,
        &format!("Scenario {}", scenario.name),
    );
    let is_told = |status: &collider_resources::RunStatus, message: &str| {
        status
            .message
            .as_ref()
            .is_some_and(|told| told.ends_with(message))
    };
    if let (Some(message), Some(status)) = (&scenario.message, &report.run.status)
        && !is_told(status, message)
    {
        text += &paragraph("  ", message);
    }
    text += "\n";
    text += &match report.story(scenario) {
        Ok(story) => diagram::draw(&story, palette),
        Err(why) => paragraph("  ", why),
    };
    let outcome = scenario.outcome.map(|outcome| format!(": {outcome}"));
    let observed = format!(
        "{}{}",
        number(scenario.observed),
        outcome.unwrap_or_default()
    );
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
    let room = (longest.unwrap_or(0) + 1).clamp(20, WIDTH - COLUMN * grid.faults.len());
    let mut heading = fit("Executions observed", room);
    for fault in &grid.faults {
        heading += &format!("{:>COLUMN$}", abbreviation(*fault));
    }
    let mut text = palette.paint(Tone::Strong, &heading) + "\n";
    for row in &grid.rows {
        text += &fit(&row.point, room);
        for cell in &row.cells {
            let (tone, content) = match cell.iter().max_by_key(|scenario| scenario.verdict) {
                None => (Tone::Faint, "·".to_owned()),
                Some(worst) => {
                    let observed = clip(&number(worst.observed), COLUMN - 3);
                    (
                        Tone::of(worst.verdict),
                        format!("{} {observed}", mark(worst.verdict)),
                    )
                }
            };
            text += &palette.paint(tone, &format!("{content:>COLUMN$}"));
        }
        text += "\n";
    }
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
    }
}

fn logs(run: &CollisionRun, palette: Palette) -> Option<String> {
    let status = run.status.as_ref()?;
    if status.logs.is_empty() || status.verdict == Some(Verdict::Verified) {
        return None;
    }
    let last = &status.logs[status.logs.len().saturating_sub(LOG_LINES)..];
    let heading = "The consumer's last log lines";
    let lines = last.iter().map(|line| paragraph("  ", line));
    Some(styled(palette, Tone::Strong, heading) + &lines.collect::<String>())
}

fn past_runs(report: &Report, palette: Palette) -> String {
    let mut text = styled(palette, Tone::Strong, "The latest runs (UTC)");
    for run in report.runs.iter().rev().take(PAST_RUNS) {
        let (tone, badge) = summary::badge(run.verdict);
        let badge = palette.paint(tone, &fit(&badge, 14));
        text += &format!(
            "  {}  {badge}  {}\n",
            run.time(),
            clip(&run.name, WIDTH - 36)
        );
    }
    text
}
