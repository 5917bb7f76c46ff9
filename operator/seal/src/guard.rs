//! Decides each call that names an address.

use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener, UdpSocket};
use std::os::fd::{AsFd, OwnedFd};
use std::process::{Child, Command};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;
use rustix::net::{AddressFamily, bind, connect, getpeername, getsockname, sockopt};

use crate::call::{Address, Call, Protocol};
use crate::channel::{Answer, Channel, Message};
use crate::kernel::{Filter, Reply};
use crate::own::Listeners;
use crate::{NAME_SERVER, OWN_ADDRESS};

const DNS: u16 = 53;
/// How many addresses get a socket of the guard's, for each protocol.
const MOST_ADDRESSES: usize = 512;
const REFUSED: Reply = Reply::Fail(Errno::CONNREFUSED);
/// The C library asks these who the user is.
const USER_DATABASES: [&str; 2] = ["/run/systemd/userdb/", "/var/lib/sss/pipes/nss"];
/// It tries these for names and for the log, and does without them.
const SYSTEM: [&str; 5] = [
    "/nscd/",
    "/run/systemd/",
    "/avahi-daemon/",
    "/run/dbus/",
    "/dev/log",
];

struct Guard {
    channel: Channel,
    /// Whether the program is on the machine's network, and not on one of its own.
    shares_network: bool,
    own: Listeners,
    /// Where the datagrams for each address go.
    sinks: BTreeMap<SocketAddr, SocketAddr>,
    /// What takes the connections to each address, with its own address.
    listeners: BTreeMap<SocketAddr, (TcpListener, SocketAddr)>,
}

/// Starts a command behind the guard, which runs on a thread of this process, and notes in `own` what the command binds.
pub fn spawn_guarded(
    command: &mut Command,
    channel: Channel,
    shares_network: bool,
    own: Listeners,
) -> io::Result<Child> {
    // A filter is for one thread and what it starts, so the guard itself stays free.
    let filtered = || io::Result::Ok((Filter::install()?, command.spawn()?));
    let started = std::thread::scope(|scope| scope.spawn(filtered).join());
    let (filter, child) = started.map_err(|_| io::ErrorKind::Other)??;
    let mut guard = Guard {
        channel,
        shares_network,
        own,
        sinks: BTreeMap::new(),
        listeners: BTreeMap::new(),
    };
    std::thread::spawn(move || guard.serve(&filter));
    Ok(child)
}

impl Guard {
    fn serve(&mut self, filter: &Filter) {
        loop {
            let mut waiting = [PollFd::new(filter, PollFlags::IN)];
            if poll(&mut waiting, None).is_ok() && !waiting[0].revents().contains(PollFlags::IN) {
                return;
            }
            // The caller may have been killed since.
            let Ok(raw) = filter.receive() else { continue };
            let reply = self.decide(&Call { filter, raw }).unwrap_or_else(|error| {
                Reply::Fail(Errno::from_io_error(&error).unwrap_or(Errno::CONNREFUSED))
            });
            let _ = filter.reply(raw.id, reply);
        }
    }

    fn decide(&mut self, call: &Call) -> io::Result<Reply> {
        let addresses = call.addresses().inspect_err(|error| {
            if error.kind() == io::ErrorKind::PermissionDenied {
                self.channel.ask(&Message::Unreadable, None);
            }
        });
        for address in addresses? {
            let reply = match (call.number(), address) {
                (_, Address::None) => Reply::Proceed,
                (libc::SYS_bind, address) => self.bind(call, address)?,
                (_, Address::Unix(path)) if self.may_use(&path) => Reply::Proceed,
                (_, Address::Unix(path)) if SYSTEM.iter().any(|part| path.contains(part)) => {
                    Reply::Fail(Errno::NOENT)
                }
                (libc::SYS_connect, Address::Unix(path)) => self.refuse(path),
                (_, Address::Unix(path)) => self.discard(call, path)?,
                (_, Address::Other(family)) => {
                    self.refuse(format!("an address of family {family}"))
                }
                (number, Address::Internet(address)) => match (number, call.protocol()?.0) {
                    (libc::SYS_connect, Protocol::Tcp) => self.connect(call, address)?,
                    (_, Protocol::Tcp) if call.is_fast_open() => Reply::Fail(Errno::OPNOTSUPP),
                    (_, Protocol::Tcp) => Reply::Proceed,
                    (_, Protocol::Udp) => self.datagram(call, address)?,
                    (_, Protocol::Other) => self.refuse(address.to_string()),
                },
            };
            if !matches!(reply, Reply::Proceed) {
                return Ok(reply);
            }
        }
        Ok(Reply::Proceed)
    }

    /// On a shared network a server gets a free port of loopback, so that replicas do not clash.
    fn bind(&mut self, call: &Call, address: Address) -> io::Result<Reply> {
        let (protocol, port) = match address {
            Address::Internet(address) => (call.protocol()?.0, address.port()),
            _ => {
                self.own.lock().add(call.inode()?, None);
                return Ok(Reply::Proceed);
            }
        };
        if !self.shares_network || protocol != Protocol::Tcp || port == 0 {
            self.own
                .lock()
                .add(call.inode()?, Some(((protocol, port), port)));
            return Ok(Reply::Proceed);
        }
        let socket = call.socket()?;
        bind(&socket, &as_seen_by(&socket, loopback(0))?)?;
        self.own
            .lock()
            .add(call.inode()?, Some(((protocol, port), port_of(&socket)?)));
        Ok(Reply::Return(0))
    }

