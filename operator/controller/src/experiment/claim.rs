//! What a run holds a consumer to. A violation is a regression only of the claim that was verified.

use std::collections::{BTreeMap, BTreeSet};

use collider_api::{Effect, ExperimentSpec, hash, schema::is_default};
use serde::Serialize;

/// What widens or narrows a claim, beyond the mode and the faults. The order of a list does not.
#[derive(Default, PartialEq, Serialize)]
struct Scope<'a> {
    /// What is left out when the effects are found. Declared ones decide the verdict alone.
    found_except: Option<BTreeSet<&'a str>>,
    /// Each brings points to strike. Its responses, like the message, are only input.
    stubs: BTreeSet<&'a str>,
    /// The effects that are more than a query, with the query left out: 0.1 did not count it.
    effects: BTreeMap<&'a str, Effect>,
    /// How many faults the search combines. Its budget only says how soon.
    #[serde(skip_serializing_if = "Option::is_none")]
    search: Option<u32>,
    /// How many messages are tested.
    #[serde(skip_serializing_if = "is_default")]
    messages: usize,
}

/// The hash that `status.lastVerified.claim` holds.
pub fn claim(spec: &ExperimentSpec) -> String {
    let beyond_queries = (spec.effects.iter())
        .filter(|effect| effect.query.is_none() || effect.guarantee.is_some())
        .map(|effect| {
            let unqueried = Effect {
                query: None,
                ..effect.clone()
            };
            (effect.name.as_str(), unqueried)
        });
    let scope = Scope {
        found_except: (spec.effects.is_empty())
            .then(|| spec.ignore.iter().map(String::as_str).collect()),
        stubs: spec.stubs.iter().map(|stub| stub.name.as_str()).collect(),
        effects: beyond_queries.collect(),
        search: spec.search.as_ref().map(|search| search.faults()),
        messages: spec.messages.len(),
    };
    match is_default(&scope) {
        true => hash(&(spec.consumer.mode, &spec.faults), 16),
        false => hash(&(spec.consumer.mode, &spec.faults, scope), 16),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::spec_with;

    #[test]
    fn specs_share_a_claim_only_if_they_ask_the_same_of_the_consumer() {
        let alike: [&[&str]; 8] = [
            &["", "effects: [{name: a, query: select 2}]", "ignore: [log]"],
            &["effects: []"],
            &["{effects: [], ignore: [log]}"],
            &[
                "{effects: [], ignore: [log, jobs.worker]}",
                "{effects: [], ignore: [jobs.worker, log]}",
            ],
            &[
                "stubs: [{name: psp, protocol: HTTP, port: 80}]",
                "stubs: [{name: psp, protocol: HTTP, port: 8080}]",
            ],
            &[
                "effects: [{name: a, query: select 1, guarantee: AtLeastOnce}]",
                "effects: [{name: a, query: select 2, guarantee: AtLeastOnce}]",
            ],
            &["effects: [{name: a, query: select 1, guarantee: ExactlyOnce}]"],
            &["effects: [{name: a, publish: {destination: paid}}]"],
        ];
        let mut claims = BTreeSet::new();
        for specs in alike {
            let own: BTreeSet<_> = specs.iter().map(|yaml| claim(&spec_with(yaml))).collect();
            assert_eq!(own.len(), 1, "{specs:?}");
            assert!(claims.insert(own), "{specs:?}");
        }
    }
}
