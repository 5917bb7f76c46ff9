//! `report`: explains a run. Everything but [`fetch`] is a pure function of a [`Report`].

mod changes;
mod diagram;
mod fetch;
pub mod findings;
mod grid;
mod html;
mod index;
mod sequence;
mod subscriptions;
mod summary;
mod svg;
pub mod terminal;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use collider_api::{CollisionRun, RunPhase, ScenarioStatus, Verdict, Warning};
use collider_history::{History, Try};
use kube::ResourceExt;
use serde::{Deserialize, Serialize};

use crate::cluster::Target;
use crate::output::{self, Format};
use changes::Changes;
pub use fetch::fetch;
use index::{Chapter, Index};
pub use summary::{excuse, is_one_of_many, tally, verdict_of};

/// The flags of `report`.
#[derive(clap::Args)]
pub struct Options {
    /// An experiment or a run; run/NAME and experiment/NAME leave no doubt
    #[arg(required_unless_present = "filename", conflicts_with = "filename")]
    name: Option<String>,
    /// Read what `run --save` or `report -o json` wrote, with no cluster
    #[arg(short, long, value_name = "FILE")]
    filename: Option<PathBuf>,
    /// Draw this scenario, in place of the one that says most
    #[arg(long, value_name = "NAME")]
    scenario: Option<String>,
    /// Write one self-contained page to FILE, or to standard output
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-", conflicts_with = "output")]
    html: Option<PathBuf>,
    /// The output's format; json holds the run, its history and the experiment's runs
    #[arg(short, long, default_value = "text")]
    output: Format,
}

/// All that a report is made from.
#[derive(Serialize, Deserialize)]
pub struct Report {
    run: CollisionRun,
    history: Option<History>,
    /// The runs that the experiment still has, oldest first.
    #[serde(default)]
    runs: Vec<summary::PastRun>,
    /// It is made when it is first needed.
    #[serde(skip)]
    index: OnceCell<Index>,
}