    fn connect(&mut self, call: &Call, address: SocketAddr) -> io::Result<Reply> {
        // A program may ask a connection for its peer and dial that again, as pgx does to cancel a query.
        let mut taken = self.listeners.iter();
        let address = taken
            .find(|(_, one)| one.1 == address)
            .map_or(address, |one| *one.0);
        let own = self.own_port(Protocol::Tcp, address);
        let is_own = own.is_some();
        match (
            self.channel.ask(&Message::Dials { address, is_own }, None),
            own,
        ) {
            (Answer::Refuse, _) => Ok(REFUSED),
            (Answer::Pass, Some(port)) if port != address.port() => {
                lead(&call.socket()?, loopback(port))
            }
            (Answer::Pass, _) => Ok(Reply::Proceed),
            (Answer::Take, _) => {
                let socket = call.socket()?;
                // Some programs connect again to learn how the first call has ended.
                if getpeername(&socket).is_ok() {
                    return Ok(Reply::Fail(Errno::ISCONN));
                }
                if !self.listeners.contains_key(&address) && self.listeners.len() < MOST_ADDRESSES {
                    let listener = TcpListener::bind(loopback(0))?;
                    let here = listener.local_addr()?;
                    self.listeners.insert(address, (listener, here));
                }
                let Some((listener, here)) = self.listeners.get(&address) else {
                    return Ok(self.refuse(address.to_string()));
                };
                lead(&socket, *here)?;
                loop {
                    let (far_end, peer) = listener.accept()?;
                    if peer.port() == port_of(&socket)? {
                        self.channel.ask(&Message::Connected, Some(far_end.as_fd()));
                        return Ok(Reply::Return(0));
                    }
                }
            }
        }
    }

    /// To connect sends nothing, and resolvers do it just to sort addresses. So the run gets a socket,
    /// and sees whether anything comes.
    fn datagram(&mut self, call: &Call, address: SocketAddr) -> io::Result<Reply> {
        if self.own_port(Protocol::Udp, address).is_some() {
            return Ok(Reply::Proceed);
        }
        let is_name_server = !self.shares_network && address == (NAME_SERVER, DNS).into();
        if call.number() != libc::SYS_connect && !is_name_server {
            return self.discard(call, address.to_string());
        }
        let here = match self.sinks.get(&address) {
            Some(here) => *here,
            None if self.sinks.len() >= MOST_ADDRESSES => return Ok(REFUSED),
            None => {
                // Some resolvers take a reply only from the address that they have asked.
                let sink = UdpSocket::bind(match address.ip() {
                    _ if is_name_server => address,
                    IpAddr::V4(ip) if ip.is_loopback() => (ip, 0).into(),
                    _ => loopback(0),
                })?;
                self.channel
                    .ask(&Message::Datagrams(address), Some(sink.as_fd()));
                *self.sinks.entry(address).or_insert(sink.local_addr()?)
            }
        };
        match is_name_server {
            true => Ok(Reply::Proceed),
            false => lead(&call.socket()?, here),
        }
    }

    fn own_port(&self, protocol: Protocol, address: SocketAddr) -> Option<u16> {
        let ip = address.ip();
        let is_here =
            ip.is_loopback() || ip.is_unspecified() || (ip == OWN_ADDRESS && !self.shares_network);
        is_here.then(|| self.own.lock().port(protocol, address.port()))?
    }

    fn may_use(&self, path: &str) -> bool {
        USER_DATABASES.iter().any(|start| path.starts_with(start)) || self.own.lock().has_path(path)
    }

    fn refuse(&self, address: String) -> Reply {
        self.channel.ask(&Message::Refused(address), None);
        REFUSED
    }

    fn discard(&self, call: &Call, address: String) -> io::Result<Reply> {
        self.channel.ask(&Message::Dropped(address), None);
        Ok(Reply::Return(call.amount()?))
    }
}

/// Connects a socket to an address of loopback, which has taken the connection when the call returns.
fn lead(socket: &OwnedFd, to: SocketAddr) -> io::Result<Reply> {
    match connect(socket, &as_seen_by(socket, to)?) {
        Ok(()) => Ok(Reply::Return(0)),
        Err(Errno::INPROGRESS) => Ok(Reply::Fail(Errno::INPROGRESS)),
        Err(error) => Err(error.into()),
    }
}

fn loopback(port: u16) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, port).into()
}

/// An IPv4 address, as a socket of either family takes it.
fn as_seen_by(socket: &OwnedFd, address: SocketAddr) -> io::Result<SocketAddr> {
    let _ = sockopt::set_ipv6_v6only(socket, false);
    Ok(match (sockopt::socket_domain(socket)?, address.ip()) {
        (AddressFamily::INET6, IpAddr::V4(ip)) => (ip.to_ipv6_mapped(), address.port()).into(),
        _ => address,
    })
}

fn port_of(socket: &OwnedFd) -> io::Result<u16> {
    Ok(SocketAddr::try_from(getsockname(socket)?)?.port())
}
