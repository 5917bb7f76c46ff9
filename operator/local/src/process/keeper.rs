//! The keeper: a process that runs one program, and sees to it that nothing of it is left.
//!
//! Its arguments are a [`Stop`], a host name or nothing, the program's standard input, and the
//! command. Each byte on its own standard input sends the program SIGTERM, and the end of that
//! input ends the program. It exits with the program's code. Its standard error is the janitor's
//! pipe, which it only holds.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use rustix::io::Errno;
use rustix::process::{
    Pid, Signal, WaitOptions, WaitStatus, getpid, kill_process, kill_process_group, wait,
};

use super::host_name;
use crate::waits::TIDYING;

/// The first argument of a keeper.
pub const KEEPER: &str = "__keeper";
/// As a shell has it.
const CANNOT_RUN: u8 = 127;

/// How a program is ended when it is no longer wanted.
#[derive(Clone, Copy)]
pub enum Stop {
    /// At once.
    Kill,
    /// With SIGQUIT and a moment to act on it, for a program that holds something of the kernel's.
    Quit,
}

impl Stop {
    pub(super) fn as_str(self) -> &'static str {
        match self {
            Self::Kill => "kill",
            Self::Quit => "quit",
        }
    }
}

/// The keeper's `main`.
pub fn keep(mut arguments: impl Iterator<Item = OsString>) -> ExitCode {
    let [Some(stop), Some(host), Some(input), Some(name)] = [(); 4].map(|()| arguments.next())
    else {
        return ExitCode::from(CANNOT_RUN);
    };
    // Orphans become this process's children, whichever group or session they have moved to.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_child_subreaper(Some(getpid()));
    let started = File::open(input).and_then(|input| {
        if !host.is_empty() {
            host_name::assume(host.as_encoded_bytes())?;
        }
        let mut command = Command::new(&name);
        command.args(arguments).stdin(input).stderr(io::stdout());
        command.process_group(0).spawn()
    });
    let program = match started {
        Ok(child) => Pid::from_child(&child),
        Err(error) => {
            let _ = writeln!(io::stdout(), "cannot run {}: {error}", name.display());
            return ExitCode::from(CANNOT_RUN);
        }
    };
    std::thread::spawn(move || obey(program, stop == Stop::Quit.as_str()));

    let status = std::iter::from_fn(|| reap(WaitOptions::empty()).ok().flatten())
        .find_map(|(pid, status)| (pid == program).then_some(status));
    let _ = kill_process_group(program, Signal::KILL);
    while let Ok(ended) = reap(WaitOptions::NOHANG) {
        if ended.is_none() {
            children().for_each(|orphan| _ = kill_process(orphan, Signal::KILL));
            // Its own children are ours once it has ended.
            let _ = reap(WaitOptions::empty());
        }
    }
    let code = status.and_then(|s| s.exit_status().or(s.terminating_signal().map(|n| 128 + n)));
    let code = code.and_then(|code| code.try_into().ok());
    ExitCode::from(code.unwrap_or(u8::MAX))
}

fn obey(program: Pid, quit_first: bool) {
    while io::stdin().read_exact(&mut [0]).is_ok() {
        let _ = kill_process(program, Signal::TERM);
    }
    if quit_first {
        let _ = kill_process(program, Signal::QUIT);
        // The keeper exits as soon as the program has.
        std::thread::sleep(TIDYING);
    }
    let _ = kill_process(program, Signal::KILL);
}

/// A child that has ended. It is an error if there are no children at all.
fn reap(options: WaitOptions) -> Result<Option<(Pid, WaitStatus)>, Errno> {
    rustix::io::retry_on_intr(|| wait(options))
}

/// Only Linux gives a keeper orphans, and only there does this find any.
fn children() -> impl Iterator<Item = Pid> {
    let processes = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    processes.filter_map(|entry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let stat = std::fs::read(entry.path().join("stat")).ok()?;
        // The name, in brackets, may hold anything. The state and the parent follow it.
        let stat = String::from_utf8_lossy(&stat);
        let parent = stat.rsplit_once(')')?.1.split_whitespace().nth(1)?;
        (parent.parse() == Ok(getpid().as_raw_pid())).then_some(pid)
    })
}
