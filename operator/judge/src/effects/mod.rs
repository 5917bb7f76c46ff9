//! The oracle. It has one rule: any difference from a run with no fault is a violation, unless a
//! named allowance covers it.
//!
//! `attribute` puts each change down to a scenario or to a reference, which is a run with no fault.
//! `delta` adds one's changes up to items with flat fields. `reference` lines up the items of all
//! references, and `law` finds what each field obeys. `diff` holds a scenario's items to that, and
//! `allow` is the only place that says that a difference is fine.

mod allow;
mod attribute;
mod batch;
mod blind;
mod bookkeeping;
mod delta;
mod diff;
mod judged;
mod law;
mod mail;
mod names;
mod oracle;
mod reference;
mod repeat;
mod steps;
mod time;
mod unclaimed;
mod unlisted;
mod value;

pub use attribute::Extent;
pub(crate) use judged::Judged;
pub use judged::Wait;
pub use names::{is_metadata_host, is_secret, is_telemetry_call};
pub use oracle::Oracle;
pub(crate) use oracle::Standing;
pub use steps::Writes;
pub(crate) use unlisted::remarks;
pub use unlisted::{unreached, unreached_addresses};
