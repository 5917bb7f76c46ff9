//! Where the messages of a story go.

use std::sync::atomic::{AtomicUsize, Ordering};

use collider_api::ExperimentSpec;

/// The exchange and the destination of each message, and which of them is under test.
pub struct Routes {
    all: Vec<(String, String)>,
    current: AtomicUsize,
}

impl Routes {
    pub fn of(spec: &ExperimentSpec) -> Self {
        let routes = spec.story().iter().map(|one| {
            let exchange = one.exchange.clone().unwrap_or_default();
            (exchange, one.destination.clone())
        });
        Self {
            all: routes.collect(),
            current: AtomicUsize::new(0),
        }
    }

    pub fn aim(&self, index: usize) {
        self.current.store(index, Ordering::Relaxed);
    }

    pub fn exchange(&self) -> &str {
        self.current().map_or("", |route| &route.0)
    }

    pub fn destination(&self) -> &str {
        self.current().map_or("", |route| &route.1)
    }

    pub fn destinations(&self) -> impl Iterator<Item = &str> {
        self.all.iter().map(|route| route.1.as_str())
    }

    fn current(&self) -> Option<&(String, String)> {
        self.all.get(self.current.load(Ordering::Relaxed))
    }
}
