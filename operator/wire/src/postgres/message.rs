//! The envelope that messages share in both directions.

use crate::Unfollowable;

/// The tag and the length.
pub(super) const HEADER: usize = 5;

/// The start of a message, whose body need not have arrived.
#[derive(Clone, Copy)]
pub(super) struct Header {
    pub tag: u8,
    /// Of the whole message.
    pub len: usize,
}

impl Header {
    pub fn read(bytes: &[u8]) -> Result<Option<Self>, Unfollowable> {
        let Some(&[tag, length @ ..]) = bytes.first_chunk::<HEADER>() else {
            return Ok(None);
        };
        match usize::try_from(i32::from_be_bytes(length)) {
            Ok(len @ 4..) => Ok(Some(Self { tag, len: len + 1 })),
            _ => Err(malformed()),
        }
    }

    /// The body, once `bytes`, which start with this header, hold all of it.
    pub fn body(self, bytes: &[u8]) -> Option<&[u8]> {
        bytes.get(HEADER..self.len)
    }
}

pub(super) fn encode(tag: u8, body: &[u8]) -> Vec<u8> {
    let len = (body.len() + HEADER - 1) as u32;
    [&[tag], &len.to_be_bytes()[..], body].concat()
}

/// Takes a zero-terminated string off the front. One with no end is for the server to refuse.
pub(super) fn take_string<'a>(bytes: &mut &'a [u8]) -> &'a [u8] {
    let (string, rest) = bytes.split_at(memchr::memchr(0, bytes).unwrap_or(bytes.len()));
    *bytes = rest.get(1..).unwrap_or_default();
    string
}

pub(super) fn malformed() -> Unfollowable {
    Unfollowable(
        "the traffic on the database's port is not PostgreSQL's protocol; check which address \
         the consumer uses for what"
            .into(),
    )
}
