//! Which links have TLS, and whether the consumer has come through it.
//!
//! The relay ends TLS, and the servers know nothing of it. However a protocol agrees on TLS, the
//! handshake begins with the client's hello, where its next frame would.

use std::collections::BTreeMap;

use collider_api::Stub;
use tokio_rustls::TlsAcceptor;

use crate::assignment::Assignment;
use crate::authority::Authority;
use crate::link::Link;

/// When the handshake comes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Start {
    AtOnce,
    OnHello,
}

/// What the handshakes on a link have shown.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Trust {
    Untried,
    /// One has failed, or has been followed by nothing. Some clients check only afterwards.
    Doubtful(String),
    /// One has been followed by a frame.
    Shown,
}

#[derive(Default)]
pub struct Tls {
    pub authority: Option<Authority>,
    links: BTreeMap<Link, (Start, Trust)>,
}

impl Tls {
    pub fn of(
        Assignment {
            spec, authority, ..
        }: &Assignment,
    ) -> Self {
        let links = [
            (Link::Broker, spec.broker.tls),
            (Link::Database, spec.database.tls),
        ];
        let secured = links.into_iter().filter(|(_, tls)| *tls);
        Self {
            authority: Some(authority.clone()),
            links: secured
                .map(|(link, _)| (link, (Start::OnHello, Trust::Untried)))
                .collect(),
        }
    }

    pub(super) fn add_stub(&mut self, stub: &Stub) {
        let start = if stub.is_smtps() {
            Start::AtOnce
        } else {
            Start::OnHello
        };
        (self.links).extend(
            stub.tls
                .then(|| (Link::stub(stub), (start, Trust::Untried))),
        );
    }

    pub(super) fn covers(&self, link: &Link) -> bool {
        self.links.contains_key(link)
    }

    pub(super) fn offer(&self, link: &Link) -> Option<(TlsAcceptor, Start)> {
        let (start, authority) = (self.links.get(link)?.0, self.authority.as_ref()?);
        let acceptor = match link {
            Link::Broker => authority.acceptor("localhost", &[]),
            // A client that begins with the handshake insists on this name.
            Link::Database => authority.acceptor("localhost", &["postgresql"]),
            Link::Companion { name, .. } => authority.acceptor(name.split(':').next()?, &[]),
        };
        Some((acceptor?, start))
    }

    pub(super) fn note(&mut self, link: &Link, trust: Trust) {
        if let Some((_, known)) = self.links.get_mut(link)
            && *known != Trust::Shown
        {
            *known = trust;
        }
    }

    /// A clause for each link on which TLS has been tried and has never worked.
    pub(super) fn refusals(&self) -> impl Iterator<Item = String> {
        self.links.iter().filter_map(|(link, (_, trust))| {
            let Trust::Doubtful(why) = trust else {
                return None;
            };
            let server = match link {
                Link::Companion { name, .. } => format!("the stub {name}"),
                _ => link.to_string(),
            };
            Some(format!(
                "it gave up TLS with {server} ({why}): have it trust the authority in $(CA_FILE)"
            ))
        })
    }
}

/// Whether these bytes start a client's hello. `None` if it takes more of them to tell.
pub fn is_hello(bytes: &[u8]) -> Option<bool> {
    match bytes {
        [0x16, 0x03, 0..=4, _, _, kind, ..] => Some(*kind == 0x01),
        [] | [0x16] | [0x16, 0x03] | [0x16, 0x03, 0..=4, ..] => None,
        _ => Some(false),
    }
}
