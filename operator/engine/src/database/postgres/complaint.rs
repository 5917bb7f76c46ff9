//! What the server found wrong with the user's SQL.

use tokio_postgres::Error;
use tokio_postgres::error::{DbError, ErrorPosition};

/// `None` if it is the server or the connection that failed.
pub fn of(error: &Error) -> Option<&DbError> {
    error
        .as_db_error()
        .filter(|error| error.severity() == "ERROR")
}

/// The message, and the hint if there is one.
pub fn text(error: &DbError) -> String {
    match error.hint() {
        Some(hint) => format!("{} ({hint})", error.message()),
        None => error.message().to_owned(),
    }
}

/// How many lines of `sql` come before the one that the server points at, if it does.
pub fn lines_before(error: &DbError, sql: &str) -> Option<usize> {
    let &ErrorPosition::Original(position) = error.position()? else {
        return None;
    };
    let before = sql.chars().take(position as usize);
    Some(before.filter(|c| *c == '\n').count())
}
