//! Records the database's commits, and holds the one that a trap is set for.

use collider_api::Reason;
use collider_history::{Change, Event, Finding, Observation, Side};

use super::shared::Relay;
use super::state::{Catch, State};
use crate::database::{Changes, Commit, MAX_COMMIT_ROWS};
use crate::record::Item;

/// The bytes that a recorded row or sending takes beyond its values.
const RECORD: usize = 250;

/// Takes each commit to the relay, and confirms it unless the relay holds it.
pub async fn observe(mut changes: Box<dyn Changes>, relay: Relay) {
    let mut holding = false;
    let error = loop {
        let passed = tokio::select! {
            () = relay.until(|state| !state.holds_commit()), if holding => {
                holding = false;
                changes.confirm().await
            }
            commit = changes.next() => match commit {
                Ok(commit) => {
                    let holds = relay.update(|state| state.handle_commit(commit));
                    match (std::mem::replace(&mut holding, holds), holds) {
                        (_, false) => changes.confirm().await,
                        (false, true) => Ok(()),
                        (true, true) => changes.let_pass().await.map(|passed| {
                            if !passed {
                                relay.observe(Observation::Queued);
                            }
                        }),
                    }
                }
                Err(error) => Err(error),
            },
        };
        if let Err(error) = passed {
            break error;
        }
    };
    let text = format!("the database stopped sending its changes: {error:#}");
    let finding = Finding::new(Reason::SandboxFailed, text);
    relay.update(|state| _ = state.trouble.get_or_insert(finding));
}

impl Relay {
    /// Refuses at once a plan of this many messages, if what they write cannot be recorded.
    pub(crate) fn require_room(&self, messages: usize) -> Result<(), Finding> {
        self.read(|State { record_limit, .. }| {
            let Some(needed) = record_limit.excess(messages) else {
                return Ok(());
            };
            let why = format!(
                "the rows and calls of the plan's {messages} messages would take {needed} MiB, and a plan \
                 may have {}; use a smaller message, list fewer faults, or on a cluster raise the chart's \
                 sandbox.runner.resources.limits.memory",
                record_limit.half()
            );
            Err(Finding::unseen("", &why))
        })
    }
}

impl State {
    pub(super) fn is_half_full(&self) -> bool {
        self.journal.is_half_full() || self.record_limit.is_half_full()
    }

    fn holds_commit(&self) -> bool {
        self.held_frame()
            .is_some_and(|(_, _, side)| *side == Side::During)
    }

    /// Returns whether a commit is held from now on: this one or an earlier one.
    fn handle_commit(&mut self, commit: Commit) -> bool {
        if self.known.is_empty() {
            return false;
        }
        for (name, why) in commit.unseen {
            self.record_unseen(name, why);
        }
        let springs = self.is_trapped(&commit.rows);
        match commit.too_large {
            true => self.report_overflow(),
            false => self.record_commit(commit.rows),
        }
        if springs
            && let Some(((step, side), (connection, process))) =
                self.trap.take().zip(self.committing.take())
        {
            self.journal.record(Event::Held {
                process: process.0,
                step: step.clone(),
                side,
            });
            self.catch = Some(Catch {
                process,
                frame: Some((connection, step, side)),
                frozen: false,
            });
        }
        self.holds_commit()
    }

    /// Whether these are the changes of the step that the trap is set in, while it is under way.
    fn is_trapped(&self, changes: &[Item]) -> bool {
        let (Some((step, Side::During)), Some(_)) = (&self.trap, self.committing) else {
            return false;
        };
        let learned = self.journal.history().learned();
        // Nothing has been learned of a step that only recovery takes.
        let tables = learned.and_then(|learned| learned.commits.get(step));
        (changes.iter())
            .any(|change| tables.is_none_or(|tables| tables.contains(change.collection.place())))
    }

    /// Records what the database or Redis has committed.
    pub fn record_commit(&mut self, items: Vec<Item>) {
        let changes = Vec::from_iter(items.into_iter().filter_map(|item| self.describe(item)));
        if !changes.is_empty() {
            self.journal.record(Event::Committed { changes });
        }
    }

    /// Records, once, that the changes to something cannot be seen.
    pub fn record_unseen(&mut self, name: String, why: String) {
        if self.unseen.insert(name.clone()) {
            self.journal.record(Event::Unseen {
                name,
                why: why.into(),
            });
        }
    }

    /// An item as the history has it, if that has room. What the consumer does before the first
    /// message is its start-up.
    pub(super) fn describe(&mut self, item: Item) -> Option<Change> {
        if self.known.is_empty() {
            return None;
        }
        let in_hand = self.journal.oracle().in_hand();
        let change = self.recorder.describe(item, in_hand);
        let records = change.old.iter().chain(&change.new);
        let size = records.map(|one| one.text().len()).sum::<usize>() + RECORD;
        if !self.record_limit.take(size) {
            self.report_overflow();
            return None;
        }
        Some(change)
    }

    fn report_overflow(&mut self) {
        let why = format!(
            "it writes or sends more than Collider follows, which is {MAX_COMMIT_ROWS} rows or \
             16 MiB in one commit, and {} MiB in a run; use a smaller message, or list fewer faults",
            self.record_limit.mebibytes()
        );
        self.trouble.get_or_insert(Finding::unseen("", &why));
    }
}

#[cfg(test)]
mod tests {
    use collider_api::placeholders::MessageValues;
    use collider_api::{BrokerKind, Mode};
    use collider_history::Setup;
    use serde_json::json;

    use super::*;
    use crate::relay::{MessageMatcher, RecordLimit};

    #[test]
    fn a_sandbox_says_so_when_another_has_taken_the_room_for_its_rows() {
        let setup = Setup::new(BrokerKind::Nats, Mode::Idempotent, 1);
        let (relay, mut limit) = (Relay::new(State::new(setup)), RecordLimit::within(4));
        relay.set_record_limit(limit.clone());
        let values = MessageValues::new("a".repeat(36), 1_000_000_000, Default::default());
        relay.record_publish(MessageMatcher::of(0, &values, &Default::default()), 0);
        let row = || Item::row("payments".into(), &[], None, Some(json!({"cents": "5"})));
        let is_kept = || relay.update(|state| state.describe(row())).is_some();
        assert!(is_kept() && relay.trouble().is_none());
        assert!(relay.require_room(1_000).is_ok());
        let refusal = relay.require_room(20_000).unwrap_err().message;
        assert!(
            refusal.contains("20000 messages would take 5 MiB"),
            "{refusal}"
        );
        limit.take(1 << 20);
        assert!(!is_kept());
        assert!(relay.trouble().unwrap().message.contains("1 MiB in a run"));
    }
}
