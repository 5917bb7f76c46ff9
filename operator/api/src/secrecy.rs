//! What must not spread beyond a run: its Secrets' values, and the log lines that may hold them.

use std::collections::BTreeSet;

use crate::{ExperimentSpec, Volume};

/// Opens the quote of a log, which then runs to the end of the message.
pub const LOG_QUOTE: &str = "; its log says: ";

/// A run's message, for a place that more people read, or for longer: an experiment, an Event or a CI report.
pub fn without_log(message: &str) -> String {
    match message.split_once(LOG_QUOTE) {
        Some((said, _)) => format!("{said}; the run's report quotes its log"),
        None => message.to_owned(),
    }
}

/// Each Secret that the user's containers take variables or files from, with the key if they take only one.
pub fn secrets_of(spec: &ExperimentSpec) -> BTreeSet<(&str, Option<&str>)> {
    let companions =
        (spec.companions.iter()).map(|companion| (&companion.env, &companion.env_from));
    let mut secrets = BTreeSet::new();
    for (env, env_from) in companions.chain([(&spec.consumer.env, &spec.consumer.env_from)]) {
        let whole = env_from.iter().filter_map(|from| from.secret_ref.as_ref());
        secrets.extend(whole.map(|secret| (secret.name.as_str(), None)));
        let keys = (env.iter()).filter_map(|one| one.value_from.as_ref()?.secret_key_ref.as_ref());
        secrets.extend(keys.map(|one| (one.name.as_str(), Some(one.key.as_str()))));
    }
    let mounted = spec.consumer.volumes.iter().filter_map(Volume::of_secret);
    secrets.extend(mounted.map(|secret| (secret.name, None)));
    secrets
}
