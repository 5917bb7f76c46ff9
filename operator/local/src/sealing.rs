//! How far this machine can seal a run.

use std::io;
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use collider_seal::NAME_SERVER;

use crate::entry::Entry;
use crate::gateway::Gateway;
use crate::life::Runnable;
use crate::process::{Program, Seal, Shared};

/// The first argument of a helper that tries the guard from behind it.
pub const TRIAL: &str = "__trial";
/// That of one that gives a container's network its address.
pub const ADDRESS: &str = "__address";
pub const NO_GUARD: &str = "add --unsealed to let the consumer reach whatever you can";

/// What a run's replicas are behind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sealing {
    /// `--unsealed`.
    None,
    /// They are on the machine's network, behind the guard.
    Guard,
    /// Each has a network of its own too.
    Network,
}

impl Sealing {
    /// The best for a command. Some systems refuse only the last step of the set-up, so all is tried.
    pub async fn for_command(shared: &Arc<Shared>) -> Result<Self> {
        let mut why = None;
        for sealing in [Self::Network, Self::Guard] {
            let words = [shared.helper.as_os_str(), TRIAL.as_ref()];
            let (mut trial, life) = (Program::new(shared, words), shared.life());
            trial.gateway = Some(Gateway::default());
            trial.seal = sealing.of_command("trial", &shared.path("trial"))?;
            trial.start(life.clone()).await?;
            if life.ended().await.code == 0 {
                return Ok(sealing);
            }
            why = life.log().pop();
        }
        let why = why.unwrap_or_default();
        let why = why.rsplit(": ").next().unwrap_or_default();
        bail!("this machine cannot keep a command's traffic inside the run ({why}); {NO_GUARD}")
    }

    /// The seal of one process, whose files are below `root`.
    pub fn of_command(self, host_name: &str, root: &Path) -> Result<Seal> {
        Ok(match self {
            Self::None => Seal::None,
            Self::Guard => Seal::Guard,
            Self::Network => Seal::Namespaces {
                host_name: host_name.into(),
                files: resolver_files(host_name, root)?,
            },
        })
    }
}

/// It takes all that the guard needs of a machine to let a process dial itself.
pub fn try_guard() -> io::Result<()> {
    let server = TcpListener::bind("127.0.0.1:8080")?;
    TcpStream::connect("127.0.0.1:8080")
        .and(server.local_addr())
        .map(drop)
}

/// Writes the files that have a process look every name up at the run's name server, and returns each
/// with the path that it belongs at.
pub fn resolver_files(host_name: &str, root: &Path) -> Result<Vec<(PathBuf, String)>> {
    let hosts = format!("127.0.0.1 localhost\n::1 localhost\n127.0.1.1 {host_name}\n");
    let files = [
        ("/etc/hosts", hosts),
        ("/etc/resolv.conf", format!("nameserver {NAME_SERVER}\n")),
    ];
    let root = root.join("resolver");
    let write = |(path, text): (&str, String)| {
        Entry::text(path, &text).write(&root)?;
        Ok((root.join(&path[1..]), path.to_owned()))
    };
    files.into_iter().map(write).collect()
}
