//! Finds the child process that takes a step and kills it, and says how much all have worked.
//!
//! The keeper does that, since it has the program's user, network and process ids, in a container
//! too. It gets its questions on a line of their own, as JSON, and answers each with a number.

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

/// What a keeper is asked.
#[derive(Serialize, Deserialize)]
pub enum Question {
    /// Whether a child is taking this step.
    Find(HeldStep),
    /// Whether that child has died, once it has been sent SIGKILL.
    Kill(HeldStep),
    /// How much processor time the program and its children have had, in the kernel's ticks.
    Work,
}

/// Answers questions about the children of `program` until the line ends.
pub(super) fn answer(line: &UnixStream, program: Pid) -> io::Result<()> {
    let mut descendants = Descendants::of(getpid().as_raw_pid());
    for text in BufReader::new(line).lines() {
        let family = descendants.family();
        let child_at = |step| find(&family, step).filter(|one| *one != program.as_raw_pid());
        let answer: u64 = match &serde_json::from_str(&text?)? {
            Question::Find(step) => child_at(step).is_some().into(),
            Question::Kill(step) => child_at(step).is_some_and(kill).into(),
            Question::Work => family.0.keys().filter_map(|one| procfs::ticks(*one)).sum(),
        };
        { line }.write_all(&answer.to_be_bytes())?;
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
