//! The report as one page, with no script and nothing to fetch.
//!
//! The template escapes markup. Controls are spelt out here, as in the terminal.

use anyhow::Result;
use askama::Template;
use collider_resources::{RunStatus, ScenarioStatus};
use kube::ResourceExt;

use super::grid::Grid;
use super::svg::{self, Drawing, Figure};
use super::{Report, summary};
use crate::text::{Tone, duration, either, mark, number, plain};

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a Report,
    status: RunStatus,
    name: String,
    facts: Vec<(&'static str, String)>,
    grid: Grid<'a>,
    sections: Vec<Section<'a>>,
    model: Option<(String, &'a [String])>,
}

struct Section<'a> {
    scenario: &'a ScenarioStatus,
    is_default: bool,
    drawing: Result<Drawing, &'static str>,
}

/// The page, which opens on `shown`.
pub fn render(report: &Report, shown: Option<&ScenarioStatus>) -> Result<String> {
    let run = &report.run;
    let status = run.status.clone().unwrap_or_default();
    let finished = status.finish_time.as_ref();
    let facts = [
        ("Claim", Some(summary::claim(run))),
        ("Image", summary::image(run)),
        ("Namespace", run.namespace()),
        (
            "Finished",
            finished.map(|time| time.0.strftime("%Y-%m-%d %H:%M:%S UTC").to_string()),
        ),
        ("Digest", status.image_id.clone()),
    ];
    let section = |scenario| Section {
        scenario,
        is_default: shown.is_some_and(|shown| std::ptr::eq(shown, scenario)),
        drawing: report.story(scenario).map(|story| svg::draw(&story)),
    };
    let page = Page {
        report,
        name: run.name_any(),
        facts: (facts.into_iter())
            .filter_map(|(name, value)| Some((name, plain(&value?))))
            .collect(),
        grid: Grid::of(report),
        sections: report.scenarios().iter().map(section).collect(),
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

    fn chip(&self, scenario: &ScenarioStatus) -> (&'static str, String) {
        let text = format!("{} {}", mark(scenario.verdict), number(scenario.observed));
        (Tone::of(scenario.verdict).class(), text)
    }

    fn figures(&self, scenario: &ScenarioStatus) -> [(&'static str, String); 5] {
        let outcome = scenario.outcome.map(|outcome| outcome.to_string());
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
