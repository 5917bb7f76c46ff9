//! One call that the filter has stopped: its addresses, and its socket.

use std::fs::File;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::{FileExt, MetadataExt};

use rustix::net::{AddressFamily, SocketFlags, SocketType, socket_with, sockopt};
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

use crate::kernel::Filter;

/// The most parts of one message, and messages of one call, that the kernel takes.
const MOST: u64 = 1024;

pub struct Call<'a> {
    pub filter: &'a Filter,
    pub raw: libc::seccomp_notif,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Address {
    /// It names nothing outside the kernel.
    None,
    /// An IPv4 address reads as that, in a socket of either family.
    Internet(SocketAddr),
    /// A path, or `@` and an abstract name.
    Unix(String),
    /// Of this family.
    Other(u16),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Protocol {
    Tcp,
    Udp,
    Other,
}

impl Call<'_> {
    pub fn number(&self) -> libc::c_long {
        self.raw.data.nr.into()
    }

    /// Each address that it names.
    pub fn addresses(&self) -> io::Result<Vec<Address>> {
        let (memory, arguments) = (File::open(self.path("mem"))?, self.raw.data.args);
        let of_message = |index: u64| {
            let at = arguments[1].wrapping_add(index * size_of::<libc::mmsghdr>() as u64);
            words(&memory, at).map(|[name, length]| (name, length))
        };
        let places = match self.number() {
            libc::SYS_sendmsg => vec![of_message(0)?],
            libc::SYS_sendmmsg => (0..arguments[2].min(MOST))
                .map(of_message)
                .collect::<Result<_, _>>()?,
            libc::SYS_sendto => vec![(arguments[4], arguments[5])],
            _ => vec![(arguments[1], arguments[2])],
        };
        let named = places.into_iter().filter(|(at, _)| *at != 0);
        let read = |(at, length): (u64, u64)| {
            let mut bytes =
                vec![0; (length as u32 as usize).min(size_of::<libc::sockaddr_storage>())];
            memory.read_exact_at(&mut bytes, at)?;
            Ok(Address::parse(&bytes))
        };
        named.map(read).collect()
    }

    /// What it would return if it had sent all.
    pub fn amount(&self) -> io::Result<u64> {
        let arguments = self.raw.data.args;
        if self.number() != libc::SYS_sendmsg {
            return Ok(arguments[2]);
        }
        let memory = File::open(self.path("mem"))?;
        let [parts, count] = words(&memory, arguments[1].wrapping_add(16))?;
        (0..count.min(MOST)).try_fold(0, |sum: u64, index| {
            let [_, length] = words(&memory, parts.wrapping_add(index * 16))?;
            Ok(sum.saturating_add(length))
        })
    }

    /// Whether it would open a connection with its first bytes.
    pub fn is_fast_open(&self) -> bool {
        let index = if self.number() == libc::SYS_sendmsg {
            2
        } else {
            3
        };
        self.raw.data.args[index] & libc::MSG_FASTOPEN as u64 != 0
    }

    /// That of its socket, and whether that is for IPv6.
    pub fn protocol(&self) -> io::Result<(Protocol, bool)> {
        let mut name = [0; 32];
        let length = rustix::fs::getxattr(self.file("fd"), "system.sockprotoname", &mut name[..])?;
        let name = String::from_utf8_lossy(&name[..length]);
        let protocol = match name.trim_end_matches('\0').trim_end_matches("v6") {
            "TCP" | "MPTCP" => Protocol::Tcp,
            "UDP" => Protocol::Udp,
            _ => Protocol::Other,
        };
        Ok((protocol, name.contains("v6")))
    }

    /// What the kernel's tables know its socket by.
    pub fn inode(&self) -> io::Result<u64> {
        Ok(std::fs::metadata(self.file("fd"))?.ino())
    }

    /// Its socket. A container may forbid taking that, and there the caller gets a new one, which
    /// lacks the old one's options.
    pub fn socket(&self) -> io::Result<OwnedFd> {
        let number = self.raw.data.args[0] as u32;
        let process = Pid::from_raw(field(&self.path("status"), "Tgid:", 10)?.cast_signed());
        let process = pidfd_open(process.ok_or(io::ErrorKind::NotFound)?, PidfdFlags::empty());
        let own = |process| pidfd_getfd(process, number.cast_signed(), PidfdGetfdFlags::empty());
        if let Ok(socket) = process.and_then(own) {
            return Ok(socket);
        }
        let (flags, (protocol, is_v6)) =
            (field(&self.file("fdinfo"), "flags:", 8)?, self.protocol()?);
        let family = if is_v6 {
            AddressFamily::INET6
        } else {
            AddressFamily::INET
        };
        let kind = if protocol == Protocol::Tcp {
            SocketType::STREAM
        } else {
            SocketType::DGRAM
        };
        let options = SocketFlags::from_bits_retain(flags) & SocketFlags::NONBLOCK;
        let socket = socket_with(family, kind, options | SocketFlags::CLOEXEC, None)?;
        if protocol == Protocol::Tcp {
            sockopt::set_tcp_nodelay(&socket, true)?;
        }
        let flags = flags & libc::O_CLOEXEC as u32;
        (self.filter).replace(self.raw.id, number, socket.as_fd(), flags)?;
        Ok(socket)
    }

    fn path(&self, name: &str) -> String {
        format!("/proc/{}/{name}", self.raw.pid)
    }

    fn file(&self, folder: &str) -> String {
        self.path(&format!("{folder}/{}", self.raw.data.args[0] as u32))
    }
}

