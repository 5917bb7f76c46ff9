//! One check for each cause. Its sentence says only what it has found in the history.

pub mod acks;
pub mod marks;
pub mod repeats;
pub mod sends;
pub mod stories;
pub mod stuck;
