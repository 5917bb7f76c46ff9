//! What the engine notices besides traffic, which shows that a scenario was played as it is named.

use serde::{Deserialize, Serialize};

use crate::event::Fate;
use crate::ids::{DeliveryId, MessageId, ProcessId, RequestId};

/// A fact about the sandbox that no frame states.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "what", rename_all_fields = "camelCase")]
#[allow(missing_docs, reason = "the fields are explained with their variants")]
pub enum Observation {
    /// A wait ends although what it was for has not come. `patient` if it was the longest that
    /// the engine makes.
    Silence { awaited: Awaited, patient: bool },
    /// A database session waits for a lock, while another process than the held one is asking.
    Blocked,
    /// A commit waits behind the held one, on a database that lets none pass.
    Queued,
    /// A process that has had SIGTERM has exited, or has closed its connections to the broker.
    Left { process: ProcessId },
    /// The broker has dropped its connections, and answers again.
    BrokerRestarted,
    /// Only a claim can bring the message back, and no process has ever looked for one to claim.
    Unclaimed,
    /// All of the scenario's toxics are on the links of a process.
    Toxics { process: ProcessId },
    /// Each copy of a message is owed to this many subscriptions. It follows each publish.
    FannedOut {
        message: MessageId,
        subscriptions: u32,
    },
    /// Which of them a delivery is for. It comes just before that delivery.
    Routed {
        delivery: DeliveryId,
        subscription: String,
    },
    /// A fault has done its harm, and the steps from here on can be struck by the next.
    Recovering,
    /// This message, which is published next, has a body that no consumer can read.
    Unreadable { message: MessageId },
    /// `timeouts.scenario` has passed, and a process still waits for the answer that it is denied.
    Hung { process: ProcessId },
    /// While learning: a child process has sent this request.
    ByChild { request: RequestId },
    /// The child that was taking the held step has died of SIGKILL. Nothing else of `process` was signalled.
    ChildKilled { process: ProcessId },
    /// A transaction has ended without a commit, which undoes an
    /// [`Event::Republished`](crate::Event::Republished) with these fields.
    RolledBack {
        message: MessageId,
        process: ProcessId,
        route: String,
        fate: Fate,
        whole: bool,
    },
    /// When the replicas started, no offset was committed on the partition of the next message.
    NoPosition,
    /// The broker owes this void delivery again, and a process reads on from beyond it. So it will not come.
    PassedOver {
        message: MessageId,
        delivery: DeliveryId,
        process: ProcessId,
    },
    /// The frame has passed with which a process learns that the broker takes its work back.
    Revoked { process: ProcessId },
    /// A process has committed a transaction of the broker's. The publishes in it come just before.
    TransactionCommitted { process: ProcessId },
    /// A new process has subscribed.
    Joined { process: ProcessId },
    /// `timeouts.scenario` has passed, and the consumer has not recovered. `unready` is a process
    /// that was once subscribed and is not now.
    Deadline { unready: Option<ProcessId> },
}

/// What the engine can wait for in vain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Awaited {
    /// The end of another replica's attempt at the held message.
    Rival,
    /// Anything else that the consumer does while a step is slow.
    Others,
    /// The end of the attempt that was held.
    Attempt,
    /// An ack that overtakes the held store.
    Ack,
    /// The frame that tells the victim of a `Revoke`.
    Revocation,
    /// A reaction to SIGTERM, while a step is held.
    Reaction,
    /// The same, once nothing is held.
    Shutdown,
    /// Work that follows a scenario's end.
    LateWork,
}
