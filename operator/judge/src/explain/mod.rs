//! Puts what the judge has found into words. Only a comparison holds values from rows and calls.

mod case;
mod causes;
mod checks;
mod clause;
mod comparison;
mod harm;
mod quote;
mod statement;
mod summary;
mod warnings;

pub(crate) use causes::{blame_earlier, diagnose, lost_with_no_fault, wrong_with_no_fault};
pub(crate) use comparison::comparison;
pub(crate) use summary::{ignore_hint, summary};
pub(crate) use warnings::Warnings;
