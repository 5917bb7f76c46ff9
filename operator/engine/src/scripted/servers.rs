//! Queues that each get every message and deal them out one at a time, and a table of rows.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use collider_wire::{ProcessId, Receipt};
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};
use tokio::sync::{mpsc, oneshot};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::dialect::Lines;
use super::log::{Log, Record};
use crate::broker::{Accepted, Broker, Outgoing, Routes, Unready};
use crate::database::{Changes, Database};
use crate::link::SharedDialect;
use crate::record::Item;

const LEASE: Duration = Duration::from_secs(8);

#[derive(Default)]
pub struct Servers {
    /// Cancelled when the broker restarts.
    life: Mutex<CancellationToken>,
    /// When each body was last leased.
    leases: Mutex<BTreeMap<String, Instant>>,
    queues: Mutex<BTreeMap<String, Queue>>,
    rows: Mutex<Vec<String>>,
    /// Each mark that is set, with its body.
    marks: Mutex<BTreeSet<(String, String)>>,
    logs: bool,
    routes: Routes,
    log: Mutex<Option<mpsc::UnboundedSender<Record>>>,
    /// The unique key, which a commit keeps locked until it shows, and how many wait for it.
    key: tokio::sync::Mutex<()>,
    blocked: AtomicU32,
    broker_dialect: Arc<Mutex<Lines>>,
}

#[derive(Default)]
struct Queue {
    /// Each body, and whether it has been delivered before.
    waiting: VecDeque<(String, bool)>,
    /// Those that have room, in turn.
    idle: VecDeque<mpsc::UnboundedSender<(String, bool)>>,
}

impl Queue {
    fn deal(&mut self) {
        while !self.waiting.is_empty()
            && let Some(subscriber) = self.idle.pop_front()
        {
            if subscriber.send(self.waiting[0].clone()).is_ok() {
                self.waiting.pop_front();
            }
        }
    }
}

impl Servers {
    pub fn new(logs: bool) -> Self {
        Self {
            logs,
            ..Self::default()
        }
    }

    /// What a connection leaves unanswered goes back to the queue.
    pub async fn serve_broker(self: Arc<Self>, stream: DuplexStream) {
        let mut lines = BufReader::new(stream).lines();
        let (subscriber, mut deliveries) = mpsc::unbounded_channel();
        let life = self.life.lock().clone();
        let (mut tag, mut in_hand, mut name) = (0, None, None);
        loop {
            tokio::select! {
                biased;
                Some((body, again)) = deliveries.recv() => {
                    tag += 1;
                    let line = format!("MSG {tag} {again} {body}\n");
                    in_hand = Some((body, true));
                    let _ = lines.get_mut().write_all(line.as_bytes()).await;
                }
                line = life.run_until_cancelled(lines.next_line()) => {
                    let line = line.and_then(|line| line.ok().flatten());
                    let subscribed = line.as_ref().and_then(|line| line.strip_prefix("SUB "));
                    name = name.or(subscribed.map(String::from));
                    let Some(name) = name.clone() else { return };
                    let mut queues = self.queues.lock();
                    let queue = queues.entry(name).or_default();
                    let is_acked = line.as_ref().is_some_and(|line| line.starts_with("ACK"));
                    queue.waiting.extend(in_hand.take().filter(|_| !is_acked));
                    match line {
                        Some(_) => queue.idle.push_back(subscriber.clone()),
                        None => deliveries.close(),
                    }
                    queue.deal();
                    if line.is_none() {
                        return;
                    }
                }
            }
        }
    }

    /// `GUARDED` inserts unless it sees a row. `UPSERT` also waits for one that does not show yet.
    pub async fn serve_database(self: Arc<Self>, stream: DuplexStream) {
        let mut lines = BufReader::new(stream).lines();
        let mut session_lock = None;
        while let Ok(Some(line)) = lines.next_line().await {
            tokio::time::sleep(Duration::from_millis(1)).await;
            let (verb, body) = line.split_once(' ').unwrap();
            let _key = match verb {
                "UPSERT" => Some(self.lock_key().await),
                _ => None,
            };
            if verb == "EXCLUDE" && session_lock.is_none() {
                session_lock = Some(self.lock_key().await);
            }
            let found = match verb {
                "ONCE" => self.mark("SET", "done", body).await,
                _ if let Some((verb, mark)) = verb.split_once('-') => {
                    self.mark(verb, mark, body).await
                }
                "LEASE" => usize::from(self.lease(body)),
                _ => self.rows_of(body),
            };
            if verb == "INSERT" || (["UPSERT", "GUARDED", "ONCE"].contains(&verb) && found == 0) {
                self.commit("payments", body).await;
                self.rows.lock().push(body.into());
            } else if verb == "NOTE" {
                self.commit("notes", body).await;
            } else if verb == "FLOOD" {
                self.commit("flood", body).await;
            }
            let reply = format!("ROWS {found}\n");
            let _ = lines.get_mut().write_all(reply.as_bytes()).await;
        }
    }

