//! Makes companions and stubs of the other services that the consumer uses.

use collider_api::{BrokerKind, Companion, ExperimentSpec, Stub, StubProtocol, limits};

use super::interpolation::Variables;
use super::project::{Project, host_label};
use super::servers::{host_names, publish, published, redis_password};
use super::service::{Role, Service};
use crate::init::Url;
use crate::text::listed;

/// The stub that plays a schema registry.
pub const REGISTRY: &str = "schema-registry";
const REDIS_PORT: u16 = BrokerKind::Redis.port();
const MAIL_PORT: u16 = 1025;
const REGISTRY_PORT: u16 = 8081;

/// Returns the variables, with Redis under the name that it has in the sandbox.
pub fn add(
    spec: &mut ExperimentSpec,
    project: &Project,
    consumer: Option<&Service>,
    mut env: Variables,
    notes: &mut Vec<String>,
) -> Variables {
    add_registry(spec, project, &env, notes);
    let mut left_out = Vec::new();
    for service in project
        .services
        .iter()
        .filter(|one| consumer.is_none_or(|own| own.name != one.name))
    {
        let is_used = service.is_named_in(&env)
            || consumer.is_some_and(|own| own.depends_on.contains(&service.name));
        let name = host_label(&service.name);
        match (service.role(), http_port(service, &env)) {
            (Role::Broker(BrokerKind::Redis), _)
                if spec.companions.is_empty()
                    && !spec
                        .broker
                        .aliases
                        .iter()
                        .any(|alias| host_names(service).contains(alias))
                    && (is_used || project.libraries.contains("redis")) =>
            {
                for value in env.values_mut() {
                    *value = service
                        .names()
                        .fold(value.clone(), |value, old| with_host(&value, old, &name));
                }
                notes.push(format!(
                    "The service {} is a companion, which runs Redis.",
                    service.name
                ));
                spec.companions.push(redis(service, name));
                publish(spec, published(service, REDIS_PORT), REDIS_PORT);
            }
            (Role::Broker(BrokerKind::Redis), _) if spec.broker.kind != BrokerKind::Redis => {
                left_out.push(service.name.clone())
            }
            (Role::Broker(_) | Role::Database(_) | Role::Registry, _) => {}
            (Role::Mail, _) if is_used => {
                notes.push(format!(
                    "A stub takes the mail for the service {}.",
                    service.name
                ));
                add_stub(spec, service, StubProtocol::Smtp, MAIL_PORT);
            }
            (_, Some(port)) if service.context.is_none() || consumer.is_some() => {
                notes.push(format!(
                    "A stub answers the calls to the service {} with `{{}}`.",
                    service.name
                ));
                add_stub(spec, service, StubProtocol::Http, port);
            }
            _ => left_out.push(service.name.clone()),
        }
    }
    notes.extend(
        (!left_out.is_empty())
            .then(|| format!("The run does not start {}.", listed(left_out.into_iter()))),
    );
    env
}

fn redis(service: &Service, name: String) -> Companion {
    Companion {
        name,
        image: "redis:7".into(),
        ports: vec![REDIS_PORT],
        args: redis_password(service)
            .into_iter()
            .flat_map(|word| ["--requirepass".into(), word])
            .collect(),
        ..Companion::default()
    }
}

/// A URL, or a host's name, with another host.
fn with_host(value: &str, old: &str, new: &str) -> String {
    match Url::read(value) {
        Some(url) if url.host() == old => value
            .rsplit_once(old)
            .map_or(value.into(), |(start, end)| [start, new, end].concat()),
        None if value.split(':').next() == Some(old) => value.replacen(old, new, 1),
        _ => value.into(),
    }
}

/// The service's own port to which a variable has an `http://` URL.
fn http_port(service: &Service, env: &Variables) -> Option<u16> {
    let mut urls = env
        .values()
        .filter_map(|value| Url::read(value))
        .filter(|url| url.scheme == "http");
    urls.find_map(|url| match (url.host(), url.port().unwrap_or(80)) {
        ("localhost" | "127.0.0.1", port) => Some(
            service
                .ports
                .iter()
                .find(|one| one.published == port)?
                .target,
        ),
        (host, port) => service.names().any(|name| name == host).then_some(port),
    })
}

fn add_stub(spec: &mut ExperimentSpec, service: &Service, protocol: StubProtocol, port: u16) {
    let (name, mut aliases) = (host_label(&service.name), host_names(service));
    aliases.retain(|alias| *alias != name);
    if spec.stubs.len() < limits::STUBS {
        // Two stubs may have one port of their own, and never one that is published.
        let is_shared = spec.stubs.iter().any(|other| other.port() == port);
        let port = published(service, port)
            .next()
            .filter(|_| is_shared)
            .unwrap_or(port);
        spec.stubs.push(Stub {
            name,
            protocol,
            port: Some(port),
            aliases,
            ..Stub::default()
        });
        publish(spec, published(service, port), port);
    }
}

fn add_registry(
    spec: &mut ExperimentSpec,
    project: &Project,
    env: &Variables,
    notes: &mut Vec<String>,
) {
    let named = env
        .iter()
        .filter(|(name, _)| name.contains("SCHEMA_REGISTRY"));
    let url = named.filter_map(|(_, value)| Url::read(value)).next();
    let service = project
        .services
        .iter()
        .find(|one| one.role() == Role::Registry);
    if url.is_none() && service.is_none() {
        return;
    }
    let mut stub = Stub {
        name: REGISTRY.into(),
        port: url.as_ref().map_or(Some(REGISTRY_PORT), Url::port),
        tls: url.as_ref().is_some_and(|url| url.scheme == "https"),
        aliases: service.map(host_names).unwrap_or_default(),
        ..Stub::default()
    };
    stub.aliases.extend(
        url.map(|url| url.host().to_lowercase())
            .filter(|host| !stub.aliases.contains(host)),
    );
    stub.aliases
        .retain(|alias| ![REGISTRY, "localhost", "127.0.0.1"].contains(&&alias[..]));
    publish(
        spec,
        service
            .into_iter()
            .flat_map(|one| published(one, REGISTRY_PORT)),
        stub.port(),
    );
    spec.stubs.push(stub);
    notes.push("A stub plays the schema registry.".into());
}
