//! Feeds a dialect the way the relay does.

use collider_wire::{
    ConnectionId, Dialect, Direction, Event, Frame, Handling, ProcessId, Transient, Unfollowable,
};
use proptest::test_runner::{Config, RngSeed};

pub const PROCESS: ProcessId = ProcessId(1);

/// The same cases on every run.
pub fn seeded() -> Config {
    Config {
        cases: 128,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

/// One connection after another, of one process.
pub struct Session<D> {
    pub dialect: D,
    connection: ConnectionId,
    /// All that was said, to be replayed.
    pub script: Vec<(Direction, Vec<u8>)>,
}

impl<D: Dialect + Default> Session<D> {
    pub fn new() -> Self {
        let mut dialect = D::default();
        let connection = ConnectionId(1);
        dialect.handle_open(connection, PROCESS);
        Self {
            dialect,
            connection,
            script: Vec::new(),
        }
    }

    pub fn reconnect(&mut self) {
        self.dialect.handle_close(self.connection);
        self.connection.0 += 1;
        self.dialect.handle_open(self.connection, PROCESS);
    }

    /// Offers `bytes` in pieces whose lengths cycle through `sizes`.
    pub fn feed(
        &mut self,
        direction: Direction,
        mut bytes: &[u8],
        sizes: &[usize],
    ) -> Result<Vec<Frame>, Unfollowable> {
        let (mut frames, mut buffer) = (Vec::new(), Vec::new());
        for size in sizes.iter().cycle() {
            let (piece, rest) = bytes.split_at(bytes.len().min(*size));
            buffer.extend_from_slice(piece);
            bytes = rest;
            let connection = self.connection;
            while let Some(frame) = self.dialect.handle_bytes(connection, direction, &buffer)? {
                assert!((1..=buffer.len()).contains(&frame.len));
                buffer.drain(..frame.len);
                frames.push(frame);
            }
            if bytes.is_empty() {
                break;
            }
        }
        Ok(frames)
    }

    /// The events of whole frames.
    pub fn say(&mut self, direction: Direction, bytes: &[u8]) -> Vec<Event> {
        self.script.push((direction, bytes.to_vec()));
        let frames = self.feed(direction, bytes, &[usize::MAX]);
        assert_eq!(frames.as_ref().err(), None);
        let frames = frames.unwrap_or_default();
        assert_eq!(frames.iter().map(|f| f.len).sum::<usize>(), bytes.len());
        frames.into_iter().flat_map(|frame| frame.events).collect()
    }

    /// What is passed on for some frames.
    pub fn passed(&mut self, direction: Direction, mut bytes: &[u8]) -> Vec<u8> {
        let frames = self
            .feed(direction, bytes, &[usize::MAX])
            .unwrap_or_default();
        let each = frames.into_iter().flat_map(|frame| {
            let own = bytes.split_off(..frame.len).unwrap_or_default();
            match frame.handling {
                Handling::Replace(other) => other,
                _ => own.to_vec(),
            }
        });
        each.collect()
    }

    /// What the server gets when the frame that was read last fails.
    pub fn fail(&mut self, frame: &[u8], error: Transient) -> Option<Handling> {
        Some(self.dialect.fail(self.connection, frame, error)?.handling)
    }

    /// Why the dialect cannot follow these bytes, or nothing if it can.
    pub fn refusal(&mut self, direction: Direction, bytes: &[u8]) -> String {
        let refusal = self.feed(direction, bytes, &[usize::MAX]).err();
        refusal.map(|why| why.0).unwrap_or_default()
    }

    pub fn replay(
        script: &[(Direction, Vec<u8>)],
        sizes: &[usize],
    ) -> Result<Vec<Vec<Frame>>, Unfollowable> {
        let mut session = Self::new();
        let turns = script.iter();
        turns
            .map(|(direction, bytes)| session.feed(*direction, bytes, sizes))
            .collect()
    }
}

/// The properties that any dialect has, given a function that plays a varied session.
macro_rules! properties {
    ($dialect:ty, $sample:path) => {
        mod properties {
            use collider_wire::Direction;
            use proptest::collection::vec;
            use proptest::prelude::*;
            use proptest::sample::Index;

            type Session = crate::session::Session<$dialect>;

            proptest! {
                #![proptest_config(crate::session::seeded())]

                #[test]
                fn splitting_changes_nothing(sizes in vec(1..40usize, 1..8)) {
                    let script = $sample().script;
                    let whole = Session::replay(&script, &[usize::MAX]);
                    prop_assert!(whole.is_ok());
                    prop_assert_eq!(Session::replay(&script, &sizes), whole);
                }

                #[test]
                fn a_truncated_frame_waits(turn: Index, end: Index) {
                    let mut script = $sample().script;
                    script.truncate(turn.index(script.len()) + 1);
                    let whole = Session::replay(&script, &[usize::MAX])?.concat();
                    if let Some((_, last)) = script.last_mut() {
                        last.truncate(end.index(last.len()));
                    }
                    let partial = Session::replay(&script, &[usize::MAX])?.concat();
                    prop_assert!(partial.len() < whole.len() && whole.starts_with(&partial));
                }

                #[test]
                fn damage_reads_the_same_however_it_is_split(
                    damage in vec(any::<(Index, Index, u8)>(), 1..4),
                    swap: Option<(Index, Index)>,
                    noise in vec(any::<u8>(), 0..200),
                    to_server: bool,
                    sizes in vec(1..40usize, 1..8),
                ) {
                    let mut script = $sample().script;
                    for (turn, at, byte) in damage {
                        *at.get_mut(&mut turn.get_mut(&mut script).1) = byte;
                    }
                    if let Some((a, b)) = swap {
                        let turns = script.len();
                        script.swap(a.index(turns), b.index(turns));
                    }
                    let direction = if to_server { Direction::ToServer } else { Direction::ToClient };
                    script.push((direction, noise));
                    prop_assert_eq!(
                        Session::replay(&script, &sizes),
                        Session::replay(&script, &[usize::MAX])
                    );
                }
            }
        }
    };
}
pub(crate) use properties;
