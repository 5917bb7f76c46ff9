//! A connection to Redis, as a client or as a replica.

use std::net::SocketAddr;

use anyhow::{Context, Result, bail, ensure};
use bytes::{Buf, BytesMut};
use collider_wire::MAX_FRAME;
use memchr::memmem;
use redis_protocol::resp2::decode::decode;
pub use redis_protocol::resp2::types::OwnedFrame as Frame;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

/// A command and its arguments.
pub type Words = Vec<Vec<u8>>;

pub struct Connection {
    socket: TcpStream,
    unread: BytesMut,
}

impl Connection {
    pub async fn open(address: SocketAddr, login: Option<&Words>) -> Result<Self> {
        let socket = TcpStream::connect(address).await?;
        socket.set_nodelay(true)?;
        let unread = BytesMut::new();
        let mut connection = Self { socket, unread };
        if let Some(login) = login {
            // If it is refused, so is whatever follows.
            connection.ask(login).await?;
        }
        Ok(connection)
    }

    pub async fn send(&mut self, words: &[impl AsRef<[u8]>]) -> Result<()> {
        let mut bytes = format!("*{}\r\n", words.len()).into_bytes();
        for word in words.iter().map(AsRef::as_ref) {
            bytes.extend([format!("${}\r\n", word.len()).as_bytes(), word, b"\r\n"].concat());
        }
        Ok(self.socket.write_all(&bytes).await?)
    }

    /// It is safe to cancel.
    pub async fn receive(&mut self) -> Result<Frame> {
        loop {
            // A server that is preparing for a replica sends empty lines.
            let empty_lines = self.unread.iter().take_while(|byte| **byte == b'\n');
            self.unread.advance(empty_lines.count());
            if !self.unread.is_empty()
                && let Some((frame, length)) = decode(&self.unread)
                    .ok()
                    .context("its answer is not that of Redis")?
            {
                self.unread.advance(length);
                return Ok(frame);
            }
            self.fill().await?;
        }
    }

    pub async fn ask(&mut self, words: &[impl AsRef<[u8]>]) -> Result<Frame> {
        self.send(words).await?;
        self.receive().await
    }

    /// The same, where an error is one.
    pub async fn require(&mut self, words: &[impl AsRef<[u8]>]) -> Result<Frame> {
        match self.ask(words).await? {
            Frame::Error(error) => bail!("{error}"),
            reply => Ok(reply),
        }
    }

    /// Asks for the replication stream, and passes over the snapshot that comes first.
    pub async fn replicate(&mut self) -> Result<()> {
        // Else the server waits seconds for more replicas, or needs a disk.
        for (name, value) in [
            ("repl-diskless-sync", "yes"),
            ("repl-diskless-sync-delay", "0"),
        ] {
            self.ask(&["CONFIG", "SET", name, value]).await?;
        }
        self.require(&["REPLCONF", "capa", "eof"]).await?;
        self.require(&["PSYNC", "?", "-1"]).await?;
        self.skip_past(b"$").await?;
        let head = self.skip_past(b"\r\n").await?;
        if let Some(mark) = head.strip_prefix(b"EOF:") {
            return self.skip_past(mark).await.map(drop);
        }
        let length = str::from_utf8(&head)?.parse()?;
        while self.unread.len() < length {
            self.fill().await?;
        }
        self.unread.advance(length);
        Ok(())
    }

    /// Returns what comes before the mark.
    async fn skip_past(&mut self, mark: &[u8]) -> Result<BytesMut> {
        loop {
            if let Some(at) = memmem::find(&self.unread, mark) {
                let before = self.unread.split_to(at);
                self.unread.advance(mark.len());
                return Ok(before);
            }
            self.fill().await?;
        }
    }

    async fn fill(&mut self) -> Result<()> {
        ensure!(
            self.unread.len() <= MAX_FRAME,
            "it holds more than {} MiB",
            MAX_FRAME >> 20
        );
        self.unread.reserve(64 << 10);
        let read = self.socket.read_buf(&mut self.unread).await?;
        ensure!(read > 0, "it closed the connection");
        Ok(())
    }
}

/// The texts in a reply or a command, however they are nested.
pub fn texts(frame: Frame) -> Words {
    match frame {
        Frame::Array(all) => all.into_iter().flat_map(texts).collect(),
        Frame::SimpleString(bytes) | Frame::BulkString(bytes) => vec![bytes],
        Frame::Integer(_) | Frame::Error(_) | Frame::Null => Vec::new(),
    }
}

/// The words of a consumer's command. A command has no list inside it.
pub fn words(bytes: &[u8]) -> Words {
    let is_flat = memmem::find_iter(bytes, b"\r\n*").count() < 64;
    let frame = is_flat.then(|| decode(bytes).ok()).flatten().flatten();
    frame.map(|(frame, _)| texts(frame)).unwrap_or_default()
}

/// The `AUTH` that a command amounts to, if it logs in.
pub fn login(words: &Words) -> Option<Words> {
    let is = |word: &Vec<u8>, verb: &str| word.eq_ignore_ascii_case(verb.as_bytes());
    let start = words.iter().position(|word| is(word, "AUTH"))?;
    (start == 0 || is(&words[0], "HELLO")).then(|| words[start..].iter().take(3).cloned().collect())
}
