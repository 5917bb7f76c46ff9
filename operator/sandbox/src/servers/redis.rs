//! Redis and Valkey, as a broker.

use collider_api::Broker;
use collider_api::sandbox::Login;

use super::recipe::{Recipe, overridden};

const CONFIG_PATH: &str = "/etc/collider/redis.conf";

const DEFAULTS: &[(&str, &str)] = &[
    ("protected-mode", "no"),
    // It saves when it is stopped, and so keeps its queues through a restart.
    ("save", "86400 1"),
    // It would else wait for the engine, which follows it as a replica.
    ("shutdown-timeout", "0"),
];

/// The configuration file, with the settings that say where it listens and keeps its data.
pub fn config(broker: &Broker, login: &Login, place: &[(&str, &str)]) -> String {
    let [user, password, rule] = [
        &login.user,
        &login.password,
        &format!(">{}", login.password),
    ]
    .map(|text| quoted(text));
    let account = format!("{user} on {rule} ~* &* +@all");
    let mut own = [DEFAULTS, place].concat();
    if broker.has_login() {
        own.push(("requirepass", &password));
        own.extend((login.user != "default").then_some(("user", &account[..])));
    }
    let settings = overridden(&own, broker).into_iter();
    String::from_iter(settings.map(|(key, value)| format!("{key} {value}\n")))
}

fn quoted(text: &str) -> String {
    let escaped = String::from_iter(text.bytes().map(|byte| format!("\\x{byte:02x}")));
    format!("\"{escaped}\"")
}

/// The image takes a configuration file as its only argument.
pub fn recipe(broker: &Broker, login: &Login) -> Recipe {
    let (server, port) = (broker.kind.server(), broker.kind.port().to_string());
    let place = [("port", &port[..]), ("dir", server.folders[0])];
    Recipe {
        args: vec![CONFIG_PATH.into()],
        env: Vec::new(),
        config: Some((CONFIG_PATH, config(broker, login, &place))),
    }
}
