//! The ways from a consumer to its servers.

use std::fmt;
use std::sync::Arc;

use collider_wire::Dialect;
use parking_lot::Mutex;

/// A server that consumers reach through the relay.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Link {
    /// The broker.
    Broker,
    /// The database.
    Database,
    /// One port of a companion.
    Companion {
        /// The companion's name.
        name: String,
        /// The port that the spec lists.
        port: u16,
    },
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Broker => f.write_str("the broker"),
            Self::Database => f.write_str("the database"),
            Self::Companion { name, port } => write!(f, "port {port} of the companion {name}"),
        }
    }
}

/// A dialect that the relay feeds and a server's client consults.
pub type SharedDialect = Arc<Mutex<dyn Dialect>>;
