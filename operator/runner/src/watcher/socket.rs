//! A TCP socket as Linux describes it. The layouts are those of `sock_diag(7)`.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

/// The state `TCP_SYN_SENT`.
pub const CONNECTING: u8 = 2;
/// The state `TCP_LISTEN`.
pub const LISTENING: u8 = 10;
/// `AF_INET` and `AF_INET6`.
pub const FAMILIES: [u8; 2] = [2, 10];

const HEADER: usize = 16;
const SOCK_DIAG_BY_FAMILY: u16 = 20;
const NLMSG_DONE: u16 = 3;
const INET_DIAG_INFO: u16 = 2;
/// How long Linux waits for an answer before it repeats a SYN.
const FIRST_REPEAT: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, PartialEq)]
pub struct Socket {
    /// No other socket ever has the same.
    pub cookie: u64,
    pub local: SocketAddr,
    /// Its port is 0 after a blocking `connect` has failed.
    pub peer: SocketAddr,
    /// For one that is connecting, how long it has been at least.
    pub waited: Duration,
    /// For one that is closed, whether it has ever heard from its peer.
    pub was_answered: bool,
}

/// One datagram from the kernel.
#[derive(Default)]
pub struct Reply {
    pub sockets: Vec<Socket>,
    /// Whether a list ends here.
    pub is_last: bool,
}

/// Asks for a list of the sockets in one state.
pub fn request(family: u8, state: u8) -> Vec<u8> {
    const LENGTH: u32 = 72;
    const DUMP_REQUEST: u16 = 0x301;
    const TCP: u8 = 6;
    let mut bytes = Vec::from(LENGTH.to_ne_bytes());
    bytes.extend(SOCK_DIAG_BY_FAMILY.to_ne_bytes());
    bytes.extend(DUMP_REQUEST.to_ne_bytes());
    bytes.resize(HEADER, 0);
    bytes.extend([family, TCP, 0, 0]);
    bytes.extend((1_u32 << state).to_ne_bytes());
    bytes.resize(LENGTH as usize, 0);
    bytes
}

/// Gives nothing if the kernel has answered with an error.
pub fn parse(mut bytes: &[u8]) -> Option<Reply> {
    let mut reply = Reply::default();
    while !bytes.is_empty() {
        let length = u32::from_ne_bytes(field(bytes, 0)?) as usize;
        let body = bytes.get(HEADER..length)?;
        match u16::from_ne_bytes(field(bytes, 4)?) {
            SOCK_DIAG_BY_FAMILY => reply.sockets.push(socket(body)?),
            NLMSG_DONE if field(body, 0) == Some([0; 4]) => reply.is_last = true,
            _ => return None,
        }
        bytes = bytes.get(length.next_multiple_of(4)..).unwrap_or_default();
    }
    Some(reply)
}

/// From an `inet_diag_msg` and its attributes.
fn socket(body: &[u8]) -> Option<Socket> {
    let [family, _state, _timer, repeats] = field(body, 0)?;
    let address = |port, ip| {
        let ip = match family == FAMILIES[0] {
            true => IpAddr::from(field::<4>(body, ip)?),
            false => IpAddr::from(field::<16>(body, ip)?).to_canonical(),
        };
        Some(SocketAddr::new(ip, u16::from_be_bytes(field(body, port)?)))
    };
    let until_repeat = Duration::from_millis(u32::from_ne_bytes(field(body, 52)?).into());
    let info = attribute(body.get(72..)?, INET_DIAG_INFO);
    Some(Socket {
        cookie: u64::from_ne_bytes(field(body, 44)?),
        local: address(4, 8)?,
        peer: address(6, 24)?,
        waited: match repeats {
            0 => FIRST_REPEAT.saturating_sub(until_repeat),
            _ => FIRST_REPEAT,
        },
        was_answered: info.and_then(was_answered).unwrap_or(true),
    })
}

/// From a `tcp_info`. Aborting a connection clears its counts of bytes, but not its least round trip.
fn was_answered(info: &[u8]) -> Option<bool> {
    let (bytes_acked_and_received, min_rtt) = (field(info, 120)?, field(info, 148)?);
    Some(bytes_acked_and_received != [0; 16] || u32::from_ne_bytes(min_rtt) != u32::MAX)
}

fn attribute(mut bytes: &[u8], wanted: u16) -> Option<&[u8]> {
    loop {
        let length = usize::from(u16::from_ne_bytes(field(bytes, 0)?));
        let value = bytes.get(4..length)?;
        if u16::from_ne_bytes(field(bytes, 2)?) == wanted {
            return Some(value);
        }
        bytes = bytes.get(length.next_multiple_of(4)..)?;
    }
}

fn field<const N: usize>(bytes: &[u8], at: usize) -> Option<[u8; N]> {
    bytes.get(at..)?.first_chunk().copied()
}
