//! The `CollisionRun` resource.

use std::cmp::Reverse;
use std::time::Duration;

use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Bookmark, Cause, Coverage, ExperimentSpec, FaultKind, GoDuration, Omitted, Reason, limits,
    schema::{is_default, names, number, optional_number},
};

/// The label of a run that no experiment owns, with the name of the one whose spec it borrows.
/// The operator deletes such a run some time after its end.
pub const ONE_OFF_LABEL: &str = "collider.dev/one-off";

names! {
    /// What a run or a scenario showed. They are ordered from best to worst.
    Verdict {
        /// Every fault fired, nothing differed that no allowance covers, and the consumer recovered.
        Verified = "Verified",
        /// Collider could not tell.
        Inconclusive = "Inconclusive",
        /// Something differed from a run with no fault, or the consumer got stuck.
        Violated = "Violated",
    }
}

names! {
    /// What became of a message.
    Outcome {
        /// It took effect once.
        ExactlyOnce = "ExactlyOnce",
        /// It took effect more than once.
        Duplicated = "Duplicated",
        /// It was settled and took no effect.
        Lost = "Lost",
        /// Its work was left half done.
        Partial = "Partial",
        /// The consumer made no progress, or looped on it.
        Stuck = "Stuck",
        /// It ended where no replica reads.
        DeadLettered = "DeadLettered",
        /// It left something that it never does with no fault.
        Diverged = "Diverged",
    }
}

names! {
    /// Why a difference from a run with no fault is no violation.
    Allowance {
        /// `ignore` lists it.
        Ignored = "Ignored",
        /// A `guarantee`, or the prediction for `consumer.mode`, allows that count.
        Guaranteed = "Guaranteed",
        /// The far side can tell that it is a repeat.
        Deduplicated = "Deduplicated",
        /// A mail was in flight when its attempt was cut short, and went out once more.
        Unavoidable = "Unavoidable",
        /// The message is parked, and has done nothing or everything.
        DeadLettered = "DeadLettered",
        /// The consumer does the same with no message.
        Background = "Background",
        /// It records the handling, and not the business.
        Bookkeeping = "Bookkeeping",
        /// A key with a time to live is there or not.
        Expires = "Expires",
    }
}

names! {
    /// What the cluster makes of a sandbox's NetworkPolicy.
    Isolation {
        /// The consumer's pod could not reach what the policy forbids.
        Enforced = "Enforced",
        /// It could.
        NotEnforced = "NotEnforced",
    }
}

impl Isolation {
    /// What [`Isolation::NotEnforced`] means for the user.
    pub const WARNING: &str = "the sandbox is not isolated: this cluster does not enforce its NetworkPolicy, \
        so the consumer can reach any IP address that it is given";
}

names! {
    /// How far a run has come.
    #[derive(Default)]
    RunPhase {
        /// Waiting for its turn.
        #[default]
        Pending = "Pending",
        /// Its sandbox is starting.
        Provisioning = "Provisioning",
        /// Playing scenarios.
        Running = "Running",
        /// It has a verdict.
        Finished = "Finished",
    }
}

names! {
    /// Why a run was started.
    #[derive(Default)]
    Trigger {
        /// The experiment was created.
        #[default]
        Created = "Created",
        /// The spec, the followed Deployment or the SQL of `initSqlFrom` changed.
        Changed = "Changed",
        /// The annotation `collider.dev/run-requested-at` changed.
        Requested = "Requested",
        /// The schedule was due.
        Scheduled = "Scheduled",
        /// The previous run could not start, and the cause may be gone.
        Retry = "Retry",
    }
}

/// What one run tests. It cannot be changed.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "collider.dev",
    version = "v1alpha1",
    kind = "CollisionRun",
    namespaced,
    status = "RunStatus",
    shortname = "crun",
    category = "collider",
    derive = "PartialEq",
    doc = "One run of a CollisionExperiment, in a sandbox of its own."
)]
#[kube(
    printcolumn = r#"{"name":"Broker","type":"string","jsonPath":".spec.template.broker.kind"}"#
)]
#[kube(
    printcolumn = r#"{"name":"Mode","type":"string","jsonPath":".spec.template.consumer.mode"}"#
)]
#[kube(printcolumn = r#"{"name":"Phase","type":"string","jsonPath":".status.phase"}"#)]
#[kube(printcolumn = r#"{"name":"Predicted","type":"string","jsonPath":".status.predicted"}"#)]
#[kube(printcolumn = r#"{"name":"Observed","type":"number","jsonPath":".status.observed"}"#)]
#[kube(printcolumn = r#"{"name":"Verdict","type":"string","jsonPath":".status.verdict"}"#)]
#[kube(
    printcolumn = r#"{"name":"Reason","type":"string","jsonPath":".status.reason","priority":1}"#
)]
#[kube(printcolumn = r#"{"name":"Image","type":"string","jsonPath":".status.image","priority":1}"#)]
#[kube(printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{"rule": "self == oldSelf", "message": "a run's spec cannot be changed"}]))]
pub struct RunSpec {
    /// The experiment's name.
    pub experiment: String,
    /// The run's place among the experiment's runs, from 1. A one-off run is none of them, and has 0.
    pub number: u64,
    /// Why the run was started.
    pub trigger: Trigger,
    /// The value of the annotation `collider.dev/run-requested-at` when the run was created.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<String>,
    /// How long the sandbox stays up if the run does not pass, up to 24h.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keep: Option<GoDuration>,
    /// Where the run goes on with an earlier one's search.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resume: Option<Bookmark>,
    /// A hash of the template, and of the SQL in its ConfigMaps. Runs that test the same thing share it.
    pub fingerprint: String,
    /// The experiment's spec, without its schedule, and with what a followed Deployment lends filled in.
    pub template: ExperimentSpec,
}

