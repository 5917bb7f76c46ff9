//! The model that Collider's predictions come from, with the types of release 0.1.
//!
//! [`check`] searches all of it. [`predict`] searches the part that one fault schedule allows.
//! The types have public fields and closed enums, so they are frozen: `dev/semver` checks that.
//! The searches are those of `collider-checker`, and `docs/model.md` describes the model.

mod check;
mod predict;
mod vocabulary;

pub use check::*;
pub use predict::*;
pub use vocabulary::*;
