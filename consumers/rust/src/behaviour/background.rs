//! Work that no message starts.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use uuid::Uuid;

use super::outbox::{self, Way};
use super::{Behaviour, lease, store::Store};
use crate::database::{Sql, Value};

const PERIOD: Duration = Duration::from_millis(200);

const HEALTH_CHECK: &str = "SELECT 1";

/// One statement, so that each inbox row becomes exactly one payment.
const WORK_OFF_INBOX: Sql = Sql::each(
    "WITH due AS (UPDATE inbox SET done = true WHERE NOT done RETURNING order_id, cents) INSERT INTO payments (order_id, cents) SELECT * FROM due",
    "CALL work_off_inbox()",
);

const HEARTBEAT: Sql = Sql::each(
    "INSERT INTO heartbeats (worker) VALUES ($1::uuid) ON CONFLICT (worker) DO UPDATE SET beats = heartbeats.beats + 1, at = now()",
    "INSERT INTO heartbeats (worker) VALUES ($1) ON DUPLICATE KEY UPDATE beats = beats + 1, at = now()",
);

enum Chore {
    Statement(Sql<'static>),
    /// Each process has a row of its own.
    Beat(String),
    DrainOutbox,
    MailNext {
        claims: bool,
    },
    SweepLeases,
}

/// Starts the behaviour's chores, which go on for as long as the process lives.
pub fn start(store: &Arc<Store>) {
    let statement = Chore::Statement;
    let chores = match store.options.behaviour {
        Behaviour::Pooled => vec![statement(HEALTH_CHECK.into()), statement(WORK_OFF_INBOX)],
        Behaviour::UnguardedInbox | Behaviour::UniqueInbox => vec![statement(WORK_OFF_INBOX)],
        Behaviour::Heartbeat => vec![Chore::Beat(Uuid::new_v4().to_string())],
        Behaviour::Outbox => vec![Chore::DrainOutbox],
        Behaviour::ClaimedMail => vec![Chore::MailNext { claims: true }],
        Behaviour::UnclaimedMail => vec![Chore::MailNext { claims: false }],
        Behaviour::FencedLease => vec![Chore::SweepLeases],
        _ => Vec::new(),
    };
    for chore in chores {
        let store = Arc::clone(store);
        tokio::spawn(async move {
            loop {
                if let Err(error) = chore.run(&store).await {
                    eprintln!("background work failed: {error:#}");
                }
                tokio::time::sleep(chore.pause()).await;
            }
        });
    }
}

impl Chore {
    /// Replicas that start together would else look for mail in step, and clash with no fault at all.
    fn pause(&self) -> Duration {
        match self {
            Self::MailNext { .. } => {
                PERIOD + Duration::from_millis(Uuid::new_v4().as_bytes()[0].into())
            }
            _ => PERIOD,
        }
    }

    async fn run(&self, store: &Store) -> Result<()> {
        let mut client = store.database.take().await?;
        match self {
            Self::Statement(sql) => client.run(*sql).await?,
            Self::Beat(worker) => _ = client.query(HEARTBEAT, &[Value::Text(worker)]).await?,
            Self::DrainOutbox => outbox::drain(&mut client, Way::Publish(&store.outlet)).await?,
            &Self::MailNext { claims } => {
                let server = &store.options.smtp_address;
                outbox::drain(&mut client, Way::Mail { server, claims }).await?
            }
            Self::SweepLeases => lease::sweep(&mut client, store.options.lease).await?,
        }
        store.database.give_back(client).await;
        Ok(())
    }
}
