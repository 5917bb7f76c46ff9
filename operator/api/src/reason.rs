//! Every word that Collider gives as the reason of a status, a scenario, a condition or an Event.
//!
//! `docs/reference/reasons.md` is made from this list.

use crate::run::{Outcome, Verdict};
use crate::schema::names;

macro_rules! reasons {
    ($($title:literal { $($(#[doc = $line:literal])+ $variant:ident = $word:literal,)+ })+) => {
        names! {
            /// Why something is as it is. Objects store the word, so a reader may meet one that is newer.
            Reason { $($($(#[doc = $line])+ $variant = $word,)+)+ }
        }

        impl Reason {
            /// All of them under their headings, each with what it means.
            pub const GROUPS: &[(&str, &[(Self, &str)])] =
                &[$(($title, &[$((Self::$variant, concat!($($line),+))),+])),+];
        }
    };
}

reasons! {
    "Verdicts" {
        /// Every fault fired, and every count was as predicted.
        AsPredicted = "AsPredicted",
        /// The message took effect once, where `consumer.mode` predicts otherwise. The consumer is better
        /// than it claims.
        NotAsPredicted = "NotAsPredicted",
        /// The message took effect more than once.
        Duplicated = "Duplicated",
        /// The message was settled and took no effect.
        Lost = "Lost",
        /// Only a part of the message's work took effect.
        Partial = "Partial",
        /// The consumer made no progress, or looped on the message.
        Stuck = "Stuck",
        /// The message ended where no replica reads.
        DeadLettered = "DeadLettered",
        /// A message left something that it never does with no fault.
        Diverged = "Diverged",
    }
    "The experiment does not fit the consumer" {
        /// The spec cannot be played as it is. The message names the field.
        InvalidSpec = "InvalidSpec",
        /// A script of `database.initSql` or `initSqlFrom`, or a message's `given`, failed.
        InitSqlFailed = "InitSqlFailed",
        /// `consumer.migrate` failed.
        MigrationFailed = "MigrationFailed",
        /// The broker refused `broker.topology`.
        TopologyFailed = "TopologyFailed",
        /// The consumer exited three times before it was ready. Check its addresses and logins.
        ConsumerExited = "ConsumerExited",
        /// The consumer does not subscribe. Check its addresses and logins.
        ConsumerNotReady = "ConsumerNotReady",
        /// Nothing takes the message in. Check `message.destination` and `broker.topology`.
        Unroutable = "Unroutable",
        /// A fault-free message is not handed out. Check that the consumer reads `message.destination`.
        NotDelivered = "NotDelivered",
        /// A fault-free message is never acknowledged. Check `message` and the schema, and add `stubs` for
        /// services that the consumer waits on. A batch window must be shorter than `timeouts.scenario`.
        NotSettled = "NotSettled",
        /// A fault-free message is acknowledged and does nothing, or does it too late. Check the headers that the framework wants,
        /// `stubs`, and any query.
        NoEffect = "NoEffect",
        /// A query of `effects` fails, or does not return one number.
        EffectQueryFailed = "EffectQueryFailed",
        /// An effect cannot be seen, such as a write to a second database, or a request in a protocol that
        /// Collider does not know. The message names it, and the fix.
        ChangesUnavailable = "ChangesUnavailable",
        /// Handling a message makes the consumer dial an address that the run does not have. List it in `stubs`,
        /// `companions` or an `aliases`, or in `ignore` if it is no effect.
        UnlistedAddress = "UnlistedAddress",
        /// A stub or a companion refuses a fault-free message's call, and the consumer settles the message
        /// all the same. Give the stub a response that succeeds.
        CallRefused = "CallRefused",
        /// Fault-free messages do different things, so nothing is known to be due. Put `$(UUID)` in the
        /// message and in any query, or list what is no effect in `ignore`.
        UnstableBaseline = "UnstableBaseline",
        /// The relay cannot follow the consumer's traffic. Set `tls` on that link, or change the client's
        /// setting that the message names.
        UnsupportedTraffic = "UnsupportedTraffic",
    }
    "A scenario could not be played as it is named" {
        /// The consumer has no such point, such as an ack. Change `faults`.
        PointNotFound = "PointNotFound",
        /// A fault on the clock found no message in hand. Use `at` in place of `after`.
        WindowMissed = "WindowMissed",
        /// The step to be struck did not come, for four messages in a row.
        FaultNotFired = "FaultNotFired",
        /// The scenario showed less than its name promises, even with more patience. Raise
        /// `timeouts.scenario`.
        Unproven = "Unproven",
        /// A delivery was due and did not come. Raise `timeouts.scenario`.
        NoRedelivery = "NoRedelivery",
        /// The message was still waiting for a retry. Raise `timeouts.scenario`, or shorten the consumer's
        /// back-off.
        RetryPending = "RetryPending",
        /// The message came more often than the fault explains. Check `toxics`, and the consumer's timeouts.
        UnplannedRedelivery = "UnplannedRedelivery",
        /// The run ended before this was over.
        Interrupted = "Interrupted",
        /// `failFast` ended the run at its first violation.
        FailedFast = "FailedFast",
        /// A message takes more steps than Collider follows.
        TooManySteps = "TooManySteps",
        /// `faults` makes more scenarios than a run plays. Spread them over several experiments.
        TooManyScenarios = "TooManyScenarios",
        /// The consumer makes more traffic than the relay follows.
        TooMuchTraffic = "TooMuchTraffic",
    }
    "The sandbox failed" {
        /// The broker, the database, a companion or a sidecar failed, or Collider ran out of open files.
        SandboxFailed = "SandboxFailed",
        /// One of those did not come up within `timeouts.startup`.
        SandboxNotReady = "SandboxNotReady",
        /// The run outlasted `timeouts.run`.
        DeadlineExceeded = "DeadlineExceeded",
        /// The runner, or one of the shards, ended before the run did.
        RunnerFailed = "RunnerFailed",
    }
    "The cluster could not start or finish the run" {
        /// A ResourceQuota has no room for a pod.
        QuotaExceeded = "QuotaExceeded",
        /// Kubernetes refused an object of the sandbox.
        AdmissionRefused = "AdmissionRefused",
        /// An object that is not the run's has the name of one of its parts.
        NameTaken = "NameTaken",
        /// `pods.labels` would put the sandbox behind a Service.
        SelectedByService = "SelectedByService",
        /// The cluster does not enforce the sandbox's NetworkPolicy.
        NotIsolated = "NotIsolated",
        /// A ConfigMap or a Secret, or a key of one, does not exist.
        ConfigMissing = "ConfigMissing",
        /// An image cannot be pulled. A registry's rate limit is waited out, up to `timeouts.startup`.
        ImagePullFailed = "ImagePullFailed",
        /// The kubelet cannot create a container, such as a root image under `runAsNonRoot`.
        ContainerInvalid = "ContainerInvalid",
        /// A pod found no node within `timeouts.startup`.
        Unschedulable = "Unschedulable",
        /// The sandbox's pods did not start within `timeouts.startup`.
        StartupTimeout = "StartupTimeout",
        /// A pod of the sandbox was deleted or evicted.
        PodLost = "PodLost",
        /// The spec or the image changed during the run.
        Superseded = "Superseded",
        /// The run was deleted before it gave a verdict.
        RunDeleted = "RunDeleted",
        /// The followed Deployment does not exist.
        DeploymentNotFound = "DeploymentNotFound",
        /// The followed Deployment has no such container, or has several and none is named.
        ContainerNotFound = "ContainerNotFound",
    }
    "Conditions and Events" {
        /// The run waits for a slot.
        Queued = "Queued",
        /// The verdict waits for a run.
        RunInProgress = "RunInProgress",
        /// `suspend` holds back the run that would test the spec.
        Suspended = "Suspended",
        /// A run was created.
        RunStarted = "RunStarted",
        /// A run's sandbox was created.
        Provisioning = "Provisioning",
        /// A consumer that was `Verified` is `Violated`.
        Regressed = "Regressed",
        /// The verdict is `Verified`.
        Verified = "Verified",
        /// The verdict is `Inconclusive`.
        Inconclusive = "Inconclusive",
        /// The verdict is `Violated`.
        Violated = "Violated",
    }
}

impl From<Verdict> for Reason {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Verified => Self::Verified,
            Verdict::Inconclusive => Self::Inconclusive,
            Verdict::Violated => Self::Violated,
        }
    }
}

impl Reason {
    /// The reason of a violation with this outcome.
    pub fn of_violation(outcome: Outcome) -> Self {
        match outcome {
            Outcome::ExactlyOnce => Self::NotAsPredicted,
            Outcome::Duplicated => Self::Duplicated,
            Outcome::Lost => Self::Lost,
            Outcome::Partial => Self::Partial,
            Outcome::Stuck => Self::Stuck,
            Outcome::DeadLettered => Self::DeadLettered,
            Outcome::Diverged => Self::Diverged,
        }
    }
}
