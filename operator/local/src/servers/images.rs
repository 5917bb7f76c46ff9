//! Servers as containers, from the recipes that a cluster's pods follow too.

use std::net::SocketAddr;

use anyhow::Result;
use collider_api::{BrokerKind, Companion, server};
use collider_engine::Link;
use collider_sandbox::servers::{Advertised, broker_recipe, database_recipe};

use super::server::Server;
use crate::containers::{Blueprint, Network, Yard};
use crate::gateway::Gateway;
use crate::life::Runnable;
use crate::plan::Plan;
use crate::port::Port;

/// The spec's image for a server, or else the default.
pub fn image_of<'a>(server: &server::Server, named: &'a Option<String>) -> &'a str {
    named.as_deref().unwrap_or(server.image)
}

pub fn broker(plan: &Plan, yard: &Yard) -> Result<Server> {
    let (broker, port) = (&plan.spec().broker, Port::reserve()?);
    // A broker that tells the engine where to dial dials that too, so it is the same inside the container.
    let own = (broker.kind == BrokerKind::Kafka)
        .then(Port::reserve)
        .transpose()?;
    let (address, control) = (port.address(), own.as_ref().map(Port::address));
    let engine = control.unwrap_or(address);
    let advertised = Advertised {
        consumer: &address.to_string(),
        engine: (&engine.ip().to_string(), engine.port()),
    };
    let recipe = broker_recipe(broker, &plan.assignment.logins, &advertised);
    let blueprint = Blueprint::of(image_of(broker.kind.server(), &broker.image), recipe);
    let mut published = vec![(broker.kind.port(), address)];
    published.extend(control.map(|own| (own.port(), own)));
    let ports = [port].into_iter().chain(own).collect();
    Ok(Server {
        links: vec![(Link::Broker, address)],
        control,
        ports,
        ..container(yard, "broker", blueprint, published, false)
    })
}

pub fn database(plan: &Plan, yard: &Yard) -> Result<Server> {
    let (kind, port) = (plan.spec().database.kind, Port::reserve()?);
    let recipe = database_recipe(kind, &plan.assignment.logins);
    let blueprint = Blueprint::of(image_of(kind.server(), &plan.spec().database.image), recipe);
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
