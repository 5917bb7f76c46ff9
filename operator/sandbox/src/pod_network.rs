//! Where a consumer with a network of its own finds its servers: on loopback, at the usual ports.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use collider_api::ExperimentSpec;

/// Where the sidecar listens for the consumer.
#[derive(Clone, Debug)]
pub struct PodNetwork {
    /// For the broker.
    pub broker: SocketAddr,
    /// For the database.
    pub database: SocketAddr,
    /// For each port of each companion.
    pub companions: Vec<CompanionPort>,
    /// For each stub, in the spec's order.
    pub stubs: Vec<SocketAddr>,
    /// Each further port of `127.0.0.1`, and the address that it leads to.
    pub published: Vec<(u16, SocketAddr)>,
    /// The aliases, and the names of companions and stubs, that lead to each address.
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
            stubs: Vec::new(),
            published: Vec::new(),
            hosts: BTreeMap::new(),
        };
        for alias in spec.broker.aliases.iter().chain(&spec.database.aliases) {
            network.name(Ipv4Addr::LOCALHOST, alias);
        }
        for companion in &spec.companions {
            let ip = network.room_for(&companion.ports);
            network.name(ip, &companion.name);
            let ports = companion.ports.iter();
            network.companions.extend(ports.map(|port| CompanionPort {
                name: companion.name.clone(),
                listen: (ip, *port).into(),
            }));
        }
        for stub in &spec.stubs {
            let ip = network.room_for(&[stub.port()]);
            for name in stub.aliases.iter().chain([&stub.name]) {
                network.name(ip, name);
            }
            network.stubs.push((ip, stub.port()).into());
        }
        for port in &spec.ports {
            let target = network.listeners().find(|one| one.port() == port.target);
            network
                .published
                .extend(target.map(|target| (port.published, target)));
        }
        network
    }

    /// The ports at which `listener` is reached, its own first.
    pub fn ports_of(&self, listener: SocketAddr) -> Vec<u16> {
        let further = self
            .published
            .iter()
            .filter(|(_, target)| *target == listener);
        [listener.port()]
            .into_iter()
            .chain(further.map(|(port, _)| *port))
            .collect()
    }

    /// All of its addresses.
    pub fn listeners(&self) -> impl Iterator<Item = SocketAddr> {
        let companions = self.companions.iter().map(|port| port.listen);
        let others = companions.chain(self.stubs.iter().copied());
        [self.broker, self.database].into_iter().chain(others)
    }

    /// One name has one address, so all of its ports must be free on that.
    fn room_for(&self, ports: &[u16]) -> Ipv4Addr {
        let taken: BTreeSet<_> = self.listeners().collect();
        (1..u8::MAX)
            .map(|host| Ipv4Addr::new(127, 0, 0, host))
            .find(|ip| (ports.iter()).all(|port| !taken.contains(&(*ip, *port).into())))
            .unwrap_or(Ipv4Addr::LOCALHOST)
    }

    fn name(&mut self, ip: Ipv4Addr, name: &str) {
        self.hosts.entry(ip.into()).or_default().insert(name.into());
    }
}
