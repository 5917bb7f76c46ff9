//! What all servers' modules share.

use std::collections::BTreeMap;

use collider_api::Broker;

/// The keys and values of a server's configuration file.
pub type Settings = BTreeMap<String, String>;

/// How to run a server's image.
#[derive(Clone, Debug, Default)]
pub struct Recipe {
    /// In place of the image's arguments, unless there are none.
    pub args: Vec<String>,
    /// Environment variables.
    pub env: Vec<(String, String)>,
    /// A configuration file's path and text.
    pub config: Option<(&'static str, String)>,
}

/// The sandbox's settings, with those of `broker.config` in their place.
pub(super) fn overridden(defaults: &[(&str, &str)], broker: &Broker) -> Settings {
    owned(defaults).chain(broker.config.clone()).collect()
}

pub(super) fn owned(pairs: &[(&str, &str)]) -> impl Iterator<Item = (String, String)> {
    (pairs.iter()).map(|(name, value)| ((*name).to_owned(), (*value).to_owned()))
}
