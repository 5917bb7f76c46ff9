//! The official `nats` image.

use k8s_openapi::api::core::v1::Container;

use super::{CONFIG, DATA, Server};
use crate::sandbox::{
    Site,
    pod::{NON_ROOT, config, mount, mount_file, resources, restricted},
};

const CONFIG_PATH: &str = "/etc/collider/nats.conf";

pub fn server(site: &Site) -> Server {
    let container = Container {
        image: Some(site.settings.nats_image.clone()),
        // The image's own configuration has a cluster block, with which JetStream does not start alone.
        args: Some(
            ["-js", "-sd", "/data", "-c", CONFIG_PATH]
                .map(Into::into)
                .into(),
        ),
        resources: resources(&site.spec.broker.resources, "25m", "32Mi"),
        security_context: Some(restricted(NON_ROOT)),
        volume_mounts: Some(vec![mount(DATA, "/data"), mount_file(CONFIG, CONFIG_PATH)]),
        ..Container::default()
    };
    let port = site.spec.broker.kind.port().to_string();
    let lines = config(&[("port", &port)], site)
        .into_iter()
        .map(|(key, value)| format!("{key}: {value}\n"));
    Server {
        container,
        config: Some(lines.collect()),
    }
}