    pub fn restart_broker(&self) {
        std::mem::take(&mut *self.life.lock()).cancel();
    }

    async fn lock_key(&self) -> tokio::sync::MutexGuard<'_, ()> {
        self.blocked.fetch_add(1, Ordering::Relaxed);
        let key = self.key.lock().await;
        self.blocked.fetch_sub(1, Ordering::Relaxed);
        key
    }

    async fn commit(&self, table: &str, body: &str) {
        let row = Item::row(
            table.into(),
            &[],
            None,
            Some(serde_json::json!({"id": body})),
        );
        let (session, confirmed) = oneshot::channel();
        let log = self.log.lock().clone();
        if log.is_some_and(|log| log.send((row, session)).is_ok()) {
            let _ = confirmed.await;
        }
    }

    /// Returns 1 if the mark was set.
    async fn mark(&self, verb: &str, mark: &str, body: &str) -> usize {
        let key = (mark.to_owned(), body.to_owned());
        let was_set = self.marks.lock().contains(&key);
        if verb == if was_set { "CLEAR" } else { "SET" } {
            self.commit(mark, body).await;
            let mut marks = self.marks.lock();
            _ = marks.remove(&key) || marks.insert(key);
        }
        usize::from(was_set)
    }

    fn lease(&self, body: &str) -> bool {
        let mut leases = self.leases.lock();
        let is_free = leases.get(body).is_none_or(|taken| taken.elapsed() > LEASE);
        if is_free {
            leases.insert(body.into(), Instant::now());
        }
        is_free
    }

    fn rows_of(&self, body: &str) -> usize {
        self.rows.lock().iter().filter(|row| *row == body).count()
    }
}

#[async_trait]
impl Broker for Servers {
    fn dialect(&self) -> SharedDialect {
        self.broker_dialect.clone()
    }

    fn routes(&self) -> &Routes {
        &self.routes
    }

    async fn connect(&self, _: SocketAddr) -> Result<()> {
        Ok(())
    }

    fn subscriptions(&self, _: &[ProcessId]) -> BTreeMap<String, String> {
        let queues = self.queues.lock();
        queues
            .keys()
            .map(|name| (name.clone(), name.clone()))
            .collect()
    }

    async fn declare(&self) -> Result<()> {
        Ok(())
    }

    async fn publish(&self, message: &Outgoing) -> Result<Accepted> {
        let body = String::from_utf8(message.body.clone())?;
        for queue in self.queues.lock().values_mut() {
            queue.waiting.push_back((body.clone(), false));
            queue.deal();
        }
        Ok(Accepted::Stored)
    }

    async fn unready(
        &self,
        processes: &[ProcessId],
        source: Option<&str>,
    ) -> Result<Option<Unready>> {
        let queue = source.unwrap_or("payments");
        let dialect = self.broker_dialect.lock();
        let late = processes
            .iter()
            .find(|id| !dialect.has_subscribed(**id, queue));
        Ok(late.map(|process| Unready {
            process: Some(*process),
            why: "has not subscribed".into(),
            elsewhere: false,
        }))
    }

    async fn give_up(&self, _: ProcessId, _: &[Receipt], _: bool) -> Result<()> {
        Ok(())
    }

    async fn discard(&self, source: &str) -> Result<()> {
        self.queues.lock().get_mut(source).unwrap().waiting.clear();
        Ok(())
    }
}

#[async_trait]
impl Database for Servers {
    fn dialect(&self) -> SharedDialect {
        Arc::new(Mutex::new(Lines::default()))
    }

    async fn connect(&self, _: SocketAddr) -> Result<()> {
        Ok(())
    }

    async fn initialize(&self, _: &str, _: &str) -> Result<()> {
        Ok(())
    }

    /// A query is the body whose rows it counts.
    async fn number(&self, _: &str, query: &str) -> Result<Option<f64>> {
        Ok(Some(self.rows_of(query) as f64))
    }

    async fn has_blocked_session(&self) -> Result<bool> {
        Ok(self.blocked.load(Ordering::Relaxed) > 0)
    }

    async fn tables_of(&self, _: &str) -> Result<Vec<String>> {
        Ok(vec!["payments".into()])
    }

    async fn changes(&self) -> Result<Box<dyn Changes>> {
        anyhow::ensure!(self.logs, "it keeps no log");
        let (writer, log) = Log::new();
        *self.log.lock() = Some(writer);
        Ok(Box::new(log))
    }

    async fn catch_up(&self) -> Result<()> {
        Ok(())
    }
}
