//! Answers for the hosts that the spec does not list. Each that is dialled for HTTP, HTTPS or SMTP gets
//! a stub. Any other connection is closed. All are recorded.

mod dns;
mod opening;
#[cfg(test)]
mod tests;

use bytes::BytesMut;
use collider_history::DialResult;
use collider_wire::ProcessId;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::host::Ends;
use crate::relay::{Relay, Stream, rewind, serve};
use crate::waits::FIRST_BYTES;
pub use dns::{Lookup, answer_lookup};
use opening::Opening;

/// A mail server greets first, so it is known by its port.
pub const MAIL_PORTS: [u16; 5] = [25, 465, 587, 1025, 2525];
/// Those of databases, brokers and other servers that speak no HTTP/1.
pub const OTHER_PORTS: [u16; 14] = [
    21, 22, 53, 1433, 1521, 3306, 4222, 4317, 5432, 5671, 5672, 6379, 9092, 27017,
];

/// Whether a connection to this address can be refused with no look at its bytes. A cloud's SDK would
/// take a stub's answer for its credentials.
pub fn is_refused(host: &str, port: u16) -> bool {
    OTHER_PORTS.contains(&port) || collider_judge::is_metadata_host(host)
}

/// Takes a connection that `process` has made to `host`. What it sends may name another.
pub async fn admit(client: TcpStream, relay: Relay, process: ProcessId, host: String, port: u16) {
    let _ = client.set_nodelay(true);
    let mut caller = Caller {
        ends: Ends::of_accepted(&client),
        relay,
        process,
        host,
        port,
    };
    if let Err(result) = caller.answer(Box::new(client)).await {
        caller.record(result);
    }
}

struct Caller {
    ends: Option<Ends>,
    relay: Relay,
    process: ProcessId,
    host: String,
    port: u16,
}

impl Caller {
    async fn answer(&mut self, mut client: Box<dyn Stream>) -> Result<(), DialResult> {
        let (mut is_secured, mut is_tunnel) = (false, false);
        loop {
            // A proxy may be asked for a host that the spec does list.
            if let Some(link) = self
                .relay
                .link_at(&self.host, self.port)
                .filter(|_| !is_secured)
            {
                serve(client, self.ends, self.relay.clone(), self.process, link).await;
                return Ok(());
            }
            if is_refused(&self.host, self.port) {
                return Err(DialResult::Refused);
            }
            if MAIL_PORTS.contains(&self.port) {
                self.stub(client, DialResult::Smtp).await;
                return Ok(());
            }
            let (opening, mut read) = self.read_opening(&mut client).await;
            match opening {
                Opening::Tls if !is_secured => {
                    (client, is_secured) = (self.secure(rewind(client, read)).await?, true);
                }
                Opening::Connect { host, port, length } if !is_tunnel => {
                    self.record(DialResult::Proxy);
                    let agreed = client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await;
                    agreed
                        .and(client.flush().await)
                        .or(Err(DialResult::Refused))?;
                    client = rewind(client, read.split_off(length));
                    (self.host, self.port, is_secured, is_tunnel) = (host, port, false, true);
                }
                Opening::Http {
                    host,
                    port,
                    is_proxied,
                } => {
                    if is_proxied {
                        self.record(DialResult::Proxy);
                        self.port = port.unwrap_or(80);
                    }
                    self.host = host.unwrap_or(self.host.clone());
                    let result = if is_secured {
                        DialResult::Https
                    } else {
                        DialResult::Http
                    };
                    self.stub(rewind(client, read), result).await;
                    return Ok(());
                }
                // A client may open more connections than it needs.
                Opening::Nothing if self.relay.has_stub(&self.host, self.port) => {
                    return Ok(());
                }
                // Some check the certificate only after the handshake.
                Opening::Nothing if is_secured => return Err(DialResult::Distrusted),
                Opening::Nothing => return Err(DialResult::Unused),
                _ => return Err(DialResult::Refused),
            }
        }
    }

    async fn read_opening(&self, client: &mut Box<dyn Stream>) -> (Opening, BytesMut) {
        let mut read = BytesMut::with_capacity(4096);
        loop {
            let more = match timeout(FIRST_BYTES, client.read_buf(&mut read)).await {
                Err(_) if self.relay.has_stub(&self.host, self.port) => {
                    continue;
                }
                more => matches!(more, Ok(Ok(1..))),
            };
            match Opening::of(&read) {
                Some(opening) => return (opening, read),
                None if more => {}
                None if read.is_empty() => return (Opening::Nothing, read),
                None => return (Opening::Other, read),
            }
        }
    }

    async fn secure(&mut self, client: Box<dyn Stream>) -> Result<Box<dyn Stream>, DialResult> {
        let authority = self.relay.authority();
        let acceptor = authority.and_then(|one| one.acceptor(&self.host, &[]));
        let secured = acceptor.ok_or(DialResult::Refused)?.accept(client).await;
        let secured = secured.or(Err(DialResult::Distrusted))?;
        self.host = secured
            .get_ref()
            .1
            .server_name()
            .unwrap_or(&self.host)
            .to_owned();
        Ok(Box::new(secured))
    }

    async fn stub(&self, client: Box<dyn Stream>, result: DialResult) {
        let listed = self.relay.link_at(&self.host, self.port);
        let link = listed.unwrap_or_else(|| {
            self.relay
                .stub_unlisted(self.process, (&self.host, self.port), result)
        });
        serve(client, self.ends, self.relay.clone(), self.process, link).await
    }

    fn record(&self, result: DialResult) {
        (self.relay).record_dial(self.process, (&self.host, Some(self.port)), result);
    }
}
