//! The plugin's end of its line to a keeper.

use std::io::{self, Write};
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::timeout;

use super::children::Question;
use super::inlet::Inlet;
use super::keeper::{PAUSE, QUESTIONS, RESUME, TERMINATE};
use crate::gateway::Gateway;
use crate::waits::KEEPER_ANSWER;

/// Dropping it ends the keeper's program.
pub struct Lifeline {
    socket: UnixStream,
    /// The line for questions, while none is open on it.
    questions: Option<tokio::net::UnixStream>,
}

impl Lifeline {
    /// `gateway` answers the keeper's guard, if it has one.
    pub fn new(socket: UnixStream, gateway: Option<Gateway>) -> io::Result<Self> {
        if let Some(gateway) = gateway {
            socket.set_nonblocking(true)?;
            tokio::spawn(gateway.serve(socket.try_clone()?.try_into()?));
        }
        let questions = None;
        Ok(Self { socket, questions })
    }

    /// Has the program sent SIGTERM.
    pub fn terminate(&self) {
        self.order(TERMINATE);
    }

    /// Has its process group stopped.
    pub fn pause(&self) {
        self.order(PAUSE);
    }

    pub fn resume(&self) {
        self.order(RESUME);
    }

    /// The way into the program's own server.
    pub fn inlet(&self) -> io::Result<Inlet> {
        self.socket.try_clone().map(Inlet)
    }

    fn order(&self, byte: u8) {
        // This fails only if the keeper has ended, and the program with it.
        let _ = (&self.socket).write_all(&[byte]);
    }

    /// A keeper that has ended answers every question with 0.
    pub async fn ask(&mut self, question: &Question) -> u64 {
        let exchange = async {
            let mut line = match self.questions.take() {
                Some(line) => line,
                None => self.open_questions()?,
            };
            let text = serde_json::to_string(question)? + "\n";
            line.write_all(text.as_bytes()).await?;
            let answer = line.read_u64().await?;
            self.questions = Some(line);
            io::Result::Ok(answer)
        };
        let answer = timeout(KEEPER_ANSWER, exchange).await;
        answer.ok().and_then(Result::ok).unwrap_or(0)
    }

    fn open_questions(&self) -> io::Result<tokio::net::UnixStream> {
        let (ours, theirs) = UnixStream::pair()?;
        collider_seal::send(&self.socket, &[QUESTIONS], Some(theirs.as_fd()))?;
        ours.set_nonblocking(true)?;
        ours.try_into()
    }
}

impl Drop for Lifeline {
    fn drop(&mut self) {
        let _ = self.socket.shutdown(Shutdown::Both);
    }
}
