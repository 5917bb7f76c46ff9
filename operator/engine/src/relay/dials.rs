//! Adds stubs, and records the attempts to reach what the spec does not list.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use collider_api::{Reason, Stub, StubProtocol};
use collider_history::{Dial, DialResult, Event, Finding, MessageId};
use collider_wire::http::Http;
use collider_wire::smtp::Smtp;
use collider_wire::{ConnectionId, ProcessId};
use parking_lot::Mutex;

use super::shared::Relay;
use super::state::State;
use crate::link::{Link, SharedDialect};

const MOST_STUBS: usize = 200;
const MOST_DIALS: usize = 100_000;

impl State {
    /// Leads a stub's link to it.
    pub fn add_stub(&mut self, stub: Stub) -> Link {
        let link = Link::stub(&stub);
        if !self.servers.contains_key(&link) {
            let dialect: SharedDialect = match stub.protocol {
                StubProtocol::Http => Arc::new(Mutex::new(Http::new(&stub.name))),
                StubProtocol::Smtp => Arc::new(Mutex::new(Smtp::new(&stub.name))),
            };
            self.tls.add_stub(&stub);
            self.route(link.clone(), (Ipv4Addr::UNSPECIFIED, 0).into(), dialect);
            self.stubs.insert(link.clone(), Arc::new(stub));
        }
        link
    }

    /// Returns the attempt as the history has it.
    pub fn record_dial(
        &mut self,
        process: ProcessId,
        address: (&str, Option<u16>),
        result: DialResult,
    ) -> Dial {
        let in_hand = self.journal.oracle().in_hand().first().copied();
        let message = in_hand.filter(|_| self.served.contains(&process));
        self.record_dial_for(message, process, address, result)
    }

    /// Records a refusal of which the host has learned only `age` after the attempt.
    pub fn record_past_refusal(
        &mut self,
        process: ProcessId,
        address: (&str, Option<u16>),
        age: Duration,
    ) {
        let message = self.journal.message_at(process.0, age);
        self.record_dial_for(message, process, address, DialResult::Refused);
    }

    fn record_dial_for(
        &mut self,
        message: Option<MessageId>,
        process: ProcessId,
        (host, port): (&str, Option<u16>),
        result: DialResult,
    ) -> Dial {
        let dial = Dial {
            process: process.0,
            host: self.recorder.host(host),
            port,
            message,
            result,
        };
        if self.stubs.len() > MOST_STUBS || self.unlisted.len() > MOST_DIALS {
            let text = format!(
                "the consumer dials too many addresses that the spec does not list, such as {}",
                dial.address()
            );
            (self.trouble).get_or_insert(Finding::new(Reason::TooMuchTraffic, text));
        } else if !self.fenced.contains(&process) && self.unlisted.insert(dial.clone()) {
            self.journal.record(Event::Dialled(dial.clone().into()));
        }
        dial
    }

    /// A stub whose handshake has failed has seen nothing of what was meant for it.
    pub(super) fn record_distrust(&mut self, id: ConnectionId) {
        let connection = self
            .connections
            .get(&id)
            .map(|one| (one.process, one.link.clone()));
        if let Some((process, Link::Companion { name, port })) = connection {
            let host = name.strip_suffix(&format!(":{port}")).unwrap_or(&name);
            self.record_dial(process, (host, Some(port)), DialResult::Distrusted);
        }
    }
}

impl Relay {
    /// Whether an unlisted address has been given a stub.
    pub(crate) fn has_stub(&self, host: &str, port: u16) -> bool {
        let names = [host.to_owned(), format!("{host}:{port}")].into_iter();
        (names.map(|name| Link::Companion { name, port }))
            .any(|link| self.read(|state| state.stubs.contains_key(&link)))
    }

    /// Records an attempt to reach an unlisted host for HTTP or SMTP, and gives the host a stub.
    pub(crate) fn stub_unlisted(
        &self,
        process: ProcessId,
        (host, port): (&str, u16),
        result: DialResult,
    ) -> Link {
        let is_mail = result == DialResult::Smtp;
        self.update(|state| {
            let dial = state.record_dial(process, (host, Some(port)), result);
            state.add_stub(Stub {
                name: dial.stub_name(),
                protocol: if is_mail {
                    StubProtocol::Smtp
                } else {
                    StubProtocol::Http
                },
                port: dial.port,
                tls: is_mail,
                ..Stub::default()
            })
        })
    }
}
