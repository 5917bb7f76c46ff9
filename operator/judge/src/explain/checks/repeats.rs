//! How a write came to be made again.

use collider_api::{DatabaseKind, FaultKind, Outcome};
use collider_history::{Collection, Event, Side, Workload};

use crate::evidence::Evidence;
use crate::explain::case::{Case, Seen, text};
use crate::explain::quote::quote;
use crate::explain::statement::{has, is_duplicate_key, reads, skips_conflicts, written};
use crate::trail::{Trail, Trip};

/// How many of a run's other scenarios are asked what a plain redelivery does.
const WITNESSES: usize = 6;

pub const MARK_EACH_MAIL: &str =
    "For each mail, insert a mark under a unique key, send the mail, and only then commit";

/// One statement that was committed twice, with the place of its first commit.
struct Twice<'a> {
    first: &'a Trip<'a>,
    second: &'a Trip<'a>,
    committed: usize,
}

/// Among several messages, that is the write of the one that was delivered again.
fn twice<'a>(case: &'a Case) -> Option<Twice<'a>> {
    let (mut writes, attempts) = (case.writes(), case.own_attempts());
    let has_several = case.evidence.messages.len() > 1;
    let is_own = |trip: &Trip| {
        let mut all = attempts.iter();
        all.any(|one| case.trips_of(*one).any(|own| own.at == trip.at))
    };
    writes.retain(|(trip, _)| !has_several || is_own(trip));
    writes
        .iter()
        .enumerate()
        .find_map(|(place, &(first, committed))| {
            let steps = case.learned.steps.iter();
            let usual = steps
                .filter(|step| step.signature == first.signature)
                .count();
            let mut alike = writes[place..]
                .iter()
                .filter(|(one, _)| one.request.text == first.request.text);
            let (second, _) = *alike.nth(usual.max(1))?;
            Some(Twice {
                first,
                second,
                committed,
            })
        })
}

fn is_redelivered(case: &Case) -> bool {
    case.own_attempts().len() > 1
}

pub fn repeated_write(case: &Case) -> Seen {
    let Twice { second, .. } = twice(case).filter(|_| case.is_row() && is_redelivered(case))?;
    let whose =
        (case.subscription).map_or(String::new(), |name| format!(" in the subscription {name}"));
    let what = match case.is_copied() {
        true => "for each copy",
        false => "for the redelivery as well",
    };
    case.after_fault(
        format!("{} was committed{whose} {what}", statement(case, second)),
        match skips_redeliveries(case) {
            Some(true) => {
                "Its guard stops a plain redelivery and not this one: on every path through the \
                 code, record the message's id under a unique key in the effect's transaction"
            }
            _ => {
                "Record the message's id under a unique key in the same transaction as the effect, and \
                 skip the work when that insert conflicts"
            }
        },
    )
}

pub fn repeated_in_redis(case: &Case) -> Seen {
    twice(case).filter(|_| case.is_redis() && is_redelivered(case))?;
    case.after_fault(
        "the next delivery sent Redis the same commands again",
        "Mark the message and make the change in one Redis script, and skip both if the mark is there",
    )
}

pub fn guard_ignored(case: &Case) -> Seen {
    let Twice { second, .. } = twice(case).filter(|_| case.is_row() && is_redelivered(case))?;
    if case.label() == Some(Outcome::Diverged) && !has(&second.request.text, "update") {
        return None;
    }
    let own = case.trips_of(case.attempt_of(second)?);
    // One that this attempt has got through in the end is a claim that it waited for.
    let has_changed = |one: &Trip, guard: &Trip| {
        one.signature == guard.signature && case.committed(one).is_some()
    };
    let is_guard = |guard: &&Trip| {
        case.trips.iter().any(|one| has_changed(one, guard))
            && !own.clone().any(|one| has_changed(one, guard))
    };
    let (guard, how) = own
        .clone()
        .filter(is_guard)
        .find_map(|one| Some((one, turned_away(one)?)))?;
    let (guard, write) = (quote(&guard.request.text), statement(case, second));
    case.after_fault(
        format!("the next delivery committed {write} again, although {guard} {how}"),
        "Put both writes in one transaction with the guarded write first, and make the second \
         write only if the first changed a row",
    )
}

pub fn guard_missed(case: &Case) -> Seen {
    let Twice {
        first,
        second,
        committed,
    } = twice(case).filter(|_| case.is_row() && is_redelivered(case))?;
    let attempts = [case.attempt_of(first)?, case.attempt_of(second)?];
    let passed = attempts.map(|attempt| {
        let inserts = case
            .trips_of(attempt)
            .filter(|one| skips_conflicts(&one.request.text));
        Vec::from_iter(inserts.map(|one| (&one.request.text, case.committed(one).is_some())))
    });
    let is_alone = case.evidence.messages.len() == 1;
    let both = passed[1]
        .iter()
        .find(|one| one.1 && passed[0].contains(one));
    let what = match both.filter(|_| is_alone && passed[1].iter().all(|one| one.1)) {
        Some((text, _)) => format!("{} inserted a row for both deliveries", quote(text)),
        None if case.is_copied()
            && attempts[1].start > committed
            && skips_redeliveries(case) == Some(true) =>
        {
            let write = statement(case, second);
            format!("{write} was committed for each copy, although a redelivery is skipped")
        }
        None => return None,
    };
    case.after_fault(
        what,
        "Guard with a unique key on an id that the message carries, not on its offset or redelivered flag",
    )
}

