//! Finds the servers' programs on this machine.

use std::path::PathBuf;

use collider_api::server::Server;
use collider_api::{BrokerKind, Companion};

use super::install::{Missing, folders};

/// A server's programs.
#[derive(Clone)]
pub struct Found {
    /// The one that serves.
    pub server: PathBuf,
    /// The one that makes its data folder, if that is another.
    pub setup: PathBuf,
}

/// The programs, or the one that is missing.
pub fn find(server: &Server) -> Result<Found, Missing> {
    let is_alias = |path: &PathBuf, name: &str| {
        let real = path.canonicalize().unwrap_or_default();
        (server.programs.iter())
            .any(|(other, _)| *other != name && real.ends_with(other) && locate(other).is_some())
    };
    // MariaDB's server also goes by MySQL's name, and has a program of its own for the data folder.
    let mut each = (server.programs.iter()).filter_map(|(name, setup)| {
        Some((locate(name).filter(|path| !is_alias(path, name))?, *setup))
    });
    let missing = |program| Missing {
        program,
        package: server.package,
    };
    let usual = server.programs.first().map_or("", |(name, _)| name);
    let (server, setup) = each.next().ok_or(missing(usual))?;
    let setup = setup
        .map(|name| locate(name).ok_or(missing(name)))
        .transpose()?;
    Ok(Found {
        server,
        setup: setup.unwrap_or_default(),
    })
}

/// The program that can take a companion's place: Redis or Valkey, run as its official image would.
/// `None` for any other companion.
pub fn find_companion(companion: &Companion) -> Option<Result<Found, Missing>> {
    let tagged = companion.image.rsplit('/').next()?;
    let name = tagged.split([':', '@']).next()?;
    let is_plain =
        companion.command.is_empty() && companion.files.is_empty() && companion.ports.len() == 1;
    (is_plain && ["redis", "valkey"].contains(&name)).then(|| find(BrokerKind::Redis.server()))
}

fn locate(name: &str) -> Option<PathBuf> {
    // Homebrew drops the ending of Kafka's scripts.
    let mut names = [name, name.trim_end_matches(".sh")].into_iter();
    let installed = || {
        folders()
            .into_iter()
            .map(|folder| folder.join(name))
            .find(|path| path.is_file())
    };
    let found = names
        .find_map(|name| which::which(name).ok())
        .or_else(installed);
    match (name, found) {
        // Debian's own wrapper refuses all but root, and would run it as the system's service.
        ("rabbitmq-server", Some(wrapper)) if wrapper.ends_with("sbin/rabbitmq-server") => {
            let real = PathBuf::from("/usr/lib/rabbitmq/bin/rabbitmq-server");
            let is_debians = wrapper.starts_with("/usr/sbin") && real.exists();
            Some(if is_debians { real } else { wrapper })
        }
        // Debian puts only PostgreSQL's clients on PATH, and keeps the rest in a folder for each version.
        ("postgres" | "initdb", None) if which::which("pg_lsclusters").is_ok() => {
            let versions = std::fs::read_dir("/usr/lib/postgresql").ok()?.flatten();
            let programs = versions.map(|version| version.path().join("bin").join(name));
            programs.filter(|program| program.exists()).max()
        }
        (_, found) => std::path::absolute(found?).ok(),
    }
}
