//! The wall clock.

use std::time::Duration;

use jiff::Timestamp;

/// The time, as precisely as status stores it.
pub fn now() -> Timestamp {
    let now = Timestamp::now();
    Timestamp::from_second(now.as_second()).unwrap_or(now)
}

/// How long it is until `time`.
pub fn until(time: Timestamp) -> Duration {
    time.duration_since(Timestamp::now())
        .try_into()
        .unwrap_or_default()
}
