//! Makes one history and one verdict of what the shards have played.

use collider_api::{Bookmark, Reason, ScenarioStatus, Verdict};
use collider_history::History;

use crate::run::Finished;
use crate::status::Status;

/// `parts` begin with the first shard's. `lost` says which one is missing, if one is.
pub fn join(
    status: Status,
    parts: Vec<Finished>,
    bookmark: Option<Bookmark>,
    lost: Option<String>,
) -> Finished {
    let (owns, histories): (Vec<_>, Vec<_>) = (parts.into_iter())
        .map(|part| (part.status, part.history))
        .unzip();
    let mut histories = histories.into_iter();
    let mut history = histories.next().unwrap_or_else(|| status.blank_history());
    history.shards = histories.collect();
    if let Some(why) = lost {
        let status = status.end_early(Reason::RunnerFailed, &why);
        return Finished { status, history };
    }

    let mut status = status.finish(&mut history);
    let aborted = Vec::from_iter(history.sandboxes().map(History::why_aborted));
    // What a shard was playing when it broke off is owed, and no bookmark says so.
    status.bookmark = bookmark.filter(|_| aborted.iter().all(Option::is_none));
    if (aborted.iter().flatten()).any(|finding| finding.reason == Reason::FailedFast.as_str()) {
        let interrupted = Some(Reason::Interrupted.as_str());
        (status.scenarios).retain(|one| one.reason.as_deref() != interrupted);
    }
    // The logs are those of the sandbox that the verdict is about.
    let violation = ScenarioStatus::worst(&status.scenarios);
    let violation = violation.filter(|one| one.verdict == Verdict::Violated);
    let telling = match violation {
        Some(worst) => history.sandboxes().position(|last| {
            let mut chapters = last.earlier.iter().chain([last]);
            chapters.any(|one| one.has_played(&worst.name))
        }),
        None => aborted.iter().position(Option::is_some),
    };
    if let Some(own) = owns.into_iter().nth(telling.unwrap_or(0)) {
        (status.logs, status.server_logs) = (own.logs, own.server_logs);
    }
    Finished { status, history }
}
