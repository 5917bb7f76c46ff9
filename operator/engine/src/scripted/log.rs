//! The scripted database's log: a commit shows only once the engine has confirmed it.

use anyhow::Result;
use async_trait::async_trait;
use tokio::sync::{mpsc, oneshot};

use crate::database::{Changes, Commit};
use crate::record::Item;

/// A commit, and the way to let its session go on.
pub type Record = (Item, oneshot::Sender<()>);

pub struct Log {
    records: mpsc::UnboundedReceiver<Record>,
    waiting: Vec<oneshot::Sender<()>>,
}

impl Log {
    pub fn new() -> (mpsc::UnboundedSender<Record>, Self) {
        let (writer, records) = mpsc::unbounded_channel();
        let waiting = Vec::new();
        (writer, Self { records, waiting })
    }
}

#[async_trait]
impl Changes for Log {
    async fn next(&mut self) -> Result<Commit> {
        let (row, session) = self.records.recv().await.unwrap();
        self.waiting.push(session);
        Ok(Commit {
            too_large: row.collection.place() == "flood",
            rows: vec![row],
            unseen: Vec::new(),
        })
    }

    async fn confirm(&mut self) -> Result<()> {
        self.waiting.clear();
        Ok(())
    }

    async fn let_pass(&mut self) -> Result<bool> {
        self.waiting.pop();
        Ok(true)
    }
}