pub fn check_race(case: &Case) -> Seen {
    let fix = match (case.collection()?, case.evidence.history.setup.database) {
        (Collection::Mail { .. }, _) => MARK_EACH_MAIL,
        _ if !case.is_row() => return None,
        (_, DatabaseKind::PostgreSql) => {
            "A check does not lock: let a unique key decide, with ON CONFLICT DO NOTHING"
        }
        (_, DatabaseKind::MySql) => {
            "A check does not lock: let a unique key decide, with INSERT IGNORE"
        }
    };
    let how = both_checked(case).or_else(|| checked_inside(case))?;
    (is_redelivered(case) && skips_redeliveries(case) != Some(false)).then_some((how, fix))
}

/// Two live processes looked in a table that the message writes, before either had committed to it.
fn both_checked(case: &Case) -> Option<String> {
    let finds_nothing = |read: &Trip| {
        read.reply.is_some_and(|reply| reply.rows.unwrap_or(0) == 0)
            || ["count", "exists"]
                .iter()
                .any(|word| has(&read.request.text, word))
            || skips_redeliveries(case) == Some(true)
    };
    let commits = |trip: &&Trip| !case.is_background(trip) && case.committed(trip).is_some();
    case.trips.iter().filter(commits).find_map(|write| {
        let tables = written(&write.request.text);
        let is_check = |read: &&Trip| tables.iter().any(|table| reads(read.request, table));
        let alike = case
            .trips
            .iter()
            .filter(|one| one.signature == write.signature);
        let first = alike.filter_map(|one| case.committed(one)).min()?;
        let early =
            |read: &&Trip| read.succeeded() && read.reply.is_some_and(|reply| reply.at < first);
        let checks = case.trips.iter().filter(is_check).filter(early);
        let went_on = |read: &&Trip| {
            let own = |one: &&Trip| one.request.process == read.request.process && one.at > read.at;
            let mut later = case.trips.iter().filter(own);
            !case.is_background(read)
                && later.any(|one| one.signature == write.signature && one.succeeded())
        };
        let checks = Vec::from_iter(checks.filter(went_on));
        let (one, other) = checks.iter().find_map(|one| {
            let is_twin = |other: &&&Trip| {
                other.signature == one.signature && other.request.process != one.request.process
            };
            Some((one, checks.iter().find(is_twin)?))
        })?;
        let mut replicas = [one, other].map(|read| case.replica(read.request));
        replicas.sort_unstable();
        (finds_nothing(one) && finds_nothing(other)).then(|| {
            format!(
                "replicas {} and {} both ran {} before either had committed {}",
                replicas[0],
                replicas[1],
                quote(&one.request.text),
                quote(&write.request.text)
            )
        })
    })
}

/// A second commit passed a held one, and either its statement has a check or a redelivery is skipped.
fn checked_inside(case: &Case) -> Option<String> {
    let Twice { first, second, .. } = twice(case)?;
    let is_held = matches!(case.evidence.scenario.point(), Some((_, Side::During)));
    let has_check =
        has(&first.request.text, "not exists") || skips_redeliveries(case) == Some(true);
    (is_held && first.request.process != second.request.process && has_check).then(|| {
        let write = statement(case, second);
        format!(
            "{}, and another replica, which could not see that commit yet, committed {write} too",
            case.fault
        )
    })
}

pub fn mark_after_effect(case: &Case) -> Seen {
    let Twice { first, second, .. } =
        twice(case).filter(|_| case.is_row() && is_redelivered(case))?;
    let (earlier, later) = (case.attempt_of(first)?, case.attempt_of(second)?);
    let committed = case.committed(second)?;
    let mut marks = case
        .trips_of(later)
        .filter(|one| one.at > committed && !case.is_work(one));
    let (mark, check) = marks.find_map(|mark| {
        let tables = written(&mark.request.text);
        let is_check = |one: &&Trip| {
            one.at < second.at && tables.iter().any(|table| reads(one.request, table))
        };
        Some((mark, case.trips_of(later).find(is_check)?))
    })?;
    let is_marked = |one: &Trip| {
        one.request.text == mark.request.text && case.committed(one).is_some_and(|at| at < check.at)
    };
    if earlier.start == later.start || case.trips_of(earlier).any(is_marked) {
        return None;
    }
    let [mark, check] = [mark, check].map(|one| quote(&one.request.text));
    let write = statement(case, second);
    case.after_fault(
        format!("{write} had been committed without {mark}, so the next delivery passed {check} and wrote again"),
        "Insert the mark first, under a unique key, and commit it and all of the effect in one transaction",
    )
}

