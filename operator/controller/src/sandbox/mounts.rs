//! The files and volumes of the pods that run the user's images.

use std::collections::BTreeMap;

use collider_api::sandbox::{AUTHORITY, AUTHORITY_FOLDER};
use collider_api::{File, placeholders};
use k8s_openapi::api::core::v1::{Volume, VolumeMount};

use super::{
    pod::{config_map_volume, mount, mount_file},
    site::Site,
};

const CONSUMER: &str = "consumer";

fn companion_owner(name: &str) -> String {
    format!("companion-{name}")
}

fn file_key(owner: &str, index: usize) -> String {
    format!("{owner}-{index}")
}

/// Under this name a user's volume cannot clash with one of Collider's own.
fn volume_name(index: usize) -> String {
    format!("own-{index}")
}

/// The consumer's files, expanded, and the companions', under their keys.
pub fn files(site: &Site) -> Result<BTreeMap<String, String>, placeholders::Error> {
    let (variables, stubs) = (site.variables(), site.stubs());
    let mut files = BTreeMap::new();
    for (i, file) in site.spec.consumer.files.iter().enumerate() {
        let text = placeholders::expand_with(&stubs.fill(&file.content), &variables)?;
        files.insert(file_key(CONSUMER, i), text);
    }
    for companion in &site.spec.companions {
        let (owner, own) = (companion_owner(&companion.name), companion.files.iter());
        files
            .extend((own.enumerate()).map(|(i, file)| (file_key(&owner, i), file.content.clone())));
    }
    Ok(files)
}

fn file_mounts(owner: &str, files: &[File]) -> Vec<VolumeMount> {
    let files = files.iter().enumerate();
    (files.map(|(i, file)| mount_file(&file_key(owner, i), &file.path))).collect()
}

pub fn of_companion(name: &str, files: &[File]) -> Vec<VolumeMount> {
    file_mounts(&companion_owner(name), files)
}

pub fn of_consumer(site: &Site) -> Vec<VolumeMount> {
    let consumer = &site.spec.consumer;
    let own = consumer.volume_mounts.iter().filter_map(|wanted| {
        let index = (consumer.volumes.iter()).position(|volume| volume.name == wanted.name)?;
        Some(VolumeMount {
            sub_path: wanted.sub_path.clone(),
            read_only: wanted.read_only.then_some(true),
            ..mount(&volume_name(index), &wanted.mount_path)
        })
    });
    own.chain(file_mounts(CONSUMER, &consumer.files))
        .chain([mount(AUTHORITY, AUTHORITY_FOLDER)])
        .collect()
}

pub fn consumer_volumes(site: &Site) -> impl Iterator<Item = Volume> {
    let consumer = &site.spec.consumer;
    let own = consumer.volumes.iter().cloned().enumerate();
    let own = own.map(|(i, volume)| Volume {
        name: volume_name(i),
        empty_dir: volume.empty_dir,
        config_map: volume.config_map,
        secret: volume.secret,
        ..Volume::default()
    });
    let authority = [config_map_volume(AUTHORITY, site.name(AUTHORITY), None)];
    own.chain((!consumer.files.is_empty()).then(|| site.files_volume()))
        .chain(authority)
}
