//! The violations that only rows, calls, mail and publishes can show, and what mends each.

use std::collections::BTreeSet;

use collider_api::DatabaseKind;
use collider_api::{FaultKind, Outcome};

use crate::counts::{Source, deciding};
use crate::evidence::Evidence;
use crate::found::{Act, Place, Shape, Survey, repeats_finished_work};
use crate::history::{Channel, Event, Identity, Learned, MessageId, Sent, Side, Trigger};
use crate::tally::Tally;

const STABLE_KEY: &str = "Send an idempotency key that is made from the message's id";
const STABLE_ID: &str = "Give it a message id that is made from the incoming message's id";
const OUTBOX: &str = "Write it to an outbox in the same transaction, and send it from there";

/// The fix for a check that races, in the database's own terms.
pub(crate) fn unique_key(evidence: &Evidence) -> &'static str {
    match evidence.history.setup.database {
        DatabaseKind::PostgreSql => {
            "A check does not lock: let a unique key decide, with ON CONFLICT DO NOTHING"
        }
        DatabaseKind::MySql => {
            "A check does not lock: let a unique key decide, with ON DUPLICATE KEY UPDATE or INSERT IGNORE"
        }
    }
}

/// What happened and its fix, where the history shows one of these shapes. `fault` is a clause.
pub(crate) fn diagnose(
    evidence: &Evidence,
    survey: &Survey,
    tally: &Tally,
    fault: &str,
) -> Option<(String, &'static str)> {
    let (name, message) = (&tally.effect, tally.message?);
    let is_duplicated = tally.outcome == Some(Outcome::Duplicated) && tally.observed > 1.0;
    let sent: Vec<&Sent> = (survey.traces.deeds(message).iter())
        .filter_map(|deed| match (&deed.act, tally.source.as_ref()?) {
            (Act::Sent(sent), Source::Outlet(outlet)) => {
                outlet.includes(&sent.channel).then_some(sent)
            }
            (Act::Sent(sent), Source::Found(found)) => {
                matches!(&found.place, Place::Sent { channel, .. } if *channel == sent.channel)
                    .then_some(sent)
            }
            _ => None,
        })
        .collect();
    let (goes_out, shape) = match tally.source.as_ref()? {
        Source::Query(_) => (false, &Shape::Plain),
        Source::Outlet(_) => (true, &Shape::Plain),
        Source::Found(found) => (found.place.table().is_none(), &found.shape),
    };
    if let Shape::Unfinished(columns) = shape {
        let finding = format!(
            "a row of {name} was left unfinished, as {columns} shows: {fault}, and nothing took \
             the work up again"
        );
        let fix = "Do the work and its mark in one transaction, or let a lease expire and take \
                   it over with a fenced write";
        return Some((finding, fix));
    }
    if goes_out && is_duplicated {
        let (how, fix) = repeated(evidence, survey, message, &sent)?;
        return Some((format!("{name} was repeated: {fault}, and {how}"), fix));
    }
    if goes_out && tally.observed < 1.0 {
        let how = match tally.observed {
            0.0 => "never went out",
            _ => "went out only in part",
        };
        let committed = !survey.footprint(message, usize::MAX).lives.is_empty();
        return Some(match (committed, deliveries(evidence, message)) {
            (true, 2..) => (
                format!("{name} {how}: {fault}, and the redelivery found its row and skipped it"),
                OUTBOX,
            ),
            (true, _) => (
                format!("{name} {how}, although its row was committed: {fault}"),
                OUTBOX,
            ),
            _ => (
                format!("{name} {how}: {fault}, and the message was settled without it"),
                "Acknowledge only once it has been accepted",
            ),
        });
    }
    (is_duplicated
        && raced_in_commit(evidence, survey, message)
        && guards_redeliveries(evidence, survey, tally) != Some(false))
    .then(|| {
        let finding = format!(
            "{name} was duplicated: {fault}, and another replica, which could not see that commit \
             yet, made its own"
        );
        (finding, unique_key(evidence))
    })
}

/// The steps, with only those as stores that commit to the found effect of this tally.
pub(crate) fn narrowed(learned: &Learned, tally: &Tally) -> Option<Learned> {
    let Some(Source::Found(found)) = &tally.source else {
        return None;
    };
    let (table, mut narrow) = (found.place.table()?, learned.clone());
    for step in &mut narrow.steps {
        step.stores = (learned.commits.get(&step.name)).is_some_and(|to| to.contains(table));
    }
    Some(narrow)
}

