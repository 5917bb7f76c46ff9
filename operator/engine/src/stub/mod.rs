//! The servers of `spec.stubs`. They listen on loopback, where only the relay dials them. They keep
//! no state: what counts as a repeat is decided from the history.

mod http;
mod response;
mod smtp;
#[cfg(test)]
mod tests;

use std::net::Ipv4Addr;
use std::sync::Arc;

use anyhow::{Context, Result};
use collider_api::{Stub, StubProtocol};
use collider_wire::http::Http;
use collider_wire::smtp::Smtp;
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio::time::sleep;

use crate::link::{Link, SharedDialect};
use crate::relay::Relay;
use crate::waits::BRAKE;

/// Dropping it stops them.
#[derive(Default)]
pub struct Stubs(JoinSet<()>);

impl Stubs {
    /// Starts a stub, and leads its link to it.
    pub async fn start(&mut self, stub: &Stub, relay: &Relay) -> Result<()> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await;
        let listener = listener.with_context(|| format!("the stub {} cannot listen", stub.name))?;
        let address = listener.local_addr()?;
        let dialect: SharedDialect = match stub.protocol {
            StubProtocol::Http => Arc::new(Mutex::new(Http::new(&stub.name))),
            StubProtocol::Smtp => Arc::new(Mutex::new(Smtp::new(&stub.name))),
        };
        (self.0).spawn(accept(listener, Arc::new(stub.clone()), relay.clone()));
        relay.update(|state| state.route(Link::stub(stub), address, dialect));
        Ok(())
    }
}

async fn accept(listener: TcpListener, stub: Arc<Stub>, relay: Relay) {
    let mut connections = JoinSet::new();
    loop {
        let Ok((client, _)) = listener.accept().await else {
            sleep(BRAKE).await;
            continue;
        };
        let _ = client.set_nodelay(true);
        let (stub, relay) = (stub.clone(), relay.clone());
        connections.spawn(async move {
            // Faults cut connections, so an error here is no news.
            let _ = match stub.protocol {
                StubProtocol::Http => http::serve(client, &stub.responses, &relay).await,
                StubProtocol::Smtp => smtp::serve(client, &stub).await,
            };
        });
        while connections.try_join_next().is_some() {}
    }
}
