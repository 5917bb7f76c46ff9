//! Finds the servers' programs on this machine.

use std::path::PathBuf;

use collider_api::{BrokerKind, Companion, DatabaseKind};

use super::install::{Missing, Source, folders};

/// A server that can be a program.
#[derive(Clone, Copy)]
pub enum Kind {
    Broker(BrokerKind),
    Database(DatabaseKind),
    Toxiproxy,
}

/// A server's programs.
#[derive(Clone)]
pub struct Found {
    /// The one that serves.
    pub server: PathBuf,
    /// The one that makes its data folder, if that is another.
    pub setup: PathBuf,
}

/// The programs, or the one that is missing.
pub fn find(kind: Kind) -> Result<Found, Missing> {
    let conda = |package, formula| Some((Source::Conda(package), formula));
    let (server, setup, package) = match kind {
        Kind::Database(DatabaseKind::PostgreSql) => {
            ("postgres", "initdb", conda("postgresql=15", "postgresql"))
        }
        Kind::Broker(BrokerKind::RabbitMq) => (
            "rabbitmq-server",
            "",
            conda("rabbitmq-server=4.2 erlang=27", "rabbitmq"),
        ),
        Kind::Broker(BrokerKind::Nats) => {
            let source = Source::Go("github.com/nats-io/nats-server/v2@v2.14.10");
            ("nats-server", "", Some((source, "nats-server")))
        }
        Kind::Broker(BrokerKind::Kafka) => (
            "kafka-server-start.sh",
            "kafka-storage.sh",
            Some((Source::Kafka, "kafka")),
        ),
        Kind::Database(DatabaseKind::MySql) => {
            // MariaDB's server goes by both names, and has a program of its own for the data folder.
            let mysqld = locate("mysqld").and_then(|path| path.canonicalize().ok());
            let is_mariadb = |path: PathBuf| path.ends_with("mariadbd");
            let package = conda("mysql-server=8.4", "mysql");
            match mysqld.map_or(locate("mariadbd").is_some(), is_mariadb) {
                true => ("mariadbd", "mariadb-install-db", package),
                false => ("mysqld", "", package),
            }
        }
        Kind::Broker(BrokerKind::Sqs) => ("elasticmq", "", None),
        Kind::Toxiproxy => {
            let source = Source::Go("github.com/Shopify/toxiproxy/v2/cmd/server@v2.11.0");
            ("toxiproxy-server", "", Some((source, "toxiproxy")))
        }
    };
    let locate = |program| locate(program).ok_or(Missing { program, package });
    Ok(Found {
        server: locate(server)?,
        setup: match setup {
            "" => PathBuf::new(),
            name => locate(name)?,
        },
    })
}

/// The program that can take a companion's place: Redis or Valkey, run as its official image would.
/// `None` for any other companion.
pub fn find_companion(companion: &Companion) -> Option<Result<Found, Missing>> {
    let tagged = companion.image.rsplit('/').next()?;
    let name = tagged.split([':', '@']).next()?;
    let is_plain =
        companion.command.is_empty() && companion.files.is_empty() && companion.ports.len() == 1;
    let programs = match name {
        "redis" if is_plain => ["redis-server", "valkey-server"],
        "valkey" if is_plain => ["valkey-server", "redis-server"],
        _ => return None,
    };
    let found = programs.into_iter().find_map(locate).map(|server| Found {
        server,
        setup: PathBuf::new(),
    });
    let package = Some((Source::Conda("valkey-server=9"), "valkey"));
    Some(found.ok_or(Missing {
        program: programs[0],
        package,
    }))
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
