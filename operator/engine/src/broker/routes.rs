//! Where the messages of a story go.

use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use collider_api::{ExperimentSpec, Message};

/// Where a message goes, or with wildcards in it, what a consumer reads.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Route {
    /// It is empty but on RabbitMQ.
    pub exchange: String,
    pub destination: String,
}

impl Route {
    pub fn of(message: &Message) -> Self {
        Self {
            exchange: message.exchange.clone().unwrap_or_default(),
            destination: message.destination.clone(),
        }
    }

    /// One with no exchange.
    pub fn to(destination: &str) -> Self {
        Self {
            exchange: String::new(),
            destination: destination.into(),
        }
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.exchange[..], &self.destination[..]) {
            ("", destination) => f.write_str(destination),
            (exchange, "") => write!(f, "the exchange {exchange}"),
            (exchange, key) => write!(f, "{key} on the exchange {exchange}"),
        }
    }
}

/// The route of each message, and which of them is under test.
#[derive(Default)]
pub struct Routes {
    given: Vec<Route>,
    /// They take the place of the given ones.
    found: OnceLock<Vec<Route>>,
    current: AtomicUsize,
}

impl Routes {
    pub fn of(spec: &ExperimentSpec) -> Self {
        Self {
            given: spec.story().iter().map(Route::of).collect(),
            found: OnceLock::new(),
            current: AtomicUsize::new(0),
        }
    }

    pub fn replace(&self, found: Vec<Route>) {
        let _ = self.found.set(found);
    }

    pub fn aim(&self, index: usize) {
        self.current.store(index, Ordering::Relaxed);
    }

    pub fn exchange(&self) -> &str {
        self.current().map_or("", |route| &route.exchange)
    }

    pub fn destination(&self) -> &str {
        self.current().map_or("", |route| &route.destination)
    }

    /// Those that are known.
    pub fn destinations(&self) -> impl Iterator<Item = &str> {
        let all = self.all().iter().map(|route| route.destination.as_str());
        all.filter(|destination| !destination.is_empty())
    }

    /// Whether a message has yet to get its destination.
    pub fn has_open(&self) -> bool {
        self.destinations().count() < self.given.len()
    }

    fn all(&self) -> &[Route] {
        self.found.get().unwrap_or(&self.given)
    }

    fn current(&self) -> Option<&Route> {
        self.all().get(self.current.load(Ordering::Relaxed))
    }
}
