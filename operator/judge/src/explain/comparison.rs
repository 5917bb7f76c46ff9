//! The differences of a scenario, as its history keeps them for reports.

use collider_history::{Comparison, ShownDifference};

use crate::assessment::{Assessment, Decision};
use crate::effects::Judged;
use crate::evidence::Evidence;

/// The most that are kept of one scenario, and of one effect in it.
const MOST: usize = 24;
const MOST_ALIKE: usize = 4;
/// Characters of one value.
const LONGEST: usize = 400;

pub(crate) fn comparison(evidence: &Evidence, assessment: &Assessment) -> Comparison {
    let mut all = Vec::from_iter(&assessment.standing.differences);
    let worst = assessment.worst.as_ref().map(|one| &one.shown);
    all.sort_by_key(|one| (one.allowance, Some(&one.shown) != worst));
    let total = all.len();
    all.dedup_by_key(|one| &one.shown);
    let (repeats, mut kept) = (total - all.len(), Vec::<&Judged>::new());
    for one in all {
        let alike = kept
            .iter()
            .filter(|other| (&other.effect, other.allowance) == (&one.effect, one.allowance));
        if kept.len() < MOST && alike.count() < MOST_ALIKE {
            kept.push(one);
        }
    }
    let clip = |text: &str| String::from_iter(text.chars().take(LONGEST));
    let shown = kept.iter().map(|one| ShownDifference {
        path: clip(&one.shown.path),
        due: clip(&one.shown.due),
        left: clip(&one.shown.left),
        allowance: one.allowance,
    });
    Comparison {
        started_us: evidence.entries.first().map_or(0, |first| first.at_us),
        passed: assessment.decision == Decision::Verified,
        differences: shown.collect(),
        omitted: total - repeats - kept.len(),
    }
}
