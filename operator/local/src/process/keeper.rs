//! The keeper: a process that runs one program, and sees to it that nothing of it is left.
//!
//! Its arguments are a [`Stop`] and a [`Seal`], the program's standard input, and the command. Its
//! own standard input is its lifeline: one byte there sends the program SIGTERM, two pause and resume it,
//! one brings a line for questions about its children, one a line for a connection to its server, and any
//! other answers the guard. The end of the lifeline
//! ends the program. It exits with the program's code. Its standard error is the janitor's pipe, which it only holds.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::mpsc::{self, Sender};

use collider_seal::{Channel, Listeners, enter_namespaces, receive_byte, spawn_guarded};
use rustix::io::Errno;
use rustix::process::{
    Pid, Signal, WaitOptions, WaitStatus, getpid, kill_process, kill_process_group, wait,
};
use serde::{Deserialize, Serialize};

use super::{children, inlet};
use crate::waits::TIDYING;

/// The first argument of a keeper.
pub const KEEPER: &str = "__keeper";
/// Where a keeper in a container finds its lifeline.
pub const LIFELINE: &str = "/.collider/lifeline";
pub(super) const TERMINATE: u8 = b'T';
pub(super) const PAUSE: u8 = b'S';
pub(super) const RESUME: u8 = b'C';
pub(super) const DIAL: u8 = b'D';
pub(super) const QUESTIONS: u8 = b'Q';
/// As a shell has it.
const CANNOT_RUN: u8 = 127;

/// How a program is ended when it is no longer wanted.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Stop {
    /// At once.
    Kill,
    /// With SIGQUIT and a moment to act on it, for a program that holds something of the kernel's.
    Quit,
}

/// What keeps a program's traffic inside the run.
#[derive(Clone, Serialize, Deserialize)]
pub enum Seal {
    None,
    /// The guard alone, on the machine's network.
    Guard,
    /// The guard and a network of its own. Each of `files` hides the machine's file at that path.
    Namespaces {
        host_name: String,
        files: Vec<(PathBuf, String)>,
    },
    /// The guard, in a container. `preload` is the image's `LD_PRELOAD`, which is not for the keeper.
    Container {
        preload: Option<String>,
    },
}

/// Those that come before the command.
pub fn keeper_arguments(stop: Stop, seal: &Seal, input: &Path) -> io::Result<[OsString; 3]> {
    let settings = serde_json::to_string(&(stop, seal))?;
    Ok([KEEPER.into(), settings.into(), input.into()])
}

/// The keeper's `main`.
pub fn keep(mut arguments: impl Iterator<Item = OsString>) -> ExitCode {
    let [Some(settings), Some(input), Some(name)] = [(); 3].map(|()| arguments.next()) else {
        return ExitCode::from(CANNOT_RUN);
    };
    // Orphans become this process's children, whichever group or session they have moved to.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_child_subreaper(Some(getpid()));
    let started = File::open(input).and_then(|input| {
        let (stop, seal) = serde_json::from_slice(settings.as_encoded_bytes())?;
        let mut command = Command::new(&name);
        command.args(arguments).stdin(input).stderr(io::stdout());
        start(command.process_group(0), stop, seal)
    });
    let program = match started {
        Ok(program) => program,
        Err(error) => {
            let _ = writeln!(io::stdout(), "cannot run {}: {error}", name.display());
            return ExitCode::from(CANNOT_RUN);
        }
    };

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

fn start(command: &mut Command, stop: Stop, seal: Seal) -> io::Result<Pid> {
    let is_contained = matches!(seal, Seal::Container { .. });
    let lifeline = match is_contained {
        true => UnixStream::connect(LIFELINE)?,
        false => io::stdin().as_fd().try_clone_to_owned()?.into(),
    };
    let (to_guard, answers) = mpsc::channel();
    let socket = lifeline.try_clone()?;
    let channel = Channel { socket, answers };
    let listeners = Listeners::default();
    let child = match seal {
        Seal::None => command.spawn(),
        Seal::Guard => spawn_guarded(command, channel, true, listeners.clone()),
        Seal::Namespaces { host_name, files } => {
            enter_namespaces(&host_name, &files)?;
            spawn_guarded(command, channel, false, listeners.clone())
        }
        Seal::Container { preload } => {
            // Its network is ready with the first byte.
            (&lifeline).read_exact(&mut [0])?;
            command
                .env_remove("LD_PRELOAD")
                .envs(preload.map(|paths| ("LD_PRELOAD", paths)));
            spawn_guarded(command, channel, false, listeners.clone())
        }
    };
    let program = Pid::from_child(&child?);
    std::thread::spawn(move || {
        obey(
            lifeline,
            &to_guard,
            (program, &listeners),
            (stop, is_contained),
        )
    });
    Ok(program)
}

fn obey(
    lifeline: UnixStream,
    to_guard: &Sender<u8>,
    (program, listeners): (Pid, &Listeners),
    (stop, is_contained): (Stop, bool),
) {
    while let Ok((byte, socket)) = receive_byte(&lifeline) {
        match byte {
            // It would be its container's first process, which gets only the signals that it asks for.
            TERMINATE if is_contained && !asks_for_sigterm(program) => {}
            TERMINATE => _ = kill_process(program, Signal::TERM),
            PAUSE => _ = kill_process_group(program, Signal::STOP),
            RESUME => _ = kill_process_group(program, Signal::CONT),
            QUESTIONS => {
                let line = socket.map(UnixStream::from);
                std::thread::spawn(move || line.map(|line| children::answer(&line, program)));
            }
            DIAL => {
                let listeners = listeners.clone();
                std::thread::spawn(move || {
                    socket.map(|line| inlet::answer(line.into(), &listeners))
                });
            }
            answer => _ = to_guard.send(answer),
        }
    }
    if stop == Stop::Quit {
        let _ = kill_process(program, Signal::QUIT);
        // The keeper exits as soon as the program has.
        std::thread::sleep(TIDYING);
    }
    let _ = kill_process(program, Signal::KILL);
}

/// Whether it handles the signal, or blocks it in order to wait for it.
fn asks_for_sigterm(program: Pid) -> bool {
    let read =
        |file| std::fs::read(format!("/proc/{}/{file}", program.as_raw_pid())).unwrap_or_default();
    let status = read("status");
    let status = String::from_utf8_lossy(&status);
    let masks = (status.lines()).filter_map(|line| {
        line.strip_prefix("SigCgt:")
            .or(line.strip_prefix("SigBlk:"))
    });
    let mut masks = masks.filter_map(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    // The mask hides a signal for as long as the process waits for it, as tini does.
    masks.any(|mask| mask & (1 << (Signal::TERM.as_raw() - 1)) != 0)
        || String::from_utf8_lossy(&read("wchan")).contains("sigtimedwait")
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