impl Address {
    fn parse(bytes: &[u8]) -> Self {
        let Some((family, rest)) = bytes.split_first_chunk() else {
            return Self::None;
        };
        let family = u16::from_ne_bytes(*family);
        let internet = |ip: Option<IpAddr>| {
            let port = u16::from_be_bytes(*rest.first_chunk()?);
            Some(Self::Internet((ip?.to_canonical(), port).into()))
        };
        let v4 = || Some(IpAddr::from(*rest.get(2..)?.first_chunk::<4>()?));
        let v6 = || Some(IpAddr::from(*rest.get(6..)?.first_chunk::<16>()?));
        let known = match (family.into(), rest) {
            (libc::AF_UNSPEC | libc::AF_NETLINK, _) => Some(Self::None),
            (libc::AF_INET, _) => internet(v4()),
            (libc::AF_INET6, _) => internet(v6()),
            (libc::AF_UNIX, [0, name @ ..]) => {
                let name = String::from_utf8_lossy(name).replace('\0', "@");
                Some(Self::Unix(format!("@{name}")))
            }
            (libc::AF_UNIX, path) => (path.split(|byte| *byte == 0).next())
                .map(|path| Self::Unix(String::from_utf8_lossy(path).into())),
            _ => None,
        };
        known.unwrap_or(Self::Other(family))
    }
}

/// Two words of the caller's memory.
fn words(memory: &File, at: u64) -> io::Result<[u64; 2]> {
    let mut words = [[0; 8]; 2];
    memory.read_exact_at(words.as_flattened_mut(), at)?;
    Ok(words.map(u64::from_ne_bytes))
}

/// The number that follows `name` on a line of a file in `/proc`.
fn field(path: &str, name: &str, radix: u32) -> io::Result<u32> {
    let text = std::fs::read(path)?;
    let text = String::from_utf8_lossy(&text);
    let value = text.lines().find_map(|line| line.strip_prefix(name));
    u32::from_str_radix(value.unwrap_or_default().trim(), radix).map_err(io::Error::other)
}

#[test]
fn an_address_is_read_whatever_its_length() {
    let of =
        |family: i32, rest: &[u8]| Address::parse(&[&(family as u16).to_ne_bytes(), rest].concat());
    let web = Address::Internet(([10, 0, 0, 7], 443).into());
    assert_eq!(of(libc::AF_INET, &[1, 187, 10, 0, 0, 7, 0, 0]), web);
    let mapped = [&[1, 187][..], &[0; 14], &[255, 255, 10, 0, 0, 7]].concat();
    assert_eq!(of(libc::AF_INET6, &mapped), web);
    assert_eq!(of(libc::AF_INET, &[1, 187, 10]), Address::Other(2));
    assert_eq!(of(libc::AF_UNIX, b"/a\0junk"), Address::Unix("/a".into()));
    assert_eq!(of(libc::AF_UNIX, b"\0bus\0"), Address::Unix("@bus@".into()));
    assert_eq!(Address::parse(&[1]), Address::None);
}
