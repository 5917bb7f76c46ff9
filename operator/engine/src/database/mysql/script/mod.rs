//! Runs a script that was written by `mysqldump`, for the `mysql` client, or for a migration tool.

mod adapt;
mod split;

use anyhow::Result;
use collider_api::Reason;
use collider_history::Finding;
use mysql_async::prelude::Queryable;
use mysql_async::{Conn, Error, ServerError};

use adapt::Adapter;
use split::split;

const SYNTAX: u16 = 1064;

/// Runs `sql` in a session of its own, since it may change settings.
pub async fn load(mut session: Conn, field: &str, sql: &str) -> Result<()> {
    let finding = |text: String| Finding::new(Reason::InitSqlFailed, format!("{field} {text}"));
    let pieces =
        split(sql).map_err(|(line, why)| finding(format!("is refused at line {line}: {why}")))?;
    let (adapter, mut pieces) = (Adapter::of(&pieces), pieces.iter());
    while let Some(first) = pieces.next() {
        let Some(mut statement) = adapter.adapt(first) else {
            continue;
        };
        loop {
            match session.query_drop(&statement).await {
                Ok(()) => break,
                // With no DELIMITER, only the server can tell where the body of a routine ends.
                Err(Error::Server(error))
                    if is_unfinished(&error)
                        && first.may_have_body()
                        && let Some(next) = pieces.next() =>
                {
                    statement.extend([";", next.sql])
                }
                Err(Error::Server(error)) => {
                    return Err(finding(format!(
                        "failed at line {}: {}",
                        first.line, error.message
                    ))
                    .into());
                }
                Err(error) => {
                    return Err(anyhow::Error::from(error)
                        .context(format!("the database failed during {field}")));
                }
            }
        }
    }
    session.query_drop("commit").await?;
    Ok(session.disconnect().await?)
}

fn is_unfinished(error: &ServerError) -> bool {
    error.code == SYNTAX && error.message.contains("near '' at")
}
