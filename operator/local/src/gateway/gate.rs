//! Keeps a process from the network until the run wants it.

use std::io;
use std::sync::{Arc, OnceLock};

use tokio::sync::watch;
use tokio::time::Instant;

/// The host's side. It begins closed, and dropping it then turns the process away for good.
#[derive(Default)]
pub struct Gate {
    is_open: watch::Sender<bool>,
    first_contact: Arc<OnceLock<Instant>>,
}

/// The gateway's side.
#[derive(Clone)]
pub struct Entrance {
    is_open: watch::Receiver<bool>,
    first_contact: Arc<OnceLock<Instant>>,
}

impl Gate {
    pub fn entrance(&self) -> Entrance {
        Entrance {
            is_open: self.is_open.subscribe(),
            first_contact: self.first_contact.clone(),
        }
    }

    pub fn open(&self) {
        self.is_open.send_replace(true);
    }

    /// When the process first turned to the network, if it has.
    pub fn first_contact(&self) -> Option<Instant> {
        self.first_contact.get().copied()
    }
}

impl Entrance {
    /// Waits until the gate is open.
    pub async fn pass(&mut self) -> io::Result<()> {
        self.first_contact.get_or_init(Instant::now);
        let opened = self.is_open.wait_for(|is_open| *is_open).await;
        opened.map(drop).map_err(io::Error::other)
    }
}
