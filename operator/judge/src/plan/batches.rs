//! Faults that strike one message of several that are handled together.

use collider_api::FaultKind;
use collider_history::{Member, Schedule, Sequel, Setup, Side, Workload};

use super::points::Points;
use crate::trail::is_request;

/// A team whose entities have no second message skips both kinds of pair.
pub(super) fn has_stories(setup: &Setup) -> bool {
    let skips = |kind: FaultKind| setup.skip.iter().any(|entry| entry == kind.as_str());
    !(skips(FaultKind::Race) && skips(FaultKind::Replay))
}

impl Points<'_> {
    /// A step fails for the first, a middle and the last message, and the process dies at a middle one.
    /// That is played across partitions, and within one group if the broker keeps an order.
    pub fn in_batches(&self) -> Vec<Schedule> {
        let chapter = self.setup.chapter;
        let Some(store) = self.learned.stores().find(|step| is_request(step)) else {
            return Vec::new();
        };
        let first = |kind, step| self.at(kind, step, Side::Before, None).into_iter().next();
        let mut requests = self.learned.steps.iter().filter(|step| is_request(step));
        let failure = (requests.find_map(|step| first(FaultKind::ErrorReply, step)))
            .or_else(|| first(FaultKind::DatabaseDisconnect, store));
        let crash = first(FaultKind::Crash, store);
        let strikes = [
            (&failure, Member::First),
            (&failure, Member::Middle),
            (&failure, Member::Last),
            (&crash, Member::Middle),
        ];
        let all = [false, true].map(|ordered| strikes.map(|strike| (ordered, strike)));
        let batches = all.into_iter().flatten();
        let playable = batches.filter(|&(ordered, (_, member))| match ordered {
            false => self.learned.traceable && chapter.sequel != Sequel::Alike,
            // The next message of a story has steps of its own, and so its own turn to be struck.
            true => {
                chapter.sequel == Sequel::Ordered
                    && has_stories(self.setup)
                    && (chapter.is_lone() || member == Member::First)
            }
        });
        let schedules = playable.filter_map(|(ordered, (strike, member))| {
            Some(Schedule {
                workload: Workload::Batch { member, ordered },
                ..strike.clone()?
            })
        });
        schedules.collect()
    }
}
