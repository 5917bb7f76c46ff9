//! Follows the commits as a synchronous standby. The server makes a commit visible, and answers
//! its client, only when the standby has confirmed it.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use async_trait::async_trait;
use collider_wire::MAX_FRAME;
use parking_lot::Mutex;
use tokio::time::{sleep, timeout};
use tokio_postgres::Client;

use super::decoding;
use super::replication::{Packet, Replication, STANDBY};
use crate::database::seam::{Changes, Commit, MAX_COMMIT_ROWS};
use crate::waits::{BACKEND_POLL, CONNECT};

/// The partitioned table that each partition belongs to.
pub type Parents = Arc<Mutex<HashMap<String, String>>>;

pub struct Standby {
    link: Replication,
    session: Client,
    parents: Parents,
    /// The commit that is arriving, and the bytes that it has taken.
    open: Option<(Commit, usize)>,
    /// The transaction that was returned last.
    latest: Option<String>,
    received: u64,
    confirmed: u64,
}

impl Standby {
    /// Has the server wait for this connection from now on.
    pub async fn attach(link: Replication, session: Client, parents: Parents) -> Result<Self> {
        let setting = format!("alter system set synchronous_standby_names = '{STANDBY}'");
        session.batch_execute(&setting).await?;
        session.batch_execute("select pg_reload_conf()").await?;
        Ok(Self {
            link,
            session,
            parents,
            open: None,
            latest: None,
            received: 0,
            confirmed: 0,
        })
    }

    fn take(&mut self, line: &[u8]) {
        let Some((commit, size)) = &mut self.open else {
            return;
        };
        *size += line.len();
        commit.too_large |= *size > MAX_FRAME || commit.rows.len() >= MAX_COMMIT_ROWS;
        if !commit.too_large
            && let Some(mut change) = decoding::change(&String::from_utf8_lossy(line))
        {
            if let Some(parent) = self.parents.lock().get(&change.table) {
                change.table.clone_from(parent);
            }
            commit.rows.push(change);
        }
    }

    /// A cancel ends only the wait: the commit stands, and its client hears of success. It must
    /// not be sent twice, nor be overtaken by a confirmation, or it would hit the next statement.
    async fn end_wait(&self, transaction: &str) -> Result<()> {
        let query = "select case when $2 and wait_event = 'SyncRep' then pg_cancel_backend(pid) \
                     else false end from pg_stat_activity where backend_xid::text = $1";
        let mut waiting = true;
        while let Some(row) = (self.session.query_opt(query, &[&transaction, &waiting])).await? {
            waiting &= !row.try_get::<_, bool>(0)?;
            sleep(BACKEND_POLL).await;
        }
        Ok(())
    }
}

#[async_trait]
impl Changes for Standby {
    async fn next(&mut self) -> Result<Commit> {
        loop {
            match self.link.next().await? {
                Packet::Keepalive { position } if self.open.is_none() => {
                    (self.received, self.latest) = (self.received.max(position), None);
                    return Ok(Commit::default());
                }
                Packet::Keepalive { .. } => {}
                Packet::Oversized => self
                    .open
                    .iter_mut()
                    .for_each(|open| open.0.too_large = true),
                Packet::Line { text, .. } if text.starts_with(b"BEGIN ") => {
                    self.open = Some(Default::default());
                }
                Packet::Line { position, text } => match text.strip_prefix(b"COMMIT ") {
                    Some(id) => {
                        self.received = self.received.max(position);
                        self.latest = Some(String::from_utf8_lossy(id).into_owned());
                        return Ok(self.open.take().unwrap_or_default().0);
                    }
                    None => self.take(&text),
                },
            }
        }
    }

    async fn confirm(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.confirmed, self.received) < self.received {
            self.link.confirm(self.received).await?;
        }
        Ok(())
    }

    async fn let_pass(&mut self) -> Result<bool> {
        let Some(transaction) = self.latest.take() else {
            return Ok(true);
        };
        let ended = timeout(CONNECT, self.end_wait(&transaction)).await;
        ended.context("a session does not stop waiting for its commit")??;
        Ok(true)
    }
}
