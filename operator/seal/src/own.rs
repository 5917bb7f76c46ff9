//! The sockets that the guarded program has bound. It may talk to itself.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::call::Protocol;

/// The state of a TCP socket that listens, in the kernel's tables.
const LISTENING: &str = "0A";

/// What a guarded program has bound, shared between its guard and whoever dials it.
#[derive(Clone, Default)]
pub struct Listeners(Arc<Mutex<Own>>);

impl Listeners {
    pub(crate) fn lock(&self) -> MutexGuard<'_, Own> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Connects to the server that the program has asked this port for. No other program's is ever dialled.
    pub fn dial(&self, port: u16) -> io::Result<TcpStream> {
        let real = self
            .lock()
            .port(Protocol::Tcp, port)
            .ok_or(io::ErrorKind::ConnectionRefused)?;
        let loopback: [IpAddr; 2] = [Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()];
        TcpStream::connect(&loopback.map(|ip| SocketAddr::new(ip, real))[..])
    }
}

#[derive(Default)]
pub(crate) struct Own {
    inodes: BTreeSet<u64>,
    /// The port that it has got for each that it has asked for. For 0, that is not known.
    ports: BTreeMap<(Protocol, u16), u16>,
}

impl Own {
    /// `port` is the one that it has asked for, with the one that it gets.
    pub fn add(&mut self, inode: u64, port: Option<((Protocol, u16), u16)>) {
        self.inodes.insert(inode);
        self.ports.extend(port);
    }

    /// Where it really has this port, if it has. A bind may have failed, so the kernel is asked.
    pub fn port(&self, protocol: Protocol, port: u16) -> Option<u16> {
        let real = self.ports.get(&(protocol, port)).copied();
        let real = real.or(self.ports.contains_key(&(protocol, 0)).then_some(port))?;
        let (name, end) = (
            if protocol == Protocol::Tcp {
                "tcp"
            } else {
                "udp"
            },
            format!(":{real:04X}"),
        );
        let is_it = |row: &[&str]| match row {
            [_, local, _, state, _, _, _, _, _, inode, ..] => {
                local.ends_with(&end)
                    && (protocol == Protocol::Udp || *state == LISTENING)
                    && self.has(inode)
            }
            _ => false,
        };
        (any_row(name, is_it) || any_row(&format!("{name}6"), is_it)).then_some(real)
    }

    /// Either path may be relative.
    pub fn has_path(&self, path: &str) -> bool {
        let is_it = |row: &[&str]| match row {
            [_, _, _, _, _, _, inode, name @ ..] if !name.is_empty() && self.has(inode) => {
                let name = name.join(" ");
                let [bound, dialled] =
                    [&name, path].map(|one| Path::new(one.trim_start_matches("./")));
                bound.ends_with(dialled) || dialled.ends_with(bound)
            }
            _ => false,
        };
        any_row("unix", is_it)
    }

    fn has(&self, inode: &str) -> bool {
        inode
            .parse()
            .is_ok_and(|inode| self.inodes.contains(&inode))
    }
}

fn any_row(table: &str, is_it: impl Fn(&[&str]) -> bool) -> bool {
    let table = std::fs::read(format!("/proc/self/net/{table}")).unwrap_or_default();
    (String::from_utf8_lossy(&table).lines())
        .any(|row| is_it(&Vec::from_iter(row.split_whitespace())))
}
