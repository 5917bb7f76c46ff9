//! Takes the broker and the database from a project, with their names, ports and logins.

use anyhow::{Context, Result, bail};
use collider_api::{
    BrokerKind, DatabaseKind, ExperimentSpec, PublishedPort, RedisLibrary, is_host_name, limits,
};

use super::Options;
use super::interpolation::Variables;
use super::project::Project;
use super::service::{Role, Service, only, prefer};
use super::variables::entries;
use crate::init::{database_of, only_broker};

/// Extensions that the usual image of PostgreSQL lacks.
const EXTENSIONS: [&str; 3] = ["postgis", "timescaledb", "vector"];

/// Returns the database's service, if it has one.
pub fn add<'a>(
    spec: &mut ExperimentSpec,
    project: &'a Project,
    env: &Variables,
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Option<&'a Service>> {
    let pick = |what, is_one: &dyn Fn(Role) -> bool| {
        let mut all = Vec::from_iter(project.services.iter().filter(|one| is_one(one.role())));
        prefer(&mut all, |one| options.service.contains(&one.name));
        let own = env.iter().filter(|(name, _)| !name.contains("TEST"));
        let own = own
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect();
        prefer(&mut all, |one| one.is_named_in(&own));
        prefer(&mut all, |one| one.is_active);
        // The nodes of one cluster serve alike.
        all.dedup_by(|one, other| {
            one.role() == Role::Broker(BrokerKind::Kafka) && one.role() == other.role()
        });
        only(&all, what)
    };
    let named = options.broker.or_else(|| only_broker(&entries(env)));
    let has_other = (project.services.iter())
        .any(|one| matches!(one.role(), Role::Broker(kind) if kind != BrokerKind::Redis));
    let may_be = |kind| match kind {
        // Beside another broker, Redis is most likely a cache.
        BrokerKind::Redis if options.broker.is_none() => {
            named.map_or(!has_other, |named| named == kind && !has_other)
        }
        _ => options.broker.is_none_or(|one| one == kind),
    };
    let broker = pick(
        "the broker",
        &|role| matches!(role, Role::Broker(kind) if may_be(kind)),
    )?;
    let database = pick(
        "the database",
        &|role| matches!(role, Role::Database(kind) if options.database.is_none_or(|one| one == kind)),
    )?;
    spec.broker.kind = match broker.map(Service::role) {
        Some(Role::Broker(kind)) => kind,
        _ => named.context(
            "the files do not tell which broker the consumer reads: pass --broker with RabbitMQ, NATS, Kafka, SQS or Redis, or with HTTP for webhooks",
        )?,
    };
    spec.database.kind = match database.map(Service::role) {
        Some(Role::Database(kind)) => kind,
        _ => options
            .database
            .unwrap_or_else(|| database_of(&entries(env))),
    };
    let source = |service: Option<&Service>| match service {
        Some(one) => format!(
            "with the names, ports and login of the service {}",
            one.name
        ),
        None => "for which the files have no service".into(),
    };
    if spec.broker.kind.is_dialled() {
        notes.push(format!(
            "The broker is {}, {}.",
            spec.broker.kind,
            source(broker)
        ));
    }
    notes.push(format!(
        "The database is {}, {}.",
        spec.database.kind,
        source(database)
    ));
    if spec.broker.kind == BrokerKind::Redis {
        let uses = |name| project.libraries.contains(name);
        let library = match (options.library, uses("celery"), uses("bullmq")) {
            (Some(library), ..) => library,
            (None, true, false) => RedisLibrary::Celery,
            (None, false, true) => RedisLibrary::BullMq,
            (None, false, false) => RedisLibrary::Streams,
            (None, true, true) => {
                bail!("the service uses both Celery and BullMQ; choose one with --library")
            }
        };
        spec.broker.library = Some(library);
        notes.push(format!(
            "Its queues are those of {library}; choose another with --library."
        ));
    }
    let nodes = (project.services.iter()).filter(|one| match spec.broker.kind {
        BrokerKind::Kafka => one.role() == Role::Broker(BrokerKind::Kafka),
        _ => broker.is_some_and(|broker| broker.name == one.name),
    });
    for node in Vec::from_iter(nodes) {
        add_broker(spec, node, project);
    }
    if let Some(service) = database {
        add_database(spec, service, project);
    }
    Ok(database)
}

/// The names that a pod can have for a service.
pub fn host_names(service: &Service) -> Vec<String> {
    let mut names = Vec::from_iter(service.names().map(|name| name.to_lowercase()));
    names.retain(|name| is_host_name(name) && name != "localhost");
    names.sort();
    names.dedup();
    names
}

/// Leads these ports to `target`, but for those that are taken.
pub fn publish(spec: &mut ExperimentSpec, ports: impl IntoIterator<Item = u16>, target: u16) {
    for published in ports {
        let is_usual =
            [target, spec.broker.kind.port(), spec.database.kind.port()].contains(&published);
        let is_taken = spec.ports.iter().any(|one| one.published == published);
        if !is_usual && !is_taken && spec.ports.len() < limits::SHORT_LIST {
            spec.ports.push(PublishedPort { published, target });
        }
    }
}

