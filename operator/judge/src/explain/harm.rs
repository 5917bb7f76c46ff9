//! Says what a violation has left, with no word of how it came about.

use collider_api::Outcome;
use collider_history::Collection;

use super::case::Case;
use crate::effects::Judged;

/// The start of a diagnosis.
pub fn harm(case: &Case) -> String {
    let Some(worst) = case.difference else {
        return "the consumer got stuck".to_owned();
    };
    let (name, path) = (&worst.effect, worst.path());
    let (goes_out, is_key) = (case.is_outgoing(), case.is_redis());
    match (worst.label, worst.executions) {
        (Outcome::Duplicated, _) if goes_out => format!("{name} was repeated"),
        _ if case.evidence.scenario.workload.is_joint() && !worst.is_foreign => story(case, worst),
        (Outcome::Duplicated, _) if is_key => format!("{name} was changed again"),
        (Outcome::Duplicated, Some(2.0)) => format!("{name} was written twice"),
        (Outcome::Duplicated, Some(count)) => format!("{name} was written {count} times"),
        (Outcome::Duplicated, None) => format!("{name} was written again"),
        (Outcome::Lost, _) if goes_out => format!("{name} never went through"),
        (Outcome::Partial, Some(_)) if goes_out => format!("{name} went through only in part"),
        (Outcome::Lost | Outcome::Partial, _) if is_key => {
            format!("{name} was not changed as it is with no fault")
        }
        (Outcome::Lost, _) => format!("{name} was never written"),
        (Outcome::Partial, None) => format!("{path} was left unfinished"),
        (Outcome::Partial, Some(share)) => {
            format!("the message was applied in part, with {name} at {share} times its due")
        }
        _ if worst.is_foreign && goes_out && worst.field.is_none() => {
            format!(
                "{} was sent, which no fault-free message does",
                sending(worst)
            )
        }
        _ if worst.is_foreign => format!("{path} was changed, which no fault-free message does"),
        _ => format!("{path} is not what it is with no fault"),
    }
}

fn sending(difference: &Judged) -> String {
    match &difference.collection {
        Collection::Call { to, method, path } => format!("{method} {path} to {to}"),
        Collection::Mail { to } => format!("a mail to {to}"),
        other => format!("a message to {}", other.name()),
    }
}

fn story(case: &Case, worst: &Judged) -> String {
    let whose = match !case.evidence.is_pair() && worst.message.is_some() {
        true => " for one of the messages",
        false => "",
    };
    let effects = case.assessment.effects();
    let moved = effects.iter().find(|one| one.name == worst.effect);
    match moved.filter(|one| worst.executions.is_some() && one.delta != one.baseline) {
        Some(one) if one.delta == 0.0 => format!("{} did not change{whose}", one.name),
        Some(one) => format!(
            "{} changed by {:+}{whose}, and with no fault it changes by {:+}",
            one.name, one.delta, one.baseline
        ),
        None => format!(
            "{} ended with another value than it does with no fault",
            worst.path()
        ),
    }
}