/// Shows the report. Its exit code is 0 whatever the verdict: `run` is the gate.
pub async fn execute(options: Options, target: &Target) -> Result<ExitCode> {
    let report = match (&options.filename, &options.name) {
        (Some(path), _) => load(path)
            .with_context(|| format!("cannot read {} as the JSON of a report", path.display()))?,
        (None, name) => {
            let cluster = target.connect().await?;
            fetch(&cluster, name.as_deref().unwrap_or_default()).await?
        }
    };
    let shown = match &options.scenario {
        Some(name) => Some(report.named(name)?),
        None => report.most_telling(),
    };
    match (&options.html, options.output) {
        (Some(path), _) => output::save(path, &html::render(&report, shown)?)?,
        (None, Format::Json) => output::print_json(&report)?,
        (None, Format::Text) => {
            let palette = output::palette(&std::io::stdout());
            let is_asked = options.scenario.is_some();
            output::print(&terminal::render(&report, shown, is_asked, palette))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn load(path: &Path) -> Result<Report> {
    let json = collider_engine::text::decode(&crate::input::read(path)?)?;
    Ok(collider_history::from_json(json.as_bytes())?)
}

impl Report {
    /// The report of a run, with no other run of its experiment. Without a history it lists none.
    pub fn new(run: CollisionRun, history: Option<History>) -> Self {
        Self {
            runs: Vec::from_iter(history.is_some().then(|| summary::PastRun::of(&run))),
            run,
            history,
            index: OnceCell::new(),
        }
    }

    /// The run that it is about.
    pub fn run(&self) -> &CollisionRun {
        &self.run
    }

    /// As a page that opens on the scenario that says most.
    pub fn page(&self) -> Result<String> {
        html::render(self, self.most_telling())
    }

    fn scenarios(&self) -> &[ScenarioStatus] {
        (self.run.status.as_ref()).map_or(&[], |status| &status.scenarios)
    }

    fn named(&self, name: &str) -> Result<&ScenarioStatus> {
        let found = self.scenarios().iter().find(|one| one.name == name);
        found.with_context(|| {
            let names = self.scenarios().iter().map(|s| format!("\n  {}", s.name));
            let names = names.reduce(|all, name| all + &name);
            let names = names.map_or(" none".to_owned(), |names| format!(":{names}"));
            let run = self.run.name_any();
            format!("{run} has no scenario {name}; it has{names}")
        })
    }

    /// The worst scenario. If all have passed, that is one with a warning, or else with a redelivery.
    /// None of them says anything of a run that was violated outside its scenarios.
    fn most_telling(&self) -> Option<&ScenarioStatus> {
        let all = self.scenarios().iter();
        let redelivered = |s: &&ScenarioStatus| s.verdict == Verdict::Verified && s.deliveries > 1;
        let worst = ScenarioStatus::worst(all.clone().filter(redelivered).chain(all))?;
        // An earlier release has ranked violations otherwise.
        let is_told = |one: &&ScenarioStatus| {
            one.verdict == Verdict::Violated
                && self
                    .run
                    .status
                    .iter()
                    .any(|status| findings::is_told(status, one))
        };
        let worst = ScenarioStatus::worst(self.scenarios().iter().filter(is_told)).unwrap_or(worst);
        let warned = || (self.warnings().iter()).find_map(|w| self.named(&w.scenario).ok());
        match (verdict_of(&self.run), worst.verdict) {
            (Verdict::Violated, Verdict::Verified) => None,
            (_, Verdict::Verified) => warned().or(Some(worst)),
            _ => Some(worst),
        }
    }

    /// The scenarios that are shown one by one.
    fn listed(&self) -> impl Iterator<Item = &ScenarioStatus> {
        let status = self.run.status.iter();
        status.flat_map(move |status| {
            (status.scenarios.iter())
                .filter(move |one| !summary::is_one_of_many(one, status) || self.is_warned(one))
        })
    }

    fn is_warned(&self, scenario: &ScenarioStatus) -> bool {
        (self.warnings().iter()).any(|one| one.scenario == scenario.name)
    }

    fn warnings(&self) -> &[Warning] {
        (self.run.status.as_ref()).map_or(&[], |status| &status.warnings)
    }

    /// A scenario's chapter, what that has in common, and its own part of it.
    fn played(&self, scenario: &ScenarioStatus) -> Option<(&History, &Chapter, Try<'_>)> {
        let whole = self.history.as_ref()?;
        let index = self.index.get_or_init(|| Index::of(whole));
        let &(number, start) = index.tries.get(&scenario.name)?;
        let history = whole.chapters().nth(number)?;
        Some((history, index.chapters.get(number)?, history.try_at(start)?))
    }

    /// A scenario's differences or, if it has none on record, all that it did.
    fn changes(&self, scenario: &ScenarioStatus) -> Option<Changes> {
        let comparison = self.history.as_ref()?.comparisons.get(&scenario.name);
        comparison.and_then(Changes::of_differences).or_else(|| {
            // What was cut from a history would look like what the consumer never did.
            let (history, chapter, (_, entries)) =
                self.played(scenario).filter(|one| one.0.truncated == 0)?;
            let usual = history.entries.get(chapter.example.clone())?;
            Changes::of_entries(usual, entries, &chapter.background)
        })
    }

    /// What happened in a scenario, or why that cannot be shown.
    fn sequence(&self, scenario: &ScenarioStatus) -> Result<sequence::Sequence, &'static str> {
        let history = self.history.as_ref().ok_or(match self.run.phase() {
            RunPhase::Finished => "There is no diagram, because the run stored no history.",
            _ => "There is no diagram yet: the history is stored when the run ends.",
        })?;
        let played = self.played(scenario);
        let sequence =
            played.and_then(|(history, chapter, played)| sequence::build(history, chapter, played));
        sequence.ok_or(match history.chapters().map(|one| one.truncated).sum() {
            0 => "There is no diagram, because no message was sent in this scenario.",
            _ => "There is no diagram, because the history was cut to fit in a ConfigMap.",
        })
    }
}
