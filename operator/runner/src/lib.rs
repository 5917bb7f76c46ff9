//! Plays one run's scenarios in its sandbox.

pub mod broker;
