//! What each fault is to one message, in terms of the actions of the basic faults.

use crate::action::Action;
use crate::config::Config;
use crate::state::State;
use crate::vocabulary::Fault;

impl Fault {
    /// Whether `action`, which is enabled in `state`, is one way for this fault to strike.
    pub(crate) fn strikes_as(self, action: Action, config: &Config, state: &State) -> bool {
        let is = |basic| action.fault() == Some(basic);
        match self {
            Self::Disconnect
            | Self::Crash
            | Self::Overlap
            | Self::DatabaseDisconnect
            | Self::Terminate
            | Self::DuplicatePublish
            | Self::BrokerRestart => is(self),
            // A step fails, with or without its effect, and the worker keeps its delivery.
            Self::KillChild | Self::Hang => is(Self::DatabaseDisconnect),
            // The same, unless the step is the ack: a refused ack is one that need not count.
            Self::ErrorReply => {
                let may_ack = matches!(action, Action::Strike(worker, _)
                    if state.workers[worker].attempt.is_some_and(|a| config.mode.may_ack(a)));
                is(Self::DatabaseDisconnect)
                    || (is(Self::Disconnect) && may_ack && config.broker.answers_acks())
            }
            // The attempt runs on or is given up. Its ack still counts, as after SIGTERM, or the
            // redelivery comes after the attempt or beside it.
            Self::Revoke => {
                is(Self::Terminate)
                    || is(Self::Disconnect)
                    || (is(Self::Overlap) && config.broker.revokes_deliveries())
            }
            // A new process starts at the oldest unsettled copy, whether or not any is settled.
            Self::FirstMessage => is(Self::Crash),
            // Any step may already take any time, and a neighbour is nothing to a message.
            Self::Delay | Self::Poison => false,
        }
    }

    /// Whether the attempt that it strikes may go on as if nothing had happened.
    pub(crate) fn may_change_nothing(self) -> bool {
        matches!(self, Self::Delay | Self::Poison | Self::Revoke)
    }
}
