//! The limit on open files. Each of the consumer's connections takes up to four.

use std::io;

use collider_api::Reason;
use collider_history::Finding;
use rustix::io::Errno;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// The limits to try. Children inherit ours, and some close every file up to it, so a hard limit of
/// a billion is not taken whole. An older macOS refuses more than the second, whatever its hard limit.
const WANTED: [u64; 2] = [1 << 16, 10_240];

/// Raises this process's soft limit toward the hard one.
pub fn raise_file_limit() {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    for wanted in WANTED {
        let wanted = wanted.min(maximum.unwrap_or(u64::MAX));
        let raised = Rlimit {
            current: Some(wanted),
            maximum,
        };
        if current.is_none_or(|soft| soft >= wanted) || setrlimit(Resource::Nofile, raised).is_ok()
        {
            return;
        }
    }
}

/// The run's cause, unless the error is only the other end's doing.
pub fn shortage(error: &io::Error) -> Option<Finding> {
    let fix = match Errno::from_io_error(error)? {
        Errno::MFILE => format!(
            "it may have {} files open, and each connection takes up to four: raise the hard limit \
             (`ulimit -Hn`), or lower the consumer's pools or consumer.replicas",
            getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX)
        ),
        Errno::NFILE | Errno::NOBUFS | Errno::NOMEM => {
            "the machine has no room for it: lower the consumer's pools or consumer.replicas".into()
        }
        _ => return None,
    };
    let text = format!("Collider cannot take a connection of the consumer's ({error}); {fix}");
    Some(Finding::new(Reason::SandboxFailed, text))
}
