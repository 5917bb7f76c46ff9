//! The judge, the learner and the planner, on handwritten histories.

#![allow(clippy::unwrap_used, reason = "test helpers")]

mod learning;
mod planning;
mod script;
mod verdicts;