/// What a run has shown so far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {
        "rule": "self.phase != 'Finished' || has(self.verdict)",
        "message": "a finished run needs a verdict",
    },
    {
        "rule": "oldSelf.phase != 'Finished' || (self.phase == 'Finished' && has(self.verdict) && self.verdict == oldSelf.verdict && (!has(oldSelf.reason) || (has(self.reason) && self.reason == oldSelf.reason)))",
        "message": "a finished run's verdict cannot be changed",
    },
]))]
pub struct RunStatus {
    /// How far the run has come.
    #[serde(default)]
    pub phase: RunPhase,
    /// The verdict, once the run is finished.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// The cause of the verdict or of the wait, as one CamelCase word.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// How the violation that does most harm came about. `docs/reference/fixes.md` has an entry for each word.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// The cause of the verdict or of the wait, and what to change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The scenarios that have been played.
    #[serde(default, skip_serializing_if = "is_default")]
    pub scenarios: Vec<ScenarioStatus>,
    /// Those that were played, and that `scenarios` has no room for.
    #[serde(default, skip_serializing_if = "is_default")]
    pub omitted: Omitted,
    /// The allowances that were used, and remarks. They do not change the verdict.
    #[serde(default, skip_serializing_if = "is_default")]
    pub warnings: Vec<Warning>,
    /// How many scenarios the run means to play.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub planned: Option<u32>,
    /// How much of the search it has covered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<Coverage>,
    /// Where its search stopped, if any is left.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bookmark: Option<Bookmark>,
    /// The executions that the model allows in the worst scenario.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub predicted: Option<String>,
    /// The executions counted in the worst scenario.
    #[serde(serialize_with = "optional_number")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed: Option<f64>,
    /// What the model checker says of this broker and mode.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<ModelSummary>,
    /// The version of the rules that judged it. A verdict can regress only from one by the same rules.
    #[serde(default, skip_serializing_if = "is_default")]
    pub oracle: u32,
    /// The consumer's image.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    /// The digest of that image, as it ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image_id: Option<String>,
    /// What the run found when it checked its isolation, before any of the user's code started.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub isolation: Option<Isolation>,
    /// The last lines of the consumer's log.
    #[serde(default, skip_serializing_if = "is_default")]
    pub logs: Vec<String>,
    /// The last lines of the broker's, the database's and each companion's log, unless the run passed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub server_logs: Vec<String>,
    /// When the run left the queue.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_time: Option<Time>,
    /// When the run got its verdict.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finish_time: Option<Time>,
    /// Whether the sandbox is gone.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sandbox_removed: bool,
}

/// One schedule of faults, on fresh messages.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ScenarioStatus {
    /// A name that is stable from run to run. `faults[].scenario` replays it.
    pub name: String,
    /// The kind of its first fault.
    pub fault: FaultKind,
    /// The kinds of all its faults, in order.
    #[serde(default, skip_serializing_if = "is_default")]
    pub faults: Vec<FaultKind>,
    /// Where the fault struck.
    pub at: String,
    /// The executions that the model allows.
    #[serde(default)]
    pub predicted: Vec<u32>,
    /// How many times the effect happened that is furthest from the prediction, whether or not that is allowed.
    #[serde(serialize_with = "number")]
    pub observed: f64,
    /// How each effect changed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub effects: Vec<EffectStatus>,
    /// The allowances that cover its differences.
    #[serde(default, skip_serializing_if = "is_default")]
    pub allowances: Vec<Allowance>,
    /// What became of the message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    /// The scenario's verdict.
    pub verdict: Verdict,
    /// The cause of the verdict, as one CamelCase word.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// How its violation came about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// The cause of the verdict.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// How often the broker delivered the message.
    #[serde(default)]
    pub deliveries: u32,
    /// How often the fault fired.
    #[serde(default)]
    pub hits: u32,
    /// Milliseconds from the publish until the consumer was ready for the next scenario.
    #[serde(default)]
    pub duration_ms: u64,
}

impl ScenarioStatus {
    /// How a violation ranks among others, the one that says most last: by its harm, and then by having
    /// a cause, the fewest faults and a wrong count.
    pub fn gravity(&self) -> impl Ord + use<> {
        // Nothing shows a loss to the consumer's owners, while a stall keeps the message and is soon noticed.
        let harm = match self.outcome {
            Some(Outcome::Lost) => 4,
            Some(Outcome::Partial) => 3,
            Some(Outcome::Duplicated | Outcome::Diverged) => 2,
            Some(Outcome::Stuck) => 1,
            _ => 0,
        };
        let is_explained = self.cause != Some(Cause::Unexplained);
        (
            harm,
            is_explained,
            Reverse(self.faults.len().max(1)),
            self.observed != 1.0,
        )
    }

