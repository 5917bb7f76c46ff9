//! Tells from one variable's name and value which address it holds.

use collider_api::server::Server;
use collider_api::{BrokerKind, DatabaseKind};
use k8s_openapi::api::core::v1::EnvVar;

use super::form::{Guess, Url, connection_string};

const DATABASE: &[&str] = &[
    "DATABASE",
    "DATASOURCE",
    "DB",
    "JDBC",
    "MARIADB",
    "MYSQL",
    "PG",
    "PGSQL",
    "POSTGIS",
    "POSTGRES",
    "POSTGRESQL",
    "R2DBC",
];
/// Words for services that a sandbox has only as stubs or companions.
const FOREIGN: &[&str] = &[
    "CASSANDRA",
    "CLICKHOUSE",
    "ELASTIC",
    "ELASTICSEARCH",
    "INFLUX",
    "MANAGEMENT",
    "MEMCACHED",
    "MONGO",
    "MONGODB",
    "MQTT",
    "MSSQL",
    "ORACLE",
    "REGISTRY",
    "SMTP",
    "SQLITE",
    "ZOOKEEPER",
];
/// Words that do not suggest a second server of the same kind.
const NEUTRAL: &[&str] = &[
    "APP",
    "BOOTSTRAP",
    "BROKER",
    "CELERY",
    "CONNECTION",
    "CONSUMER",
    "DEFAULT",
    "DJANGO",
    "MESSAGE",
    "MQ",
    "PRODUCER",
    "QUARKUS",
    "SERVER",
    "SPRING",
    "SQLALCHEMY",
    "VIRTUAL",
];

const ELSEWHERE: &str =
    "it is for another service; if the consumer needs that, add a stub or a companion";

/// The broker, if the variables name just one. Beside another, Redis is most likely a cache.
pub fn only_broker(env: &[EnvVar]) -> Option<BrokerKind> {
    let named = (BrokerKind::ALL.into_iter()).filter(|kind| is_named(env, &signs(kind.server())));
    match Vec::from_iter(named)[..] {
        [only] | [only, BrokerKind::Redis] => Some(only),
        _ => None,
    }
}

/// The database, if the variables name just one, or else the default.
pub fn database_of(env: &[EnvVar]) -> DatabaseKind {
    let named = (DatabaseKind::ALL.into_iter()).filter(|kind| is_named(env, &signs(kind.server())));
    match Vec::from_iter(named)[..] {
        [only] => only,
        _ => DatabaseKind::default(),
    }
}

fn is_named(env: &[EnvVar], signs: &[&str]) -> bool {
    let mut all = (env.iter()).map(|one| Variable::read(one, DatabaseKind::default()));
    all.any(|one| one.name_has(signs) || one.scheme_has(signs))
}

fn signs(server: &Server) -> Vec<&'static str> {
    server.signs.split_whitespace().collect()
}

fn words(text: &str) -> Vec<String> {
    let all = text.split(|c: char| !c.is_ascii_alphanumeric());
    all.filter(|word| !word.is_empty())
        .map(str::to_uppercase)
        .collect()
}

fn has(words: &[String], signs: &[&str]) -> bool {
    words.iter().any(|word| signs.contains(&word.as_str()))
}

/// The part of an address that a variable holds.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Url,
    Host,
    Port,
    User,
    Password,
    Name,
    SslMode,
    VirtualHost,
}

pub struct Variable<'a> {
    name: Vec<String>,
    /// `None` if it comes from another object.
    value: Option<&'a str>,
    url: Option<Url<'a>>,
    database: DatabaseKind,
}

impl<'a> Variable<'a> {
    /// For a sandbox with this database. Any other kind is then another service.
    pub fn read(variable: &'a EnvVar, database: DatabaseKind) -> Self {
        let value = variable.value.as_deref();
        // libpq's own names, such as PGHOST, are two words in one.
        let name = match variable.name.strip_prefix("PG") {
            Some(rest) if !rest.contains('_') => words(&format!("PG {rest}")),
            _ => words(&variable.name),
        };
        Self {
            name,
            value,
            url: value.and_then(Url::read),
            database,
        }
    }

    fn name_has(&self, signs: &[&str]) -> bool {
        has(&self.name, signs)
    }

    fn scheme_has(&self, signs: &[&str]) -> bool {
        self.url
            .as_ref()
            .is_some_and(|url| has(&words(url.scheme), signs))
    }