pub fn blind_retry(case: &Case) -> Seen {
    let Twice {
        first,
        second,
        committed,
    } = twice(case)?;
    let is_unheard =
        |one: &Trip| one.dropped && one.reply.is_some_and(|reply| reply.at == committed);
    let is_retry = case.attempt_of(first)?.start == case.attempt_of(second)?.start;
    if case.is_outgoing() || !is_retry || !case.trips.iter().any(is_unheard) {
        return None;
    }
    case.after_fault(
        format!(
            "it ran {} again for the same delivery",
            statement(case, second)
        ),
        "A commit can succeed even though its reply is lost, so retry only writes that a unique \
         key guards",
    )
}

/// The victim had committed a claim, a rival asked until it got that too, and both wrote.
pub fn unfenced_lease(case: &Case) -> Seen {
    let Twice { second, .. } = twice(case)?;
    let (at, hit) = case.hits().into_iter().next()?;
    let is_query = |text: &str| has(text, "from") && written(text).is_empty();
    let is_refused = |one: &Trip| {
        turned_away(one).is_some() || one.reply.is_some_and(|reply| reply.rows == Some(0))
    };
    let mut claims = case.trips.iter().filter(|one| {
        one.request.process == hit.victim
            && !(is_query(&one.request.text) || is_refused(one) || case.is_work(one))
            && case.committed(one).is_some_and(|done| done < at)
    });
    let rival = Trail::of(hit.held(), |process| process != hit.victim).0;
    let (claim, taken) = claims.find_map(|claim| {
        let alike = rival.iter().filter(|one| one.signature == claim.signature);
        let mut since = alike.skip_while(|one| !is_refused(one));
        Some((
            claim,
            since.find(|one| one.succeeded() && !is_refused(one))?,
        ))
    })?;
    let how = format!(
        "{}, replica {} waited and took over its claim with {}, and both committed {}",
        case.fault,
        case.replica(taken.request),
        quote(&claim.request.text),
        statement(case, second)
    );
    Some((
        how,
        "Fence the write: commit it only where the lease is still this attempt's",
    ))
}

/// How a write has shown that its row was there already, if it has.
pub fn turned_away(trip: &Trip) -> Option<&'static str> {
    let reply = trip
        .reply
        .filter(|_| !written(&trip.request.text).is_empty())?;
    match reply.error {
        Some(code) => is_duplicate_key(code).then_some("failed on a duplicate key"),
        None => (reply.rows == Some(0)).then_some("changed no row"),
    }
}

/// A bare commit says nothing of the table.
fn statement(case: &Case, trip: &Trip) -> String {
    match trip.request.concludes {
        Some(_) => case.work(),
        None => quote(&trip.request.text),
    }
}

/// Whether the effect is left alone by a redelivery that follows all of an attempt's requests, if the
/// run has had one.
fn skips_redeliveries(case: &Case) -> Option<bool> {
    let (history, effect) = (case.evidence.history, &case.difference?.effect);
    let learned = history.learned()?;
    let plain = history.scenarios().filter(|(scenario, _)| {
        scenario.workload == Workload::Single
            && scenario.injections.len() == 1
            && scenario.kind() != FaultKind::DuplicatePublish
            && scenario.subscription.as_deref() == case.subscription
    });
    let all = plain.map(|played| Evidence::new(history, learned, played));
    let verdicts = all
        .filter(follows_all_work)
        .take(WITNESSES)
        .map(|evidence| {
            let standing = case.oracle.standing(&evidence);
            let mut differences = standing.differences.iter();
            !differences.any(|one| one.effect == *effect && one.label == Outcome::Duplicated)
        });
    verdicts.reduce(|one, other| one && other)
}

fn follows_all_work(evidence: &Evidence) -> bool {
    let is_delivery = |event: &Event| matches!(event, Event::Delivered { delivery, .. } if evidence.is_own(*delivery));
    let mut deliveries = evidence
        .events()
        .enumerate()
        .filter(|(_, event)| is_delivery(event));
    deliveries.nth(1).is_some_and(|(at, _)| {
        let before = Trail::of(&evidence.entries[..at], |_| true).0;
        let mut steps = evidence
            .learned
            .steps
            .iter()
            .filter(|step| text(step).is_some());
        evidence.is_counted()
            && steps.all(|step| {
                let done = before
                    .iter()
                    .filter(|one| one.signature == step.signature && one.succeeded());
                done.count() >= step.occurrence as usize
            })
    })
}

/// What differs was changed or sent once the message had come again.
pub fn repeat_differs(case: &Case) -> Seen {
    let is_batch = matches!(case.evidence.scenario.workload, Workload::Batch { .. });
    let again = case
        .own_attempts()
        .get(1)
        .filter(|_| !is_batch || case.message().is_some())?
        .start;
    case.changes().find(|(at, _, _)| *at > again)?;
    case.after_fault(
        match case.is_outgoing() {
            true => "it was sent after the message had come again",
            false => "it was written after the message had come again",
        },
        "Let a later attempt leave just what a first one does; the report has both values",
    )
}
