//! Answers the guard of one process: says where each of its connections leads, and looks its names up.

mod gate;
mod names;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::os::fd::OwnedFd;
use std::sync::Arc;

use collider_api::Reason;
use collider_engine::unlisted::{self, Lookup, answer_lookup};
use collider_engine::{Link, ProcessId, Relay};
use collider_history::{DialResult, Finding};
use collider_seal::{Answer, Message, receive};
use parking_lot::Mutex;
use rustix::io::Errno;
use tokio::io::{AsyncWriteExt, Interest};
use tokio::net::{TcpStream, UdpSocket, UnixStream};
use tokio::task::JoinSet;

use crate::way::{Passage, Way};
use gate::Entrance;
pub use gate::Gate;
use names::Names;

const DNS: u16 = 53;
const UNREADABLE: &str = "Collider may not read where the consumer connects to, as happens when a process changes its \
     user; keep the consumer to one user, or give Collider's container the capability SYS_PTRACE";

/// The default one lets a process reach nothing but itself.
#[derive(Clone, Default)]
pub struct Gateway {
    replica: Option<(Relay, ProcessId)>,
    entrance: Option<Entrance>,
    ways: BTreeMap<Link, Way>,
    /// The run's own ports, for a process that is on the machine's network.
    direct: BTreeSet<u16>,
    names: Arc<Mutex<Names>>,
}

/// What the far end of a connection is to be.
enum Taken {
    Link(Passage),
    Unlisted(String, u16),
}

impl Gateway {
    /// That of a replica with a network of its own.
    pub fn new(relay: Relay, process: ProcessId, ways: BTreeMap<Link, Way>, gate: &Gate) -> Self {
        let replica = Some((relay, process));
        Self {
            replica,
            entrance: Some(gate.entrance()),
            ways,
            ..Self::default()
        }
    }

    /// For a replica that is on the machine's network, and is told to dial these ports of loopback.
    pub fn sharing_network(self, direct: BTreeSet<u16>) -> Self {
        let settings = std::fs::read_to_string("/etc/resolv.conf").unwrap_or_default();
        let names = Arc::new(Mutex::new(Names::new(&settings)));
        Self {
            direct,
            names,
            ..self
        }
    }

    /// Answers until the keeper has gone. Connections outlast that, as their last bytes must arrive.
    pub async fn serve(mut self, mut line: UnixStream) -> io::Result<()> {
        let (mut taken, mut sinks) = (None, JoinSet::new());
        loop {
            let (message, socket) = line.async_io(Interest::READABLE, || receive(&line)).await?;
            if !matches!(message, Message::Datagrams(_)) {
                self.pass_gate().await?;
            }
            let mut answer = Answer::Refuse;
            match (message, socket, taken.take()) {
                (Message::Dials { address, is_own }, ..) => {
                    (answer, taken) = self.route(address, is_own).await
                }
                (Message::Connected, Some(socket), Some(taken)) => self.take(socket, taken)?,
                (Message::Datagrams(address), Some(socket), _) => {
                    _ = sinks.spawn(self.clone().sink(socket, address))
                }
                (Message::Dropped(address), ..) => self.record_text(&address, DialResult::Dropped),
                (Message::Refused(address), ..) => self.record_text(&address, DialResult::Refused),
                (Message::Unreadable, ..) => (self.replica.iter()).for_each(|(relay, _)| {
                    relay.fail(Finding::new(Reason::SandboxFailed, UNREADABLE))
                }),
                // Only a lack of descriptors loses a socket.
                _ => (self.replica.iter())
                    .for_each(|(relay, _)| relay.note_failed_connection(&Errno::MFILE.into())),
            }
            line.write_u8(answer as u8).await?;
        }
    }

    async fn pass_gate(&mut self) -> io::Result<()> {
        match &mut self.entrance {
            Some(entrance) => entrance.pass().await,
            None => Ok(()),
        }
    }

