//! Turns a fault schedule and a consumer's steps into scenarios.

use std::collections::BTreeSet;

use collider_api::{Fault, FaultKind, Point};
use heck::ToKebabCase;

use crate::plan::steps::unique_name;
use crate::trail::is_request;
use collider_history::{
    ACK, Learned, Prelude, Role, Scenario, Sequel, Setup, Side, Signature, Step, Trigger,
};

const START: &str = "the start";

const NAMED: [Point; 4] = [
    Point::BeforeStore,
    Point::AfterStore,
    Point::BeforeAck,
    Point::AfterAck,
];

/// A fault of this kind with no settings.
pub fn plain_fault(kind: FaultKind) -> Fault {
    Fault {
        kind,
        ..Fault::default()
    }
}

/// The scenarios at these steps, in order. With no `faults` that is the sweep.
pub(super) fn plan_steps(faults: &[Fault], setup: &Setup, learned: &Learned) -> Vec<Scenario> {
    let points = Points { setup, learned };
    let mut all: Vec<Scenario> = Vec::new();
    let mut add = |mut scenario: Scenario| {
        scenario.name = unique_name(&scenario.name, |name| all.iter().any(|s| s.name == name));
        all.push(scenario);
    };
    if faults.is_empty() {
        let playable = |kind: &FaultKind| *kind != FaultKind::Overlap || setup.replicas > 1;
        let kinds = FaultKind::SWEEP.into_iter().filter(playable);
        kinds
            .flat_map(|kind| points.every_step(kind))
            .for_each(&mut add);
    }
    for (index, fault) in faults.iter().enumerate() {
        for scenario in points.entry(fault) {
            let replay = replay_entry(fault, &scenario.name);
            add(Scenario {
                entry: Some(index),
                toxic: !fault.toxics.is_empty(),
                replay,
                ..scenario
            });
        }
    }
    all
}

struct Points<'a> {
    setup: &'a Setup,
    learned: &'a Learned,
}

