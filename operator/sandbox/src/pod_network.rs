//! Where a consumer with a network of its own finds its servers: on loopback, at the usual ports.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use collider_resources::ExperimentSpec;

/// Where the sidecar listens for the consumer.
#[derive(Clone, Debug)]
pub struct PodNetwork {
    /// For the broker.
    pub broker: SocketAddr,
    /// For the database.
    pub database: SocketAddr,
    /// For each port of each companion.
    pub companions: Vec<CompanionPort>,
    /// The aliases and companions' names that lead to each address.
    pub hosts: BTreeMap<IpAddr, BTreeSet<String>>,
}

/// The way to one port of a companion.
#[derive(Clone, Debug)]
pub struct CompanionPort {
    /// The companion's name.
    pub name: String,
    /// The address, whose port is the companion's own.
    pub listen: SocketAddr,
}

impl PodNetwork {
    /// The same spec always gives the same addresses.
    pub fn of(spec: &ExperimentSpec) -> Self {
        let mut network = Self {
            broker: (Ipv4Addr::LOCALHOST, spec.broker.kind.port()).into(),
            database: (Ipv4Addr::LOCALHOST, spec.database.kind.port()).into(),
            companions: Vec::new(),
            hosts: BTreeMap::new(),
        };
        for alias in spec.broker.aliases.iter().chain(&spec.database.aliases) {
            network.name(Ipv4Addr::LOCALHOST, alias);
        }
        for companion in &spec.companions {
            // One name has one address, so all of a companion's ports must be free on it.
            let taken: BTreeSet<_> = network.listeners().collect();
            let ports = || companion.ports.iter();
            let ip = (1..u8::MAX)
                .map(|host| Ipv4Addr::new(127, 0, 0, host))
                .find(|ip| ports().all(|port| !taken.contains(&(*ip, *port).into())))
                .unwrap_or(Ipv4Addr::LOCALHOST);
            network.name(ip, &companion.name);
            network.companions.extend(ports().map(|port| CompanionPort {
                name: companion.name.clone(),
                listen: (ip, *port).into(),
            }));
        }
        network
    }

    /// All of its addresses.
    pub fn listeners(&self) -> impl Iterator<Item = SocketAddr> {
        let companions = self.companions.iter().map(|port| port.listen);
        [self.broker, self.database].into_iter().chain(companions)
    }

    fn name(&mut self, ip: Ipv4Addr, name: &str) {
        self.hosts.entry(ip.into()).or_default().insert(name.into());
    }
}
