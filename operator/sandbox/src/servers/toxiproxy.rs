//! Toxiproxy.

use std::net::SocketAddr;

use super::recipe::{Recipe, owned};

/// The program and its image take the same. `api` is where it takes orders.
pub fn recipe(api: SocketAddr) -> Recipe {
    Recipe {
        args: vec![
            format!("-host={}", api.ip()),
            format!("-port={}", api.port()),
        ],
        env: owned(&[("LOG_LEVEL", "warn")]).collect(),
        config: None,
    }
}