    async fn route(&self, address: SocketAddr, is_own: bool) -> (Answer, Option<Taken>) {
        let (host, port) = (self.host(address), address.port());
        if host == "localhost" && self.direct.contains(&port) {
            return (Answer::Pass, None);
        }
        if let Some(way) = self
            .link_at(&host, port)
            .and_then(|link| self.ways.get(&link))
        {
            return match way.enter().await {
                Ok(passage) => (Answer::Take, Some(Taken::Link(passage))),
                Err(_) => (Answer::Refuse, None),
            };
        }
        if is_own && self.names.lock().name_at(address.ip()).is_none() {
            return (Answer::Pass, None);
        }
        if self.replica.is_none() || unlisted::is_refused(&host, port) {
            self.record((&host, Some(port)), DialResult::Refused);
            return (Answer::Refuse, None);
        }
        (Answer::Take, Some(Taken::Unlisted(host, port)))
    }

    fn take(&self, socket: OwnedFd, taken: Taken) -> io::Result<()> {
        let client = std::net::TcpStream::from(socket);
        client.set_nonblocking(true)?;
        let client = TcpStream::from_std(client)?;
        match (taken, self.replica.clone()) {
            (Taken::Link(passage), _) => _ = tokio::spawn(passage.carry(client)),
            (Taken::Unlisted(host, port), Some((relay, process))) => {
                tokio::spawn(unlisted::admit(client, relay, process, host, port));
            }
            (Taken::Unlisted(..), None) => {}
        }
        Ok(())
    }

    /// Takes the datagrams that are sent to `address`.
    async fn sink(mut self, socket: OwnedFd, address: SocketAddr) -> io::Result<()> {
        let socket = std::net::UdpSocket::from(socket);
        socket.set_nonblocking(true)?;
        let (socket, mut bytes) = (UdpSocket::from_std(socket)?, [0; 1500]);
        loop {
            let (length, sender) = socket.recv_from(&mut bytes).await?;
            self.pass_gate().await?;
            if address.port() != DNS {
                self.record(
                    (&self.host(address), Some(address.port())),
                    DialResult::Dropped,
                );
            } else if let Some(reply) =
                answer_lookup(&bytes[..length], |lookup| self.resolve(lookup, address))
            {
                let _ = socket.send_to(&reply, sender).await;
            }
        }
    }

    fn resolve(&self, lookup: Lookup, server: SocketAddr) -> Option<IpAddr> {
        if !lookup.is_for_address {
            self.record((&lookup.name, None), DialResult::LookedUp);
            return None;
        }
        let ip = self.names.lock().address_of(lookup.name)?;
        // The reply comes from loopback. A resolver that does not take it will dial nothing.
        if !server.ip().is_loopback() {
            let host = self.host((ip, 0).into());
            let is_own = rustix::system::uname()
                .nodename()
                .to_bytes()
                .eq_ignore_ascii_case(host.as_bytes());
            if !is_own && !self.lists(&host) {
                self.record((&host, None), DialResult::LookedUp);
            }
        }
        Some(ip)
    }

    fn host(&self, address: SocketAddr) -> String {
        self.names
            .lock()
            .host_at(address.ip(), |name| self.lists(name))
    }

    fn lists(&self, host: &str) -> bool {
        (self.replica.as_ref()).is_some_and(|(relay, _)| relay.lists_host(host))
    }

    fn link_at(&self, host: &str, port: u16) -> Option<Link> {
        self.replica.as_ref()?.0.link_at(host, port)
    }

    fn record_text(&self, address: &str, result: DialResult) {
        match address.parse() {
            Ok(address) => self.record((&self.host(address), Some(address.port())), result),
            Err(_) => self.record((address, None), result),
        }
    }

    fn record(&self, address: (&str, Option<u16>), result: DialResult) {
        if let Some((relay, process)) = &self.replica {
            relay.record_dial(*process, address, result);
        }
    }
}
