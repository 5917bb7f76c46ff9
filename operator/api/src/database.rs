//! `spec.database`.

use k8s_openapi::api::core::v1::ResourceRequirements;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    limits,
    schema::{HOST_NAME, is_default, names},
};

names! {
    /// A database.
    #[derive(Default)]
    DatabaseKind {
        /// PostgreSQL.
        #[default]
        PostgreSql = "PostgreSQL",
        /// MySQL or, by `image`, MariaDB.
        MySql = "MySQL",
    }
}

/// The throwaway database of each run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Database {
    /// `PostgreSQL` or `MySQL`. For MariaDB, set `MySQL` and an `image`.
    #[serde(default)]
    pub kind: DatabaseKind,
    /// SQL to run before the consumer starts, after `initSqlFrom`. Either may hold the output of `pg_dump` or `mysqldump`, or migrations, whose Down sections are left out.
    #[schemars(length(max = limits::TEXT))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub init_sql: Option<String>,
    /// ConfigMaps that hold SQL to run before the consumer starts, in this order.
    #[schemars(length(max = limits::LIST))]
    #[serde(default, skip_serializing_if = "is_default")]
    pub init_sql_from: Vec<ConfigMapKey>,
    /// SQL to run once, when the consumer is ready: rows for the tables that it makes as it starts.
    #[schemars(length(max = limits::TEXT))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed_sql: Option<String>,
    /// An image to use in place of the operator's default. It must behave as the official one does.
    #[schemars(length(min = 1))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    /// The database's compute resources.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resources: Option<ResourceRequirements>,
    /// The database to create, for an image that hard-codes its name.
    #[schemars(length(min = 1))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The user to create, for an image that hard-codes one.
    #[schemars(length(min = 1))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    /// That user's password. It guards only the sandbox: never put a real one here.
    #[schemars(length(min = 1))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub password: Option<String>,
    /// Host names that lead to the database, for an image that hard-codes one.
    #[schemars(length(max = limits::SHORT_LIST), inner(length(max = 253), regex(pattern = HOST_NAME)))]
    #[serde(default, skip_serializing_if = "is_default")]
    pub aliases: Vec<String>,
    /// Whether consumers reach it over TLS. `$(CA_FILE)` is the authority to trust.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tls: bool,
}

/// A ConfigMap in the experiment's namespace, or one key of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ConfigMapKey {
    /// The ConfigMap's name.
    #[schemars(length(min = 1))]
    pub name: String,
    /// The key. Without one, all `.sql` keys run in a migration tool's order, less those that undo.
    #[schemars(length(min = 1))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
}
