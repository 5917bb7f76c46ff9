//! The results, as a Markdown table.

use std::fmt;
use std::time::Duration;

/// What a figure should be.
#[derive(Clone, Copy)]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
    None,
}

/// A target's text, and whether it was met.
pub type Goal = Option<(String, bool)>;

impl Target {
    /// Judges a figure that is written with `unit` after it.
    pub fn of(self, figure: f64, unit: &str) -> Goal {
        match self {
            Self::AtLeast(least) => Some((format!("≥ {least}{unit}"), figure >= least)),
            Self::AtMost(most) => Some((format!("≤ {most}{unit}"), figure <= most)),
            Self::None => None,
        }
    }
}

#[derive(Default)]
pub struct Table(Vec<String>);

impl Table {
    /// Adds a row of measure, Collider, baseline and ratio. It is shown at once, as progress.
    pub fn add(&mut self, cells: [&str; 4], goal: Goal) {
        let (target, met) = match goal {
            Some((target, true)) => (target, "yes"),
            Some((target, false)) => (target, "**no**"),
            None => (String::new(), ""),
        };
        let row = format!("| {} | {target} | {met} |", cells.join(" | "));
        eprintln!("{row}");
        self.0.push(row);
    }

    /// A row whose ratio says how many times faster Collider is.
    pub fn faster(&mut self, measure: &str, ours: Duration, baseline: Named, target: Target) {
        let ratio = baseline.1.div_duration_f64(ours);
        self.timed(measure, ours, baseline, (ratio, "× faster"), target);
    }

    /// A row whose ratio says how many times as long Collider takes.
    pub fn as_long(&mut self, measure: &str, ours: Duration, baseline: Named, target: Target) {
        let ratio = ours.div_duration_f64(baseline.1);
        self.timed(measure, ours, baseline, (ratio, "× as long"), target);
    }

    fn timed(
        &mut self,
        measure: &str,
        ours: Duration,
        (name, theirs): Named,
        (ratio, unit): (f64, &str),
        target: Target,
    ) {
        let baseline = format!("{name}: {}", time(theirs));
        let shown = format!("{}{unit}", figure(ratio));
        let goal = target.of(ratio, "×");
        self.add([measure, &time(ours), &baseline, &shown], goal);
    }
}

/// A baseline and its time.
pub type Named<'a> = (&'a str, Duration);

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "| Measure | Collider | Baseline | Ratio | Target | Met |"
        )?;
        writeln!(f, "| --- | --- | --- | --- | --- | --- |")?;
        write!(f, "{}", self.0.join("\n"))
    }
}

/// The middle one, or the upper of the middle two.
pub fn median(times: impl IntoIterator<Item = Duration>) -> Duration {
    let mut times: Vec<_> = times.into_iter().collect();
    times.sort_unstable();
    times.get(times.len() / 2).copied().unwrap_or_default()
}

/// With about as many digits as repeat from run to run.
pub fn figure(value: f64) -> String {
    match value {
        20.0.. => format!("{value:.0}"),
        2.0.. => format!("{value:.1}"),
        _ => format!("{value:.2}"),
    }
}

pub fn time(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds @ 1.0.. => format!("{} s", figure(seconds)),
        seconds @ 1e-3.. => format!("{} ms", figure(seconds * 1e3)),
        seconds => format!("{} µs", figure(seconds * 1e6)),
    }
}