impl Points<'_> {
    fn entry(&self, fault: &Fault) -> Vec<Scenario> {
        let kind = fault.kind;
        if let Some(why) = unplayable(kind, self.setup.chapter.sequel) {
            let trigger = Trigger::Missing(why.into());
            return vec![scenario(kind, "", START.into(), trigger)];
        }
        if let Some(after) = &fault.after {
            let after_ms = u64::try_from(after.get().as_millis()).unwrap_or(u64::MAX);
            let (suffix, at) = (format!("after-{after_ms}ms"), format!("after {after}"));
            return vec![scenario(kind, &suffix, at, Trigger::Clock { after_ms })];
        }
        if let Some(name) = &fault.scenario {
            return vec![self.by_name(kind, name)];
        }
        if let Some(point) = fault.at.filter(|at| *at != Point::EveryStep) {
            return vec![self.named(kind, point)];
        }
        let mut all = self.every_step(kind);
        // An outage outlasts a whole attempt, so one point will do unless more are asked for.
        if kind == FaultKind::DatabaseOutage && fault.at.is_none() {
            all.truncate(1);
        }
        if all.is_empty() {
            let why = format!("none of the consumer's steps is one where {kind} applies");
            let at = Point::EveryStep.to_string();
            all.push(scenario(kind, "every-step", at, Trigger::Missing(why)));
        }
        all
    }

    fn by_name(&self, kind: FaultKind, name: &str) -> Scenario {
        let mut known = self.every_step(kind);
        known.extend(NAMED.map(|point| self.named(kind, point)));
        if let Some(found) = known.iter().find(|scenario| scenario.name == name) {
            return found.clone();
        }
        known.retain(Scenario::can_be_played);
        let names = BTreeSet::from_iter(known.iter().map(|scenario| scenario.name.as_str()));
        let names = Vec::from_iter(names.into_iter().take(20)).join(", ");
        let why = format!("this consumer has no scenario {name}; it has {names}");
        Scenario {
            name: name.into(),
            ..scenario(kind, "", name.into(), Trigger::Missing(why))
        }
    }

    /// A call to a stub, or to Redis, can lose its connection just as a statement can.
    fn can_strike(&self, kind: FaultKind, step: &Step) -> bool {
        match (kind, &step.signature) {
            (FaultKind::DatabaseDisconnect, Signature::Request { companion, .. }) => (companion
                .as_ref())
            .is_none_or(|name| self.setup.stub(name).is_some() || self.setup.redis.contains(name)),
            (FaultKind::DatabaseOutage, Signature::Request { companion, .. }) => {
                companion.is_none()
            }
            (FaultKind::DatabaseDisconnect | FaultKind::DatabaseOutage, _) => false,
            _ => kind == FaultKind::Race || !kind.is_story(),
        }
    }

    fn named(&self, kind: FaultKind, point: Point) -> Scenario {
        let trigger = match self.locate(point) {
            Some((step, side)) if self.can_strike(kind, step) => at_step(step, side),
            Some(_) => Trigger::Missing(format!("{kind} cannot strike at {point}")),
            None if matches!(point, Point::BeforeAck | Point::AfterAck) => {
                Trigger::Missing("the consumer does not acknowledge its messages".into())
            }
            None => Trigger::Missing("no one commit of every message changes an effect".into()),
        };
        let suffix = point.as_str().to_kebab_case();
        scenario(kind, &suffix, point.to_string(), trigger)
    }

    fn locate(&self, point: Point) -> Option<(&Step, Side)> {
        match point {
            Point::BeforeStore => Some((self.learned.stores().next()?, Side::Before)),
            Point::AfterStore => Some((self.learned.stores().next_back()?, Side::After)),
            Point::BeforeAck => Some((self.learned.step(ACK)?, Side::Before)),
            Point::AfterAck => Some((self.learned.step(ACK)?, Side::After)),
            Point::EveryStep => None,
        }
    }

    fn every_step(&self, kind: FaultKind) -> Vec<Scenario> {
        if kind.is_story() && kind != FaultKind::Race {
            return from_the_start(kind);
        }
        let steps = self.learned.steps.iter();
        let sides = [Side::Before, Side::During, Side::After];
        let points = steps.flat_map(|step| sides.map(|side| (step, side)));
        let mut all: Vec<_> = points
            .filter(|&(step, side)| self.worth_playing(kind, step, side))
            .map(|(step, side)| self.stepwise(kind, step, side))
            .collect();
        if let Some((store, side)) = self.locate(Point::BeforeStore) {
            let mut vary = |prelude, suffix: &str, words: &str| {
                let at = format!("{}, {words}", Point::BeforeStore);
                let suffix = format!("before-store-{suffix}");
                all.push(Scenario {
                    prelude,
                    ..scenario(kind, &suffix, at, at_step(store, side))
                });
            };
            if kind == FaultKind::Crash {
                vary(Prelude::Linger, "held", "held long");
            }
            if self.learned.traceable && matches!(kind, FaultKind::Crash | FaultKind::Terminate) {
                vary(Prelude::Crowd, "crowded", "more in flight");
            }
        }
        all
    }

    fn stepwise(&self, kind: FaultKind, step: &Step, side: Side) -> Scenario {
        let (word, name) = (side.word(), &step.name);
        let is_here = |point: &Point| self.locate(*point) == Some((step, side));
        let at = match NAMED.into_iter().find(is_here) {
            Some(point) => point.to_string(),
            None => format!("{word} {name}"),
        };
        scenario(kind, &format!("{word}-{name}"), at, at_step(step, side))
    }

    /// Leaves out the points that cannot differ from a neighbour.
    fn worth_playing(&self, kind: FaultKind, step: &Step, side: Side) -> bool {
        if side == Side::During {
            return matches!(kind, FaultKind::Overlap | FaultKind::Race)
                && self.learned.commits.contains_key(&step.name);
        }
        let is = |point| self.locate(point) == Some((step, side));
        let is_last = side == Side::After && self.learned.steps.last() == Some(step);
        let role = match step.signature {
            Signature::Request { role, .. } => Some(role),
            Signature::Publish { .. } if side == Side::After && !is_last => return false,
            Signature::Publish { .. } | Signature::Ack => None,
        };
        let is_last_request =
            || self.learned.steps.iter().rfind(|one| is_request(one)) == Some(step);
        let idle = matches!(role, Some(Role::Begin | Role::Rollback));
        self.can_strike(kind, step)
            && match kind {
                FaultKind::Disconnect | FaultKind::Crash => !idle,
                // The step goes on afterwards, and the process cannot tell which end was held.
                FaultKind::Terminate => {
                    !idle && (side == Side::Before || role.is_none() || is_last)
                }
                FaultKind::Overlap => role.is_some() && !idle,
                FaultKind::DatabaseDisconnect | FaultKind::DatabaseOutage => {
                    !idle || side == Side::Before
                }
                // To the other message, one step's end is the next one's beginning.
                FaultKind::Race => {
                    role.is_some() && !idle && (side == Side::Before || is_last_request())
                }
                FaultKind::Replay | FaultKind::Reorder | FaultKind::Burst => false,
                FaultKind::DuplicatePublish => is(Point::BeforeStore) || is_last,
                FaultKind::BrokerRestart => {
                    is(Point::BeforeStore) || is(Point::BeforeAck) || is(Point::AfterAck)
                }
            }
    }
}

