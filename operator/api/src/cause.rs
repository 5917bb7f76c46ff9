//! Every word that Collider gives as the cause of a violation.
//!
//! Each has a check in the judge, and an entry in `docs/reference/fixes.md`.

use crate::schema::names;

names! {
    /// What the history shows of how a violation came about.
    Cause {
        /// A second delivery made the same write again.
        RepeatedWrite = "RepeatedWrite",
        /// One write showed that the message was a duplicate, and another was made all the same.
        GuardIgnored = "GuardIgnored",
        /// The guard took the same message for a new one.
        GuardMissed = "GuardMissed",
        /// Two attempts passed a check before either had committed.
        CheckRace = "CheckRace",
        /// The effect was committed, and its mark was not.
        MarkAfterEffect = "MarkAfterEffect",
        /// A write whose reply was lost was made again.
        BlindRetry = "BlindRetry",
        /// An attempt wrote after another had taken its claim over.
        UnfencedLease = "UnfencedLease",
        /// A second delivery changed Redis again.
        RepeatedInRedis = "RepeatedInRedis",
        /// A call or a publish went out again with no key.
        NoKey = "NoKey",
        /// A call or a publish went out again with another key.
        NewKey = "NewKey",
        /// A Kafka transaction was committed without the offset of its message.
        OffsetOutsideTransaction = "OffsetOutsideTransaction",
        /// A mail went out again.
        RepeatedMail = "RepeatedMail",
        /// Two replicas both sent what one delivery had left to be sent.
        UnclaimedRow = "UnclaimedRow",
        /// The broker had the ack before the work was done.
        AckedEarly = "AckedEarly",
        /// A later message's ack covered an unfinished one.
        AckedPast = "AckedPast",
        /// A step failed, and the message was acknowledged.
        ErrorIgnored = "ErrorIgnored",
        /// A call, a mail or a publish was refused, and the message was acknowledged.
        RefusalIgnored = "RefusalIgnored",
        /// A step failed inside a batch, and all of the batch was acknowledged.
        FailedMemberAcked = "FailedMemberAcked",
        /// A child process died, and its message was acknowledged.
        ChildIgnored = "ChildIgnored",
        /// Unfinished work was acknowledged after SIGTERM.
        AckedInShutdown = "AckedInShutdown",
        /// Unfinished work was acknowledged when the broker took it back.
        AckedOnRevoke = "AckedOnRevoke",
        /// A message on a partition with no committed offset was not read again.
        StartedAtEnd = "StartedAtEnd",
        /// The message was refused, and the broker dropped it.
        Discarded = "Discarded",
        /// A mark was committed before the effect, and the next attempt stopped at it.
        MarkBeforeEffect = "MarkBeforeEffect",
        /// A claim was made in Redis before the effect, and the next attempt stopped at it.
        ClaimInRedis = "ClaimInRedis",
        /// The next attempt stopped at a committed row, and left out what follows that commit.
        SkippedAfterCommit = "SkippedAfterCommit",
        /// A row was taken out of an outbox, and what it held did not go out.
        MarkedBeforeSent = "MarkedBeforeSent",
        /// A new message was skipped along with a duplicate.
        BatchSkipped = "BatchSkipped",
        /// A transaction was rolled back, and only its failed statement was run again.
        StatementRetried = "StatementRetried",
        /// An attempt ended between two commits.
        SplitCommit = "SplitCommit",
        /// The message was dead-lettered with a part of its work done.
        ParkedHalfDone = "ParkedHalfDone",
        /// Two subscriptions share a guard, so only one of them does its work.
        SharedGuard = "SharedGuard",
        /// Some fault-free messages took effect and some did not.
        LostWithNoFault = "LostWithNoFault",
        /// A later attempt left something else than a first one does.
        RepeatDiffers = "RepeatDiffers",
        /// Two messages read a table before either had written it.
        LostUpdate = "LostUpdate",
        /// An older message wrote after a newer one.
        StaleWrite = "StaleWrite",
        /// A message that came before its turn was acknowledged with no effect.
        EarlyMessageDropped = "EarlyMessageDropped",
        /// Later messages of an ordered group went on past a failed one.
        OrderBroken = "OrderBroken",
        /// A publish was handled before the commit that it follows from.
        SentBeforeCommit = "SentBeforeCommit",
        /// A unique violation was retried without end.
        DuplicateKeyRetried = "DuplicateKeyRetried",
        /// One statement failed for each delivery.
        ErrorLoop = "ErrorLoop",
        /// A failed transaction was never rolled back.
        NoRollback = "NoRollback",
        /// A replica sent the database nothing after it had lost its connection.
        NeverReconnects = "NeverReconnects",
        /// A live replica did not subscribe again.
        NeverResubscribes = "NeverResubscribes",
        /// A live replica kept the message and gave no answer.
        NeverAnswers = "NeverAnswers",
        /// No replica claims an entry that is pending in a Redis stream.
        NeverClaims = "NeverClaims",
        /// A replica waited without end for an answer.
        NoTimeout = "NoTimeout",
        /// An unreadable message was never set aside.
        PoisonKept = "PoisonKept",
        /// The consumer did better than `consumer.mode` predicts.
        WrongMode = "WrongMode",
        /// No check fits. The message tells what happened.
        Unexplained = "Unexplained",
    }
}