    /// The scenario that stands for all of these: the first with the worst verdict. Violations go by their
    /// [gravity](Self::gravity). Among passes, the count furthest from one goes first.
    pub fn worst<'a>(scenarios: impl IntoIterator<Item = &'a Self>) -> Option<&'a Self> {
        let rank = |scenario: &Self| {
            let is = |verdict| scenario.verdict == verdict;
            (
                scenario.verdict,
                is(Verdict::Violated).then(|| scenario.gravity()),
                is(Verdict::Verified).then(|| (scenario.observed - 1.0).abs()),
            )
        };
        let worse = |first, later| {
            if rank(later) > rank(first) {
                later
            } else {
                first
            }
        };
        scenarios.into_iter().reduce(worse)
    }
}

impl RunStatus {
    /// Finishes a run that cannot go on. A violation that it has already found outranks the cause.
    pub fn end_early(&mut self, reason: Reason, cause: &str, now: Timestamp) {
        (self.phase, self.finish_time) = (RunPhase::Finished, Some(Time(now)));
        let Some(violation) = ScenarioStatus::worst(&self.scenarios)
            .filter(|scenario| scenario.verdict == Verdict::Violated)
        else {
            self.verdict = Some(Verdict::Inconclusive);
            (self.reason, self.message) = (Some(reason.to_string()), Some(cause.into()));
            return;
        };
        let found = (violation.message.clone())
            .unwrap_or_else(|| format!("the scenario {} was violated.", violation.name));
        self.verdict = Some(Verdict::Violated);
        self.reason = violation.reason.clone().or(violation
            .outcome
            .map(|outcome| Reason::of_violation(outcome).to_string()));
        self.cause = violation.cause;
        self.message = Some(format!("{found} The run ended early: {cause}"));
        self.show_worst();
    }

    /// Whether any of its scenarios is violated.
    pub fn has_violation(&self) -> bool {
        (self.scenarios.iter()).any(|one| one.verdict == Verdict::Violated)
    }

    /// Sets `predicted` and `observed` to those of the worst scenario, if that was counted.
    pub fn show_worst(&mut self) {
        let counted =
            ScenarioStatus::worst(&self.scenarios).filter(|worst| worst.outcome.is_some());
        self.predicted = counted.map(|worst| {
            let counts: Vec<_> = worst.predicted.iter().map(u32::to_string).collect();
            counts.join(",")
        });
        self.observed = counted.map(|worst| worst.observed);
    }
}

/// How one effect changed in a scenario.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EffectStatus {
    /// The effect's name.
    pub name: String,
    /// The change that one fault-free message makes.
    #[serde(serialize_with = "number")]
    pub baseline: f64,
    /// The change in this scenario.
    #[serde(serialize_with = "number")]
    pub delta: f64,
}

/// An allowance that was used, or a remark. It does not decide the verdict.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Warning {
    /// The allowance, unless it is a remark.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allowance: Option<Allowance>,
    /// The effect that it is about, if it is about one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub effect: String,
    /// The first scenario that showed it, if one did.
    #[serde(default, skip_serializing_if = "is_default")]
    pub scenario: String,
    /// What happened. It holds no value from a row or a call.
    pub message: String,
}

/// The model checker's result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ModelSummary {
    /// Whether every message takes effect exactly once, under every fault.
    pub holds: bool,
    /// The number of distinct states.
    pub states: u64,
    /// The depth of the search.
    pub depth: u64,
    /// The shortest sequence of steps that breaks the property.
    #[serde(default, skip_serializing_if = "is_default")]
    pub counterexample: Vec<String>,
}

impl RunSpec {
    /// What is played. A sandbox that is kept should hold all of the run, so there is only one.
    pub fn played(&self) -> ExperimentSpec {
        ExperimentSpec {
            parallelism: self
                .keep
                .as_ref()
                .map_or(self.template.parallelism, |_| Some(1)),
            ..self.template.clone()
        }
    }

    /// `keep`, within its limit.
    pub fn keep(&self) -> Duration {
        (self.keep.as_ref()).map_or(Duration::ZERO, |keep| keep.get().min(limits::KEEP))
    }
}

impl CollisionRun {
    /// Until when its sandbox stays up, if it has ended with something to look into.
    pub fn kept_until(&self) -> Option<Timestamp> {
        let status = self.status.as_ref().filter(|_| self.spec.keep.is_some())?;
        let passed = status.verdict? == Verdict::Verified;
        let superseded = status.reason.as_deref() == Some(Reason::Superseded.as_str());
        let ended = (status.finish_time.as_ref()).filter(|_| !passed && !superseded)?;
        ended.0.checked_add(self.spec.keep()).ok()
    }

    /// The phase, which is `Pending` until there is a status.
    pub fn phase(&self) -> RunPhase {
        self.status
            .as_ref()
            .map(|status| status.phase)
            .unwrap_or_default()
    }
}
