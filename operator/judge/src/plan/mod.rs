//! What to play: the consumer's steps, the scenarios that strike them, and the search for more.

mod batches;
mod entries;
mod likelihood;
mod loops;
mod name;
mod planner;
mod points;
mod search;
mod second_path;
mod steps;
mod subscriptions;

pub use name::{detour_name, split_name, workload_words};
pub use planner::{Plan, Planner};
pub use search::{Search, Strategy};
pub use second_path::has_second_path;
pub use steps::{MAX_STEPS, MAX_TURNS, learn};
pub use subscriptions::learn_all;
