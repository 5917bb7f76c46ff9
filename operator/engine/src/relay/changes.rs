//! Records the database's commits, and holds the one that a trap is set for.

use collider_api::{Reason, hash};
use collider_judge::{Change, Event, Finding, Observation, Row, Side, Unseen};

use super::shared::Relay;
use super::state::{Catch, State};
use crate::database::{Cells, Changes, Commit, MAX_COMMIT_ROWS, RowChange};

/// Bytes of rows and sendings in one history.
const MAX_RECORDED: usize = 32 << 20;
/// What one of them takes beyond its values.
pub(super) const RECORD: usize = 400;
/// Characters of one value.
const SHOWN: usize = 80;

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

impl State {
    /// Whether the history should take no more scenarios than it must.
    pub fn is_half_full(&self) -> bool {
        self.journal.is_half_full() || self.recorded > MAX_RECORDED / 2
    }

    fn holds_commit(&self) -> bool {
        let held = self.catch.as_ref().and_then(|catch| catch.frame.as_ref());
        held.is_some_and(|(_, _, side)| *side == Side::During)
    }

    /// Returns whether a commit is held from now on: this one or an earlier one.
    fn handle_commit(&mut self, commit: Commit) -> bool {
        // What the consumer writes before the first message is its start-up.
        if self.known.is_empty() {
            return false;
        }
        let mut changes: Vec<_> = (commit.rows.iter().flat_map(|row| self.describe(row))).collect();
        changes.retain(|change| !self.journal.traces().is_noise(change));
        let springs = self.is_trapped(&changes);
        let rows = changes
            .iter()
            .flat_map(|change| change.old.iter().chain(&change.new));
        let cells = rows.flat_map(|row| &row.cells);
        let size: usize = cells.map(|(name, value)| name.len() + value.len()).sum();
        let size = match commit.too_large {
            true => usize::MAX,
            false => size + changes.len() * RECORD,
        };
        if self.make_room(size) && !changes.is_empty() {
            self.journal.record(Event::Committed { changes });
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
    fn is_trapped(&self, changes: &[Change]) -> bool {
        let (Some((step, Side::During)), Some(_)) = (&self.trap, self.committing) else {
            return false;
        };
        let learned = self.journal.history().learned();
        // Nothing has been learned of a step that only recovery takes.
        let tables = learned.and_then(|learned| learned.commits.get(step));
        (changes.iter()).any(|change| tables.is_none_or(|tables| tables.contains(&change.table)))
    }

    /// Whether the history can take this many more bytes of rows and sendings. Once it cannot,
    /// only queries can still be judged.
    pub(super) fn make_room(&mut self, size: usize) -> bool {
        let had_room = self.recorded <= MAX_RECORDED;
        self.recorded = self.recorded.saturating_add(size);
        if had_room && self.recorded > MAX_RECORDED {
            let why = format!(
                "the consumer writes or sends more than Collider follows, which is \
                 {MAX_COMMIT_ROWS} rows or 16 MiB in one commit, and {} MiB in a run",
                MAX_RECORDED >> 20
            );
            let effects = &self.journal.history().setup.effects;
            if effects.is_empty() || effects.iter().any(|effect| effect.outlet.is_some()) {
                self.trouble
                    .get_or_insert(Finding::changes_unavailable(&why));
            }
            let what = Unseen::Changes(why);
            self.journal.record(Event::Unseen { what });
        }
        self.recorded <= MAX_RECORDED
    }

    /// A new row counts for each message that it names. Any other change is told once.
    fn describe(&self, change: &RowChange) -> Vec<Change> {
        let latest = change.new.iter().chain(&change.old).take(1).flatten();
        let values: Vec<_> = latest.map(|(_, value)| value.as_str()).collect();
        let mut named = self.named_by(values.join(" ").as_bytes(), &[]);
        if change.old.is_some() {
            named.truncate(1);
        }
        let row = |cells: &Cells, message| Row {
            digest: hash(&(&change.table, cells), 16),
            cells: (cells.iter())
                .map(|(column, value)| (column.clone(), self.show(value, message, SHOWN)))
                .collect(),
        };
        let describe = |message| Change {
            table: change.table.clone(),
            message,
            old: change.old.as_ref().map(|cells| row(cells, message)),
            new: change.new.as_ref().map(|cells| row(cells, message)),
        };
        named.into_iter().map(describe).collect()
    }
}
