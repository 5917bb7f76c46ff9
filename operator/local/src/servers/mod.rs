//! The broker, the database and the companions, each as a program or as a container.

mod images;
mod install;
mod mysql;
mod programs;
mod search;
mod server;
mod site;

pub use images::{broker as broker_container, companion, database as database_container, image_of};
pub use install::advice;
pub use programs::{
    broker as broker_program, database as database_program, redis as redis_program,
};
pub use search::{Found, find, find_companion};
pub use server::{Running, Server};
