//! What the engine asks of any database.

use std::net::SocketAddr;

use anyhow::Result;
use async_trait::async_trait;

use crate::link::SharedDialect;

/// One kind of database. What is wrong with the user's SQL comes back as a `Doubt` that names
/// `field`.
#[async_trait]
pub trait Store: Send + Sync {
    /// What reads the consumer's traffic to this database.
    fn dialect(&self) -> SharedDialect;

    /// Makes one attempt to reach the database.
    async fn connect(&self, address: SocketAddr) -> Result<()>;

    /// Runs a script that prepares the schema.
    async fn initialize(&self, field: &str, sql: &str) -> Result<()>;

    /// The one number that a query returns, or `None` if a lock keeps it from running. The query
    /// cannot write.
    async fn number(&self, field: &str, query: &str) -> Result<Option<f64>>;

    /// Whether some session waits for another's lock.
    async fn has_blocked_session(&self) -> Result<bool>;
}
