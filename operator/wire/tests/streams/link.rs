//! Feeds a dialect as the relay does.

use std::collections::HashMap;

use collider_wire::{
    ConnectionId, Dialect, Direction, Event, Frame, Handling, MAX_FRAME, ProcessId, Transient,
    Unfollowable,
};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};

use crate::offers::offered;

/// Bytes in the order that the relay gets them.
pub type Script = Vec<(Direction, Vec<u8>)>;

pub struct Link<D> {
    pub dialect: D,
    /// Where bytes go.
    pub connection: ConnectionId,
    buffers: HashMap<(ConnectionId, Direction), Vec<u8>>,
}

impl<D: Dialect> Link<D> {
    pub fn new(mut dialect: D) -> Self {
        dialect.handle_open(ConnectionId(0), ProcessId(0));
        Self {
            dialect,
            connection: ConnectionId(0),
            buffers: HashMap::new(),
        }
    }

    pub fn feed(&mut self, direction: Direction, bytes: &[u8]) -> Result<Vec<Frame>, Unfollowable> {
        let connection = self.connection;
        let buffer = self.buffers.entry((connection, direction)).or_default();
        buffer.extend_from_slice(bytes);
        let (mut frames, mut taken) = (Vec::new(), 0);
        while let Some(frame) =
            (self.dialect).handle_bytes(connection, direction, &buffer[taken..])?
        {
            assert!((1..=MAX_FRAME).contains(&frame.len));
            taken += frame.len;
            frames.push(frame);
        }
        buffer.drain(..taken);
        assert!(buffer.len() <= MAX_FRAME);
        Ok(frames)
    }

    /// The events of bytes that must pass whole.
    pub fn pass(&mut self, direction: Direction, bytes: &[u8]) -> Vec<Event> {
        let frames = self.feed(direction, bytes).unwrap();
        assert_eq!(self.waiting(direction), 0, "bytes were kept back");
        frames.into_iter().flat_map(|frame| frame.events).collect()
    }

    /// Sends one frame, and turns it into the error that it offers under this word.
    pub fn fail(&mut self, bytes: &[u8], word: &str) -> Frame {
        let errors = offered(&self.pass(Direction::ToServer, bytes));
        let error = errors.into_iter().find(|error| error.word == word);
        self.turn(bytes, error.unwrap())
    }

    /// Turns the frame that was read last into an error.
    pub fn turn(&mut self, bytes: &[u8], error: Transient) -> Frame {
        let frame = self.dialect.fail(self.connection, bytes, error).unwrap();
        assert_eq!(frame.len, bytes.len());
        frame
    }

    /// What the client gets of the server's bytes, and their events.
    pub fn hear(&mut self, bytes: &[u8]) -> (Vec<u8>, Vec<Event>) {
        let (mut heard, mut events, mut rest) = (Vec::new(), Vec::new(), bytes);
        for frame in bytes
            .chunks(3)
            .flat_map(|piece| self.feed(Direction::ToClient, piece).unwrap())
        {
            let own = rest.split_off(..frame.len).unwrap();
            heard.extend(match frame.handling {
                Handling::Forward => own.to_vec(),
                _ => replaced(&frame),
            });
            events.extend(frame.events);
        }
        assert_eq!(rest, b"");
        (heard, events)
    }

    pub fn waiting(&self, direction: Direction) -> usize {
        (self.buffers.get(&(self.connection, direction))).map_or(0, Vec::len)
    }

    /// What the relay would pass on of a script that comes in pieces of this size, in each direction.
    pub fn passed(&mut self, script: &Script, size: usize) -> [Vec<u8>; 2] {
        let (mut passed, mut unread) = ([Vec::new(), Vec::new()], [Vec::<u8>::new(), Vec::new()]);
        for (direction, bytes) in script {
            let way = usize::from(*direction == Direction::ToClient);
            unread[way].extend(bytes);
            for frame in bytes
                .chunks(size)
                .flat_map(|piece| self.feed(*direction, piece).unwrap())
            {
                let own = Vec::from_iter(unread[way].drain(..frame.len));
                match frame.handling {
                    Handling::Forward => passed[way].extend(own),
                    Handling::Replace(other) => passed[way].extend(other),
                    Handling::Answer(other) => passed[1 - way].extend(other),
                }
            }
        }
        passed
    }

