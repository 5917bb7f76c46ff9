//! A process or a container, whichever it is: starting it, and what is seen of it.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use collider_engine::Exit;
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::process::Lifeline;

/// Enough for the error that a crash report follows.
const LINES: usize = 200;
/// Well beyond what a status shows of a line.
const LINE_BYTES: usize = 4096;

/// Something that can run. Dropping it kills it, with all that it has started.
#[async_trait]
pub trait Runnable: Send + Sync {
    /// Starts it, or starts it again once it has ended, and reports to `life`.
    async fn start(&mut self, life: Life) -> Result<()>;

    /// Sends its first process SIGTERM.
    async fn terminate(&mut self) -> Result<()>;

    /// The line to its keeper, if it has one and has been started.
    fn lifeline(&mut self) -> Option<&mut Lifeline> {
        None
    }
}

/// The output and the end of one start.
#[derive(Clone)]
pub struct Life {
    tail: Arc<Mutex<Tail>>,
    exit: watch::Sender<Option<Exit>>,
    /// Shared by all of a sandbox.
    changed: watch::Sender<()>,
}

impl Life {
    pub fn new(changed: &watch::Sender<()>) -> Self {
        Self {
            tail: Arc::default(),
            exit: watch::Sender::new(None),
            changed: changed.clone(),
        }
    }

    pub fn write(&self, output: &[u8]) {
        self.tail.lock().write(output);
    }

    /// Its last output must have been written.
    pub fn end(&self, exit: Exit) {
        self.exit.send_replace(Some(exit));
        self.changed.send_replace(());
    }

    pub fn exit(&self) -> Option<Exit> {
        self.exit.borrow().clone()
    }

    pub async fn ended(&self) -> Exit {
        let mut changes = self.exit.subscribe();
        loop {
            if let Some(exit) = self.exit() {
                return exit;
            }
            // The sender is in `self`, so this cannot fail.
            let _ = changes.changed().await;
        }
    }

    /// The last lines that are not blank.
    pub fn log(&self) -> Vec<String> {
        self.tail.lock().lines()
    }
}

#[derive(Default)]
struct Tail {
    whole: VecDeque<Vec<u8>>,
    unfinished: Vec<u8>,
}

impl Tail {
    fn write(&mut self, output: &[u8]) {
        for piece in output.split_inclusive(|byte| *byte == b'\n') {
            let room = LINE_BYTES - self.unfinished.len();
            self.unfinished.extend(&piece[..piece.len().min(room)]);
            if piece.ends_with(b"\n") {
                let line = std::mem::take(&mut self.unfinished);
                if !line.trim_ascii().is_empty() {
                    self.whole.push_back(line);
                }
                self.whole.drain(..self.whole.len().saturating_sub(LINES));
            }
        }
    }

    fn lines(&self) -> Vec<String> {
        let lines = self.whole.iter().chain([&self.unfinished]);
        let lines = lines.map(|line| String::from_utf8_lossy(line.trim_ascii_end()).into_owned());
        lines.filter(|line| !line.is_empty()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_leaves_only_the_start_of_its_last_lines() {
        let mut tail = Tail::default();
        for number in 0..LINES + 80 {
            tail.write(format!("line {number}\r\n\n").as_bytes());
        }
        tail.write(&[b'x'; 3 * LINE_BYTES]);
        tail.write(b"x\nunfin");
        tail.write(b"ished");
        let lines = tail.lines();
        assert_eq!(lines[0], "line 81");
        assert_eq!(
            lines[LINES - 1..],
            ["x".repeat(LINE_BYTES), "unfinished".into()]
        );
    }
}
