//! The judge, the learner and the planner, on handwritten histories.

#![allow(clippy::unwrap_used, clippy::panic, reason = "test helpers")]

mod brokers;
mod causes;
mod diagnoses;
mod effects;
mod learning;
mod lines;
mod logs;
mod planning;
mod proofs;
mod script;
mod unlisted;
mod verdicts;
