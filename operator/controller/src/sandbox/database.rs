//! The database's pod, on its official image.

use collider_api::DatabaseKind;
use collider_sandbox::servers::{mysql, postgres};
use k8s_openapi::api::core::v1::{Container, Pod, PodSpec};

use super::{
    pod::{literal, mount, resources, scratch, server},
    site::{DATABASE, Site},
};

/// The volumes for the folders that a server writes to.
const VOLUMES: [&str; 3] = ["data", "socket", "exports"];

pub fn pod(site: &Site) -> Pod {
    let (database, images) = (&site.spec.database, site.settings);
    let (recipe, image, folders, memory) = match database.kind {
        DatabaseKind::PostgreSql => (
            postgres::recipe(&site.logins),
            &images.postgresql_image,
            &[postgres::DATA, "/var/run/postgresql"][..],
            "64Mi",
        ),
        DatabaseKind::MySql => (
            mysql::recipe(&site.logins),
            &images.mysql_image,
            &mysql::FOLDERS[..],
            "192Mi",
        ),
    };
    let volumes = VOLUMES.into_iter().zip(folders);
    let mounts = volumes.clone().map(|(name, path)| mount(name, path));
    let container = Container {
        name: DATABASE.into(),
        image: Some(database.image.as_ref().unwrap_or(image).clone()),
        resources: resources(&database.resources, "25m", memory),
        security_context: Some(site.restricted(999)),
        volume_mounts: Some(mounts.collect()),
        ..server(&recipe, literal)
    };
    let spec = PodSpec {
        containers: vec![container],
        volumes: Some(volumes.map(|(name, _)| scratch(name)).collect()),
        ..PodSpec::default()
    };
    site.pod(DATABASE, spec)
}
