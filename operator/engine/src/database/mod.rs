//! The engine's own connection to the database, and all else that differs between databases.

mod mysql;
mod number;
mod postgres;
mod seam;

pub use mysql::MySql;
pub use number::finite;
pub use postgres::Postgres;
pub use seam::{Changes, Commit, Database, MAX_COMMIT_ROWS};
