//! Lays scenarios out by fault and by the point at which it struck.

use std::collections::{BTreeMap, BTreeSet};

use collider_api::{Allowance, FaultKind, ScenarioStatus};
use collider_history::{History, Scenario, Side, Workload};
use collider_judge::workload_words;

use super::{Report, summary};
use crate::text::{Tone, mark};

/// Faults across, and the consumer's steps down, in the order in which it takes them.
pub struct Grid<'a> {
    pub heading: &'static str,
    pub faults: Vec<FaultKind>,
    pub rows: Vec<Row<'a>>,
}

/// One point.
pub struct Row<'a> {
    pub point: String,
    /// For each fault, the scenarios that played it here.
    pub cells: Vec<Vec<Cell<'a>>>,
}

/// One scenario's result.
#[derive(Clone)]
pub struct Cell<'a> {
    pub scenario: &'a ScenarioStatus,
    /// It passed, but sent something again.
    pub is_flagged: bool,
}

impl Cell<'_> {
    /// Its tone and its sign.
    pub fn mark(&self) -> (Tone, &'static str) {
        match self.is_flagged {
            true => (Tone::Doubtful, "!"),
            false => (Tone::of(self.scenario.verdict), mark(self.scenario.verdict)),
        }
    }
}

impl<'a> Grid<'a> {
    /// One for the six kinds of the sweep, one for the other kinds that strike one message, and one for
    /// stories and outages. Scenarios of several faults are in none.
    pub fn all(report: &'a Report) -> Vec<Self> {
        let singles = (report.scenarios().iter()).filter(|one| one.faults.len() <= 1);
        let (wide, narrow): (Vec<_>, Vec<_>) =
            singles.partition(|one| one.fault.is_story() || one.fault == FaultKind::DatabaseOutage);
        let (breaks, others) = narrow
            .into_iter()
            .partition(|one| FaultKind::SWEEP.contains(&one.fault));
        let parts = [
            ("Executions observed", breaks),
            ("Executions observed", others),
            ("Share of what is due", wide),
        ];
        let filled = parts
            .into_iter()
            .filter(|(_, scenarios)| !scenarios.is_empty());
        filled
            .map(|(heading, scenarios)| Self::of(report, heading, &scenarios))
            .collect()
    }

    /// With no history, its points are in the order of play.
    fn of(report: &'a Report, heading: &'static str, scenarios: &[&'a ScenarioStatus]) -> Self {
        let faults: BTreeSet<_> = scenarios.iter().map(|s| s.fault).collect();
        let chapters = report.history.iter().flat_map(History::chapters);
        let played = chapters.flat_map(|one| {
            one.scenarios()
                .map(move |(plan, _)| (&plan.name, (one, plan)))
        });
        let plans: BTreeMap<_, _> = played.collect();
        let place = |&(history, plan): &(&History, &Scenario)| {
            let (step, side) = plan.point()?;
            let (word, moment) = match side {
                Side::Before => ("before", 0),
                Side::During => ("during", 1),
                Side::After => ("after", 2),
            };
            let (variant, suffix) = match plan.workload {
                Workload::Crowd => (plan.workload, ", crowded".into()),
                other => (other, workload_words(other).1),
            };
            let learned = history.learned()?.within(plan.subscription.as_deref());
            let index = learned.steps.iter().position(|known| known.name == *step)?;
            let within = (plan.subscription.as_ref()).map(|name| format!(" in {name}"));
            let chapter = history.setup.chapter;
            let of = match chapter.last {
                0 => String::new(),
                _ => format!("{}: ", chapter.index + 1),
            };
            let point = format!("{of}{word} {step}{}{suffix}", within.unwrap_or_default());
            let subscription = plan.subscription.clone();
            let order = (chapter.index, subscription, index, moment, variant);
            Some((Some(order), point))
        };

        let (mut rows, mut places) = (Vec::<(_, Row)>::new(), BTreeMap::new());
        for &scenario in scenarios {
            let placed = plans.get(&scenario.name).and_then(place);
            let (order, point) = placed.unwrap_or((None, scenario.at.clone()));
            let index = *places.entry(point.clone()).or_insert_with(|| {
                let cells = vec![Vec::new(); faults.len()];
                rows.push((order, Row { point, cells }));
                rows.len() - 1
            });
            let is_flagged =
                summary::excuse(scenario).is_some_and(|one| one != Allowance::Guaranteed);
            let column = faults.range(..scenario.fault).count();
            rows[index].1.cells[column].push(Cell {
                scenario,
                is_flagged,
            });
        }
        rows.sort_by_key(|(order, _)| (order.is_none(), order.clone()));
        Self {
            heading,
            faults: faults.into_iter().collect(),
            rows: rows.into_iter().map(|(_, row)| row).collect(),
        }
    }

    /// What the flag means, if a cell has one.
    pub fn legend(&self) -> Option<&'static str> {
        let mut cells = self.rows.iter().flat_map(|row| &row.cells).flatten();
        (cells.any(|cell| cell.is_flagged)).then_some(
            "! marks a call, a mail or a publish that went out again, which is not a violation.",
        )
    }
}
