//! Undoes a batch's compression, up to a limit.

use std::borrow::Cow;
use std::io::Read;

use super::reader::{Reader, Result, malformed};
use crate::Unfollowable;

/// Java clients frame Snappy blocks behind this; others send one bare block.
const FRAMED_SNAPPY: &[u8] = b"\x82SNAPPY\0";

pub(super) fn undo(codec: i16, bytes: &[u8], limit: usize) -> Result<Cow<'_, [u8]>> {
    let plain = match codec {
        0 => return Ok(Cow::Borrowed(bytes)),
        1 => drain(Ok(flate2::read::MultiGzDecoder::new(bytes)), limit),
        2 => snappy(bytes, limit),
        3 => drain(lz4::Decoder::new(bytes), limit),
        4 => drain(zstd::Decoder::with_buffer(bytes), limit),
        _ => Err(malformed()),
    };
    plain.map(Cow::Owned)
}

fn drain(decoder: std::io::Result<impl Read>, limit: usize) -> Result<Vec<u8>> {
    let mut plain = Vec::new();
    decoder
        .and_then(|decoder| decoder.take(limit as u64 + 1).read_to_end(&mut plain))
        .map_err(|_| malformed())?;
    fits(plain.len(), limit)?;
    Ok(plain)
}

fn snappy(bytes: &[u8], limit: usize) -> Result<Vec<u8>> {
    let mut plain = Vec::new();
    let mut append = |block| {
        let len = snap::raw::decompress_len(block).map_err(|_| malformed())?;
        let start = plain.len();
        fits(start.saturating_add(len), limit)?;
        plain.resize(start + len, 0);
        let written = snap::raw::Decoder::new().decompress(block, &mut plain[start..]);
        written.map(drop).map_err(|_| malformed())
    };
    match bytes.strip_prefix(FRAMED_SNAPPY).map(Reader::new) {
        None => append(bytes)?,
        Some(mut blocks) => {
            blocks.skip(8)?; // two version numbers
            while !blocks.rest.is_empty() {
                append(blocks.bytes()?)?;
            }
        }
    }
    Ok(plain)
}

fn fits(len: usize, limit: usize) -> Result<()> {
    if len > limit {
        return Err(Unfollowable(
            "compressed Kafka records are too large to unpack; use smaller messages or batches"
                .into(),
        ));
    }
    Ok(())
}
