//! Record batches.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::compression;
use super::reader::{Reader, Result, malformed, within_limit};
use crate::{Content, Headers, MAX_FRAME, Unfollowable};

const CODEC: i16 = 0x07;
const TRANSACTIONAL: i16 = 0x10;
const CONTROL: i16 = 0x20;

/// A transaction whose records a `read_committed` client drops.
pub(super) struct Aborted {
    pub producer: i64,
    pub first_offset: i64,
}

/// Reads the batches of one frame, within one budget for all of them.
#[derive(Default)]
pub(super) struct Batches {
    bytes: usize,
    records: usize,
}

impl Batches {
    /// Hands over the offset, the content and the headers of each record that an application would see.
    pub fn read(
        &mut self,
        bytes: &[u8],
        mut aborted: Vec<Aborted>,
        mut found: impl FnMut(i64, Content, Headers),
    ) -> Result<()> {
        aborted.sort_unstable_by_key(|transaction| Reverse(transaction.first_offset));
        let mut aborting = HashSet::new();
        let mut log = Reader::new(bytes);
        while let Some((base, mut batch)) = next_whole(&mut log) {
            batch.skip(4)?; // leader's epoch
            if batch.i8()? != 2 {
                return Err(Unfollowable(
                    "Kafka records come in a format older than 0.11; use a newer client".into(),
                ));
            }
            batch.skip(4)?; // checksum
            let attributes = batch.i16()?;
            let last = base.saturating_add(batch.i32()?.into());
            batch.skip(16)?; // first and last timestamps
            let producer = batch.i64()?;
            batch.skip(6)?; // producer's epoch, first sequence number
            let count = batch.i32()?;

            while let Some(begun) = aborted.pop_if(|next| next.first_offset <= last) {
                aborting.insert(begun.producer);
            }
            if attributes & CONTROL != 0 {
                aborting.remove(&producer);
            } else if attributes & TRANSACTIONAL == 0 || !aborting.contains(&producer) {
                let room = (2 * MAX_FRAME).saturating_sub(self.bytes);
                let plain = compression::undo(attributes & CODEC, batch.rest, room)?;
                self.bytes += plain.len();
                let mut records = Reader::new(&plain);
                for _ in 0..count {
                    self.records += 1;
                    within_limit(self.records, "records in one message")?;
                    let (delta, content, headers) = read_record(records.zigzag_bytes()?)?;
                    let offset = base.checked_add(delta).ok_or_else(malformed)?;
                    found(offset, content, headers);
                }
            }
        }
        Ok(())
    }
}

/// The next batch and its first offset. The broker may cut off the last one.
fn next_whole<'a>(log: &mut Reader<'a>) -> Option<(i64, Reader<'a>)> {
    Some((log.i64().ok()?, Reader::new(log.bytes().ok()?)))
}

fn read_record(bytes: &[u8]) -> Result<(i64, Content, Headers)> {
    let mut record = Reader::new(bytes);
    record.skip(1)?; // attributes
    record.zigzag()?; // timestamp
    let delta = record.zigzag()?;
    let mut metadata = record.zigzag_bytes()?.to_vec();
    let body = record.zigzag_bytes()?.to_vec();
    let mut headers =
        Vec::from_iter((!metadata.is_empty()).then(|| ("key".into(), metadata.clone())));
    for _ in 0..record.zigzag()? {
        let (name, value) = (record.zigzag_bytes()?, record.zigzag_bytes()?);
        headers.push((String::from_utf8_lossy(name).into(), value.to_vec()));
        // Length bytes could pass for digits of a value, so these take their place.
        for (separator, part) in [(b'\n', name), (b'=', value)] {
            metadata.push(separator);
            metadata.extend_from_slice(part);
        }
    }
    Ok((delta, Content { body, metadata }, headers))
}
