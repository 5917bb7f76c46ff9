//! The runner's own connection to PostgreSQL.

use collider_resources::Reason;
use std::net::SocketAddr;
use std::pin::pin;
use std::time::Duration;

use anyhow::{Context, Result};
use collider_judge::Doubt;
use collider_resources::sandbox::{Brief, InitScript, ScriptSource};
use futures::TryStreamExt;
use tokio::time::timeout;
use tokio_postgres::error::{ErrorPosition, SqlState};
use tokio_postgres::{Client, Config, NoTls, SimpleQueryMessage};

pub const PORT: u16 = 5432;

pub struct Database {
    config: Config,
    client: Client,
    patience: Duration,
}

impl Database {
    /// Makes one attempt. The session cannot write, so an effect's query cannot be an effect.
    pub async fn connect(address: SocketAddr, brief: &Brief) -> Result<Self> {
        let mut config = Config::new();
        config
            .hostaddr(address.ip())
            .port(address.port())
            .user(&brief.database_login.user)
            .password(&brief.database_login.password)
            .dbname(&brief.database_name)
            .application_name("collider");
        let client = open(&config).await?;
        let patience = brief.spec.timeouts.scenario();
        let settings = format!(
            "set default_transaction_read_only = on; set lock_timeout = 500; \
             set statement_timeout = {}",
            patience.as_millis().min(i32::MAX as u128)
        );
        client.batch_execute(&settings).await?;
        Ok(Self {
            config,
            client,
            patience,
        })
    }

    /// Runs a script in a session of its own, since it may change settings.
    pub async fn initialize(&self, script: &InitScript) -> Result<()> {
        let field = &script.field;
        let refusal = |why: String| Doubt::new(Reason::InitSqlFailed, format!("{field} {why}"));
        let sql = match &script.source {
            ScriptSource::Inline(sql) => sql.clone(),
            ScriptSource::File(path) => tokio::fs::read_to_string(path)
                .await
                .map_err(|error| refusal(format!("cannot be read as UTF-8 text: {error}")))?,
        };
        let sql = sql.trim_start_matches('\u{feff}');
        let session = open(&self.config)
            .await
            .context("the database refused a connection")?;
        session
            .batch_execute(sql)
            .await
            .map_err(|error| match complaint(&error, sql) {
                Some(why) => refusal(format!("failed{why}")).into(),
                None => anyhow::Error::from(error).context("the database failed during initSql"),
            })
    }

    /// The number that an effect's query returns, or `None` if a lock keeps it from running.
    pub async fn measure(&self, field: &str, query: &str) -> Result<Option<f64>> {
        let refusal =
            |why: String| Doubt::new(Reason::EffectQueryFailed, format!("{field} {why}")).into();
        let patience = self.patience + Duration::from_secs(5);
        let answer = timeout(patience, self.first_rows(query)).await;
        match answer.context("the database does not answer")? {
            Ok(rows) => number(&rows).map(Some).map_err(refusal),
            Err(error) if error.code() == Some(&SqlState::LOCK_NOT_AVAILABLE) => Ok(None),
            Err(error) => Err(match complaint(&error, query) {
                Some(why) => refusal(format!("failed{why}")),
                None => anyhow::Error::from(error).context("the database connection was lost"),
            }),
        }
    }

    /// Whether some session waits for another's lock.
    pub async fn has_blocked_session(&self) -> Result<bool> {
        let query = "select count(*) from pg_stat_activity where wait_event_type = 'Lock'";
        Ok(self.measure("the query for lock waits", query).await? > Some(0.0))
    }

    /// Two rows are enough to know that there are too many.
    async fn first_rows(&self, query: &str) -> Result<Vec<Row>, tokio_postgres::Error> {
        let mut messages = pin!(self.client.simple_query_raw(query).await?);
        let mut rows = Vec::new();
        while rows.len() < 2
            && let Some(message) = messages.try_next().await?
        {
            if let SimpleQueryMessage::Row(row) = message {
                let cell = |index| row.try_get(index).ok().flatten().map(str::to_owned);
                rows.push((0..row.len()).map(cell).collect());
            }
        }
        Ok(rows)
    }
}

type Row = Vec<Option<String>>;

async fn open(config: &Config) -> Result<Client, tokio_postgres::Error> {
    let (client, connection) = config.connect(NoTls).await?;
    tokio::spawn(connection);
    Ok(client)
}

/// What the server found wrong with the SQL, unless it is the server that failed.
fn complaint(error: &tokio_postgres::Error, sql: &str) -> Option<String> {
    let error = error
        .as_db_error()
        .filter(|error| error.severity() == "ERROR")?;
    let line = match error.position() {
        Some(&ErrorPosition::Original(position)) if sql.trim().contains('\n') => {
            let before = sql.chars().take(position as usize);
            format!(" at line {}", before.filter(|c| *c == '\n').count() + 1)
        }
        _ => String::new(),
    };
    let hint = error
        .hint()
        .map(|hint| format!(" ({hint})"))
        .unwrap_or_default();
    Some(format!("{line}: {}{hint}", error.message()))
}

fn number(rows: &[Row]) -> Result<f64, String> {
    const FIX: &str = "it must return one number, such as a count(*) or a sum(…)";
    match rows {
        [] => Ok(0.0),
        [row] => match &row[..] {
            [None] => Ok(0.0),
            [Some(text)] => text
                .parse()
                .ok()
                .filter(|n: &f64| n.is_finite())
                .ok_or_else(|| {
                    let start: String = text.chars().take(40).collect();
                    format!("returned the text {start:?}; {FIX}")
                }),
            columns => Err(format!("returned {} columns; {FIX}", columns.len())),
        },
        _ => Err(format!("returned several rows; {FIX}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(cells: &[&str]) -> Row {
        cells.iter().map(|cell| Some((*cell).to_owned())).collect()
    }

    #[test]
    fn null_and_no_row_count_as_zero() {
        assert_eq!(number(&[]), Ok(0.0));
        assert_eq!(number(&[vec![None]]), Ok(0.0));
        assert_eq!(number(&[row(&["-12.50"])]), Ok(-12.5));
    }

    #[test]
    fn anything_but_one_number_is_refused_by_name() {
        for (rows, named) in [
            (vec![row(&["paid"])], "the text \"paid\""),
            (vec![row(&["NaN"])], "the text \"NaN\""),
            (vec![row(&["1", "2"])], "2 columns"),
            (vec![row(&["1"]), row(&["1"])], "several rows"),
        ] {
            assert!(number(&rows).unwrap_err().contains(named), "{named}");
        }
    }
}
