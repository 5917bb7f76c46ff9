//! Every word that `status.reason` can hold, besides the name of an [`Outcome`](crate::Outcome).

use crate::schema::names;

names! {
    /// Why a run ended as it did. Objects store the word, so a reader may meet one that is newer.
    Reason {
        /// Every fault fired, and every count was predicted.
        AsPredicted = "AsPredicted",
        /// The message took effect once, where the declared mode predicts otherwise.
        NotAsPredicted = "NotAsPredicted",
        /// The spec cannot be played as it is.
        InvalidSpec = "InvalidSpec",
        /// A script of `database.initSql` or `initSqlFrom` failed.
        InitSqlFailed = "InitSqlFailed",
        /// `consumer.migrate` failed.
        MigrationFailed = "MigrationFailed",
        /// The broker refused `broker.topology`.
        TopologyFailed = "TopologyFailed",
        /// The consumer keeps exiting before it is ready.
        ConsumerExited = "ConsumerExited",
        /// The consumer does not subscribe.
        ConsumerNotReady = "ConsumerNotReady",
        /// Nothing takes the message in.
        Unroutable = "Unroutable",
        /// A fault-free message is not handed out.
        NotDelivered = "NotDelivered",
        /// A fault-free message is not acknowledged.
        NotSettled = "NotSettled",
        /// A fault-free message does not move an effect.
        NoEffect = "NoEffect",
        /// A query fails, or does not return one number.
        EffectQueryFailed = "EffectQueryFailed",
        /// Fault-free messages move an effect by different amounts.
        UnstableBaseline = "UnstableBaseline",
        /// The relay cannot follow the consumer's traffic.
        UnsupportedTraffic = "UnsupportedTraffic",
        /// The consumer has no such point.
        PointNotFound = "PointNotFound",
        /// A fault on the clock found no message in hand.
        WindowMissed = "WindowMissed",
        /// The fault did not strike.
        FaultNotFired = "FaultNotFired",
        /// A delivery was due and did not come.
        NoRedelivery = "NoRedelivery",
        /// The message was waiting for a retry at the deadline.
        RetryPending = "RetryPending",
        /// There were more deliveries than the fault explains.
        UnplannedRedelivery = "UnplannedRedelivery",
        /// The history ends before the run does.
        Interrupted = "Interrupted",
        /// A message takes more steps than Collider follows.
        TooManySteps = "TooManySteps",
        /// The faults make more scenarios than a run plays.
        TooManyScenarios = "TooManyScenarios",
        /// The consumer makes more traffic than the relay follows.
        TooMuchTraffic = "TooMuchTraffic",
        /// A part of the sandbox failed.
        SandboxFailed = "SandboxFailed",
        /// A part of the sandbox did not come up.
        SandboxNotReady = "SandboxNotReady",
        /// The run outlasted `timeouts.run`.
        DeadlineExceeded = "DeadlineExceeded",
        /// The runner ended before the run did.
        RunnerFailed = "RunnerFailed",
        /// A ResourceQuota has no room for a pod.
        QuotaExceeded = "QuotaExceeded",
        /// Kubernetes refused an object of the sandbox.
        AdmissionRefused = "AdmissionRefused",
    }
}
