//! The declared effects that read a number.

mod query;
mod redis;
mod seam;

pub use query::Query;
pub use redis::Redis;
pub use seam::Measure;
