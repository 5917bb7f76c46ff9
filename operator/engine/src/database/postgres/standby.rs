//! Follows the commits as a synchronous standby. The server makes a commit visible, and answers
//! its client, only when the standby has confirmed it.

use std::net::SocketAddr;

use anyhow::{Context, Result};
use async_trait::async_trait;
use collider_sandbox::Logins;
use collider_wire::MAX_FRAME;
use tokio::time::{sleep, timeout};
use tokio_postgres::Client;

use super::catalog;
use super::pgoutput::{Decoder, Position};
use super::replication::{Packet, Replication, STANDBY};
use crate::database::seam::{Changes, Commit, MAX_COMMIT_ROWS};
use crate::waits::{BACKEND_POLL, CONNECT, POLL};

pub struct Standby {
    link: Replication,
    session: Client,
    decoder: Decoder,
    /// The commit that is arriving, and the bytes that it has taken.
    open: (Commit, usize),
    /// The id of its transaction.
    arriving: Option<u32>,
    /// That of the first which is not confirmed, and that of the one which was returned last.
    held: Option<u32>,
    latest: Option<u32>,
    received: u64,
    confirmed: u64,
}

impl Standby {
    /// Has the server wait for a new connection from now on.
    pub async fn attach(address: SocketAddr, logins: &Logins, session: Client) -> Result<Self> {
        session.batch_execute(include_str!("follow.sql")).await?;
        let mut decoder = Decoder::default();
        let tables = session.query_one("select collider_tables()", &[]).await?;
        decoder.learn_tables(tables.try_get::<_, &str>(0)?.as_bytes())?;
        decoder.rows = catalog::rows_logged_by_key(&session).await?;
        let version = "select current_setting('server_version_num')::int >= 140000";
        let has_messages = session.query_one(version, &[]).await?.try_get(0)?;
        let link = Replication::open(address, logins, has_messages).await?;
        let setting = format!("alter system set synchronous_standby_names = '{STANDBY}'");
        session.batch_execute(&setting).await?;
        session.batch_execute("select pg_reload_conf()").await?;
        Ok(Self {
            link,
            session,
            decoder,
            open: Default::default(),
            arriving: None,
            held: None,
            latest: None,
            received: 0,
            confirmed: 0,
        })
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

    /// The transactions that wait behind the held one. The stream leaves out those that have changed
    /// no row, such as one that has only locked some.
    async fn waiting(&self) -> Result<Vec<String>> {
        let query = "select backend_xid::text from pg_stat_activity \
                     where wait_event = 'SyncRep' and backend_xid::text <> $1";
        let rows = self
            .session
            .query(query, &[&self.held.unwrap_or_default().to_string()])
            .await?;
        rows.iter().map(|row| Ok(row.try_get(0)?)).collect()
    }
}

#[async_trait]
impl Changes for Standby {
    async fn next(&mut self) -> Result<Commit> {
        loop {
            self.latest = None;
            let is_watching = self.held.is_some() && self.arriving.is_none();
            let packet = tokio::select! {
                packet = self.link.next() => packet?,
                () = sleep(POLL), if is_watching => return Ok(Commit::default()),
            };
            let (commit, size) = &mut self.open;
            match packet {
                Packet::Keepalive { position } if self.arriving.is_none() => {
                    self.received = self.received.max(position);
                    if self.held.is_none() {
                        return Ok(Commit::default());
                    }
                }
                Packet::Keepalive { .. } => {}
                Packet::Oversized => commit.too_large = true,
                Packet::Data { position, bytes } => {
                    *size += bytes.len();
                    let read = self.decoder.read(bytes, commit);
                    commit.too_large |= *size > MAX_FRAME || commit.rows.len() > MAX_COMMIT_ROWS;
                    if commit.too_large {
                        commit.rows.clear();
                    }
                    match read.context("its log cannot be read")? {
                        Position::Begin(transaction) => self.arriving = Some(transaction),
                        Position::Inside => {}
                        Position::End => {
                            self.received = self.received.max(position);
                            self.latest = self.arriving.take();
                            self.held = self.held.or(self.latest);
                            return Ok(std::mem::take(&mut self.open).0);
                        }
                    }
                }
            }
        }
    }

    async fn confirm(&mut self) -> Result<()> {
        self.held = None;
        if std::mem::replace(&mut self.confirmed, self.received) < self.received {
            self.link.confirm(self.received).await?;
        }
        Ok(())
    }

    async fn let_pass(&mut self) -> Result<bool> {
        let transactions = match self.latest.take() {
            Some(transaction) => vec![transaction.to_string()],
            None => self.waiting().await?,
        };
        for transaction in transactions {
            let ended = timeout(CONNECT, self.end_wait(&transaction)).await;
            ended.context("a session does not stop waiting for its commit")??;
        }
        Ok(true)
    }
}