    fn part(&self) -> Option<Part> {
        Some(match self.name.last()?.as_str() {
            "URL" | "URLS" | "URI" | "DSN" | "SERVERS" | "BROKER" | "BROKERS" => Part::Url,
            "HOST" if self.name_has(&["VIRTUAL"]) => Part::VirtualHost,
            "VHOST" => Part::VirtualHost,
            "HOST" | "HOSTS" | "HOSTNAME" | "ADDR" | "ADDRESS" | "ADDRESSES" => Part::Host,
            "PORT" => Part::Port,
            "USER" | "USERNAME" => Part::User,
            "PASS" | "PASSWORD" | "PWD" => Part::Password,
            "NAME" | "DB" | "DBNAME" | "DATABASE" => Part::Name,
            "SSLMODE" => Part::SslMode,
            _ => return None,
        })
    }

    /// `None` for a variable that is no address of anything.
    pub fn guess(&self, broker: BrokerKind) -> Option<Guess> {
        if let Some(url) = &self.url {
            return Some(self.by_scheme(url, broker));
        }
        let mut others = DatabaseKind::ALL
            .into_iter()
            .filter(|kind| *kind != self.database);
        if self.name_has(FOREIGN) || others.any(|kind| self.name_has(&signs(kind.server()))) {
            return self.part().map(|_| Guess::unknown(ELSEWHERE));
        }
        if let Some(guess) = self.value.and_then(connection_string) {
            let caveat = format!("taken to be for {}", self.database);
            return Some(guess.with_caveat(!self.name_has(DATABASE), caveat));
        }
        let part = self.part()?;
        let is_other_broker = BrokerKind::ALL
            .iter()
            .any(|kind| self.name_has(&signs(kind.server())));
        let guess = match () {
            () if self.name_has(&signs(broker.server())) => self.of_broker(part, broker)?,
            () if is_other_broker => return Some(Guess::unknown(ELSEWHERE)),
            () if self.name_has(&["BROKER", "BROKERS", "BOOTSTRAP"]) => {
                self.of_broker(part, broker)?
            }
            () if self.name_has(DATABASE) => self.of_database(part)?,
            () => return None,
        };
        let unseen = match self.value {
            Some(_) => "its value is not a URL, so it may not be an address",
            None => "its value is in another object, so the URL's form is a guess",
        };
        let guess = guess.with_caveat(part == Part::Url && !self.has_port(), unseen);
        Some(self.with_caveat_name(guess, broker))
    }

    fn by_scheme(&self, url: &Url, broker: BrokerKind) -> Guess {
        let transports = ["TLS", "TCP", "SSL", "PLAINTEXT"];
        let is_bare = self.scheme_has(&transports) && self.name_has(&signs(broker.server()));
        match () {
            () if self.scheme_has(&signs(self.database.server())) => url.database(),
            () if broker == BrokerKind::Sqs
                && self.value.is_some_and(|url| url.contains("://sqs.")) =>
            {
                self.of_sqs()
            }
            () if self.scheme_has(&signs(broker.server())) || is_bare => url.broker(broker),
            () => Guess::unknown(format!(
                "its scheme is {}, so it is for another service; if the consumer needs that, add a \
                 stub or a companion",
                url.scheme
            )),
        }
    }

    fn of_broker(&self, part: Part, broker: BrokerKind) -> Option<Guess> {
        Some(match (part, broker) {
            (Part::Url, BrokerKind::Sqs) => self.of_sqs(),
            (Part::Url | Part::Host, _) if self.has_port() => {
                Guess::of("$(BROKER_HOST):$(BROKER_PORT)")
            }
            (Part::Url, _) => Guess::of("$(BROKER_URL)"),
            (Part::Host, _) => Guess::of("$(BROKER_HOST)"),
            (Part::Port, _) => Guess::of("$(BROKER_PORT)"),
            (Part::User | Part::Password, BrokerKind::Kafka) => {
                Guess::unknown("the sandbox's Kafka takes no login unless broker.user is set")
            }
            // Only a server that asks for a login takes one.
            (Part::User | Part::Password, BrokerKind::Redis) if self.value == Some("") => {
                return None;
            }
            (Part::User, _) => Guess::of("$(BROKER_USER)"),
            (Part::Password, _) => Guess::of("$(BROKER_PASSWORD)"),
            (Part::VirtualHost, _) => Guess::of("/"),
            (Part::Name | Part::SslMode, _) => return None,
        })
    }

    fn of_sqs(&self) -> Guess {
        match self.name_has(&["ENDPOINT"]) {
            true => Guess::of("$(BROKER_URL)"),
            false => Guess::of("$(QUEUE_URL)")
                .with_caveat(true, "this is the queue in message.destination"),
        }
    }

