//! Database work that no message starts.

use std::{sync::Arc, time::Duration};

use crate::database::Database;

const PERIOD: Duration = Duration::from_millis(200);

pub const HEALTH_CHECK: &str = "SELECT 1";

/// One statement, so that each inbox row becomes exactly one payment.
pub const WORK_OFF_INBOX: &str = "WITH due AS (UPDATE inbox SET done = true WHERE NOT done RETURNING order_id, cents) INSERT INTO payments (order_id, cents) SELECT * FROM due";

/// Runs `sql` periodically for as long as the process lives.
pub fn repeat(database: &Arc<Database>, sql: &'static str) {
    let database = Arc::clone(database);
    tokio::spawn(async move {
        loop {
            if let Err(error) = database.execute(sql).await {
                eprintln!("background statement failed: {error:#}");
            }
            tokio::time::sleep(PERIOD).await;
        }
    });
}