/// The ports under which a service publishes one of its own.
pub fn published(service: &Service, target: u16) -> impl Iterator<Item = u16> {
    let own = service
        .ports
        .iter()
        .filter(move |port| port.target == target);
    own.map(|port| port.published)
}

/// A password that the compose file spells out guards only a developer's own server, and code may have it built in.
/// One from a `.env` file may be real, and so the sandbox makes up another.
fn password(project: &Project, user: &str, password: Option<String>) -> Option<String> {
    let is_written = |password: &String| {
        let mut lines = project
            .compose_text
            .lines()
            .filter(|line| line.contains("PASS"));
        lines.any(|line| {
            line.split(|c: char| c.is_whitespace() || "=:\"'{},".contains(c))
                .any(|word| word == password || word.strip_prefix('-') == Some(password))
        })
    };
    password.filter(|password| password == user || is_written(password))
}

pub fn redis_password(service: &Service) -> Option<String> {
    let given = service
        .words()
        .skip_while(|word| *word != "--requirepass")
        .nth(1);
    let given = given.map(|word| word.trim_matches('"').into());
    given.or(service.setting(&["REDIS_PASSWORD", "VALKEY_PASSWORD"]))
}

fn add_broker(spec: &mut ExperimentSpec, service: &Service, project: &Project) {
    let (kind, broker) = (spec.broker.kind, &mut spec.broker);
    broker.aliases.extend(host_names(service));
    broker.aliases.truncate(limits::SHORT_LIST);
    let ports = match kind {
        BrokerKind::RabbitMq => {
            let user = service.setting(&["RABBITMQ_DEFAULT_USER", "RABBITMQ_USERNAME"]);
            let given = service.setting(&["RABBITMQ_DEFAULT_PASS", "RABBITMQ_PASSWORD"]);
            let user = user.unwrap_or("guest".into());
            broker.password = given.map_or(Some("guest".into()), |given| {
                password(project, &user, Some(given))
            });
            broker.user = Some(user);
            published(service, kind.port()).collect()
        }
        BrokerKind::Redis => {
            if let Some(given) = redis_password(service) {
                broker.user = Some("default".into());
                broker.password = project.compose_text.contains(&given).then_some(given);
            }
            published(service, kind.port()).collect()
        }
        BrokerKind::Nats | BrokerKind::Http => published(service, kind.port()).collect(),
        BrokerKind::Sqs => [4566, 4100, kind.port()]
            .into_iter()
            .flat_map(|port| published(service, port))
            .chain([4566])
            .collect(),
        // Any of its listeners will do.
        BrokerKind::Kafka => {
            let listeners = service
                .env
                .iter()
                .filter(|(name, _)| name.ends_with("ADVERTISED_LISTENERS"));
            let options = Vec::from_iter(service.words());
            let options = options
                .windows(2)
                .filter(|two| two[0] == "--advertise-kafka-addr")
                .map(|two| two[1]);
            let addresses = listeners
                .map(|(_, value)| &value[..])
                .chain(options)
                .flat_map(|all| all.split(','));
            let ports =
                addresses.filter_map(|address| address.trim().rsplit(':').next()?.parse().ok());
            Vec::from_iter(ports.chain(published(service, kind.port())))
        }
    };
    publish(spec, ports, kind.port());
}

fn add_database(spec: &mut ExperimentSpec, service: &Service, project: &Project) {
    let (user, given, name) = match spec.database.kind {
        DatabaseKind::PostgreSql => {
            let user =
                service.setting(&["POSTGRES_USER", "POSTGRESQL_USERNAME", "POSTGRESQL_USER"]);
            let user = user.unwrap_or("postgres".into());
            let name = service
                .setting(&["POSTGRES_DB", "POSTGRESQL_DATABASE"])
                .unwrap_or(user.clone());
            (
                user,
                service.setting(&["POSTGRES_PASSWORD", "POSTGRESQL_PASSWORD"]),
                Some(name),
            )
        }
        DatabaseKind::MySql => {
            let name = service.setting(&["MYSQL_DATABASE", "MARIADB_DATABASE"]);
            match service.setting(&["MYSQL_USER", "MARIADB_USER"]) {
                Some(user) => (
                    user,
                    service.setting(&["MYSQL_PASSWORD", "MARIADB_PASSWORD"]),
                    name,
                ),
                None => (
                    "root".into(),
                    service.setting(&["MYSQL_ROOT_PASSWORD", "MARIADB_ROOT_PASSWORD"]),
                    name,
                ),
            }
        }
    };
    let (port, database) = (spec.database.kind.port(), &mut spec.database);
    database.password = password(project, &user, given);
    (database.user, database.name, database.aliases) = (Some(user), name, host_names(service));
    publish(spec, published(service, port), port);
}

/// Gives the database its service's image if the schema needs that, and says so.
pub fn lend_image(spec: &mut ExperimentSpec, service: &Service, sql: &str) -> Option<String> {
    let (image, sql) = (service.image.as_ref()?, sql.to_lowercase());
    let is_created = |name: &&str| {
        sql.split("create extension").skip(1).any(|rest| {
            rest.split(';')
                .next()
                .is_some_and(|one| one.contains(*name))
        })
    };
    let extension = EXTENSIONS.into_iter().find(is_created)?;
    spec.database.image = Some(image.clone());
    Some(format!(
        "The database runs as the image {image}, since the schema needs {extension}."
    ))
}