/// Whether a plain redelivery leaves the effect alone, if the run has tried one. Where it does
/// not, there is no guard at all, and a subtler cause is beside the point.
pub(crate) fn guards_redeliveries(
    evidence: &Evidence,
    survey: &Survey,
    tally: &Tally,
) -> Option<bool> {
    let all = evidence.history.scenarios();
    let plain = all.filter(|(scenario, _)| scenario.fault == FaultKind::Disconnect);
    let counts = plain.flat_map(|played| {
        let other = Evidence::new(evidence.history, evidence.learned, played);
        let subject = other.messages.first();
        subject.map_or(Vec::new(), |m| {
            deciding(&other, survey, *m, &survey.read(*m))
        })
    });
    (counts.filter(|count| count.name == tally.effect))
        .map(|count| count.executions <= 1.0)
        .reduce(|all, one| all && one)
}

/// A sentence on the entry of `ignore` that would excuse a found effect.
pub(crate) fn excuse(tally: &Tally) -> String {
    match (&tally.source, tally.outcome) {
        (Some(Source::Found(_)), Some(Outcome::Duplicated | Outcome::Lost | Outcome::Partial)) => {
            format!(" If it is no effect, add `ignore: [{}]`.", tally.effect)
        }
        _ => String::new(),
    }
}

fn deliveries(evidence: &Evidence, message: MessageId) -> u32 {
    evidence.ledger.progress(message).deliveries
}

fn repeated(
    evidence: &Evidence,
    survey: &Survey,
    message: MessageId,
    sent: &[&Sent],
) -> Option<(&'static str, &'static str)> {
    let last = sent.last()?;
    let place = Place::Sent {
        channel: last.channel.clone(),
        named: last.message.is_some(),
    };
    let is_list = survey.exemplars.iter().any(|one| one.amount(&place) > 1.0);
    let finished = repeats_finished_work(evidence, survey, message, &place);
    Some(match (&last.channel, &last.identity) {
        (Channel::Publish { .. }, Some(Identity::Key(_))) => {
            ("it was published again with a new id", STABLE_ID)
        }
        (Channel::Publish { .. }, _) => (
            "it was published again with other bytes and no id",
            STABLE_ID,
        ),
        (_, Some(Identity::Key(_))) => ("the call was made again with a new key", STABLE_KEY),
        _ if finished => (
            "it was sent again although an earlier attempt had run to its end",
            "Look for the message's record before sending, and send an idempotency key where the \
             far side takes one",
        ),
        _ if is_list => (
            "the next attempt began the list again",
            "Record each one as it is sent, and skip those that are recorded",
        ),
        (Channel::Mail { .. }, _) => (
            "the mail was sent again",
            "Mail has no key, so it can only be `guarantee: AtLeastOnce` or `AtMostOnce`",
        ),
        _ if deliveries(evidence, message) == 1 => (
            "the call was retried with no key, although the first had arrived",
            STABLE_KEY,
        ),
        _ => ("the call was made again with no key", STABLE_KEY),
    })
}

/// Whether a second commit wrote to the same table while the first was held.
fn raced_in_commit(evidence: &Evidence, survey: &Survey, message: MessageId) -> bool {
    let Trigger::Step {
        step,
        side: Side::During,
    } = &evidence.scenario.trigger
    else {
        return false;
    };
    let start = evidence.history.index_of(evidence.entries);
    let at = |wanted: fn(&Event) -> bool| evidence.events().position(wanted).map(|i| start + i);
    let held = at(|event| matches!(event, Event::Held { .. }));
    let released = at(|event| matches!(event, Event::Released { .. }));
    let tables = evidence.learned.commits.get(step).cloned();
    let tables: BTreeSet<_> = tables.unwrap_or_default();
    let mut meanwhile = (survey.traces.deeds(message).iter())
        .filter(|deed| Some(deed.at) > held && Some(deed.at) < released);
    meanwhile.any(|deed| match &deed.act {
        Act::Wrote { table, .. } | Act::Altered { table, .. } => tables.contains(table),
        Act::Sent(_) => false,
    })
}
