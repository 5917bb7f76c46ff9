//! PostgreSQL.

use super::recipe::{Recipe, owned};
use crate::logins::Logins;

const DATA: &str = collider_api::DatabaseKind::PostgreSql.server().folders[0];
/// The data is thrown away, so nothing waits for the disk. A commit does wait for the engine, which
/// reads it from the log.
const SETTINGS: [&str; 6] = [
    "fsync=off",
    "wal_level=logical",
    "synchronous_commit=on",
    "full_page_writes=off",
    "shared_buffers=32MB",
    // For XA, and any other commit in two phases.
    "max_prepared_transactions=100",
];

/// The options of the program `postgres`.
pub fn options() -> impl Iterator<Item = String> {
    let connections = format!("max_connections={}", super::CONNECTIONS);
    let settings = SETTINGS.into_iter().map(String::from).chain([connections]);
    settings.flat_map(|setting| ["-c".into(), setting])
}

/// The image creates the user and the database.
pub fn recipe(logins: &Logins) -> Recipe {
    let env = owned(&[
        ("POSTGRES_USER", &logins.database.user),
        ("POSTGRES_PASSWORD", &logins.database.password),
        ("POSTGRES_DB", &logins.database_name),
        ("POSTGRES_INITDB_ARGS", "--no-sync"),
        // The server must own the folder itself, which it cannot if that is a volume.
        ("PGDATA", &format!("{DATA}/data")),
    ])
    .collect();
    Recipe {
        args: ["postgres".into()].into_iter().chain(options()).collect(),
        env,
        config: None,
    }
}
