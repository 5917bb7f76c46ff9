//! Names the consumer's subscriptions with their steps, if it has several.

use std::collections::BTreeSet;

use collider_history::{Event, Fate, History, Signature, Step};

/// A line for each subscription that gets the message, or for each stage of a pipeline.
pub fn lines(history: &History) -> Vec<String> {
    let mut lines = BTreeSet::new();
    for chapter in history.chapters() {
        let Some(learned) = chapter.learned() else {
            continue;
        };
        let is_read = |wanted: &str| {
            chapter.events().any(|event| {
                matches!(event, Event::Republished { route, fate: Fate::Read, .. } if **route == *wanted)
            })
        };
        match &learned.subscriptions[..] {
            [] => lines.extend(stages(&learned.steps, is_read).into_iter().flatten()),
            all => lines.extend(all.iter().map(|one| line(&one.name, &one.learned.steps))),
        }
    }
    lines.into_iter().collect()
}

fn line<'a>(name: &str, steps: impl IntoIterator<Item = &'a Step>) -> String {
    let names = Vec::from_iter(steps.into_iter().map(|step| &step.name[..]));
    format!("{name}: {}", names.join(", "))
}

/// The stages of a consumer that reads what it has published, and acknowledges both messages. Between the publish
/// and the first ack both are at work, and the wire does not tell whose a step is.
fn stages(steps: &[Step], is_read: impl Fn(&str) -> bool) -> Option<Vec<String>> {
    let is_ack = |step: &Step| step.signature == Signature::Ack;
    let (first, rest) = steps.split_at(steps.iter().position(is_ack)? + 1);
    let (publish, route) =
        first
            .iter()
            .enumerate()
            .find_map(|(at, step)| match &step.signature {
                Signature::Publish { route } if is_read(route) => Some((at, route)),
                _ => None,
            })?;
    rest.iter().find(|step| is_ack(step))?;
    let (own, [both @ .., ack]) = first.split_at(publish + 1) else {
        return None;
    };
    let mut lines = vec![
        line("stage 1, for the message", own.iter().chain([ack])),
        line(&format!("stage 2, for {route}"), rest),
    ];
    lines.extend((!both.is_empty()).then(|| line("stages 1 and 2 at once", both)));
    Some(lines)
}

#[test]
fn a_pipeline_is_split_at_its_own_publish_and_its_first_ack() {
    let step = |name: &str| Step {
        name: name.into(),
        signature: match name {
            "ack" | "ack-2" => Signature::Ack,
            _ => Signature::Publish { route: name.into() },
        },
        occurrence: 1,
        stores: false,
        after_ack: false,
        by_child: false,
        errors: Vec::new(),
    };
    let steps = ["a", "booked", "b", "ack", "c", "ack-2"].map(step);
    let due = [
        "stage 1, for the message: a, booked, ack",
        "stage 2, for booked: c, ack-2",
        "stages 1 and 2 at once: b",
    ];
    assert_eq!(
        stages(&steps, |route| route == "booked"),
        Some(due.map(String::from).into())
    );
    assert_eq!(stages(&steps, |_| false), None);
    assert_eq!(stages(&steps[..5], |_| true), None);
}
