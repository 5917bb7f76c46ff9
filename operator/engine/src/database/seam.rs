//! What the engine asks of any database.

use std::net::SocketAddr;

use anyhow::Result;
use async_trait::async_trait;

use crate::link::SharedDialect;
use crate::record::Item;

/// One kind of database. What is wrong with the user's SQL comes back as a `Finding` that names
/// `field`.
#[async_trait]
pub trait Database: Send + Sync {
    /// What reads the consumer's traffic to this database.
    fn dialect(&self) -> SharedDialect;

    /// Makes one attempt to reach the database. Queries use the latest connection.
    async fn connect(&self, address: SocketAddr) -> Result<()>;

    /// Runs a script that prepares the schema or its rows.
    async fn initialize(&self, field: &str, sql: &str) -> Result<()>;

    /// The one number that a query returns, or `None` if a lock keeps it from running. The query
    /// cannot write.
    async fn number(&self, field: &str, query: &str) -> Result<Option<f64>>;

    /// Whether some session can get no further without another: it waits for a lock, or its commit does
    /// behind a held one.
    async fn has_blocked_session(&self) -> Result<bool>;

    /// The tables that a query reads, through any views and functions.
    async fn tables_of(&self, query: &str) -> Result<Vec<String>>;

    /// Begins to follow the commits. From then on each one waits until it is confirmed.
    async fn changes(&self) -> Result<Box<dyn Changes>>;

    /// The tables whose changes are not in the log.
    async fn unlogged_tables(&self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Returns once every commit so far is confirmed, also those that did not wait for that.
    async fn catch_up(&self) -> Result<()>;
}

/// A database's commits, in order. One that is not confirmed is certain, but no other session sees
/// it, its locks are kept, and its client has no answer.
#[async_trait]
pub trait Changes: Send {
    /// The next commit, which may have no rows. It is safe to cancel.
    async fn next(&mut self) -> Result<Commit>;

    /// Confirms all that [`Changes::next`] has returned.
    async fn confirm(&mut self) -> Result<()>;

    /// Lets the last one go, while an earlier one stays unconfirmed. False if it must wait its turn.
    async fn let_pass(&mut self) -> Result<bool>;
}

/// The most rows of one commit that are followed.
pub const MAX_COMMIT_ROWS: usize = 50_000;

#[derive(Debug, Default)]
pub struct Commit {
    pub rows: Vec<Item>,
    /// Whether rows are missing for that reason.
    pub too_large: bool,
    /// The tables whose changes could not be read, each with why not.
    pub unseen: Vec<(String, String)>,
}
