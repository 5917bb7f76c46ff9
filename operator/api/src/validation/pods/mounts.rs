//! The files and volumes of the user's containers.

use std::collections::BTreeSet;

use crate::validation::{Check, is_dns_label, is_host_name};
use crate::{Consumer, File, Volume, limits};

const NOT_WITHIN: &str = "must be a relative path without `..`";

pub(super) fn files(check: &mut Check, owner: &str, files: &[File]) {
    let list = format!("{owner}.files");
    check.entries(&list, files.len(), limits::LIST);
    check.unique(&list, "path", files.iter().map(|file| &file.path));
    for (i, file) in files.iter().enumerate() {
        check.that(
            file.path.starts_with('/') && !file.path.ends_with('/'),
            format_args!("{list}[{i}].path"),
            "must be the absolute path of a file",
        );
        check.bytes(format!("{list}[{i}].content"), &file.content, limits::TEXT);
    }
}

pub(super) fn volumes(check: &mut Check, consumer: &Consumer) {
    let (volumes, mounts) = (&consumer.volumes, &consumer.volume_mounts);
    check.entries("consumer.volumes", volumes.len(), limits::LIST);
    check.unique("consumer.volumes", "name", volumes.iter().map(|v| &v.name));
    for (i, one) in volumes.iter().enumerate() {
        volume(check, &format!("consumer.volumes[{i}]"), one);
    }

    check.entries("consumer.volumeMounts", mounts.len(), limits::LIST);
    let mut taken = BTreeSet::from_iter(consumer.files.iter().map(|file| file.path.as_str()));
    for (i, mount) in mounts.iter().enumerate() {
        let field = format!("consumer.volumeMounts[{i}]");
        check.that(
            volumes.iter().any(|volume| volume.name == mount.name),
            format_args!("{field}.name"),
            format_args!("consumer.volumes has no volume {:?}", mount.name),
        );
        let path = mount.mount_path.trim_end_matches('/');
        check.that(
            path.starts_with('/') && !climbs(path),
            format_args!("{field}.mountPath"),
            "must be an absolute path below /, without `..`",
        );
        check.that(
            taken.insert(path),
            format_args!("{field}.mountPath"),
            format_args!("something else is mounted at {path:?}"),
        );
        check.that(
            mount.sub_path.as_deref().is_none_or(stays_within),
            format_args!("{field}.subPath"),
            NOT_WITHIN,
        );
    }
}

fn volume(check: &mut Check, field: &str, volume: &Volume) {
    check.that(
        is_dns_label(&volume.name),
        format_args!("{field}.name"),
        "must be at most 63 lower-case letters, digits and dashes",
    );
    let sources = [
        ("configMap", "name", volume.of_config_map()),
        ("secret", "secretName", volume.of_secret()),
    ];
    let set = sources.iter().filter(|(.., source)| source.is_some());
    check.that(
        set.count() + usize::from(volume.empty_dir.is_some()) == 1,
        field,
        "set exactly one of emptyDir, configMap and secret; a sandbox mounts no other kind",
    );
    for (kind, name, source) in sources {
        let Some(source) = source else { continue };
        check.that(
            is_host_name(source.name),
            format_args!("{field}.{kind}.{name}"),
            "must be the name of an object in the experiment's namespace",
        );
        for (i, item) in source.items.iter().enumerate() {
            check.that(
                !item.path.is_empty() && stays_within(&item.path),
                format_args!("{field}.{kind}.items[{i}].path"),
                NOT_WITHIN,
            );
        }
    }
}

fn climbs(path: &str) -> bool {
    path.split('/').any(|part| part == "..")
}

fn stays_within(path: &str) -> bool {
    !path.starts_with('/') && !climbs(path)
}
