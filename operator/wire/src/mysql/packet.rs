//! The envelope of all messages, and the numbers in them.

use crate::Unfollowable;

/// The length and the sequence number.
pub(super) const HEADER: usize = 4;

/// A payload of this length goes on in the next packet.
pub(super) const FULL: usize = 0xff_ffff;

pub(super) const OK: u8 = 0x00;
pub(super) const EOF: u8 = 0xfe;
pub(super) const ERROR: u8 = 0xff;

/// The length of the payload of the packet that `bytes` start with.
pub(super) fn length(bytes: &[u8]) -> Option<usize> {
    let &[a, b, c, _] = bytes.first_chunk()?;
    Some(u32::from_le_bytes([a, b, c, 0]) as usize)
}

pub(super) fn encode(sequence: u8, payload: &[u8]) -> Vec<u8> {
    let [a, b, c, _] = (payload.len() as u32).to_le_bytes();
    [&[a, b, c, sequence], payload].concat()
}

/// Takes an integer of this many bytes off the front.
pub(super) fn take_fixed(bytes: &mut &[u8], len: usize) -> Option<u64> {
    let number = bytes.split_off(..len)?.iter().rev();
    Some(number.fold(0, |sum, byte| sum << 8 | u64::from(*byte)))
}

/// Takes an integer whose first byte says how long it is.
pub(super) fn take_number(bytes: &mut &[u8]) -> Option<u64> {
    match *bytes.split_off_first()? {
        0xfc => take_fixed(bytes, 2),
        0xfd => take_fixed(bytes, 3),
        0xfe => take_fixed(bytes, 8),
        small => Some(small.into()),
    }
}

/// Takes bytes that such an integer counts.
pub(super) fn take_counted<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let len = take_number(bytes)?.try_into().ok()?;
    bytes.split_off(..len)
}

/// What the server says of itself at the end of an answer.
#[derive(Clone, Copy, Debug)]
pub(super) struct Status(u64);

impl Status {
    /// With the number of rows that were changed.
    pub fn of_ok(payload: &[u8]) -> Option<(u64, Self)> {
        let rest = &mut payload.get(1..)?;
        let (rows, _id) = (take_number(rest)?, take_number(rest)?);
        Some((rows, Self(take_fixed(rest, 2)?)))
    }

    pub fn of_eof(payload: &[u8]) -> Option<Self> {
        take_fixed(&mut payload.get(3..)?, 2).map(Self)
    }

    pub fn in_transaction(self) -> bool {
        self.0 & 0x1 != 0
    }

    pub fn autocommits(self) -> bool {
        self.0 & 0x2 != 0
    }

    pub fn has_more_results(self) -> bool {
        self.0 & 0x8 != 0
    }

    pub fn has_cursor(self) -> bool {
        self.0 & 0x40 != 0
    }
}

pub(super) fn malformed() -> Unfollowable {
    Unfollowable("the traffic on the database's port is not MySQL's protocol; check database.kind, and which \
         address the consumer uses for what".into())
}
