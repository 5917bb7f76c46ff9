//! Which points of a recovery need no fault of their own, because another point stands for them.

use std::collections::{BTreeMap, BTreeSet};

use collider_api::FaultKind;

use super::recovery::Recovery;
use crate::plan::likelihood::behind;
use collider_history::{Injection, Learned, Role, Setup, Side, Signature, Step};

/// What single faults have shown of the consumer.
#[derive(Default)]
pub(super) struct Habits {
    /// The fingerprints of each kind's recoveries, by the number of commits and sendings that lay
    /// behind the point.
    seen: BTreeMap<(FaultKind, usize), Vec<String>>,
}

impl Habits {
    pub fn note(&mut self, injection: &Injection, usual: &Learned, recovery: &Recovery) {
        let lasts = |step: &&Step| match &step.signature {
            Signature::Request {
                companion: None, ..
            } => step.stores || usual.commits.contains_key(&step.name),
            _ => true,
        };
        let lasting = behind(usual, injection).iter().filter(lasts).count();
        let class = self.seen.entry((injection.fault, lasting)).or_default();
        class.push(recovery.fingerprint.clone());
    }

    /// Whether it has never mattered to this kind where between two lasting steps it struck.
    fn is_indifferent(&self, kind: FaultKind) -> bool {
        let classes = self.seen.iter().filter(|(class, _)| class.0 == kind);
        let mut pairs = classes.flat_map(|(_, all)| all.windows(2)).peekable();
        pairs.peek().is_some() && pairs.all(|pair| pair[0] == pair[1])
    }

    /// The injections that stand for all of these.
    pub fn thin_out(
        &self,
        injections: &[Injection],
        recovery: &Recovery,
        usual: &Learned,
        setup: &Setup,
    ) -> Vec<Injection> {
        let mut classes = BTreeSet::new();
        let needed = injections.iter().filter(|injection| {
            let mut is_first = || classes.insert((injection.fault, recovery.progress(injection)));
            match injection.fault {
                FaultKind::Crash => is_first(),
                // These two leave the process alive, so what they do is up to the code at that step.
                FaultKind::Disconnect | FaultKind::Terminate => {
                    !self.is_indifferent(injection.fault)
                        || injection.step().and_then(|step| usual.step(step)).is_none()
                        || is_first()
                }
                FaultKind::Overlap => !commutes(injection, &recovery.path, setup),
                _ => true,
            }
        });
        needed.cloned().collect()
    }
}

/// Whether a rival finds at this point what it finds before the next statement. No rival can tell
/// whether a reply has been heard, or a stub been called. What a statement reads is unknown, so
/// each is taken to conflict with any other.
fn commutes(injection: &Injection, path: &Learned, setup: &Setup) -> bool {
    let is_stubbed = |step: &Step| {
        matches!(&step.signature, Signature::Request { companion: Some(name), .. }
            if setup.stub(name).is_some())
    };
    let is_statement = |step: &Step| match step.signature {
        Signature::Request { role, .. } => {
            !matches!(role, Role::Begin | Role::Rollback) && !is_stubbed(step)
        }
        Signature::Publish { .. } | Signature::Ack => false,
    };
    let Some((name, side)) = injection.point() else {
        return false;
    };
    let mut ahead = path.steps.iter().skip_while(|step| step.name != name);
    let changes_nothing = match side {
        Side::Before => ahead.next().is_some_and(is_stubbed),
        Side::After => ahead.next().is_some(),
        Side::During => false,
    };
    let mut before_ack = ahead.take_while(|step| step.signature != Signature::Ack);
    changes_nothing && before_ack.any(is_statement)
}