    fn of_database(&self, part: Part) -> Option<Guess> {
        let scheme = self.database.to_string().to_lowercase();
        let place = format!("{scheme}://$(DATABASE_HOST):$(DATABASE_PORT)/$(DATABASE_NAME)");
        Some(match part {
            Part::Url | Part::Host if self.has_port() => {
                Guess::of("$(DATABASE_HOST):$(DATABASE_PORT)")
            }
            Part::Url if self.name_has(&["JDBC", "DATASOURCE"]) => {
                Guess::of(format!("jdbc:{place}"))
            }
            Part::Url if self.name_has(&["R2DBC"]) => Guess::of(format!("r2dbc:{place}")),
            Part::Url => Guess::of("$(DATABASE_URL)"),
            Part::Host => Guess::of("$(DATABASE_HOST)"),
            Part::Port => Guess::of("$(DATABASE_PORT)"),
            Part::User => Guess::of("$(DATABASE_USER)"),
            Part::Password => Guess::of("$(DATABASE_PASSWORD)"),
            Part::Name => Guess::of("$(DATABASE_NAME)"),
            Part::SslMode => Guess::of("disable"),
            Part::VirtualHost => return None,
        })
    }

    fn has_port(&self) -> bool {
        let port = self.value.and_then(|value| Some(value.rsplit_once(':')?.1));
        port.is_some_and(|port| port.parse::<u16>().is_ok() || port.ends_with("PORT)"))
    }

    /// `ANALYTICS_DB_HOST` may be a second database, and `DB_TABLE_NAME` no part of an address.
    fn with_caveat_name(&self, guess: Guess, broker: BrokerKind) -> Guess {
        let usual = [DATABASE, NEUTRAL, &signs(broker.server())].concat();
        let mut leading = self.name.iter().rev().skip(1);
        let is_unusual = leading.any(|word| !usual.contains(&word.as_str()));
        let caveat = "guessed from its name, which may mean something else";
        guess.with_caveat(is_unusual, caveat)
    }
}

#[cfg(test)]
mod tests {
    use collider_api::BrokerKind::{Kafka, Nats, RabbitMq};

    use super::*;

    /// In the tables, `@` stands for the login and `*` for the place of the sandbox's database.
    fn spelt(short: &str) -> String {
        let full = short.replace('@', "$(DATABASE_USER):$(DATABASE_PASSWORD)@");
        full.replace('*', "$(DATABASE_HOST):$(DATABASE_PORT)/$(DATABASE_NAME)")
    }

    /// With no `=`, its value is in a Secret.
    fn variable(line: &str) -> EnvVar {
        let (name, value) = line.split_once('=').unzip();
        EnvVar {
            name: name.unwrap_or(line).into(),
            value: value.map(Into::into),
            value_from: None,
        }
    }

    #[track_caller]
    fn check(broker: BrokerKind, line: &str, value: Option<&str>, caveat: Option<&str>) {
        let guess = Variable::read(&variable(line), DatabaseKind::default())
            .guess(broker)
            .expect(line);
        assert_eq!(guess.value.as_deref(), value, "{line}");
        match caveat {
            Some(caveat) => assert!(guess.caveats.concat().contains(caveat), "{line}: {guess:?}"),
            None => assert_eq!(guess.caveats, [""; 0], "{line}"),
        }
        assert!(!format!("{guess:?}").contains("prod"), "{line}: {guess:?}");
    }

    #[test]
    fn a_database_url_keeps_its_form() {
        for (line, expected) in [
            (
                "DATABASE_URL=postgres://prod:prod@prod/prod",
                "postgres://@*",
            ),
            (
                "STORE=postgresql+asyncpg://u:p/rod@prod/a?ssl=require",
                "postgresql+asyncpg://@*?ssl=disable",
            ),
            (
                "RESULTS=db+postgresql://$(U):$(P)@$(H):$(N)/a",
                "db+postgresql://@*",
            ),
            (
                "DB_URL=postgresql://u:p@prod/a?schema=shop&pool_timeout=5",
                "postgresql://@*?schema=shop&pool_timeout=5",
            ),
            (
                "SPRING_DATASOURCE_URL=jdbc:postgresql://prod:5432,prod2/a",
                "jdbc:postgresql://*",
            ),
            (
                "DB=jdbc:postgresql://prod/a?user=prod&password=prod@1&sslmode=require",
                "jdbc:postgresql://*?user=$(DATABASE_USER)&password=$(DATABASE_PASSWORD)&sslmode=disable",
            ),
            (
                "DB_DSN=host=prod dbname=prod",
                "host=$(DATABASE_HOST) dbname=$(DATABASE_NAME)",
            ),
            (
                "ConnectionStrings__Db=Host=prod; Database=prod;User Id=prod;",
                "Host=$(DATABASE_HOST);Database=$(DATABASE_NAME);User Id=$(DATABASE_USER)",
            ),
        ] {
            check(RabbitMq, line, Some(&spelt(expected)), None);
        }
    }

