//! The largest experiment that Collider accepts.

use collider_resources::limits;

/// Characters in an experiment's name, which must fit a label value.
pub const NAME: usize = limits::NAME;
/// Bytes in `message.body` or `message.bodyBase64`.
pub const BODY: usize = limits::BODY;
/// Bytes in `database.initSql`, and in each of `consumer.files`.
pub const TEXT: usize = limits::TEXT;
/// Bytes in the whole spec, as JSON. The runner receives it in one Secret.
pub const SPEC: usize = limits::SPEC;
/// Bytes in an effect's query.
pub const QUERY: usize = limits::QUERY;
/// Entries in `effects`.
pub const EFFECTS: usize = limits::EFFECTS;
/// Entries in `faults`.
pub const FAULTS: usize = limits::FAULTS;
/// Toxics in one fault.
pub const TOXICS: usize = limits::TOXICS;
/// A fault's `repeat`.
pub const REPEAT: u32 = limits::REPEAT;
/// `consumer.replicas`.
pub const REPLICAS: u32 = limits::REPLICAS;
/// Entries in `companions`.
pub const COMPANIONS: usize = limits::COMPANIONS;
/// Entries in each shorter list: a companion's ports, aliases.
pub const SHORT_LIST: usize = limits::SHORT_LIST;
/// Entries in each longer list: files, scripts, headers, each part of the topology.
pub const LIST: usize = limits::LIST;
/// A topic's partitions.
pub const PARTITIONS: u32 = limits::PARTITIONS;
/// `historyLimit`.
pub const HISTORY: u32 = limits::HISTORY;
