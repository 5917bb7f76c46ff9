//! Finds the child process that takes a step, and kills it.
//!
//! The keeper does both, since it has the program's user, network and process ids, in a container
//! too. It gets its questions on a line of their own, as JSON, and answers each with one byte.

mod family;
mod procfs;

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use collider_engine::HeldStep;
use collider_seal::waits_to_read;
use rustix::process::{Pid, Signal, getpid, kill_process};
use serde::{Deserialize, Serialize};

use crate::waits::{BLOCKING, DYING, GLANCE};
use family::Family;
use procfs::Descendants;

/// What a keeper is asked about a step.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Question {
    /// Whether a child is taking it.
    Find,
    /// Whether that child has died, once it has been sent SIGKILL.
    Kill,
}

/// Answers questions about the children of `program` until the line ends.
pub(super) fn answer(line: &UnixStream, program: Pid) -> io::Result<()> {
    let mut descendants = Descendants::of(getpid().as_raw_pid());
    for text in BufReader::new(line).lines() {
        let (question, step): (Question, HeldStep) = serde_json::from_str(&text?)?;
        let child = find(&descendants.family(), &step).filter(|one| *one != program.as_raw_pid());
        let is_so = child.is_some_and(|child| match question {
            Question::Find => true,
            Question::Kill => kill(child),
        });
        { line }.write_all(&[is_so.into()])?;
    }
    Ok(())
}

fn find(family: &Family, step: &HeldStep) -> Option<i32> {
    if !family.has_two_with_sockets() {
        return None;
    }
    let sockets = procfs::sockets(|inode| !family.holders(inode).is_empty());
    let brokers = step.brokers.iter().filter_map(|ends| sockets.get(ends));
    let brokers = Vec::from_iter(brokers.copied());
    let holders = family.holders(*sockets.get(&step.connection)?);
    let sender = match holders[..] {
        [(only, _)] => only,
        _ => waiter(&holders)?,
    };
    family.is_child(sender, &brokers).then_some(sender)
}

/// The one process that waits for a reply, of those that have a socket under these descriptors.
fn waiter(holders: &[(i32, u32)]) -> Option<i32> {
    let mut waiting = within(BLOCKING, || {
        let waiting = holders.iter().filter(|(pid, fd)| waits_to_read(*pid, *fd));
        Some(Vec::from_iter(waiting.map(|(pid, _)| *pid))).filter(|all| !all.is_empty())
    })?;
    waiting.dedup();
    waiting.pop().filter(|_| waiting.is_empty())
}

fn kill(child: i32) -> bool {
    Pid::from_raw(child).is_some_and(|pid| kill_process(pid, Signal::KILL).is_ok())
        && within(DYING, || procfs::has_ended(child).then_some(())).is_some()
}

fn within<T>(limit: Duration, look: impl Fn() -> Option<T>) -> Option<T> {
    let began = Instant::now();
    loop {
        match look() {
            None if began.elapsed() < limit => std::thread::sleep(GLANCE),
            seen => return seen,
        }
    }
}
