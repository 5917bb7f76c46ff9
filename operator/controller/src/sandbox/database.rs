//! The database's pod, on the official `postgres` image.

use collider_resources::DatabaseKind;
use k8s_openapi::api::core::v1::{Container, Pod, PodSpec};

use super::{
    DATABASE, Site,
    pod::{literal, mount, resources, restricted, scratch},
};

/// The data is thrown away, so nothing waits for the disk.
const SETTINGS: [&str; 5] = [
    "fsync=off",
    "synchronous_commit=off",
    "full_page_writes=off",
    "shared_buffers=32MB",
    "max_connections=200",
];

pub fn pod(site: &Site) -> Pod {
    match site.spec.database.kind {
        DatabaseKind::PostgreSql => site.pod(DATABASE, postgresql(site)),
    }
}

fn postgresql(site: &Site) -> PodSpec {
    let (database, addresses) = (&site.spec.database, &site.addresses);
    let settings = SETTINGS.into_iter().flat_map(|setting| ["-c", setting]);
    let container = Container {
        name: DATABASE.into(),
        image: database
            .image
            .clone()
            .or(Some(site.settings.postgresql_image.clone())),
        args: Some(
            ["postgres"]
                .into_iter()
                .chain(settings)
                .map(Into::into)
                .collect(),
        ),
        env: Some(vec![
            literal("POSTGRES_USER", &addresses.database_login.user),
            literal("POSTGRES_PASSWORD", &addresses.database_login.password),
            literal("POSTGRES_DB", &addresses.database_name),
            literal("POSTGRES_INITDB_ARGS", "--no-sync"),
            // The default differs between versions, and the server must own the folder itself.
            literal("PGDATA", "/var/lib/collider/data"),
        ]),
        resources: resources(&database.resources, "25m", "64Mi"),
        security_context: Some(restricted(999)),
        volume_mounts: Some(vec![
            mount("data", "/var/lib/collider"),
            mount("socket", "/var/run/postgresql"),
        ]),
        ..Container::default()
    };
    PodSpec {
        containers: vec![container],
        volumes: Some(vec![scratch("data"), scratch("socket")]),
        ..PodSpec::default()
    }
}
