//! The servers of stubs, which only the relay reaches. They keep no state: what counts as a repeat is
//! decided from the history.

mod http;
mod response;
mod smtp;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use collider_api::{Stub, StubProtocol};
use tokio::io::{DuplexStream, duplex};

use crate::relay::Relay;

const BUFFER: usize = 64 << 10;

/// A new connection to a stub.
pub fn connect(stub: Arc<Stub>, relay: Relay) -> DuplexStream {
    let (near, far) = duplex(BUFFER);
    tokio::spawn(async move {
        // Faults cut connections, so an error here is no news.
        let _ = match stub.protocol {
            StubProtocol::Http => http::serve(far, &stub.responses, &relay).await,
            StubProtocol::Smtp => smtp::serve(far, &stub).await,
        };
    });
    near
}
