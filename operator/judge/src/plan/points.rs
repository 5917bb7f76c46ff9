//! Where each kind of fault can strike one path of steps.

use collider_api::{FaultKind, Point};
use collider_history::{
    ACK, DELIVERY, Injection, Learned, Role, Schedule, Sequel, Setup, Side, Signature, Step,
    Trigger, Workload,
};

use crate::trail::is_request;

pub(super) const NAMED: [Point; 4] = [
    Point::BeforeStore,
    Point::AfterStore,
    Point::BeforeAck,
    Point::AfterAck,
];

/// The steps of a consumer, of one of its subscriptions, or of a recovery.
#[derive(Clone, Copy)]
pub(super) struct Points<'a> {
    pub setup: &'a Setup,
    pub learned: &'a Learned,
}

impl Points<'_> {
    /// All schedules of one fault of this kind that are worth playing.
    pub fn every_step(&self, kind: FaultKind) -> Vec<Schedule> {
        let start = |workload| Schedule::new(workload, Injection::new(kind, Trigger::Start));
        match kind {
            _ if self.why_unplayable(kind).is_some() => return Vec::new(),
            FaultKind::Replay | FaultKind::Reorder => return vec![start(Workload::Pair)],
            FaultKind::Poison => return vec![start(Workload::Poisoned)],
            // The settled one goes first, as its end does not hang on where the consumer cuts its batches.
            FaultKind::Burst => {
                return Vec::from([true, false].map(|settled| start(Workload::Burst { settled })));
            }
            _ => {}
        }
        let sides = [Side::Before, Side::During, Side::After];
        let steps = self.learned.steps.iter();
        let mut all: Vec<_> = steps
            .flat_map(|step| sides.map(|side| (step, side)))
            .filter(|&(step, side)| self.is_worth_playing(kind, step, side))
            .flat_map(|(step, side)| self.at(kind, step, side, None))
            .collect();
        if kind == FaultKind::Revoke {
            all.splice(..0, self.on_delivery());
        }
        let is_crowded =
            self.learned.traceable && matches!(kind, FaultKind::Crash | FaultKind::Terminate);
        for (workload, is_played) in [
            (Workload::Held, kind == FaultKind::Crash),
            (Workload::Crowd, is_crowded),
        ] {
            let held = self.named(kind, Point::BeforeStore).into_iter().flatten();
            all.extend(
                held.filter(|_| is_played)
                    .map(|one| Schedule { workload, ..one }),
            );
        }
        all
    }

    /// A consumer that only buffers the message takes no step at which it could be caught.
    fn on_delivery(&self) -> impl Iterator<Item = Schedule> {
        self.setup.revocations.iter().map(|way| {
            let injection = Injection {
                variant: Some(way.clone()),
                ..Injection::new(FaultKind::Revoke, Trigger::at(DELIVERY, Side::After))
            };
            Schedule::new(Workload::Single, injection)
        })
    }

    /// Those at a point that a `faults` entry can name, or why there are none.
    pub fn named(&self, kind: FaultKind, point: Point) -> Result<Vec<Schedule>, String> {
        let (step, side) = self.locate(point).ok_or(match point {
            Point::BeforeAck | Point::AfterAck => "the consumer does not acknowledge its messages",
            _ => "no commit that changes an effect is common to all fault-free messages",
        })?;
        Some(self.at(kind, step, side, Some(point)))
            .filter(|all| !all.is_empty())
            .ok_or_else(|| format!("{kind} cannot strike at {point}"))
    }

    pub fn locate(&self, point: Point) -> Option<(&Step, Side)> {
        match point {
            Point::BeforeStore => Some((self.learned.stores().next()?, Side::Before)),
            Point::AfterStore => Some((self.learned.stores().next_back()?, Side::After)),
            Point::BeforeAck => Some((self.learned.step(ACK)?, Side::Before)),
            Point::AfterAck => Some((self.learned.step(ACK)?, Side::After)),
            Point::EveryStep => None,
        }
    }

    /// Why a kind cannot be played at all, whatever the steps are.
    pub fn why_unplayable(&self, kind: FaultKind) -> Option<&'static str> {
        match (kind, self.setup.chapter.sequel) {
            (FaultKind::Overlap, _) if self.setup.replicas < 2 => Some("there is one replica"),
            (FaultKind::BrokerRestart, _) if !self.setup.broker.server().restarts => {
                Some("a consumer never sees this broker restart")
            }
            (FaultKind::KillChild, _) if !self.setup.sees_children => Some(
                "this run cannot see a replica's child processes; that takes a local run on Linux \
                 with no toxics, of a command or of a sealed image",
            ),
            (FaultKind::Revoke, _) if self.setup.revocations.is_empty() => {
                Some("Collider has no way to make the broker take work back from this consumer")
            }
            (FaultKind::FirstMessage, _) if !self.setup.has_positions => Some(
                "this broker keeps every message until it is settled, so the first message is \
                 no special case",
            ),
            (FaultKind::FirstMessage, _) if self.setup.chapter.index > 0 => {
                Some("earlier messages of the story come first")
            }
            _ if !kind.is_story() => None,
            (_, Sequel::Alike) => {
                Some("nothing tells a story's messages apart: put $(UUID) or $(SEQ) in the body")
            }
            (FaultKind::Burst, _) => None,
            (_, Sequel::None) => Some("no message follows the last entry of spec.messages"),
            (FaultKind::Reorder, Sequel::Ordered) => {
                Some("the broker keeps these messages in order, as they share a partition")
            }
            _ => None,
        }
    }

    /// One for each way in which the kind can strike there.
    pub fn at(
        &self,
        kind: FaultKind,
        step: &Step,
        side: Side,
        point: Option<Point>,
    ) -> Vec<Schedule> {
        let workload = match kind {
            FaultKind::Race => Workload::Pair,
            _ => Workload::Single,
        };
        let schedule = |variant| {
            let step = step.name.clone();
            let injection = Injection {
                fault: kind,
                variant,
                trigger: Trigger::Step { step, side, point },
            };
            Schedule::new(workload, injection)
        };
        let variants = self.variants(kind, step, side);
        variants.into_iter().map(schedule).collect()
    }

    fn variants(&self, kind: FaultKind, step: &Step, side: Side) -> Vec<Option<String>> {
        let can_strike = match (kind, &step.signature) {
            (FaultKind::ErrorReply, _) => {
                let here = step.errors.iter().filter(|error| error.1 == side);
                return here.map(|error| Some(error.0.clone())).collect();
            }
            // A call to a stub, or to Redis, can lose its connection just as a statement can.
            (FaultKind::DatabaseDisconnect, Signature::Request { companion, .. }) => (companion
                .as_ref())
            .is_none_or(|name| self.setup.stub(name).is_some() || self.setup.redis.contains(name)),
            (FaultKind::DatabaseOutage, Signature::Request { companion, .. }) => {
                companion.is_none()
            }
            (FaultKind::DatabaseDisconnect | FaultKind::DatabaseOutage, _) => false,
            (FaultKind::Hang, _) => is_request(step),
            // A frame that is held on its way to the broker would keep the news from the victim.
            (FaultKind::Revoke, Signature::Request { .. }) => {
                return self.setup.revocations.iter().cloned().map(Some).collect();
            }
            (FaultKind::Revoke, _) => false,
            (FaultKind::KillChild, _) => step.by_child,
            (FaultKind::FirstMessage, _) => self.why_unplayable(kind).is_none(),
            _ => kind == FaultKind::Race || kind.combines(),
        };
        Vec::from_iter(can_strike.then_some(None))
    }

    /// The first step of a child process that does more than open or roll back a transaction.
    fn first_of_child(&self) -> Option<&Step> {
        self.learned.steps.iter().find(|step| match step.signature {
            Signature::Request { role, .. } => {
                step.by_child && !matches!(role, Role::Begin | Role::Rollback)
            }
            _ => false,
        })
    }

    /// Leaves out the points that cannot differ from a neighbour.
    fn is_worth_playing(&self, kind: FaultKind, step: &Step, side: Side) -> bool {
        let commits = self.learned.commits.contains_key(&step.name);
        if side == Side::During {
            return matches!(kind, FaultKind::Overlap | FaultKind::Race) && commits;
        }
        let is = |point| self.locate(point) == Some((step, side));
        let is_last = side == Side::After && self.learned.steps.last() == Some(step);
        let (role, is_call) = match &step.signature {
            Signature::Request {
                role, companion, ..
            } => (Some(*role), companion.is_some()),
            Signature::Publish { .. } if side == Side::After && !is_last => return false,
            Signature::Publish { .. } | Signature::Ack => (None, false),
        };
        let is_last_request =
            || self.learned.steps.iter().rfind(|one| is_request(one)) == Some(step);
        let idle = matches!(role, Some(Role::Begin | Role::Rollback));
        match kind {
            FaultKind::Disconnect | FaultKind::Crash => !idle,
            // The step goes on afterwards, and the process cannot tell which end was held.
            FaultKind::Terminate => !idle && (side == Side::Before || role.is_none() || is_last),
            FaultKind::Overlap => role.is_some() && !idle,
            FaultKind::DatabaseDisconnect | FaultKind::DatabaseOutage => {
                !idle || side == Side::Before
            }
            // To the other message, one step's end is the next one's beginning.
            FaultKind::Race => {
                role.is_some() && !idle && (side == Side::Before || is_last_request())
            }
            FaultKind::Replay | FaultKind::Reorder | FaultKind::Burst | FaultKind::Poison => false,
            FaultKind::DuplicatePublish => is(Point::BeforeStore) || is_last,
            FaultKind::BrokerRestart => {
                is(Point::BeforeStore) || is(Point::BeforeAck) || is(Point::AfterAck)
            }
            FaultKind::ErrorReply => true,
            FaultKind::Delay => side == Side::Before && (is_call || commits || step.stores),
            // The far side has acted, which is the harder case for the retry.
            FaultKind::Hang => side == Side::After && is_call,
            // A dead child leaves behind only what it has committed or sent.
            FaultKind::KillChild if is_call || commits || step.stores => !idle,
            FaultKind::KillChild => side == Side::Before && self.first_of_child() == Some(step),
            FaultKind::Revoke => is(Point::BeforeStore) && !step.after_ack,
            // Only a message whose work is still to be done can be missed.
            FaultKind::FirstMessage => match self.locate(Point::BeforeStore) {
                Some(store) => store == (step, side),
                None => side == Side::Before && self.learned.steps.first() == Some(step),
            },
        }
    }
}
