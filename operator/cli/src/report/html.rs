//! The report as one page, with no script and nothing to fetch.
//!
//! The template escapes markup. Controls are spelt out here, as in the terminal.

use anyhow::Result;
use askama::Template;
use collider_api::{RunStatus, ScenarioStatus};
use kube::ResourceExt;

use super::changes::Changes;
use super::findings::{self, Bug};
use super::grid::{Cell, Grid};
use super::svg::{self, Drawing, Figure};
use super::{Report, summary};
use crate::text::{duration, either, number, plain};

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a Report,
    status: &'a RunStatus,
    name: String,
    facts: Vec<(&'static str, String)>,
    bugs: Vec<Bug<'a>>,
    skipped: Option<String>,
    grids: Vec<Grid<'a>>,
    /// The scenarios of several faults that have a section.
    several: Vec<&'a ScenarioStatus>,
    sections: Vec<Section<'a>>,
    model: Option<(String, &'a [String])>,
}

struct Section<'a> {
    scenario: &'a ScenarioStatus,
    is_default: bool,
    drawing: Result<Drawing, &'static str>,
    changes: Option<Changes>,
}

/// The page, which opens on `shown`.
pub fn render(report: &Report, shown: Option<&ScenarioStatus>) -> Result<String> {
    let run = &report.run;
    let status = &run.status.clone().unwrap_or_default();
    let finished = (status.finish_time.as_ref())
        .map(|time| time.0.strftime("%Y-%m-%d %H:%M:%S UTC").to_string());
    let facts = [
        ("Claim", Some(summary::claim(run))),
        ("Image", summary::image(run)),
        (
            "Subscriptions",
            (report.history.as_ref())
                .map(|history| super::subscriptions::lines(history).join("; "))
                .filter(|text| !text.is_empty()),
        ),
        ("Namespace", run.namespace()),
        ("Finished", finished),
        ("Digest", status.image_id.clone()),
    ];
    let section = |scenario| Section {
        scenario,
        is_default: shown.is_some_and(|shown| std::ptr::eq(shown, scenario)),
        drawing: report.sequence(scenario).map(|one| svg::draw(&one)),
        changes: report.changes(scenario),
    };
    let mut listed: Vec<_> = report.listed().collect();
    listed.extend(shown.filter(|shown| !listed.contains(shown)));
    let page = Page {
        report,
        name: run.name_any(),
        facts: (facts.into_iter())
            .filter_map(|(name, value)| Some((name, plain(&value?))))
            .collect(),
        bugs: findings::bugs(status),
        skipped: findings::skipped(status, report.history.as_ref()),
        grids: Grid::all(report),
        several: Vec::from_iter(listed.iter().copied().filter(|one| one.faults.len() > 1)),
        sections: listed.into_iter().map(section).collect(),
        model: summary::model(run),
        status,
    };
    Ok(page.render()? + "\n")
}

/// The template's helpers.
impl Page<'_> {
    fn text(&self, text: &str) -> String {
        plain(text)
    }

    fn optional(&self, text: &Option<String>) -> String {
        plain(text.as_deref().unwrap_or_default())
    }

    /// A diagnosis, cut at its backticks. The pieces that they quote are marked.
    fn prose(&self, text: &str) -> Vec<(bool, String)> {
        let pieces = text.split('`').enumerate();
        pieces
            .map(|(index, piece)| (index % 2 == 1, plain(piece)))
            .collect()
    }

    fn chip(&self, cell: &Cell) -> (&'static str, String) {
        let (tone, mark) = cell.mark();
        let observed = number(cell.scenario.observed);
        (tone.class(), format!("{mark} {observed}"))
    }

    fn figures(&self, section: &Section) -> [(&'static str, String); 5] {
        let scenario = section.scenario;
        let outcome = summary::outcome(scenario).map(|word| plain(&word));
        [
            ("Predicted", either(&scenario.predicted)),
            ("Observed", number(scenario.observed)),
            ("Outcome", outcome.unwrap_or_else(|| "unknown".to_owned())),
            ("Deliveries", scenario.deliveries.to_string()),
            ("Time", duration(scenario.duration_ms)),
        ]
    }

    /// The scenario's message, unless the page's heading has it already.
    fn diagnosis(&self, scenario: &ScenarioStatus) -> Option<String> {
        let own = scenario.message.as_ref();
        own.filter(|own| Some(*own) != self.status.message.as_ref())
            .map(|own| plain(own))
    }
}

#[cfg(test)]
mod tests {
    use collider_history::ShownDifference;

    use super::*;

    #[test]
    fn what_changed_is_a_table_of_text() {
        let saved = include_str!("../../tests/fixtures/0.1.0/lost-ack.json");
        let mut report: Report = collider_history::from_json(saved.as_bytes()).unwrap();
        let hostile = "</td><img src=x>\x1b";
        let difference = ShownDifference {
            path: hostile.into(),
            due: hostile.into(),
            left: "first".into(),
            allowance: None,
        };
        assert!(!render(&report, None).unwrap().contains("What differed"));
        let comparisons = &mut report.history.as_mut().unwrap().comparisons;
        let comparison = comparisons
            .entry("disconnect-before-ack".into())
            .or_default();
        comparison.differences.push(difference);
        let page = render(&report, None).unwrap();
        let shown = r"&#60;/td&#62;&#60;img src=x&#62;\x1b";
        for expected in [
            format!("≠ {shown}</th>"),
            format!("<tr><td>{shown}</td><td>first</td></tr>"),
        ] {
            assert!(page.contains(&expected), "{expected}");
        }
        assert!(!page.contains("<img"));
    }
}
