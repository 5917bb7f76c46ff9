//! The ways to tell how often an effect has happened.

mod query;
mod seam;

pub use query::Query;
pub use seam::Measure;
