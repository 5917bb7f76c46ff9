//! NATS, with JetStream.

use collider_api::Broker;

use super::recipe::{Recipe, overridden};

const DATA: &str = collider_api::BrokerKind::Nats.server().folders[0];
const CONFIG_PATH: &str = "/etc/collider/nats.conf";

/// The configuration file, with the settings that say where it listens.
pub fn config(broker: &Broker, listen: &[(&str, &str)]) -> String {
    let largest = super::MESSAGE.to_string();
    let own = [listen, &[("max_payload", &largest)]].concat();
    let settings = overridden(&own, broker).into_iter();
    let lines = settings.map(|(key, value)| format!("{key}: {value}\n"));
    lines.collect()
}

/// The image's own configuration is replaced: it has a cluster block, with which JetStream does not
/// start alone.
pub fn recipe(broker: &Broker) -> Recipe {
    let port = broker.kind.port().to_string();
    let args = ["-js", "-sd", DATA, "-c", CONFIG_PATH];
    Recipe {
        args: args.map(Into::into).into(),
        env: Vec::new(),
        config: Some((CONFIG_PATH, config(broker, &[("port", &port)]))),
    }
}
