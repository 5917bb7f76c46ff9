//! The broker, the database and the companions, each as a program or as a container.

mod images;
mod programs;
mod search;
mod server;

pub use images::{broker as broker_container, companion, database as database_container, image_of};
pub use programs::{broker as broker_program, database as database_program};
pub use search::{Found, Kind, find};
pub use server::Running;
