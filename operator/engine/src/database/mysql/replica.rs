//! Follows the commits as a semi-synchronous replica. The server makes a commit visible, and answers
//! its client, only when the replica has confirmed it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, bail};
use async_trait::async_trait;
use collider_wire::MAX_FRAME;
use mysql_common::binlog::EventStreamReader;
use mysql_common::binlog::consts::BinlogVersion;
use mysql_common::binlog::events::EventData;

use super::link::{FULL, Link};
use super::prepared::Prepared;
use super::rows;
use crate::database::seam::{Changes, Commit, MAX_COMMIT_ROWS};

const BINLOG_DUMP: u8 = 0x12;
const SEMI_SYNC: u8 = 0xef;

/// Any but the server's own.
const SERVER_ID: u32 = 2;

/// Each server reads the names that it knows.
const SETTINGS: &str = "set @rpl_semi_sync_replica = 1, @rpl_semi_sync_slave = 1, \
                        @source_binlog_checksum = 'NONE', @master_binlog_checksum = 'NONE', \
                        @mariadb_slave_capability = 4";

pub struct Replica {
    link: Link,
    reader: EventStreamReader,
    database: String,
    file: String,
    /// The commit that is arriving, and the bytes that it has taken.
    open: (Commit, usize),
    prepared: Prepared,
    /// Whether the next packet is more of an event that is too long to keep.
    skipping: bool,
    /// Where the last commit that has been returned ends, until it is confirmed.
    unconfirmed: Option<Vec<u8>>,
    queued: Arc<AtomicBool>,
}

impl Replica {
    /// Asks for the log from this file and position on.
    pub async fn attach(
        mut link: Link,
        (file, position): (String, u64),
        database: &str,
        queued: Arc<AtomicBool>,
    ) -> Result<Self> {
        link.execute(SETTINGS).await?;
        let (position, flags) = (u32::try_from(position)?.to_le_bytes(), [0, 0]);
        let (id, name) = (SERVER_ID.to_le_bytes(), file.as_bytes());
        let dump = [&[BINLOG_DUMP][..], &position, &flags, &id, name].concat();
        link.command(&dump).await?;
        Ok(Self {
            link,
            reader: EventStreamReader::new(BinlogVersion::Version4),
            database: database.into(),
            file,
            open: Default::default(),
            prepared: Prepared::default(),
            skipping: false,
            unconfirmed: None,
            queued,
        })
    }

    /// Takes one event in, and returns the position behind it.
    fn take(&mut self, bytes: &[u8]) -> Result<u64> {
        let event = self.reader.read(bytes)?.context("an event is empty")?;
        let (commit, size) = &mut self.open;
        *size += bytes.len();
        commit.too_large |= *size > MAX_FRAME || commit.rows.len() >= MAX_COMMIT_ROWS;
        match event.read_data()? {
            Some(EventData::RotateEvent(next)) if !next.is_fake() => {
                self.file = next.name().into_owned()
            }
            Some(EventData::RowsEvent(changed)) if !commit.too_large => {
                let table = self.reader.get_tme(changed.table_id());
                let table = table.context("rows came before their table")?;
                let rows = rows::changes(&self.database, table, &changed)?;
                commit.rows.extend(rows);
            }
            Some(EventData::QueryEvent(query)) => {
                let emptied = rows::truncation(&self.database, (&query.schema(), &query.query()));
                commit.rows.extend(emptied);
                if let Some(decided) = self.prepared.follow(&query.query()) {
                    *commit = decided;
                }
            }
            // Its first byte is set for a commit in one phase.
            Some(EventData::XaPrepareLogEvent(body)) if body.first() == Some(&0) => {
                self.prepared.keep(std::mem::take(commit));
            }
            Some(EventData::TransactionPayloadEvent(_)) => {
                bail!(
                    "the consumer's transactions are compressed in the binary log; turn \
                     binlog_transaction_compression off for the test"
                )
            }
            _ => {}
        }
        Ok(event.header().log_pos().into())
    }
}

#[async_trait]
impl Changes for Replica {
    async fn next(&mut self) -> Result<Commit> {
        loop {
            let packet = match self.skipping {
                true => self.link.packet().await?,
                false => self.link.receive().await?,
            };
            let is_rest = std::mem::replace(&mut self.skipping, packet.len() == FULL);
            if is_rest || self.skipping {
                self.open.0.too_large = true;
                continue;
            }
            let [0, SEMI_SYNC, awaited, event @ ..] = &packet[..] else {
                bail!("the server does not wait for its replica")
            };
            let position = self.take(event).context("the binary log cannot be read")?;
            // The server waits at the end of each transaction, and nowhere else.
            if *awaited == 1 {
                let (position, file) = (position.to_le_bytes(), self.file.as_bytes());
                self.unconfirmed = Some([&[SEMI_SYNC][..], &position, file].concat());
                return Ok(std::mem::take(&mut self.open).0);
            }
        }
    }

    async fn confirm(&mut self) -> Result<()> {
        self.queued.store(false, Ordering::Relaxed);
        match self.unconfirmed.take() {
            Some(confirmation) => self.link.command(&confirmation).await,
            None => Ok(()),
        }
    }

    /// Commits become visible in the order of the log.
    async fn let_pass(&mut self) -> Result<bool> {
        self.queued.store(true, Ordering::Relaxed);
        Ok(false)
    }
}
