//! The ways from a consumer to its servers.

use std::collections::BTreeMap;
use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use collider_api::{ExperimentSpec, Stub};
use collider_sandbox::PodNetwork;
use collider_wire::Dialect;
use parking_lot::Mutex;

/// A server that consumers reach through the relay.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Link {
    /// The broker.
    Broker,
    /// The database.
    Database,
    /// One port of a companion, or a stub.
    Companion {
        /// Its name.
        name: String,
        /// The port that the spec lists.
        port: u16,
    },
}

impl Link {
    /// The way to a stub.
    pub fn stub(stub: &Stub) -> Self {
        Self::Companion {
            name: stub.name.clone(),
            port: stub.port(),
        }
    }

    /// The name of its server, if a request on it is one to a companion. The only broker that takes requests is Redis.
    pub fn companion(&self) -> Option<&str> {
        match self {
            Self::Broker => Some(collider_wire::redis::NAME),
            Self::Database => None,
            Self::Companion { name, .. } => Some(name),
        }
    }

    /// Each link of an experiment, and where a consumer with a network of its own finds it.
    pub fn all(spec: &ExperimentSpec) -> Vec<(Self, SocketAddr)> {
        let network = PodNetwork::of(spec);
        let servers = [
            (Self::Broker, network.broker),
            (Self::Database, network.database),
        ];
        let companions = network.companions.into_iter().map(|companion| {
            let (name, port) = (companion.name, companion.listen.port());
            (Self::Companion { name, port }, companion.listen)
        });
        let stubs = spec.stubs.iter().map(Self::stub).zip(network.stubs);
        let servers = (servers.into_iter())
            .filter(|(link, _)| *link != Self::Broker || spec.broker.kind.is_dialled());
        servers.chain(companions).chain(stubs).collect()
    }

    /// Each host and port at which such a consumer finds a link.
    pub fn by_address(spec: &ExperimentSpec) -> BTreeMap<(String, u16), Self> {
        let (network, mut links) = (PodNetwork::of(spec), BTreeMap::new());
        for (link, address) in Self::all(spec) {
            let mut names = network
                .hosts
                .get(&address.ip())
                .cloned()
                .unwrap_or_default();
            names.insert(address.ip().to_string());
            names.extend((address.ip() == Ipv4Addr::LOCALHOST).then(|| "localhost".into()));
            for port in network.ports_of(address) {
                links.extend(
                    names
                        .iter()
                        .map(|name| ((name.clone(), port), link.clone())),
                );
            }
        }
        links
    }
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Broker => f.write_str("the broker"),
            Self::Database => f.write_str("the database"),
            Self::Companion { name, port } => write!(f, "port {port} of the companion {name}"),
        }
    }
}

/// A dialect that the relay feeds and a server's client consults.
pub type SharedDialect = Arc<Mutex<dyn Dialect>>;
