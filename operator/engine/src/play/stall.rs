//! Decides whose fault it is that a scenario has not ended by its deadline.

use collider_api::Reason;
use std::time::Duration;

use collider_history::{Ending, Finding};

use crate::waits::{LOOP, PATIENT_LOOP};

/// How things stand at the deadline.
#[derive(Default)]
pub struct Stall {
    pub timeout: Duration,
    /// How often the message has come back since the fault ended.
    pub failures: u32,
    /// Whether the consumer asked for a pause before the next delivery.
    pub delayed: bool,
    /// Whether each attempt has failed in a way that no retry mends.
    pub fails_for_good: bool,
    /// The replica that has the message and has not answered.
    pub holder: Option<usize>,
    /// Whether it has asked for more time, or the broker will take the message back by itself.
    pub may_go_on: bool,
    /// Whether only a claim can bring the message back, and no replica has looked for one.
    pub is_unclaimed: bool,
    /// Why the replicas are not ready, and which one is to blame if it once was ready.
    pub unready: Option<(Option<usize>, String)>,
    /// Whether a process has yet to become ready for the first time.
    pub starting: bool,
}

impl Stall {
    /// How the scenario ends, or `None` while a slow start may still explain the delay.
    pub fn ending(&self) -> Option<Ending> {
        let timeout = self.timeout;
        let undecided = |reason, text: &str| Ending::Undecided(Finding::new(reason, text));
        let backs_off = self.delayed && !self.fails_for_good;
        if self.failures >= if backs_off { PATIENT_LOOP } else { LOOP } {
            let how = format!(
                "the message came back {} times and was never settled",
                self.failures
            );
            return Some(Ending::Stuck(how));
        }
        Some(match (&self.unready, self.holder) {
            // A replica that joins can keep the others from their messages.
            _ if self.starting => return None,
            (Some((Some(replica), why)), _) => Ending::Stuck(format!(
                "{timeout:?} later replica {replica} is alive but {why}"
            )),
            _ if self.is_unclaimed => Ending::Stuck(format!(
                "{timeout:?} later the message is still pending, and no replica has looked for entries to claim"
            )),
            (_, Some(replica)) if !self.may_go_on => Ending::Stuck(format!(
                "replica {replica} left the message unanswered for {timeout:?}"
            )),
            _ if self.holder.is_some() || self.delayed => undecided(
                Reason::RetryPending,
                "the message was still being worked on or waiting for a retry at the deadline; raise \
                 timeouts.scenario or shorten the consumer's back-off",
            ),
            (Some((None, why)), _) => {
                undecided(Reason::ConsumerNotReady, &format!("after the fault, {why}"))
            }
            (None, _) => undecided(
                Reason::NoRedelivery,
                "a redelivery was due and was not seen within timeouts.scenario; raise that, or \
                 check the broker's delivery limits",
            ),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(stall: Stall) -> String {
        match stall.ending() {
            None => "wait".into(),
            Some(Ending::Stuck(_)) => "Stuck".into(),
            Some(Ending::Undecided(finding)) => finding.reason,
            Some(Ending::Recovered) => "Recovered".into(),
        }
    }

    #[test]
    fn only_a_live_started_consumer_is_blamed() {
        let none = Stall::default;
        let unready = |replica| Some((replica, "has not subscribed".to_owned()));
        for (stall, expected) in [
            (
                Stall {
                    failures: 3,
                    starting: true,
                    ..none()
                },
                "Stuck",
            ),
            (
                Stall {
                    unready: unready(Some(0)),
                    ..none()
                },
                "Stuck",
            ),
            (
                Stall {
                    holder: Some(1),
                    ..none()
                },
                "Stuck",
            ),
            (
                Stall {
                    failures: 10,
                    delayed: true,
                    ..none()
                },
                "Stuck",
            ),
            (
                Stall {
                    unready: unready(None),
                    starting: true,
                    ..none()
                },
                "wait",
            ),
            (
                Stall {
                    holder: Some(1),
                    starting: true,
                    ..none()
                },
                "wait",
            ),
            (
                Stall {
                    unready: unready(None),
                    ..none()
                },
                "ConsumerNotReady",
            ),
            (
                Stall {
                    failures: 3,
                    delayed: true,
                    ..none()
                },
                "RetryPending",
            ),
            (
                Stall {
                    holder: Some(1),
                    may_go_on: true,
                    ..none()
                },
                "RetryPending",
            ),
            (
                Stall {
                    unready: unready(Some(0)),
                    starting: true,
                    ..none()
                },
                "wait",
            ),
            (
                Stall {
                    failures: 3,
                    delayed: true,
                    fails_for_good: true,
                    ..none()
                },
                "Stuck",
            ),
            (none(), "NoRedelivery"),
        ] {
            assert_eq!(outcome(stall), expected);
        }
    }
}
