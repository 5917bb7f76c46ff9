//! Which links have TLS, and whether the consumer has come through it.
//!
//! The relay ends TLS, and the servers know nothing of it. However a protocol agrees on TLS, the
//! handshake begins with the client's hello, where its next frame would.

use std::collections::BTreeMap;

use tokio_rustls::TlsAcceptor;

use crate::assignment::Assignment;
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
    acceptor: Option<TlsAcceptor>,
    links: BTreeMap<Link, (Start, Trust)>,
}

impl Tls {
    pub fn of(assignment: &Assignment) -> Self {
        let (spec, authority) = (&assignment.spec, &assignment.authority);
        let mut starts = Vec::new();
        starts.extend(spec.broker.tls.then_some((Link::Broker, Start::OnHello)));
        starts.extend(
            spec.database
                .tls
                .then_some((Link::Database, Start::OnHello)),
        );
        for stub in spec.stubs.iter().filter(|stub| stub.tls) {
            starts.push(match stub.is_smtps() {
                true => (Link::stub(stub), Start::AtOnce),
                false => (Link::stub(stub), Start::OnHello),
            });
        }
        let untried = |(link, start)| (link, (start, Trust::Untried));
        Self {
            acceptor: authority.as_ref().map(|one| one.acceptor.clone()),
            links: starts.into_iter().map(untried).collect(),
        }
    }

    pub(super) fn covers(&self, link: &Link) -> bool {
        self.links.contains_key(link)
    }

    pub(super) fn offer(&self, link: &Link) -> Option<(TlsAcceptor, Start)> {
        Some((self.acceptor.clone()?, self.links.get(link)?.0))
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
                "it gave up TLS with {server} ({why}): have it trust the authority in $(CA_FILE), \
                 and dial localhost, an alias or the address that it is given"
            ))
        })
    }
}

/// Whether these bytes start a client's hello. `None` if it takes more of them to tell.
pub(super) fn is_hello(bytes: &[u8]) -> Option<bool> {
    match bytes {
        [0x16, 0x03, 0..=4, _, _, kind, ..] => Some(*kind == 0x01),
        [] | [0x16] | [0x16, 0x03] | [0x16, 0x03, 0..=4, ..] => None,
        _ => Some(false),
    }
}
