//! Turns the bytes of a user's file into text.

use std::fmt;

use encoding_rs::{Encoding, UTF_8};

/// Where a file stops being text.
#[derive(Debug)]
pub struct NotText {
    /// Counted from 1.
    pub line: u64,
    /// The encoding that it was read in.
    pub encoding: &'static str,
}

impl fmt::Display for NotText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { line, encoding } = self;
        write!(
            f,
            "line {line} is not {encoding} text: save the file as UTF-8"
        )
    }
}

impl std::error::Error for NotText {}

/// Decodes UTF-8, or UTF-16 with a byte order mark, which is what `>` writes in Windows PowerShell.
pub fn decode(bytes: &[u8]) -> Result<String, NotText> {
    decode_as(UTF_8, bytes)
}

/// Decodes a file that is in `encoding`, unless it starts with a byte order mark.
pub(crate) fn decode_as(encoding: &'static Encoding, bytes: &[u8]) -> Result<String, NotText> {
    let (text, encoding, is_malformed) = encoding.decode(bytes);
    match text.find(|c| c == '\0' || (is_malformed && c == '\u{fffd}')) {
        Some(at) => Err(NotText {
            line: text[..at].split('\n').count() as u64,
            encoding: encoding.name(),
        }),
        // Files that were joined leave byte order marks at the starts of lines.
        None => Ok(text
            .trim_start_matches('\u{feff}')
            .replace("\n\u{feff}", "\n")),
    }
}
