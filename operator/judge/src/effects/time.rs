//! Values that may be times, and whether they keep pace with the run's clock.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::fmt::rfc2822;
use jiff::tz::Offset;

use super::value::Text;

const DAY: f64 = 86_400.0;
/// Every time zone's day begins at a multiple of this.
const ZONE_STEP: f64 = 900.0;

/// When an item may have been written: from its message's publish to its last change, in seconds
/// since 1970.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub from: f64,
    pub to: f64,
}

/// A time that has been cut to a whole unit, in seconds.
#[derive(Clone, Copy, Debug)]
pub struct Time {
    pub seconds: f64,
    unit: f64,
}

/// How far ahead of the run's clock a value can be, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Offsets(f64, f64);

impl Time {
    /// A time with no zone is read as UTC, since its offset is learned anyway.
    pub fn of(text: &Text) -> Option<Self> {
        let text = text.as_deref()?;
        if let Ok(count) = text.parse::<f64>() {
            let mut readings = [1.0, 1e3, 1e6, 1e9].map(|scale| count / scale).into_iter();
            let seconds = readings.find(|seconds| (1e9..1e10).contains(seconds))?;
            return Some(Self { seconds, unit: 1.0 });
        }
        if !(10..=48).contains(&text.len()) || !text.contains([':', '-']) {
            return None;
        }
        let is_date = text.len() == 10 && text.parse::<Date>().is_ok();
        let time = (text.parse::<Timestamp>().ok())
            .or_else(|| {
                Offset::UTC
                    .to_timestamp(text.parse::<DateTime>().ok()?)
                    .ok()
            })
            .or_else(|| Some(rfc2822::parse(text).ok()?.timestamp()))?;
        let seconds = time.as_duration().as_secs_f64();
        // A time that falls on a whole day, hour or minute may have been cut to it.
        let units = [DAY, 3600.0, 60.0].into_iter();
        let unit = units
            .into_iter()
            .find(|unit| is_date || seconds % unit == 0.0);
        Some(Self {
            seconds,
            unit: unit.unwrap_or(1.0),
        })
    }

    /// The offsets that would make it the time of its writing, give or take `slack` seconds.
    pub fn offsets(self, written: Span, slack: f64) -> Offsets {
        let (from, to) = match self.unit > ZONE_STEP {
            true => (floor(written.from), floor(written.to)),
            false => (written.from - slack, written.to + slack),
        };
        Offsets(self.seconds - to, self.seconds + self.unit - from)
    }

    /// Whether it is within a day of its writing, in whichever zone.
    pub fn is_near(self, written: Span) -> bool {
        (self.seconds - written.to).abs() < DAY
    }
}

impl Offsets {
    /// Those that both allow, if there are any.
    pub fn shared(self, other: Self) -> Option<Self> {
        let both = Self(self.0.max(other.0), self.1.min(other.1));
        (both.0 < both.1).then_some(both)
    }
}

fn floor(seconds: f64) -> f64 {
    (seconds / ZONE_STEP).floor() * ZONE_STEP
}
