//! Tells why RabbitMQ has turned a client away. Mostly it only closes the socket.

use std::collections::BTreeSet;

use crate::text_start;

/// The least `frame_max` that RabbitMQ takes since 4.1.
const LEAST_FRAME_MAX: u32 = 8192;
/// The most characters of a name that are kept.
const NAME: usize = 64;
/// The most settings that are remembered as accepted.
const MOST_ACCEPTED: usize = 256;

/// Something that a client proposes while it opens a connection, in the order that it does so.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Proposal {
    /// With the user, where the mechanism is `PLAIN`.
    Login(Option<String>),
    /// Only one that may be too small.
    FrameMax(u32),
    /// Only one other than `/`.
    VirtualHost(String),
}

impl Proposal {
    /// From the arguments of `connection.start-ok`.
    pub fn login(arguments: &[u8]) -> Self {
        let user = || {
            let (_properties, rest) = long(arguments)?;
            let (mechanism, rest) = short(rest)?;
            let user = long(rest)?.0.split(|byte| *byte == 0).nth(1)?;
            (mechanism == b"PLAIN").then(|| text_start(user, NAME))
        };
        Self::Login(user())
    }

    /// From those of `connection.tune-ok`.
    pub fn frame_max(arguments: &[u8]) -> Option<Self> {
        let size = u32::from_be_bytes(*arguments.get(2..)?.first_chunk()?);
        (1..LEAST_FRAME_MAX)
            .contains(&size)
            .then_some(Self::FrameMax(size))
    }

    /// From those of `connection.open`.
    pub fn virtual_host(arguments: &[u8]) -> Option<Self> {
        let (host, _) = short(arguments)?;
        (host != b"/").then(|| Self::VirtualHost(text_start(host, NAME)))
    }

    fn refusal(&self) -> String {
        match self {
            Self::Login(user) => format!(
                "RabbitMQ refused its login{}: give it $(BROKER_USER) and $(BROKER_PASSWORD), or \
                 put the login that it has built in under broker.user and broker.password",
                user.as_ref()
                    .map_or(String::new(), |u| format!(" as {u:?}"))
            ),
            Self::FrameMax(size) => format!(
                "RabbitMQ refused its frame_max of {size}, since 4.1 and later need \
                 {LEAST_FRAME_MAX}: upgrade the client (amqplib to 0.10.7), add \
                 ?frameMax={LEAST_FRAME_MAX} to amqplib's URL, or set broker.image to the RabbitMQ \
                 that you use"
            ),
            Self::VirtualHost(host) => {
                format!("RabbitMQ refused its virtual host {host:?}: the sandbox's is \"/\"")
            }
        }
    }
}

/// What has become of the proposals of all connections.
#[derive(Default)]
pub(super) struct Handshakes {
    accepted: BTreeSet<Proposal>,
    unanswered: Option<Proposal>,
}

impl Handshakes {
    pub fn accept(&mut self, proposals: Vec<Proposal>) {
        if self.accepted.len() < MOST_ACCEPTED {
            self.accepted.extend(proposals);
        }
    }

    /// A connection has ended with these still open. The broker stops at the first that it refuses.
    pub fn abandon(&mut self, proposals: Vec<Proposal>) {
        let new = proposals.into_iter().find(|p| !self.accepted.contains(p));
        self.unanswered = new.or(self.unanswered.take());
    }

    /// What works on another connection was not refused: a fault or an exit cut its handshake short.
    pub fn refusal(&self) -> Option<String> {
        let last = self.unanswered.as_ref()?;
        (!self.accepted.contains(last)).then(|| last.refusal())
    }
}

fn short(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (len, rest) = bytes.split_first()?;
    rest.split_at_checked(usize::from(*len))
}

fn long(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (len, rest) = bytes.split_first_chunk()?;
    rest.split_at_checked(u32::from_be_bytes(*len) as usize)
}
