//! The largest experiment that Collider accepts.

/// Characters in an experiment's name, which must fit a label value.
pub const NAME: usize = 63;
/// Bytes in `message.body` or `message.bodyBase64`, and in the body of a stub's response.
pub const BODY: usize = 4 * 1024 * 1024;
/// Bytes in a message's body on SQS, which is Amazon's limit.
pub const SQS_BODY: usize = 1024 * 1024;
/// Bytes in `database.initSql`, and in each of the consumer's and the companions' `files`.
pub const TEXT: usize = 256 * 1024;
/// Bytes in the whole spec, as JSON, on a cluster. The runner receives it in one ConfigMap, and a
/// run is stored with it and [`STORED_SCENARIOS`].
pub const SPEC: usize = 512 * 1024;
/// Bytes in an effect's query.
pub const QUERY: usize = 16 * 1024;
/// Entries in `effects`.
pub const EFFECTS: usize = 16;
/// Entries in `stubs`.
pub const STUBS: usize = 8;
/// Bytes in an HTTP method.
pub const METHOD: usize = 32;
/// Bytes in the path of a response or an effect.
pub const PATH: usize = 1024;
/// Bytes in the name of an HTTP header.
pub const HEADER_NAME: usize = 128;
/// Bytes in the headers of one of a stub's responses.
pub const HEADERS: usize = 16 * 1024;
/// Entries in `status.warnings`.
pub const WARNINGS: usize = 32;
/// Entries in `faults`.
pub const FAULTS: usize = 64;
/// Entries in `messages`.
pub const MESSAGES: usize = 8;
/// `search.faults`.
pub const SEARCH_FAULTS: u32 = 3;
/// Toxics in one fault.
pub const TOXICS: usize = 16;
/// A fault's `repeat`.
pub const REPEAT: u32 = 10;
/// `consumer.replicas`.
pub const REPLICAS: u32 = 8;
/// Entries in `companions`.
pub const COMPANIONS: usize = 8;
/// Entries in each shorter list: a companion's ports, aliases.
pub const SHORT_LIST: usize = 16;
/// Entries in each longer list: files, volumes, scripts, headers, each part of the topology.
pub const LIST: usize = 64;
/// A topic's partitions.
pub const PARTITIONS: u32 = 64;
/// `parallelism`.
pub const PARALLELISM: u32 = 32;
/// The scenarios that `faults` may make. A search plays as many more in one run.
pub const SCENARIOS: usize = 10_000;
/// Bytes of `status.scenarios` on a cluster. Kubernetes stores 1.5 MiB, with the spec and the logs.
pub const STORED_SCENARIOS: usize = 700 * 1024;
/// `historyLimit`.
pub const HISTORY: u32 = 100;
/// How long a sandbox is kept after its run.
pub const KEEP: std::time::Duration = std::time::Duration::from_secs(24 * 3600);
/// Bytes in the name of an idempotency key.
pub const KEY: usize = 128;
