//! RabbitMQ.

use collider_api::Broker;
use collider_api::sandbox::Login;

use super::recipe::{Recipe, overridden, owned};

const DEFAULTS: &[(&str, &str)] = &[("loopback_users.guest", "false")];

/// RabbitMQ 4.3 refuses these, and Celery and other older clients use them.
const DEPRECATED: [&str; 3] = [
    "transient_nonexcl_queues",
    "global_qos",
    "queue_master_locator",
];
/// A version before 3.13 does not boot with such a key in its file.
const PERMIT: &str = "deprecated_features.permit.";

/// Two schedulers that sleep when idle, in place of one for each of the node's cores, spinning.
const SCHEDULERS: &str = "+S 2:2 +sbwt none +sbwtdcpu none +sbwtdio none";

/// The flags of the Erlang machine. Every version takes the permissions in this form.
pub fn erlang_flags() -> String {
    let permitted = DEPRECATED
        .map(|feature| format!("{feature}=>true"))
        .join(",");
    format!("{SCHEDULERS} -rabbit permit_deprecated_features #{{{permitted}}}")
}

/// The text of `rabbitmq.conf`, with any settings that say where it listens.
pub fn config(broker: &Broker, listen: &[(&str, &str)]) -> String {
    let mut settings = overridden(&[DEFAULTS, listen].concat(), broker);
    // One permission in the file replaces all of those in the flags.
    if settings.keys().any(|key| key.starts_with(PERMIT)) {
        for feature in DEPRECATED {
            (settings.entry(format!("{PERMIT}{feature}"))).or_insert("true".into());
        }
    }
    let lines = settings
        .iter()
        .map(|(key, value)| format!("{key} = {value}\n"));
    lines.collect()
}

/// The variables that the server reads, wherever it runs.
pub fn variables(login: &Login) -> Vec<(String, String)> {
    owned(&[
        ("RABBITMQ_DEFAULT_USER", &login.user),
        ("RABBITMQ_DEFAULT_PASS", &login.password),
        ("RABBITMQ_NODENAME", "rabbit@localhost"),
        ("RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS", &erlang_flags()),
        // Schedulers that are bound to cores wait for each other on a busy machine.
        ("RABBITMQ_SCHEDULER_BIND_TYPE", "u"),
        // Erlang otherwise sizes its port table by the limit on open files, which can be a billion.
        ("ERL_MAX_PORTS", "4096"),
    ])
    .collect()
}

/// Its configuration goes beside the image's own.
pub fn recipe(broker: &Broker, login: &Login) -> Recipe {
    Recipe {
        args: Vec::new(),
        env: variables(login),
        config: Some(("/etc/rabbitmq/conf.d/90-collider.conf", config(broker, &[]))),
    }
}
