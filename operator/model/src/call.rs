//! An outside effect: a call that no transaction covers, such as a charge or a mail.

use crate::state::State;
use serde::Serialize;

/// The call that a worker makes for each message that it stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Call {
    /// On which side of the commit it is made.
    pub order: CallOrder,
    /// Whether it bears a key from the message, by which the far side takes a repeat for the same.
    pub keyed: bool,
}

/// On which side of the commit a call is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum CallOrder {
    /// Once the mode's guard, if it has one, has found the message not stored.
    BeforeCommit,
    /// Once the worker has heard that its own commit stored the message.
    AfterCommit,
}

impl CallOrder {
    /// Both orders.
    pub const ALL: [Self; 2] = [Self::BeforeCommit, Self::AfterCommit];
}

impl std::fmt::Display for CallOrder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}"))
    }
}

impl Call {
    /// Both orders, without and with a key.
    pub fn all() -> impl Iterator<Item = Self> {
        (CallOrder::ALL.into_iter())
            .flat_map(|order| [false, true].map(|keyed| Self { order, keyed }))
    }

    /// The far side gets the call.
    pub(crate) fn arrive(self, state: &mut State, message: usize) {
        if !(self.keyed && state.is_called(message)) {
            state.calls[message] += 1;
        }
    }
}
