//! Takes the changes of one Redis to the relay.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Context, Result};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::connection::{Connection, Words, texts};
use super::keys::{Content, deletion, is_deletion};
use crate::record::{self, Item};
use crate::relay::Relay;
use crate::waits::{CONNECT, POLL, REDIS_EXPIRY, SERVER_POLL};

/// What is published here comes down the stream behind every earlier write.
const MARKER: &str = "collider:caught-up";

/// Dropping it ends the following.
pub struct Follower {
    requests: mpsc::Sender<oneshot::Sender<()>>,
    _task: AbortOnDropHandle<()>,
}

/// Tells a key or a channel that is a queue's own, and so no effect.
type IsOfQueue = Arc<dyn Fn(&[u8]) -> bool + Send + Sync>;

/// The way into a Redis.
pub struct Access {
    pub login: Option<Words>,
    /// Only the broker has this.
    pub is_of_queue: Option<IsOfQueue>,
}

struct Replica {
    name: String,
    access: Access,
    stream: Connection,
    reader: Connection,
    /// The number of the database that the stream is about.
    database: Vec<u8>,
    keys: HashMap<(Vec<u8>, Vec<u8>), Content>,
    /// Those whose markers are on their way.
    waiting: VecDeque<oneshot::Sender<()>>,
}

impl Follower {
    /// Begins to follow the server `name`. Returns what that holds already.
    pub async fn attach(
        name: &str,
        address: SocketAddr,
        access: Access,
        relay: Relay,
    ) -> Result<(Self, Vec<Item>)> {
        let mut replica = Replica {
            name: name.into(),
            stream: Connection::open(address, access.login.as_ref()).await?,
            reader: Connection::open(address, access.login.as_ref()).await?,
            access,
            database: b"0".into(),
            keys: HashMap::new(),
            waiting: VecDeque::new(),
        };
        let held = replica.begin().await?;
        let (requests, mut asked) = mpsc::channel(1);
        let task = tokio::spawn(async move {
            let error = loop {
                let Err(error) = replica.follow(&mut asked, &relay).await;
                // Only the broker is ever restarted.
                if replica.access.is_of_queue.is_none() || !replica.is_cut_off().await {
                    break error;
                }
                match replica.resume(address).await {
                    Ok(changes) => relay.record_commit(changes),
                    Err(error) => break error,
                }
                replica.waiting.clear();
            };
            let why = format!("it stopped sending its changes: {error:#}");
            relay.record_unseen(replica.name, why);
        });
        let _task = AbortOnDropHandle::new(task);
        Ok((Self { requests, _task }, held))
    }

    /// Returns once the history has every write that has been answered, or says that it cannot.
    pub async fn catch_up(&self) {
        let (done, is_done) = oneshot::channel();
        let _ = self.requests.send(done).await;
        let _ = is_done.await;
    }
}

impl Replica {
    /// Returns how the keys differ from those that are known.
    async fn begin(&mut self) -> Result<Vec<Item>> {
        self.stream.replicate().await?;
        self.await_stream().await?;
        self.read_all().await
    }

    /// A server that is stopping closes its connections one by one.
    async fn is_cut_off(&mut self) -> bool {
        timeout(CONNECT, async {
            while self.reader.receive().await.is_ok() {}
        })
        .await
        .is_ok()
    }

    /// Begins again once the server is back. The engine ends the run if it never is.
    async fn resume(&mut self, address: SocketAddr) -> Result<Vec<Item>> {
        let login = self.access.login.as_ref();
        let open = async || {
            let mut connection = Connection::open(address, login).await?;
            connection.require(&["DBSIZE"]).await.map(|_| connection)
        };
        while open().await.is_err() {
            sleep(SERVER_POLL).await;
        }
        (self.stream, self.reader) = (open().await?, open().await?);
        self.begin().await
    }

    fn is_of_queue(&self, key: &[u8]) -> bool {
        self.access
            .is_of_queue
            .as_ref()
            .is_some_and(|is_it| is_it(key))
    }

    /// The server holds the stream back until it has an acknowledgement, and misses one that is too early.
    async fn await_stream(&mut self) -> Result<()> {
        self.reader.require(&["PUBLISH", MARKER, ""]).await?;
        loop {
            self.acknowledge().await?;
            while let Ok(frame) = timeout(POLL, self.stream.receive()).await {
                match &texts(frame?)[..] {
                    [verb, number] if verb.eq_ignore_ascii_case(b"SELECT") => {
                        self.database.clone_from(number)
                    }
                    [_, channel, _] if channel == MARKER.as_bytes() => return Ok(()),
                    _ => {}
                }
            }
        }
    }

