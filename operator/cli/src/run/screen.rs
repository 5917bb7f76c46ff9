//! Shows runs as they go: lines that stay, and in a terminal one more that moves.

use std::io;
use std::time::Duration;

use anyhow::Result;
use collider_api::{CollisionRun, Isolation, Reason, RunPhase, RunStatus, Verdict};
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use super::progress::Progress;
use crate::output::{self, Format};
use crate::text::{Palette, plain};

const TICK: Duration = Duration::from_millis(120);

/// Where progress goes.
pub struct Screen {
    format: Format,
    palette: Palette,
    /// Says how to learn more of a run that has not passed, or has warnings.
    advice: Box<dyn Fn(&CollisionRun) -> String>,
    /// Of the run that is being shown.
    progress: Option<Progress>,
    /// Its last state, from its first violation until it has finished.
    violated: Option<CollisionRun>,
    shown_any: bool,
    /// It draws only on a terminal.
    bar: ProgressBar,
}

impl Screen {
    /// With JSON on standard output, progress goes to standard error.
    pub fn new(format: Format, advice: impl Fn(&CollisionRun) -> String + 'static) -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}");
        Self {
            format,
            palette: match format {
                Format::Text => output::palette(&io::stdout()),
                Format::Json => output::palette(&io::stderr()),
            },
            advice: Box::new(advice),
            progress: None,
            violated: None,
            shown_any: false,
            bar: (ProgressBar::new_spinner())
                .with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner())),
        }
    }

    /// Shows what is new in this state of a run.
    pub fn show(&mut self, run: &CollisionRun) -> Result<()> {
        let mut text = String::new();
        if self.progress.is_none() {
            text.extend(std::mem::replace(&mut self.shown_any, true).then_some('\n'));
            self.bar.reset();
            self.bar.enable_steady_tick(TICK);
        }
        let progress = self.progress.get_or_insert(Progress::new(self.palette));
        text += &progress.news(run);
        let blank = RunStatus::default();
        let status = run.status.as_ref().unwrap_or(&blank);
        self.violated = status.has_violation().then(|| run.clone());
        self.bar.set_message(match (status.phase, status.planned) {
            (RunPhase::Running, Some(planned)) => {
                let all = planned + status.coverage.map_or(0, |coverage| coverage.left);
                let played = status.played();
                self.bar.set_length(all.into());
                self.bar.set_position(played as u64);
                let left = match played {
                    0 => {
                        self.bar.reset_eta();
                        String::new()
                    }
                    _ => format!(", about {:#} left", HumanDuration(self.bar.eta())),
                };
                let wait = status.message.as_deref().map(plain).unwrap_or_default();
                format!("{played} of {all} played{left}. {wait}")
            }
            (RunPhase::Running, None) => "learning".to_owned(),
            _ => "starting".to_owned(),
        });
        if status.phase == RunPhase::Finished {
            self.end_run();
            if status.isolation == Some(Isolation::NotEnforced) {
                output::remark(&format!("note: {}", Isolation::WARNING));
            }
            if status.verdict != Some(Verdict::Verified) || !status.warnings.is_empty() {
                text += &format!("\nFor the whole story: {}\n", (self.advice)(run));
            }
        }
        self.bar.suspend(|| match self.format {
            Format::Text => output::print(&text),
            Format::Json => {
                output::print_aside(&text);
                Ok(())
            }
        })
    }

    /// Ends the run that is being shown, which can no longer be followed, if it has had a violation.
    pub fn end_violated(&mut self, cause: &str) -> Option<CollisionRun> {
        let mut run = self.violated.take()?;
        let status = run.status.as_mut()?;
        status.end_early(Reason::Interrupted, cause, jiff::Timestamp::now());
        let _ = self.show(&run);
        Some(run)
    }

    /// Something to write a remark with, above the moving line.
    pub fn remarks(&self) -> impl Fn(&str) + use<> {
        let bar = self.bar.clone();
        move |text| bar.suspend(|| output::remark(text))
    }

    /// Takes the moving line away. What is shown next is another run.
    pub fn end_run(&mut self) {
        (self.progress, self.violated) = (None, None);
        self.bar.finish_and_clear();
    }
}
