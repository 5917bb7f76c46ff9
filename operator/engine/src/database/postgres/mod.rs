//! The engine's own connection to PostgreSQL.

mod catalog;
mod complaint;
mod pgoutput;
mod replication;
mod script;
mod standby;

use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use async_trait::async_trait;
use collider_api::Reason;
use collider_history::Finding;
use collider_sandbox::Logins;
use futures::TryStreamExt;
use parking_lot::Mutex;
use tokio::time::timeout;
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Config, NoTls, SimpleQueryMessage};

use super::number::{Row, number};
use super::seam::{Changes, Database};
use crate::link::SharedDialect;
use crate::waits::{QUERY_LOCK, QUERY_SLACK};
use pgoutput::MARKER;
use standby::Standby;

pub struct Postgres {
    dialect: Arc<Mutex<collider_wire::postgres::Postgres>>,
    logins: Logins,
    /// How long a query may run.
    patience: Duration,
    session: Mutex<Option<Arc<Session>>>,
}

/// It cannot write, so an effect's query cannot be an effect.
struct Session {
    address: SocketAddr,
    config: Config,
    client: Client,
}

impl Postgres {
    /// A client that has yet to connect.
    pub fn new(logins: &Logins, patience: Duration) -> Self {
        Self {
            dialect: Arc::default(),
            logins: logins.clone(),
            patience,
            session: Mutex::default(),
        }
    }

    fn session(&self) -> Result<Arc<Session>> {
        (self.session.lock().clone()).context("the database is not connected")
    }
}

#[async_trait]
impl Database for Postgres {
    fn dialect(&self) -> SharedDialect {
        self.dialect.clone()
    }

    async fn connect(&self, address: SocketAddr) -> Result<()> {
        let mut config = Config::new();
        config
            .user(&self.logins.database.user)
            .password(&self.logins.database.password)
            .dbname(&self.logins.database_name)
            .application_name("collider")
            .hostaddr(address.ip())
            .port(address.port());
        let client = open(&config).await?;
        let settings = format!(
            "set default_transaction_read_only = on; set lock_timeout = {}; \
             set statement_timeout = {}; set synchronous_commit = on",
            QUERY_LOCK.as_millis(),
            self.patience.as_millis().min(i32::MAX as u128)
        );
        client.batch_execute(&settings).await?;
        *self.session.lock() = Some(Arc::new(Session {
            address,
            config,
            client,
        }));
        Ok(())
    }

    async fn initialize(&self, field: &str, sql: &str) -> Result<()> {
        script::load(&self.session()?.config, field, sql).await
    }

    async fn number(&self, field: &str, query: &str) -> Result<Option<f64>> {
        let refusal =
            |why: String| Finding::new(Reason::EffectQueryFailed, format!("{field} {why}")).into();
        let session = self.session()?;
        let rows = session.first_rows(query);
        let answer = timeout(self.patience + QUERY_SLACK, rows).await;
        match answer.context("the database does not answer")? {
            Ok(rows) => number(&rows).map(Some).map_err(refusal),
            Err(error) if error.code() == Some(&SqlState::LOCK_NOT_AVAILABLE) => Ok(None),
            Err(error) => Err(match complaint::of(&error) {
                Some(found) => {
                    let before = complaint::lines_before(found, query);
                    let before = before.filter(|_| query.trim().contains('\n'));
                    let place = before.map_or(String::new(), |n| format!(" at line {}", n + 1));
                    refusal(format!("failed{place}: {}", complaint::text(found)))
                }
                None => anyhow::Error::from(error).context("the database connection was lost"),
            }),
        }
    }

    async fn has_blocked_session(&self) -> Result<bool> {
        let query = "select count(*) from pg_stat_activity where wait_event_type = 'Lock'";
        Ok(self.number("the query for lock waits", query).await? > Some(0.0))
    }

    async fn tables_of(&self, query: &str) -> Result<Vec<String>> {
        let session = self.session()?;
        session.client.batch_execute("begin").await?;
        let tables = match session.first_rows(query).await {
            Ok(_) => catalog::locked(&session.client).await,
            // Whatever is wrong with it is said when it is counted.
            Err(_) => Ok(Vec::new()),
        };
        session.client.batch_execute("rollback").await?;
        tables
    }

    async fn changes(&self) -> Result<Box<dyn Changes>> {
        let session = self.session()?;
        let own = open(&session.config).await?;
        Ok(Box::new(
            Standby::attach(session.address, &self.logins, own).await?,
        ))
    }

    async fn unlogged_tables(&self) -> Result<Vec<String>> {
        catalog::unlogged(&self.session()?.client).await
    }

    /// Commits are confirmed in order, so it waits for one of its own that changes nothing.
    async fn catch_up(&self) -> Result<()> {
        let marker = format!("select pg_logical_emit_message(true, '{MARKER}', '{{}}')");
        let session = self.session()?;
        let committing = session.client.batch_execute(&marker);
        let answer = timeout(self.patience + QUERY_SLACK, committing).await;
        let answer = answer.context("the database does not answer")?;
        answer.context("the database connection was lost")
    }
}

impl Session {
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

async fn open(config: &Config) -> Result<Client, tokio_postgres::Error> {
    let (client, connection) = config.connect(NoTls).await?;
    tokio::spawn(connection);
    Ok(client)
}
