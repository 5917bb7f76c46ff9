//! Declares a frozen type, and ties it to its namesake in `collider-resources`.

use serde::{Serialize, de::DeserializeOwned};

/// A frozen value as its namesake. It goes through the manifest's form, which only ever gains
/// fields, so the namesake may change freely. Unlike JSON, `serde_value` keeps a NaN.
pub(crate) fn thaw<T: DeserializeOwned>(frozen: &impl Serialize) -> Result<T, String> {
    let value = serde_value::to_value(frozen).map_err(|error| error.to_string())?;
    value.deserialize_into().map_err(|error| error.to_string())
}

/// Gives a type its namesake's schema.
macro_rules! schema {
    ($name:ident) => {
        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                collider_resources::$name::schema_name()
            }
            fn inline_schema() -> bool {
                collider_resources::$name::inline_schema()
            }
            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                collider_resources::$name::json_schema(generator)
            }
        }
    };
}

/// Declares structs. A field written `name?: Type` may be missing, and is left out at its default.
macro_rules! records {
    ($($(#[$meta:meta])* $name:ident { $($fields:tt)* })+) => {
        $(crate::bridge::records!(@ [$(#[$meta])*] $name [] $($fields)*);)+
    };
    (@ $meta:tt $name:ident [$($done:tt)*] $(#[$own:meta])* $field:ident?: $type:ty, $($rest:tt)*) => {
        crate::bridge::records!(@ $meta $name [$($done)*]
            #[serde(default, skip_serializing_if = "collider_resources::schema::is_default")]
            $(#[$own])* $field: $type, $($rest)*);
    };
    (@ $meta:tt $name:ident [$($done:tt)*] $(#[$own:meta])* $field:ident: $type:ty, $($rest:tt)*) => {
        crate::bridge::records!(@ $meta $name [$($done)* $(#[$own])* pub $field: $type,] $($rest)*);
    };
    (@ [$(#[$meta:meta])*] $name:ident [$($done:tt)*]) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(rename_all = "camelCase")]
        #[allow(missing_docs, reason = "docs/api.md describes the fields")]
        pub struct $name { $($done)* }

        crate::bridge::schema!($name);
    };
}

/// Declares enums of plain names. A variant is written as its name in a manifest unless it is renamed.
macro_rules! names {
    ($($(#[$meta:meta])* $name:ident { $($(#[$own:meta])* $variant:ident $(= $text:literal)?),+ })+) => {$(
        $(#[$meta])*
        #[derive(
            Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash,
            serde::Serialize, serde::Deserialize,
        )]
        #[allow(missing_docs, reason = "docs/api.md describes the values")]
        pub enum $name {
            $($(#[$own])* $(#[serde(rename = $text)])? $variant,)+
        }

        impl $name {
            /// Every value, in order.
            pub const ALL: [Self; [$(stringify!($variant)),+].len()] = [$(Self::$variant),+];

            /// The name as it is written in a manifest.
            pub const fn as_str(self) -> &'static str {
                self.current().as_str()
            }

            const fn current(self) -> collider_resources::$name {
                match self {
                    $(Self::$variant => collider_resources::$name::$variant,)+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            /// Ignores case, for the command line.
            fn from_str(text: &str) -> Result<Self, String> {
                collider_resources::schema::one_of(text, &Self::ALL, Self::as_str)
            }
        }

        crate::bridge::schema!($name);
    )+};
}

/// Declares what kube's `CustomResource` would, with the namesake's names and CRD.
macro_rules! resource {
    ($(#[$meta:meta])* $name:ident($spec:ty, $status:ty)) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, serde::Deserialize)]
        pub struct $name {
            /// Its name, labels and so on.
            pub metadata: kube::core::ObjectMeta,
            /// What is asked for.
            pub spec: $spec,
            /// What has come of it.
            pub status: Option<$status>,
        }

        impl $name {
            /// An object with this name and spec.
            pub fn new(name: &str, spec: $spec) -> Self {
                let metadata = kube::core::ObjectMeta { name: Some(name.into()), ..Default::default() };
                Self { metadata, spec, status: None }
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                use {kube::Resource, serde::ser::SerializeStruct};
                let fields = 4 + usize::from(self.status.is_some());
                let mut object = serializer.serialize_struct(stringify!($name), fields)?;
                object.serialize_field("apiVersion", &Self::api_version(&()))?;
                object.serialize_field("kind", &Self::kind(&()))?;
                object.serialize_field("metadata", &self.metadata)?;
                object.serialize_field("spec", &self.spec)?;
                if let Some(status) = &self.status {
                    object.serialize_field("status", status)?;
                }
                object.end()
            }
        }

        impl kube::Resource for $name {
            type DynamicType = ();
            type Scope = kube::core::NamespaceResourceScope;

            fn group(of: &()) -> std::borrow::Cow<'_, str> { collider_resources::$name::group(of) }
            fn kind(of: &()) -> std::borrow::Cow<'_, str> { collider_resources::$name::kind(of) }
            fn version(of: &()) -> std::borrow::Cow<'_, str> { collider_resources::$name::version(of) }
            fn plural(of: &()) -> std::borrow::Cow<'_, str> { collider_resources::$name::plural(of) }
            fn meta(&self) -> &kube::core::ObjectMeta { &self.metadata }
            fn meta_mut(&mut self) -> &mut kube::core::ObjectMeta { &mut self.metadata }
        }

        impl kube::CustomResourceExt for $name {
            fn crd() -> k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition {
                collider_resources::$name::crd()
            }
            fn crd_name() -> &'static str { collider_resources::$name::crd_name() }
            fn api_resource() -> kube::core::ApiResource { collider_resources::$name::api_resource() }
            fn shortnames() -> &'static [&'static str] { collider_resources::$name::shortnames() }
        }

        impl kube::core::object::HasSpec for $name {
            type Spec = $spec;

            fn spec(&self) -> &$spec { &self.spec }
            fn spec_mut(&mut self) -> &mut $spec { &mut self.spec }
        }

        impl kube::core::object::HasStatus for $name {
            type Status = $status;

            fn status(&self) -> Option<&$status> { self.status.as_ref() }
            fn status_mut(&mut self) -> &mut Option<$status> { &mut self.status }
        }

        crate::bridge::schema!($name);
    };
}

pub(crate) use {names, records, resource, schema};
