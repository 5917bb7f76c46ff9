//! The official `rabbitmq` image.

use k8s_openapi::api::core::v1::Container;

use super::{CONFIG, DATA, Server};
use crate::sandbox::{
    Site,
    pod::{config, literal, mount, mount_file, resources, restricted},
};

const DEFAULTS: &[(&str, &str)] = &[
    ("loopback_users.guest", "false"),
    // RabbitMQ 4.3 refuses these, and Celery and other older clients use them.
    (
        "deprecated_features.permit.transient_nonexcl_queues",
        "true",
    ),
    ("deprecated_features.permit.global_qos", "true"),
    ("deprecated_features.permit.queue_master_locator", "true"),
];

/// Two schedulers that sleep when idle, in place of one for each of the node's cores, spinning.
const ERLANG_FLAGS: &str = "+S 2:2 +sbwt none +sbwtdcpu none +sbwtdio none";

pub fn server(site: &Site) -> Server {
    let login = &site.addresses.broker_login;
    let container = Container {
        image: Some(site.settings.rabbitmq_image.clone()),
        env: Some(vec![
            literal("RABBITMQ_DEFAULT_USER", &login.user),
            literal("RABBITMQ_DEFAULT_PASS", &login.password),
            literal("RABBITMQ_NODENAME", "rabbit@localhost"),
            literal("RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS", ERLANG_FLAGS),
            // Erlang otherwise sizes its port table by the limit on open files, which can be a billion.
            literal("ERL_MAX_PORTS", "4096"),
        ]),
        resources: resources(&site.spec.broker.resources, "50m", "160Mi"),
        security_context: Some(restricted(999)),
        volume_mounts: Some(vec![
            mount(DATA, "/var/lib/rabbitmq"),
            mount_file(CONFIG, "/etc/rabbitmq/conf.d/90-collider.conf"),
        ]),
        ..Container::default()
    };
    let lines = config(DEFAULTS, site)
        .into_iter()
        .map(|(key, value)| format!("{key} = {value}\n"));
    Server {
        container,
        config: Some(lines.collect()),
    }
}
