//! `spec.consumer.volumes` and `spec.consumer.volumeMounts`.

use k8s_openapi::api::core::v1::{
    ConfigMapVolumeSource, EmptyDirVolumeSource, KeyToPath, SecretVolumeSource,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::schema::{DNS_LABEL, is_default};

/// A volume of the consumer's pods. It has exactly one of `emptyDir`, `configMap` and `secret`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Volume {
    /// The name by which `volumeMounts` refers to it.
    #[schemars(length(max = 63), regex(pattern = DNS_LABEL))]
    pub name: String,
    /// An empty folder. A crash loses what it holds, as the loss of a pod does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub empty_dir: Option<EmptyDirVolumeSource>,
    /// The keys of a ConfigMap, as files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_map: Option<ConfigMapVolumeSource>,
    /// The keys of a Secret, as files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<SecretVolumeSource>,
}

/// Where the consumer finds a volume.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct VolumeMount {
    /// The volume's name.
    pub name: String,
    /// The absolute path in the container.
    pub mount_path: String,
    /// The one file or folder of the volume to mount. The default is all of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sub_path: Option<String>,
    /// Whether writes are refused.
    #[serde(default, skip_serializing_if = "is_default")]
    pub read_only: bool,
}

/// What a volume takes from a ConfigMap or a Secret.
pub struct Projection<'a> {
    /// The object's name.
    pub name: &'a str,
    /// The keys to take, each with its path. With none, all are taken under their own names.
    pub items: &'a [KeyToPath],
    /// The permission bits of a file that has none of its own.
    pub default_mode: Option<i32>,
    /// Whether the object and its keys may be missing.
    pub optional: bool,
}

impl Volume {
    /// What it takes from a ConfigMap, if it is of one.
    pub fn of_config_map(&self) -> Option<Projection<'_>> {
        self.config_map.as_ref().map(|source| Projection {
            name: &source.name,
            items: source.items.as_deref().unwrap_or_default(),
            default_mode: source.default_mode,
            optional: source.optional.unwrap_or_default(),
        })
    }

    /// What it takes from a Secret, if it is of one.
    pub fn of_secret(&self) -> Option<Projection<'_>> {
        self.secret.as_ref().map(|source| Projection {
            name: source.secret_name.as_deref().unwrap_or_default(),
            items: source.items.as_deref().unwrap_or_default(),
            default_mode: source.default_mode,
            optional: source.optional.unwrap_or_default(),
        })
    }
}
