//! The files that `run` writes.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use collider_api::CollisionRun;

use super::{junit, markdown};
use crate::output;
use crate::report::Report;

/// The flags that name them.
#[derive(clap::Args)]
pub struct Files {
    /// Write JUnit XML, with a test case for each scenario
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write a summary in Markdown, for a pull request
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Write the run and its history, for `report -f`
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// Write the report as one self-contained page
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
}

impl Files {
    /// Whether one of them is a report, which is of one run and needs its history.
    pub fn has_report(&self) -> bool {
        self.save.is_some() || self.html.is_some()
    }

    /// Refuses a path that is no file, or one of the command's `inputs`.
    pub fn check(&self, inputs: &[PathBuf]) -> Result<()> {
        let named = [
            ("junit", &self.junit),
            ("markdown", &self.markdown),
            ("save", &self.save),
            ("html", &self.html),
        ];
        let place = |path: &PathBuf| path.canonicalize().or(std::path::absolute(path)).ok();
        let mut taken: Vec<_> = inputs.iter().map(place).collect();
        for (flag, path) in named {
            let Some(path) = path else { continue };
            ensure!(
                path.as_os_str() != "-",
                "--{flag} takes a file, not standard output"
            );
            ensure!(
                !taken.contains(&place(path)),
                "--{flag} would overwrite {}, which another flag names",
                path.display()
            );
            taken.push(place(path));
        }
        Ok(())
    }

    /// A bad path fails now, and an earlier pass does not outlive an interrupted command.
    pub fn begin(&self) -> Result<()> {
        for path in self.save.iter().chain(&self.html) {
            output::save(path, "")?;
        }
        self.write_summaries(&[], Some("the command did not finish"))
    }

    /// `error` is why the command could not finish, if it could not. One file's failure loses no other.
    pub fn finish(&self, reports: &[Report], error: Option<&str>) -> Result<()> {
        let runs: Vec<_> = reports.iter().map(|report| report.run().clone()).collect();
        let summaries = self.write_summaries(&runs, error);
        let save = (self.save.as_ref().zip(reports.first()))
            .map_or(Ok(()), |(path, report)| output::save_json(path, report));
        let html = (self.html.as_ref().zip(reports.first()))
            .map_or(Ok(()), |(path, report)| output::save(path, &report.page()?));
        summaries.and(save).and(html)
    }

    fn write_summaries(&self, runs: &[CollisionRun], error: Option<&str>) -> Result<()> {
        let junit = (self.junit.as_ref()).map_or(Ok(()), |path| {
            output::save(path, &junit::render(runs, error)?)
        });
        let markdown = (self.markdown.as_ref()).map_or(Ok(()), |path| {
            output::save(path, &markdown::render(runs, error))
        });
        junit.and(markdown)
    }
}
