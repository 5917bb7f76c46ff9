//! Decides which sockets are attempts that have failed.
//!
//! A refused socket is soon closed. One whose packets are dropped may stay open for minutes, so it
//! counts once two lists in a row have shown it connecting.

use std::collections::BTreeMap;
use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::{Duration, Instant};

use super::socket::Socket;

/// A connection that was not made.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Attempt {
    /// Its port is 0 if that is not known.
    pub peer: SocketAddr,
    /// How long ago it began.
    pub age: Duration,
}

impl Attempt {
    /// Reads what `Display` has written.
    pub fn parse(line: &str) -> Option<Self> {
        let (peer, millis) = line.split_once(' ')?;
        Some(Self {
            peer: peer.parse().ok()?,
            age: Duration::from_millis(millis.parse().ok()?),
        })
    }

    /// Whether it went to one of the two addresses of `localhost`, on its way to the other.
    /// A client that dials `::1` in vain goes on to `127.0.0.1`, so with no port only that one counts.
    pub fn is_fallback(&self, listening: &[Socket]) -> bool {
        let serves = |Socket { local, .. }: &Socket| {
            local.port() == self.peer.port()
                && (is_localhost(local.ip()) || local.ip().is_unspecified())
        };
        self.peer == (Ipv6Addr::LOCALHOST, 0).into()
            || (is_localhost(self.peer.ip()) && listening.iter().any(serves))
    }
}

impl fmt::Display for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.peer, self.age.as_millis())
    }
}

fn is_localhost(ip: IpAddr) -> bool {
    ip == Ipv4Addr::LOCALHOST || ip == Ipv6Addr::LOCALHOST
}

/// Gives each attempt once.
#[derive(Default)]
pub struct Attempts {
    /// The sockets that have been seen connecting and are not closed yet, by their cookies.
    open: BTreeMap<u64, Seen>,
}

struct Seen {
    peer: SocketAddr,
    began: Instant,
    is_given: bool,
}

impl Seen {
    fn give(&mut self, now: Instant) -> Option<Attempt> {
        let (peer, age) = (self.peer, now - self.began);
        (!std::mem::replace(&mut self.is_given, true)).then_some(Attempt { peer, age })
    }
}

impl Attempts {
    pub fn handle_connecting(&mut self, sockets: &[Socket], now: Instant) -> Vec<Attempt> {
        let mut failed = Vec::new();
        for socket in sockets {
            (self.open.entry(socket.cookie))
                .and_modify(|seen| failed.extend(seen.give(now)))
                .or_insert(Seen {
                    peer: socket.peer,
                    began: now.checked_sub(socket.waited).unwrap_or(now),
                    is_given: false,
                });
        }
        failed
    }

    pub fn handle_closed(&mut self, sockets: &[Socket], now: Instant) -> Vec<Attempt> {
        let failure = |socket: &Socket| {
            let mut seen = self.open.remove(&socket.cookie).unwrap_or(Seen {
                peer: socket.peer,
                began: now,
                is_given: false,
            });
            let has_failed = !socket.was_answered && !seen.peer.ip().is_unspecified();
            seen.give(now).filter(|_| has_failed)
        };
        sockets.iter().filter_map(failure).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn socket(cookie: u64, address: &str, was_answered: bool) -> Socket {
        Socket {
            cookie,
            local: address.parse().unwrap(),
            peer: address.parse().unwrap(),
            waited: Duration::from_millis(30),
            was_answered,
        }
    }

    #[test]
    fn each_failure_is_given_once_with_its_port_and_its_age() {
        let (mut attempts, start) = (Attempts::default(), Instant::now());
        let later = start + Duration::from_millis(200);
        let lines = |all: Vec<Attempt>| Vec::from_iter(all.iter().map(Attempt::to_string));
        let connecting = [1, 2, 3].map(|n| socket(n, &format!("192.0.2.{n}:80"), true));
        assert_eq!(attempts.handle_connecting(&connecting, start), []);
        let dropped = attempts.handle_connecting(&connecting[..1], later);
        assert_eq!(lines(dropped), ["192.0.2.1:80 230"]);
        let closed = [
            socket(1, "192.0.2.1:80", false),
            socket(2, "192.0.2.2:0", false),
            socket(3, "192.0.2.3:80", true),
            socket(4, "0.0.0.0:0", false),
            socket(5, "127.0.0.1:6379", false),
        ];
        let refused = attempts.handle_closed(&closed, later);
        assert_eq!(lines(refused), ["192.0.2.2:80 230", "127.0.0.1:6379 0"]);
    }

    #[test]
    fn trying_both_addresses_of_localhost_is_no_failure() {
        let listening = ["0.0.0.0:8080", "127.0.0.2:81"].map(|one| socket(0, one, true));
        for (peer, expected) in [
            ("[::1]:8080", true),
            ("[::1]:0", true),
            ("[::1]:6379", false),
            ("127.0.0.1:0", false),
            ("127.0.0.1:81", false),
            ("192.0.2.1:8080", false),
        ] {
            let attempt = Attempt::parse(&format!("{peer} 0")).unwrap();
            assert_eq!(attempt.is_fallback(&listening), expected, "{peer}");
        }
    }
}
