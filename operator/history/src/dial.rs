//! A consumer's attempts to reach what the spec does not list.

use serde::{Deserialize, Serialize};

use crate::ids::{MessageId, ProcessId};

/// One attempt. It is recorded once for each process and message.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Dial {
    /// Who made it.
    pub process: ProcessId,
    /// A host's name or address, or the path of a Unix socket.
    pub host: String,
    /// Its port, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub port: Option<u16>,
    /// The message that was being played, unless the process had not had any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<MessageId>,
    /// What came of it.
    pub result: DialResult,
}

/// What the run has made of an attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum DialResult {
    /// A stub has answered in HTTP.
    Http,
    /// The same, over TLS.
    Https,
    /// A stub has answered in SMTP.
    Smtp,
    /// It was asked to pass a call on, and the stub of that call's host has answered.
    Proxy,
    /// The connection was refused.
    Refused,
    /// The consumer sent nothing on it, so its protocol is not known.
    Unused,
    /// The consumer gave up TLS, as it does if it does not trust the run's authority.
    Distrusted,
    /// A datagram was dropped.
    Dropped,
    /// The name was looked up. That is all that a pod shows of a connection to an unusual port.
    LookedUp,
}

impl Dial {
    /// The host, with its port.
    pub fn address(&self) -> String {
        match self.port {
            Some(port) if self.host.contains(':') => format!("[{}]:{port}", self.host),
            Some(port) => format!("{}:{port}", self.host),
            None => self.host.clone(),
        }
    }

    /// What its stub is called, if it has one: the address, less a port that goes without saying.
    pub fn stub_name(&self) -> String {
        match self.port {
            Some(25 | 80 | 443 | 465 | 587) if self.host != "localhost" => self.host.clone(),
            _ => self.address(),
        }
    }
}
