//! The brokers' delivery rules.

use crate::state::{Attempt, Lease, State};
use crate::vocabulary::Broker;

/// Every copy of a message has the same key, and so the same partition or message group.
fn partition(state: &State, copy: usize) -> usize {
    usize::from(state.log[copy].message) % 2
}

/// Whether all earlier copies of its partition are settled.
fn is_next(state: &State, copy: usize) -> bool {
    (0..copy)
        .all(|older| partition(state, older) != partition(state, copy) || state.log[older].settled)
}

impl Broker {
    /// Whether the broker may now send `copy` to the idle `worker`.
    pub(crate) fn offers(self, state: &State, worker: usize, copy: usize) -> bool {
        state.is_available(copy)
            && match self {
                Self::RabbitMq | Self::Nats => !(0..copy).any(|older| state.is_available(older)),
                Self::Sqs | Self::Redis | Self::Http => true,
                Self::SqsFifo => is_next(state, copy),
                Self::Kafka => {
                    let own = partition(state, copy);
                    let taken = state.workers.iter().enumerate().any(|(index, other)| {
                        let lapsed = other.attempt.is_some_and(|a| a.lease == Lease::Lapsed);
                        index != worker && other.owns[own] && !lapsed
                    });
                    is_next(state, copy) && !taken
                }
            }
    }

    /// Records a delivery. A Kafka partition stays with the worker that reads it.
    pub(crate) fn assign(self, state: &mut State, worker: usize, copy: usize) {
        if self == Self::Kafka {
            let own = partition(state, copy);
            for (index, other) in state.workers.iter_mut().enumerate() {
                other.owns[own] = index == worker;
            }
        }
    }

    /// Whether an ack can count although the link that brought its delivery has dropped.
    pub(crate) fn takes_late_ack(self, state: &State, worker: usize, attempt: Attempt) -> bool {
        match self {
            // A delivery tag dies with its channel, and a response with its connection.
            Self::RabbitMq | Self::Http => false,
            // An ack is a publish to a subject, from anyone at any time.
            Self::Nats => true,
            // A receipt handle outlives its connection, and an old one may still delete.
            Self::Sqs | Self::SqsFifo => true,
            // An ack names the message, and counts until another worker has it.
            Self::Redis => true,
            // The group fences a member that has lost the partition.
            Self::Kafka => state.workers[worker].owns[partition(state, attempt.copy.into())],
        }
    }

    /// Whether an ack gets a reply, which could be an error.
    pub(crate) fn answers_acks(self) -> bool {
        !matches!(self, Self::RabbitMq | Self::Http)
    }

    /// Whether taking work back can free a delivery that is in hand, as a closed channel and a
    /// rebalance do. The end of a pull request only stops further deliveries.
    pub(crate) fn revokes_deliveries(self) -> bool {
        matches!(self, Self::RabbitMq | Self::Kafka)
    }

    /// Whether a restart can undo an ack. Kafka answers a commit only once it is in the log. On a
    /// standard queue of SQS it stands for a server that missed the deletion, and a FIFO queue has none.
    pub(crate) fn forgets_acks(self) -> bool {
        !matches!(self, Self::Kafka | Self::SqsFifo)
    }
}
