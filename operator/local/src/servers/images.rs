//! Servers as containers, from the recipes that a cluster's pods follow too.

use std::net::SocketAddr;

use anyhow::Result;
use collider_api::{BrokerKind, Companion, DatabaseKind, ExperimentSpec};
use collider_engine::Link;
use collider_sandbox::servers::{elasticmq, kafka, mysql, nats, postgres, rabbitmq, toxiproxy};

use super::search::Kind;
use super::server::Server;
use crate::containers::{Blueprint, Network, Yard};
use crate::gateway::Gateway;
use crate::life::Runnable;
use crate::plan::Plan;
use crate::port::Port;

/// The spec's image for a server, or else the default.
pub fn image_of(kind: Kind, spec: &ExperimentSpec) -> &str {
    let (named, default) = match kind {
        Kind::Broker(BrokerKind::RabbitMq) => (&spec.broker.image, rabbitmq::IMAGE),
        Kind::Broker(BrokerKind::Nats) => (&spec.broker.image, nats::IMAGE),
        Kind::Broker(BrokerKind::Kafka) => (&spec.broker.image, kafka::IMAGE),
        Kind::Database(DatabaseKind::PostgreSql) => (&spec.database.image, postgres::IMAGE),
        Kind::Broker(BrokerKind::Sqs) => (&spec.broker.image, elasticmq::IMAGE),
        Kind::Database(DatabaseKind::MySql) => (&spec.database.image, mysql::IMAGE),
        Kind::Toxiproxy => (&None, toxiproxy::IMAGE),
    };
    named.as_deref().unwrap_or(default)
}

pub fn broker(plan: &Plan, yard: &Yard) -> Result<Server> {
    let (broker, port) = (&plan.spec().broker, Port::reserve()?);
    let (address, mut control) = (port.address(), None);
    let (mut published, mut ports) = (vec![(broker.kind.port(), address)], vec![port]);
    let recipe = match broker.kind {
        BrokerKind::RabbitMq => rabbitmq::recipe(broker, &plan.assignment.logins.broker),
        BrokerKind::Nats => nats::recipe(broker),
        BrokerKind::Sqs => elasticmq::recipe(broker),
        BrokerKind::Kafka => {
            // The broker dials this address too, so it is the same inside the container.
            let own = Port::reserve()?;
            let (ip, number) = (own.address().ip().to_string(), own.number());
            published.push((number, own.address()));
            control = Some(own.address());
            ports.push(own);
            let login = &plan.assignment.logins.broker;
            kafka::recipe(broker, login, &address.to_string(), &ip, number)
        }
    };
    let blueprint = Blueprint::of(image_of(Kind::Broker(broker.kind), plan.spec()), recipe);
    Ok(Server {
        links: vec![(Link::Broker, address)],
        control,
        ports,
        ..container(yard, "broker", blueprint, published, false)
    })
}

pub fn database(plan: &Plan, yard: &Yard) -> Result<Server> {
    let (kind, port) = (plan.spec().database.kind, Port::reserve()?);
    let recipe = match kind {
        DatabaseKind::PostgreSql => postgres::recipe(&plan.assignment.logins),
        DatabaseKind::MySql => mysql::recipe(&plan.assignment.logins),
    };
    let blueprint = Blueprint::of(image_of(Kind::Database(kind), plan.spec()), recipe);
    let address = port.address();
    Ok(Server {
        links: vec![(Link::Database, address)],
        ports: vec![port],
        ..container(
            yard,
            "database",
            blueprint,
            vec![(kind.port(), address)],
            false,
        )
    })
}

/// One that `is_sealed` can be dialled, and can dial nothing but itself.
pub fn companion(
    companion: &Companion,
    blueprint: &Blueprint,
    yard: &Yard,
    is_sealed: bool,
) -> Result<Server> {
    let ports = companion.ports.iter().map(|_| Port::reserve());
    let ports = ports.collect::<Result<Vec<_>, _>>()?;
    let addresses = ports.iter().map(Port::address);
    let published: Vec<_> = companion.ports.iter().copied().zip(addresses).collect();
    let links = published.iter().map(|&(port, address)| {
        let name = companion.name.clone();
        (Link::Companion { name, port }, address)
    });
    let (links, part) = (links.collect(), format!("companion {}", companion.name));
    Ok(Server {
        links,
        probed: true,
        ports,
        ..container(yard, &part, blueprint.clone(), published, is_sealed)
    })
}

fn container(
    yard: &Yard,
    part: &str,
    blueprint: Blueprint,
    published: Vec<(u16, SocketAddr)>,
    is_sealed: bool,
) -> Server {
    let (yard, name) = (yard.clone(), part.replace(' ', "-"));
    let stages = async move {
        let hosts = Vec::new();
        let network = Network::Own { published, hosts };
        let container: Box<dyn Runnable> = match is_sealed {
            true => Box::new(
                yard.create_sealed(&name, blueprint, network, Gateway::default())
                    .await?,
            ),
            false => Box::new(yard.create(&name, &blueprint, network).await?),
        };
        Ok(vec![container])
    };
    Server {
        part: format!("the {part}"),
        links: Vec::new(),
        control: None,
        probed: false,
        stages: Box::pin(stages),
        ports: Vec::new(),
    }
}