    #[test]
    fn a_brokers_address_and_the_parts_of_any_become_placeholders() {
        let pair = "$(BROKER_HOST):$(BROKER_PORT)";
        let login = format!("pyamqp://$(BROKER_USER):$(BROKER_PASSWORD)@{pair}/%2F");
        for (broker, line, expected) in [
            (RabbitMq, "QUEUE=amqp://u:prod@prod", "$(BROKER_URL)"),
            (
                RabbitMq,
                "MQ=amqp://prod/?heartbeat=30",
                "$(BROKER_URL)?heartbeat=30",
            ),
            (
                RabbitMq,
                "CELERY_BROKER_URL=pyamqp://u:prod@prod//",
                login.as_str(),
            ),
            (RabbitMq, "SPRING_RABBITMQ_HOST=prod", "$(BROKER_HOST)"),
            (RabbitMq, "SPRING_RABBITMQ_ADDRESSES=prod:5672", pair),
            (RabbitMq, "SPRING_RABBITMQ_VIRTUAL_HOST=prod", "/"),
            (Nats, "BUS=nats://prod", "$(BROKER_URL)"),
            (Kafka, "KAFKA_BOOTSTRAP_SERVERS=prod:9092,prod2:9092", pair),
            (
                Kafka,
                "KAFKA_URL=PLAINTEXT://prod:9092",
                format!("PLAINTEXT://{pair}").as_str(),
            ),
            (Kafka, "PGPASSWORD", "$(DATABASE_PASSWORD)"),
            (Kafka, "PGSSLMODE=require", "disable"),
            (Kafka, "POSTGRES_DB=prod", "$(DATABASE_NAME)"),
        ] {
            check(broker, line, Some(expected), None);
        }
    }

    #[test]
    fn another_service_gets_no_value() {
        for (broker, line) in [
            (Kafka, "KAFKA_SCHEMA_REGISTRY_URL=http://prod:8081"),
            (Kafka, "KAFKA_SCHEMA_REGISTRY_URL"),
            (Kafka, "RABBITMQ_HOST=prod"),
            (RabbitMq, "CELERY_BROKER_URL=redis://prod:6379/0"),
            (RabbitMq, "REDIS_DB=0"),
            (RabbitMq, "MONGO_DB_HOST=prod"),
            (RabbitMq, "RABBITMQ_MANAGEMENT_PORT=15672"),
            (RabbitMq, "DATABASE_URL=jdbc:mysql://prod/prod"),
        ] {
            check(broker, line, None, Some("another service"));
        }
        for line in [
            "DB_POOL_SIZE=4",
            "DBG_HOST=a",
            "PGP_USER=a",
            "PORT=80",
            "RABBITMQ_QUEUE_NAME=a",
        ] {
            assert_eq!(
                Variable::read(&variable(line), DatabaseKind::default()).guess(RabbitMq),
                None,
                "{line}"
            );
        }
    }

    #[test]
    fn what_is_unsure_is_marked() {
        for (line, expected, caveat) in [
            ("CELERY_BROKER_URL", "$(BROKER_URL)", "form is a guess"),
            (
                "SPRING_DATASOURCE_URL",
                "jdbc:postgresql://*",
                "form is a guess",
            ),
            (
                "ANALYTICS_DB_HOST=prod",
                "$(DATABASE_HOST)",
                "from its name",
            ),
            ("MESSAGE_BROKER=rabbitmq", "$(BROKER_URL)", "not a URL"),
            ("MQ=amqps://prod", "$(BROKER_URL)", "TLS"),
            ("MQ=amqp://prod/prod", "$(BROKER_URL)", "virtual host"),
            (
                "DB=postgres://prod/a?sslkey=/prod&token=1",
                "postgres://*",
                "left out 2",
            ),
        ] {
            check(RabbitMq, line, Some(&spelt(expected)), Some(caveat));
        }
        check(Kafka, "KAFKA_PASSWORD=prod", None, Some("no login"));
    }

    #[test]
    fn the_broker_is_guessed_only_if_one_is_named() {
        let env = [
            "KAFKA_BROKERS=k:9092",
            "BUS=nats://n",
            "CELERY_BROKER_URL=redis://r",
        ]
        .map(variable);
        assert_eq!(only_broker(&env[..1]), Some(Kafka));
        assert_eq!(only_broker(&env), None);
        assert_eq!(only_broker(&env[1..]), Some(Nats));
        assert_eq!(only_broker(&env[2..]), Some(BrokerKind::Redis));
    }
}
