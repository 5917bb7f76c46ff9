//! Checks of a spec: those that the API server makes, and those that it cannot.

mod broker;
mod effects;
mod faults;
mod http;
mod messages;
mod pods;
mod redis;
mod size;
mod sqs;
mod stubs;
mod webhooks;

use std::{collections::BTreeSet, fmt::Display, time::Duration};

use crate::placeholders::{self, MESSAGE_NAMES};
use crate::{ExperimentSpec, Schedule, limits};

pub use size::validate_size;

/// One thing that is wrong with an experiment.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, thiserror::Error)]
#[error("{field}: {message}")]
pub struct Problem {
    /// The path from the object's root, such as `spec.faults[0].after`.
    pub field: String,
    /// What is wrong, and how to fix it.
    pub message: String,
}

impl Problem {
    /// A problem with this field.
    pub fn new(field: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            field: field.into(),
            message: message.into(),
        }
    }
}

/// Everything that is wrong with a spec, wherever it runs.
pub fn validate(spec: &ExperimentSpec) -> Vec<Problem> {
    let mut check = Check::default();
    broker::broker(&mut check, &spec.broker);
    sqs::sqs(&mut check, spec);
    webhooks::webhooks(&mut check, spec);
    messages::messages(&mut check, spec);
    database(&mut check, spec);
    effects::effects(&mut check, spec);
    stubs::stubs(&mut check, &spec.stubs);
    pods::consumer(&mut check, spec);
    pods::hosts(&mut check, spec);
    pods::ports(&mut check, spec);
    pods::settings(&mut check, &spec.pods);
    faults::faults(&mut check, spec);
    faults::skip(&mut check, spec);
    faults::search(&mut check, spec);
    timing(&mut check, spec);
    check.problems
}

/// What is wrong with an experiment's name, if anything.
pub fn validate_name(name: &str) -> Option<Problem> {
    let message = format!(
        "must be at most {} lower-case letters, digits, dashes and dots, with a letter or digit at each end",
        limits::NAME
    );
    (name.len() > limits::NAME || !is_host_name(name))
        .then(|| Problem::new("metadata.name", message))
}

fn database(check: &mut Check, spec: &ExperimentSpec) {
    let database = &spec.database;
    check.filled_if_set("database.image", &database.image);
    check.filled_if_set("database.name", &database.name);
    check.filled_if_set("database.user", &database.user);
    check.filled_if_set("database.password", &database.password);
    check.bytes_if_set("database.initSql", &database.init_sql, limits::TEXT);
    check.bytes_if_set("database.seedSql", &database.seed_sql, limits::TEXT);
    let sources = &database.init_sql_from;
    check.entries("database.initSqlFrom", sources.len(), limits::LIST);
    for (i, source) in sources.iter().enumerate() {
        let field = format!("database.initSqlFrom[{i}]");
        check.that(
            is_host_name(&source.name),
            format!("{field}.name"),
            "must be the name of a ConfigMap",
        );
        check.filled_if_set(format!("{field}.key"), &source.key);
    }
}

fn timing(check: &mut Check, spec: &ExperimentSpec) {
    check.problems.extend(Schedule::of(spec).err());
    check.bytes_if_set("schedule", &spec.schedule, 128);
    check.that(
        spec.time_zone.is_none() || spec.schedule.is_some(),
        "timeZone",
        "a time zone needs a schedule",
    );
    if let Some(shards) = spec.parallelism {
        check.range("parallelism", shards, limits::PARALLELISM);
    }
    if let Some(limit) = spec.history_limit {
        check.range("historyLimit", limit, limits::HISTORY);
    }
    let timeouts = &spec.timeouts;
    for (name, timeout) in [
        ("startup", &timeouts.startup),
        ("scenario", &timeouts.scenario),
        ("run", &timeouts.run),
    ] {
        let allowed = Duration::from_secs(1)..=Duration::from_secs(24 * 3600);
        if let Some(timeout) = timeout
            && !allowed.contains(&timeout.get())
        {
            check.refuse(format!("timeouts.{name}"), "must be between 1s and 24h");
        }
    }
}

/// Whether `text` holds only ASCII letters, digits and these `signs`.
fn is_plain(text: &str, signs: &str) -> bool {
    (text.chars()).all(|c| c.is_ascii_alphanumeric() || signs.contains(c))
}

fn is_dns_label(text: &str) -> bool {
    (1..=63).contains(&text.len())
        && is_plain(text, "-")
        && !text.contains(char::is_uppercase)
        && !text.starts_with('-')
        && !text.ends_with('-')
}

/// Whether a pod can be given this name for a host.
pub fn is_host_name(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_dns_label)
}

/// Collects problems. Its fields are relative to `spec`.
#[derive(Default)]
struct Check {
    problems: Vec<Problem>,
}

impl Check {
    fn refuse(&mut self, field: impl Display, message: impl Display) {
        self.problems
            .push(Problem::new(format!("spec.{field}"), message.to_string()));
    }

    fn that(&mut self, holds: bool, field: impl Display, message: impl Display) {
        if !holds {
            self.refuse(field, message);
        }
    }

    fn filled(&mut self, field: impl Display, text: &str) {
        self.that(!text.trim().is_empty(), field, "must not be empty");
    }

    fn filled_if_set(&mut self, field: impl Display, text: &Option<String>) {
        if let Some(text) = text {
            self.filled(field, text);
        }
    }

    fn bytes(&mut self, field: impl Display, text: &str, limit: usize) {
        self.at_most(field, text.len(), "bytes", limit);
    }

    fn bytes_if_set(&mut self, field: impl Display, text: &Option<String>, limit: usize) {
        self.bytes(field, text.as_deref().unwrap_or_default(), limit);
    }

    fn entries(&mut self, field: impl Display, count: usize, limit: usize) {
        self.at_most(field, count, "entries", limit);
    }

    fn at_most(&mut self, field: impl Display, count: usize, unit: &str, limit: usize) {
        let message = format_args!("has {count} {unit}, and the limit is {limit}");
        self.that(count <= limit, field, message);
    }

    fn range(&mut self, field: impl Display, value: u32, limit: u32) {
        let message = format_args!("must be between 1 and {limit}");
        self.that((1..=limit).contains(&value), field, message);
    }

    /// A text that may hold a message's placeholders.
    fn template(&mut self, field: impl Display, text: &str, limit: usize) {
        self.bytes(&field, text, limit);
        self.placeholders(&field, text, &MESSAGE_NAMES);
    }

    fn unique<'a>(&mut self, list: &str, key: &str, names: impl Iterator<Item = &'a String>) {
        let mut seen = BTreeSet::new();
        for (i, name) in names.enumerate() {
            self.that(
                seen.insert(name),
                format_args!("{list}[{i}].{key}"),
                format_args!("{name:?} is listed twice"),
            );
        }
    }

    fn placeholders(&mut self, field: impl Display, text: &str, known: &[&str]) {
        if let Some(name) = placeholders::names(text).find(|name| !known.contains(name)) {
            let (name, known) = (name.to_owned(), known.join(", "));
            self.refuse(field, placeholders::Error::Unknown { name, known });
        }
    }
}
