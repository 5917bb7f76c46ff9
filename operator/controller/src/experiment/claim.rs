//! What a run holds a consumer to. A violation is a regression only of the claim that was verified.

use std::collections::{BTreeMap, BTreeSet};

use collider_api::{ExperimentSpec, hash};

/// The hash that `status.lastVerified.claim` holds. `oracle` is the version of the rules that have
/// judged the run: stricter ones that find an old bug have found no regression.
///
/// The order of a list changes nothing. Nor do a query's text, a stub's responses and the message,
/// which follow the consumer as it changes; or a search's budget, which only says how soon.
pub fn claim(spec: &ExperimentSpec, oracle: u32) -> String {
    let effects = spec.effects.iter().map(|effect| {
        let mut claimed = effect.clone();
        claimed.query = None;
        (&effect.name, claimed)
    });
    let stubs = (spec.stubs.iter()).map(|stub| (&stub.name, (&stub.key, stub.guarantee)));
    let scope = (
        BTreeMap::from_iter(effects),
        BTreeMap::from_iter(stubs),
        BTreeSet::from_iter(&spec.ignore),
        BTreeSet::from_iter(&spec.skip),
        spec.search().map(|search| search.faults()),
        spec.messages.len(),
    );
    hash(&(oracle, spec.consumer.mode, &spec.faults, scope), 16)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::spec_with;

    #[test]
    fn specs_share_a_claim_only_if_they_ask_the_same_of_the_consumer() {
        let alike: [&[&str]; 10] = [
            &[
                "effects: [{name: a, query: select 1}]",
                "effects: [{name: a, query: select 2}]",
            ],
            &["ignore: [log]"],
            &["stubs: [{name: psp, key: reference}]"],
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
            let own: BTreeSet<_> = specs
                .iter()
                .map(|yaml| claim(&spec_with(yaml), 1))
                .collect();
            assert_eq!(own.len(), 1, "{specs:?}");
            assert!(claims.insert(own), "{specs:?}");
        }
        assert_ne!(claim(&spec_with(""), 1), claim(&spec_with(""), 0));
    }
}
