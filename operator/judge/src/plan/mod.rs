//! What to play: the consumer's steps, the scenarios that strike them, and the search for more.

mod likelihood;
mod planner;
mod scenarios;
mod search;
mod steps;
mod subscriptions;

pub use planner::{Plan, Planner};
pub use scenarios::plain_fault;
pub use search::{Search, Strategy, detour_name, split_name};
pub use steps::{MAX_STEPS, learn};
pub use subscriptions::{learn_subscriptions, plan};
