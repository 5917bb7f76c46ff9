//! The table of servers: all that hosts and drafts know of each kind, but for its settings.

use crate::{BrokerKind, DatabaseKind};

/// The user of images that run as anyone.
pub const NON_ROOT: i64 = 65532;

/// One kind of server.
#[derive(Debug)]
pub struct Server {
    /// Its key among the chart's `images`.
    pub key: &'static str,
    /// The port on which consumers reach it.
    pub port: u16,
    /// How its URL starts, in the clear and with TLS.
    pub schemes: [&'static str; 2],
    /// The words by which a variable's name or a URL's scheme points to it.
    pub signs: &'static str,
    /// Its default image.
    pub image: &'static str,
    /// The last part of the name of each image that serves as it, whoever has published that.
    pub image_names: &'static str,
    /// The folders that the image writes to. The first holds the data.
    pub folders: &'static [&'static str],
    /// The user that the image runs as.
    pub user: i64,
    /// The CPU and the memory that its pod asks for.
    pub requests: (&'static str, &'static str),
    /// Each program that will do, with the one that makes its data folder if that is another.
    pub programs: &'static [(&'static str, Option<&'static str>)],
    /// Its source on Linux, and its formula in Homebrew, unless it has to be set up by hand.
    pub package: Option<(Source, &'static str)>,
    /// Whether its consumers ever see it restart.
    pub restarts: bool,
}

/// Where a server's program comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    /// This package of conda-forge.
    Conda(&'static str),
    /// This Go package.
    Go(&'static str),
    /// This archive.
    Archive(&'static str),
}

/// What a server has unless its row says otherwise.
const USUAL: Server = Server {
    key: "",
    port: 0,
    schemes: [""; 2],
    signs: "",
    image: "",
    image_names: "",
    folders: &["/data"],
    user: NON_ROOT,
    requests: ("25m", "32Mi"),
    programs: &[],
    package: None,
    restarts: true,
};

/// The proxy that applies toxics.
pub const TOXIPROXY: Server = Server {
    key: "toxiproxy",
    image: "ghcr.io/shopify/toxiproxy:2.12.0",
    programs: &[("toxiproxy-server", None)],
    package: Some((
        Source::Go("github.com/Shopify/toxiproxy/v2/cmd/server@v2.11.0"),
        "toxiproxy",
    )),
    ..USUAL
};

impl BrokerKind {
    /// Its row of the table.
    pub const fn server(self) -> &'static Server {
        match self {
            Self::RabbitMq => &Server {
                key: "rabbitmq",
                port: 5672,
                schemes: ["amqp://", "amqps://"],
                signs: "AMQP AMQPS LIBRABBITMQ PYAMQP RABBIT RABBITMQ RMQ",
                image: "docker.io/library/rabbitmq:4.2",
                image_names: "rabbitmq rabbitmq-delayed-message-exchange",
                folders: &["/var/lib/rabbitmq"],
                user: 999,
                requests: ("50m", "160Mi"),
                programs: &[("rabbitmq-server", None)],
                package: Some((Source::Conda("rabbitmq-server=4.2 erlang=27"), "rabbitmq")),
                ..USUAL
            },
            Self::Nats => &Server {
                key: "nats",
                port: 4222,
                schemes: ["nats://", "tls://"],
                signs: "NATS",
                image: "docker.io/library/nats:2.14",
                image_names: "nats nats-server",
                programs: &[("nats-server", None)],
                package: Some((
                    Source::Go("github.com/nats-io/nats-server/v2@v2.14.10"),
                    "nats-server",
                )),
                ..USUAL
            },
            Self::Kafka => &Server {
                key: "kafka",
                port: 9092,
                signs: "KAFKA",
                image: "docker.io/apache/kafka:4.3.0",
                image_names: "kafka kafka-native cp-kafka cp-server confluent-local redpanda",
                folders: &[
                    "/var/lib/kafka/data",
                    "/opt/kafka/config",
                    "/opt/kafka/logs",
                ],
                user: 1000,
                requests: ("100m", "384Mi"),
                programs: &[("kafka-server-start.sh", Some("kafka-storage.sh"))],
                package: Some((
                    Source::Archive(
                        "https://archive.apache.org/dist/kafka/4.1.0/kafka_2.13-4.1.0.tgz",
                    ),
                    "kafka",
                )),
                ..USUAL
            },
            Self::Sqs => &Server {
                key: "sqs",
                port: 9324,
                schemes: ["http://", "https://"],
                signs: "SQS",
                image: "docker.io/softwaremill/elasticmq-native:1.7.1",
                image_names: "elasticmq elasticmq-native localstack localstack-pro goaws",
                requests: ("50m", "128Mi"),
                programs: &[("elasticmq", None)],
                restarts: false,
                ..USUAL
            },
            Self::Redis => &Server {
                key: "redis",
                port: 6379,
                schemes: ["redis://", "rediss://"],
                signs: "REDIS REDISS VALKEY",
                image: "docker.io/library/redis:7.4",
                image_names: "redis valkey redis-stack redis-stack-server keydb dragonfly",
                user: 999,
                programs: &[("redis-server", None), ("valkey-server", None)],
                package: Some((Source::Conda("valkey-server=9"), "valkey")),
                ..USUAL
            },
            Self::Http => &Server {
                restarts: false,
                ..USUAL
            },
        }
    }

    /// Whether it has a server at all, which consumers dial. Otherwise the engine dials them.
    pub const fn is_dialled(self) -> bool {
        self.port() != 0
    }

    /// The port on which consumers reach this broker.
    pub const fn port(self) -> u16 {
        self.server().port
    }
}

impl DatabaseKind {
    /// Its row of the table.
    pub const fn server(self) -> &'static Server {
        match self {
            Self::PostgreSql => &Server {
                key: "postgresql",
                port: 5432,
                schemes: ["postgresql://"; 2],
                signs: "PG PGSQL POSTGIS POSTGRES POSTGRESQL",
                image: "docker.io/library/postgres:17",
                image_names: "postgres postgresql postgis pgvector timescaledb timescaledb-ha pgautoupgrade",
                // The image's own folder for the data differs between versions.
                folders: &["/var/lib/collider", "/var/run/postgresql"],
                user: 999,
                requests: ("25m", "64Mi"),
                programs: &[("postgres", Some("initdb"))],
                package: Some((Source::Conda("postgresql=15"), "postgresql")),
                ..USUAL
            },
            Self::MySql => &Server {
                key: "mysql",
                port: 3306,
                // No two of its drivers ask for TLS in the same way.
                schemes: ["mysql://"; 2],
                signs: "MARIADB MYSQL MYSQL2",
                image: "docker.io/library/mysql:8.4",
                image_names: "mysql mysql-server mariadb percona percona-server",
                folders: &["/var/lib/mysql", "/var/run/mysqld", "/var/lib/mysql-files"],
                user: 999,
                requests: ("25m", "192Mi"),
                programs: &[("mysqld", None), ("mariadbd", Some("mariadb-install-db"))],
                package: Some((Source::Conda("mysql-server=8.4"), "mysql")),
                ..USUAL
            },
        }
    }

    /// The port on which consumers reach this database.
    pub const fn port(self) -> u16 {
        self.server().port
    }
}

#[test]
fn the_default_images_are_the_charts() {
    let values = include_str!("../../../charts/collider/values.yaml");
    let brokers = BrokerKind::ALL
        .into_iter()
        .filter(|kind| kind.is_dialled())
        .map(BrokerKind::server);
    let databases = DatabaseKind::ALL.map(DatabaseKind::server);
    for Server { key, image, .. } in brokers.chain(databases).chain([&TOXIPROXY]) {
        assert!(values.contains(&format!("  {key}: {image}\n")), "{image}");
    }
}
