//! Puts what the judge has found into words. Only a comparison holds values from rows and calls.

mod causes;
mod clause;
mod comparison;
mod effects;
mod fixes;
mod quote;
mod stall;
mod summary;
mod warnings;

pub(crate) use causes::diagnose;
pub(crate) use comparison::comparison;
pub(crate) use summary::{ignore_hint, summary};
pub(crate) use warnings::Warnings;
