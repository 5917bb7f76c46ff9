//! Finds the servers' programs on this machine.

use std::path::PathBuf;

use collider_api::{BrokerKind, Companion, DatabaseKind};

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

/// The programs, or a clause that says which is missing and how to install it.
pub fn find(kind: Kind) -> Result<Found, String> {
    let conda = |package| {
        Some(format!(
            "micromamba install --channel conda-forge {package}"
        ))
    };
    let (server, setup, formula, elsewhere) = match kind {
        Kind::Database(DatabaseKind::PostgreSql) => {
            ("postgres", "initdb", "postgresql", conda("postgresql"))
        }
        Kind::Broker(BrokerKind::RabbitMq) => {
            ("rabbitmq-server", "", "rabbitmq", conda("rabbitmq-server"))
        }
        Kind::Broker(BrokerKind::Nats) => {
            let command = "go install github.com/nats-io/nats-server/v2@latest";
            ("nats-server", "", "nats-server", Some(command.into()))
        }
        Kind::Broker(BrokerKind::Kafka) => {
            ("kafka-server-start.sh", "kafka-storage.sh", "kafka", None)
        }
        Kind::Database(DatabaseKind::MySql) => {
            // MariaDB's server goes by both names, and has a program of its own for the data folder.
            let mysqld = locate("mysqld").and_then(|path| path.canonicalize().ok());
            let is_mariadb = |path: PathBuf| path.ends_with("mariadbd");
            match mysqld.map_or(locate("mariadbd").is_some(), is_mariadb) {
                true => ("mariadbd", "mariadb-install-db", "mariadb", None),
                false => ("mysqld", "", "mysql", conda("mysql-server")),
            }
        }
        Kind::Broker(BrokerKind::Sqs) => {
            let missing = "elasticmq is not on PATH: make it a script that runs \
                           `java -jar elasticmq-server-all.jar`";
            let (server, setup) = (locate("elasticmq").ok_or(missing)?, PathBuf::new());
            return Ok(Found { server, setup });
        }
        Kind::Toxiproxy => ("toxiproxy-server", "", "toxiproxy", None),
    };
    let install = elsewhere.filter(|_| !cfg!(target_os = "macos"));
    let install = install.unwrap_or_else(|| format!("brew install {formula}"));
    let locate = |name: &str| {
        locate(name).ok_or_else(|| format!("{name} is not on PATH: install it with `{install}`"))
    };
    Ok(Found {
        server: locate(server)?,
        setup: match setup {
            "" => PathBuf::new(),
            name => locate(name)?,
        },
    })
}

/// The program that can take a companion's place: Redis or Valkey, run as its official image would.
pub fn find_companion(companion: &Companion) -> Option<Found> {
    let tagged = companion.image.rsplit('/').next()?;
    let name = tagged.split([':', '@']).next()?;
    let is_plain =
        companion.command.is_empty() && companion.files.is_empty() && companion.ports.len() == 1;
    let programs = match name {
        "redis" if is_plain => ["redis-server", "valkey-server"],
        "valkey" if is_plain => ["valkey-server", "redis-server"],
        _ => return None,
    };
    Some(Found {
        server: programs.into_iter().find_map(locate)?,
        setup: PathBuf::new(),
    })
}

fn locate(name: &str) -> Option<PathBuf> {
    // Homebrew drops the ending of Kafka's scripts.
    let mut names = [name, name.trim_end_matches(".sh")].into_iter();
    let found = names.find_map(|name| which::which(name).ok());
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