    /// Plays a script in pieces of these sizes, taken in turn.
    pub fn play(&mut self, script: &Script, sizes: &[usize]) -> Result<Vec<Event>, Unfollowable> {
        let mut sizes = sizes.iter().cycle();
        let mut events = Vec::new();
        for (direction, bytes) in script {
            let mut rest = bytes.as_slice();
            while !rest.is_empty() {
                let (piece, later) = rest.split_at(rest.len().min(*sizes.next().unwrap()));
                let frames = self.feed(*direction, piece)?;
                events.extend(frames.into_iter().flat_map(|frame| frame.events));
                rest = later;
            }
        }
        Ok(events)
    }
}

pub fn replaced(frame: &Frame) -> Vec<u8> {
    match &frame.handling {
        Handling::Replace(bytes) => bytes.clone(),
        other => panic!("{other:?}"),
    }
}

pub fn answered(frame: &Frame) -> String {
    match &frame.handling {
        Handling::Answer(bytes) => String::from_utf8_lossy(bytes).into(),
        other => panic!("{other:?}"),
    }
}

/// Fails each frame of a script that offers an error. Whatever the script, that must not panic.
pub fn fail_all(dialect: impl Dialect, script: &Script) {
    let (mut dialect, id) = (Link::new(dialect).dialect, ConnectionId(0));
    let (mut buffers, mut errors) = ([Vec::<u8>::new(), Vec::new()], Vec::new());
    for (turn, (direction, bytes)) in script.iter().enumerate() {
        let buffer = &mut buffers[usize::from(*direction == Direction::ToClient)];
        buffer.extend(bytes);
        loop {
            let frame = match dialect.handle_bytes(id, *direction, buffer) {
                Ok(Some(frame)) => frame,
                Ok(None) => break,
                Err(_) => return,
            };
            let own = Vec::from_iter(buffer.drain(..frame.len));
            errors.extend(offered(&frame.events));
            let is_due =
                |error: &mut Transient| error.is_after == (*direction == Direction::ToClient);
            let due = Vec::from_iter(errors.extract_if(.., is_due));
            if let Some(error) = due.get(turn % 3).or(due.first().filter(|_| turn % 5 > 0)) {
                dialect.fail(id, &own, *error);
            }
        }
    }
}

/// All of a script's bytes, in each direction.
pub fn sent(script: &Script) -> [Vec<u8>; 2] {
    [Direction::ToServer, Direction::ToClient].map(|way| {
        script
            .iter()
            .filter(|part| part.0 == way)
            .flat_map(|part| part.1.clone())
            .collect()
    })
}

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

pub fn sizes() -> impl Strategy<Value = Vec<usize>> {
    prop::collection::vec(1..40_usize, 1..8)
}

/// The script with a few parts cut short or overwritten, often with the largest counts there are.
pub fn damaged(script: Script) -> impl Strategy<Value = Script> {
    let patch = prop_oneof![
        Just(Vec::new()),
        Just(vec![0x7f, 0xff, 0xff, 0xff]),
        Just(vec![0xff, 0xff, 0xff, 0xff, 0x07]),
        prop::collection::vec(any::<u8>(), 1..3),
        prop::collection::vec(any::<u8>(), 1..64),
    ];
    prop::collection::vec((any::<Index>(), any::<Index>(), patch), 1..4).prop_map(move |damage| {
        let mut script = script.clone();
        for (part, at, patch) in damage {
            let bytes = &mut part.get_mut(&mut script).1;
            let at = at.index(bytes.len() + 1);
            if patch.is_empty() {
                bytes.truncate(at);
            }
            (bytes[at..].iter_mut().zip(patch)).for_each(|(byte, new)| *byte = new);
        }
        script
    })
}
