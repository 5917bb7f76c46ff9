//! The database's pod, on its official image.

use collider_sandbox::servers::database_recipe;
use k8s_openapi::api::core::v1::{Container, Pod};

use super::{
    pod::{literal, server},
    site::{DATABASE, Site},
};

pub fn pod(site: &Site) -> Pod {
    let database = &site.spec.database;
    let container = Container {
        name: DATABASE.into(),
        image: database.image.clone(),
        resources: database.resources.clone(),
        ..server(&database_recipe(database.kind, &site.logins), literal)
    };
    site.pod(
        DATABASE,
        site.server_spec(database.kind.server(), container),
    )
}
