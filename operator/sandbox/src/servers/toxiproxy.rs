//! Toxiproxy.

use std::net::SocketAddr;

use super::recipe::{Recipe, owned};

/// The default image.
pub const IMAGE: &str = "ghcr.io/shopify/toxiproxy:2.12.0";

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
