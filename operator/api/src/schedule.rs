//! When an experiment's `schedule` is due.

use croner::{Cron, parser::CronParser};
use jiff::{Timestamp, tz::TimeZone};

use crate::{ExperimentSpec, Problem};

/// A cron line in its time zone.
#[derive(Clone, Debug)]
pub struct Schedule {
    cron: Cron,
    zone: TimeZone,
}

impl Schedule {
    /// Reads `schedule` and `timeZone`. An experiment with no schedule gives `None`.
    pub fn of(spec: &ExperimentSpec) -> Result<Option<Self>, Problem> {
        let zone = match &spec.time_zone {
            None => TimeZone::UTC,
            Some(name) => TimeZone::get(name).map_err(|_| {
                let fix = "use an IANA name such as Europe/Paris";
                Problem::new(
                    "spec.timeZone",
                    format!("{name:?} is not a time zone: {fix}"),
                )
            })?,
        };
        let Some(line) = spec.schedule.as_deref().map(str::trim) else {
            return Ok(None);
        };
        let refuse = |why: &dyn std::fmt::Display| {
            let fix =
                "write five fields, as in \"0 * * * *\", or @hourly, @daily, @weekly or @monthly";
            Problem::new(
                "spec.schedule",
                format!("{line:?} is not a cron line ({why}): {fix}"),
            )
        };
        if !line.starts_with('@') && line.split_whitespace().count() != 5 {
            return Err(refuse(&"wrong number of fields"));
        }
        let cron = if line == "@midnight" { "@daily" } else { line };
        // A CronJob accepts steps such as 5/15.
        let parser = CronParser::builder().sloppy_ranges(true).build();
        let cron = parser.parse(cron).map_err(|error| refuse(&error))?;
        let schedule = Self { cron, zone };
        match schedule.next_after(Timestamp::UNIX_EPOCH) {
            Some(_) => Ok(Some(schedule)),
            None => Err(refuse(&"that day never comes")),
        }
    }

    /// The first tick later than `time`.
    pub fn next_after(&self, time: Timestamp) -> Option<Timestamp> {
        let whole = Timestamp::from_second(time.as_second()).ok()?;
        let next = self
            .cron
            .find_next_occurrence(&whole.to_zoned(self.zone.clone()), false);
        Some(next.ok()?.timestamp())
    }
}
