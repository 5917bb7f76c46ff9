//! Where a consumer finds the broker, the database and its companions, and how it logs in.

use std::{
    collections::{BTreeMap, BTreeSet},
    net::{IpAddr, Ipv4Addr, SocketAddr},
};

use collider_resources::{
    BrokerKind, CollisionRun, ExperimentSpec,
    placeholders::ADDRESS_NAMES,
    sandbox::{CompanionLink, Login},
};
use k8s_openapi::api::core::v1::HostAlias;
use kube::ResourceExt;

use super::{BROKER, COMPANION, DATABASE, part_name};
use collider_resources::hash;

const DEFAULT_NAME: &str = "collider";

#[derive(Clone)]
pub struct Addresses {
    pub broker: SocketAddr,
    pub broker_login: Login,
    pub database: SocketAddr,
    pub database_login: Login,
    pub database_name: String,
    pub companions: Vec<CompanionLink>,
}

impl Addresses {
    pub fn of(run: &CollisionRun) -> Self {
        let ExperimentSpec {
            broker,
            database,
            companions,
            ..
        } = &run.spec.template;
        let login = |part, user: &Option<String>, password: &Option<String>| Login {
            user: user.clone().unwrap_or_else(|| DEFAULT_NAME.into()),
            password: password
                .clone()
                .unwrap_or_else(|| hash(&(run.uid(), part), 24)),
        };
        let mut addresses = Self {
            broker: (Ipv4Addr::LOCALHOST, broker.kind.port()).into(),
            broker_login: login(BROKER, &broker.user, &broker.password),
            database: (Ipv4Addr::LOCALHOST, database.kind.port()).into(),
            database_login: login(DATABASE, &database.user, &database.password),
            database_name: database.name.clone().unwrap_or_else(|| DEFAULT_NAME.into()),
            companions: Vec::new(),
        };
        for companion in companions {
            // One name has one address, so all of a companion's ports must be free on it.
            let taken: BTreeSet<_> = addresses.listeners().collect();
            let ip = (1..u8::MAX)
                .map(|host| Ipv4Addr::new(127, 0, 0, host))
                .find(|ip| {
                    companion
                        .ports
                        .iter()
                        .all(|port| !taken.contains(&(*ip, *port).into()))
                })
                .unwrap_or(Ipv4Addr::LOCALHOST);
            addresses
                .companions
                .extend(companion.ports.iter().map(|&port| CompanionLink {
                    name: companion.name.clone(),
                    pod: part_name(&run.name_any(), &format!("{COMPANION}-{}", companion.name)),
                    port,
                    listen: (ip, port).into(),
                }));
        }
        addresses
    }

    /// Everywhere that the sidecar listens for the consumer.
    pub fn listeners(&self) -> impl Iterator<Item = SocketAddr> {
        [self.broker, self.database]
            .into_iter()
            .chain(self.companions.iter().map(|link| link.listen))
    }

    /// `BROKER_URL` and the others, with their values.
    pub fn variables(&self, kind: BrokerKind) -> Vec<(&'static str, String)> {
        let Self {
            broker, database, ..
        } = self;
        let credentials =
            |login: &Login| format!("{}:{}", encode(&login.user), encode(&login.password));
        let values: [String; ADDRESS_NAMES.len()] = [
            match kind {
                // Clients disagree on what an empty path means, and agree on this.
                BrokerKind::RabbitMq => {
                    format!("amqp://{}@{broker}/%2F", credentials(&self.broker_login))
                }
                BrokerKind::Nats => format!("nats://{broker}"),
                BrokerKind::Kafka => broker.to_string(),
            },
            broker.ip().to_string(),
            broker.port().to_string(),
            self.broker_login.user.clone(),
            self.broker_login.password.clone(),
            format!(
                "postgresql://{}@{database}/{}?sslmode=disable",
                credentials(&self.database_login),
                encode(&self.database_name)
            ),
            database.ip().to_string(),
            database.port().to_string(),
            self.database_name.clone(),
            self.database_login.user.clone(),
            self.database_login.password.clone(),
        ];
        ADDRESS_NAMES.into_iter().zip(values).collect()
    }

    pub fn host_aliases(&self, spec: &ExperimentSpec) -> Vec<HostAlias> {
        let mut hosts = BTreeMap::<IpAddr, BTreeSet<String>>::new();
        let names = (spec.broker.aliases.iter().map(|alias| (self.broker, alias)))
            .chain(
                spec.database
                    .aliases
                    .iter()
                    .map(|alias| (self.database, alias)),
            )
            .chain(self.companions.iter().map(|link| (link.listen, &link.name)));
        for (address, name) in names {
            hosts.entry(address.ip()).or_default().insert(name.clone());
        }
        hosts
            .into_iter()
            .map(|(ip, names)| HostAlias {
                ip: ip.to_string(),
                hostnames: Some(names.into_iter().collect()),
            })
            .collect()
    }
}

/// Percent-encodes one component of a URL.
fn encode(text: &str) -> String {
    text.bytes()
        .map(|byte| {
            if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) {
                char::from(byte).to_string()
            } else {
                format!("%{byte:02X}")
            }
        })
        .collect()
}