/// Why a kind of story cannot be played with this sequel.
fn unplayable(kind: FaultKind, sequel: Sequel) -> Option<&'static str> {
    match sequel {
        _ if !kind.is_story() => None,
        Sequel::Alike => {
            Some("nothing tells a story's messages apart: put $(UUID) or $(SEQ) in the body")
        }
        Sequel::None if kind != FaultKind::Burst => Some("no message follows the last of messages"),
        Sequel::Ordered if kind == FaultKind::Reorder => {
            Some("the broker keeps these messages in order, as they share a partition")
        }
        _ => None,
    }
}

/// The scenarios of a kind that needs no step.
fn from_the_start(kind: FaultKind) -> Vec<Scenario> {
    let mut all = vec![scenario(kind, "", START.into(), Trigger::Start)];
    if kind == FaultKind::Burst {
        let at = Point::AfterAck.to_string();
        let mut settled = scenario(kind, "after-ack", at, Trigger::Start);
        settled.prelude = Prelude::Settle;
        // It goes first, as its end does not hang on where the consumer cuts its batches.
        all.insert(0, settled);
    }
    all
}

fn at_step(step: &Step, side: Side) -> Trigger {
    Trigger::Step {
        step: step.name.clone(),
        side,
    }
}

fn scenario(fault: FaultKind, suffix: &str, at: String, trigger: Trigger) -> Scenario {
    let name = match (fault.as_str().to_kebab_case(), suffix) {
        (kind, "") => kind,
        (kind, _) => format!("{kind}-{suffix}"),
    };
    let replay = format!("{{kind: {fault}, scenario: {name}}}");
    Scenario {
        name,
        place: 0,
        fault,
        then: Vec::new(),
        is_searched: false,
        at,
        trigger,
        prelude: Prelude::None,
        subscription: None,
        toxic: false,
        entry: None,
        replay,
    }
}

fn replay_entry(fault: &Fault, name: &str) -> String {
    let mut fields = vec![format!("kind: {}", fault.kind)];
    fields.push(match &fault.after {
        Some(after) => format!("after: {after}"),
        None => format!("scenario: {name}"),
    });
    if let Some(duration) = &fault.duration {
        fields.push(format!("duration: {duration}"));
    }
    fields.extend(fault.repeat.map(|repeat| format!("repeat: {repeat}")));
    if !fault.toxics.is_empty() {
        fields.extend(serde_json::to_string(&fault.toxics).map(|json| format!("toxics: {json}")));
    }
    format!("{{{}}}", fields.join(", "))
}
