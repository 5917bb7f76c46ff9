//! The engine's own connection to MySQL or MariaDB.

mod catalog;
mod link;
mod prepared;
mod replica;
mod rows;
mod script;
mod setup;

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use async_trait::async_trait;
use collider_api::Reason;
use collider_api::sandbox::Login;
use collider_history::Finding;
use collider_sandbox::Logins;
use collider_sandbox::servers::mysql::administrator;
use mysql_async::prelude::Queryable;
use mysql_async::{Conn, Error, OptsBuilder};
use parking_lot::Mutex;
use tokio::sync::{MappedMutexGuard, MutexGuard};
use tokio::time::{Instant, timeout};

use super::number::{Row, number};
use super::seam::{Changes, Database};
use crate::link::SharedDialect;
use crate::waits::{INNODB_POLL, QUERY_SLACK};
use link::Link;
use replica::Replica;

const LOCK_WAIT_TIMEOUT: u16 = 1205;

pub struct MySql {
    dialect: Arc<Mutex<collider_wire::mysql::MySql>>,
    logins: Logins,
    /// How long a query may run.
    patience: Duration,
    /// Known once the consumer's login has been made.
    address: Mutex<Option<SocketAddr>>,
    /// It cannot write, so an effect's query cannot be an effect.
    session: tokio::sync::Mutex<Option<Conn>>,
    /// Whether a commit waits behind a held one.
    queued: Arc<AtomicBool>,
    /// When InnoDB may next be asked for its transactions.
    next_look: Mutex<Instant>,
}

impl MySql {
    /// A client that has yet to connect.
    pub fn new(logins: &Logins, patience: Duration) -> Self {
        Self {
            dialect: Arc::default(),
            logins: logins.clone(),
            patience,
            address: Mutex::default(),
            session: tokio::sync::Mutex::default(),
            queued: Arc::default(),
            next_look: Mutex::new(Instant::now()),
        }
    }

    fn address(&self) -> Result<SocketAddr> {
        (*self.address.lock()).context("the database is not connected")
    }

    async fn session(&self) -> Result<MappedMutexGuard<'_, Conn>> {
        let session = MutexGuard::try_map(self.session.lock().await, Option::as_mut);
        session.ok().context("the database is not connected")
    }

    /// A session of the administrator's, in the sandbox's database.
    async fn open_own(&self) -> Result<Conn> {
        let (login, database) = (administrator(&self.logins), &self.logins.database_name);
        Ok(open(self.address()?, &login, Some(database)).await?)
    }
}

#[async_trait]
impl Database for MySql {
    fn dialect(&self) -> SharedDialect {
        self.dialect.clone()
    }

    async fn connect(&self, address: SocketAddr) -> Result<()> {
        if self.address().is_err() {
            let mut session = open(address, &administrator(&self.logins), None).await?;
            setup::admit(&mut session, &self.logins).await?;
            if setup::admit_twin(&mut session, &self.logins).await? {
                (self.dialect.lock()).offer_twin(&self.logins.database.user, setup::TWIN);
            }
            *self.address.lock() = Some(address);
        }
        // After one login the server knows a password, and needs neither TLS nor its RSA key for the next.
        let first = open(address, &self.logins.database, None).await?;
        first.disconnect().await?;
        let mut session = self.open_own().await?;
        let settings = "set session transaction read only; \
                        set lock_wait_timeout = 1, innodb_lock_wait_timeout = 1";
        session.query_drop(settings).await?;
        *self.session.lock().await = Some(session);
        Ok(())
    }

    async fn initialize(&self, field: &str, sql: &str) -> Result<()> {
        script::load(self.open_own().await?, field, sql).await?;
        // A script's FLUSH PRIVILEGES has the server forget the passwords.
        self.connect(self.address()?).await
    }

    async fn number(&self, field: &str, query: &str) -> Result<Option<f64>> {
        let refusal = |why: String| -> anyhow::Error {
            Finding::new(Reason::EffectQueryFailed, format!("{field} {why}")).into()
        };
        let mut session = self.session().await?;
        let answer = timeout(self.patience + QUERY_SLACK, first_rows(&mut session, query)).await;
        match answer.map_err(|_| refusal("was still running after timeouts.scenario".into()))? {
            Ok(rows) => number(&rows).map(Some).map_err(refusal),
            Err(Error::Server(error)) if error.code == LOCK_WAIT_TIMEOUT => Ok(None),
            Err(Error::Server(error)) => Err(refusal(format!("failed: {}", error.message))),
            Err(error) => Err(error).context("the database connection was lost"),
        }
    }

    async fn has_blocked_session(&self) -> Result<bool> {
        let mut session = self.session().await?;
        if catalog::waits_outside_innodb(&mut session, self.queued.load(Ordering::Relaxed)).await? {
            return Ok(true);
        }
        if Instant::now() < *self.next_look.lock() {
            return Ok(false);
        }
        let waits = catalog::waits_for_a_row(&mut session).await;
        *self.next_look.lock() = Instant::now() + INNODB_POLL;
        waits
    }

    async fn tables_of(&self, query: &str) -> Result<Vec<String>> {
        let mut session = self.session().await?;
        catalog::tables_of(&mut session, &self.logins.database_name, query).await
    }

    async fn changes(&self) -> Result<Box<dyn Changes>> {
        let mut session = self.open_own().await?;
        setup::require_column_names(&mut session).await?;
        let start = setup::log_position(&mut session).await?;
        let link = Link::open(self.address()?, &administrator(&self.logins)).await?;
        setup::await_replica(&mut session).await?;
        Ok(Box::new(
            Replica::attach(link, start, &self.logins.database_name, self.queued.clone()).await?,
        ))
    }

    /// No commit is answered before it is confirmed.
    async fn catch_up(&self) -> Result<()> {
        Ok(())
    }
}

async fn open(address: SocketAddr, login: &Login, database: Option<&str>) -> Result<Conn, Error> {
    let options = OptsBuilder::default()
        .ip_or_hostname(address.ip().to_string())
        .tcp_port(address.port())
        .user(Some(&login.user))
        .pass(Some(&login.password))
        .db_name(database)
        .prefer_socket(false);
    Conn::new(options).await
}

/// Two rows are enough to know that there are too many.
async fn first_rows(session: &mut Conn, query: &str) -> Result<Vec<Row>, Error> {
    let (mut result, mut rows) = (session.query_iter(query).await?, Vec::new());
    while rows.len() < 2
        && let Some(row) = result.next().await?
    {
        let cell = |index: usize| {
            let bytes = row.get_opt::<Vec<u8>, _>(index)?.ok()?;
            Some(String::from_utf8_lossy(&bytes).into_owned())
        };
        rows.push((0..row.len()).map(cell).collect());
    }
    result.drop_result().await?;
    Ok(rows)
}

/// A table as reports name it.
fn table_name(own_database: &str, database: &str, table: &str) -> String {
    if database == own_database {
        table.to_owned()
    } else {
        format!("{database}.{table}")
    }
}