    async fn acknowledge(&mut self) -> Result<()> {
        self.stream.send(&["REPLCONF", "ACK", "0"]).await
    }

    async fn follow(
        &mut self,
        asked: &mut mpsc::Receiver<oneshot::Sender<()>>,
        relay: &Relay,
    ) -> Result<std::convert::Infallible> {
        let (mut items, mut in_transaction) = (Vec::new(), false);
        loop {
            let words = tokio::select! {
                frame = self.stream.receive() => texts(frame?),
                done = asked.recv() => {
                    self.waiting.push_back(done.context("the run is over")?);
                    self.reader.require(&["PUBLISH", MARKER, ""]).await?;
                    continue;
                }
            };
            let verb = words.first().map(|verb| verb.to_ascii_uppercase());
            let verb = verb.unwrap_or_default();
            match (&verb[..], words.get(1..).unwrap_or_default()) {
                (b"PING" | b"REPLCONF", _) => self.acknowledge().await?,
                (b"SELECT", [number]) => self.database.clone_from(number),
                (b"MULTI" | b"EXEC", _) => in_transaction = verb == b"MULTI",
                (b"PUBLISH", [channel, _]) if channel == MARKER.as_bytes() => {
                    _ = self.waiting.pop_front().map(|done| done.send(()))
                }
                (b"PUBLISH", [channel, _]) if self.is_of_queue(channel) => {}
                (b"PUBLISH", [channel, body]) => {
                    let route = format!("{}/{}", self.name, record::text(channel));
                    items.push(record::publish(route, &Vec::new(), body));
                }
                (b"FLUSHDB" | b"FLUSHALL" | b"SWAPDB" | b"MOVE" | b"COPY", _) => {
                    items.extend(self.read_all().await?)
                }
                _ => items.extend(self.read_keys_of(&words).await?),
            }
            if !in_transaction && !items.is_empty() {
                relay.record_commit(std::mem::take(&mut items));
            }
        }
    }

    async fn read_keys_of(&mut self, command: &Words) -> Result<Vec<Item>> {
        let question = [&[b"COMMAND".to_vec(), b"GETKEYS".to_vec()], &command[..]].concat();
        let (database, mut items) = (self.database.clone(), Vec::new());
        self.reader.require(&[b"SELECT", &database[..]]).await?;
        let mut keys = texts(self.reader.ask(&question).await?);
        keys.retain(|key| !self.is_of_queue(key));
        for key in keys {
            let id = (database.clone(), key);
            // The stream tells of a key's expiry as if the consumer had deleted it.
            let soon = Instant::now() + REDIS_EXPIRY;
            let is_due = |known: &Content| known.expiry.is_some_and(|at| at <= soon);
            let is_deleted = command.first().is_some_and(|verb| is_deletion(verb));
            if is_deleted && self.keys.get(&id).is_some_and(is_due) {
                self.keys.remove(&id);
                continue;
            }
            items.extend(is_deleted.then(|| deletion(&self.name, &id.1)));
            items.extend(self.read(id).await?);
        }
        Ok(items)
    }

    /// Reads every key that there is, or was.
    async fn read_all(&mut self) -> Result<Vec<Item>> {
        let keyspace = texts(self.reader.require(&["INFO", "keyspace"]).await?).concat();
        let keyspace = String::from_utf8_lossy(&keyspace);
        let used = keyspace
            .lines()
            .filter_map(|line| Some(line.strip_prefix("db")?.split_once(':')?.0.into()));
        let mut items = Vec::new();
        for database in
            BTreeSet::<Vec<u8>>::from_iter(used.chain(self.keys.keys().map(|id| id.0.clone())))
        {
            self.reader.require(&[b"SELECT", &database[..]]).await?;
            let mut keys = texts(self.reader.require(&["KEYS", "*"]).await?);
            let known = self.keys.keys().filter(|id| id.0 == database);
            keys.extend(known.map(|id| id.1.clone()));
            keys.retain(|key| !self.is_of_queue(key));
            for key in keys {
                items.extend(self.read((database.clone(), key)).await?);
            }
        }
        Ok(items)
    }

    async fn read(&mut self, id: (Vec<u8>, Vec<u8>)) -> Result<Vec<Item>> {
        let now = Content::read(&mut self.reader, &id.1).await?;
        let before = self.keys.remove(&id).unwrap_or_default();
        let changes = before.changes(&now, &self.name, &id.1);
        self.keys.insert(id, now);
        Ok(changes)
    }
}
