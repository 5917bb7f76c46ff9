//! A `Produce` that the broker refuses with an error that clients may retry.
//!
//! The broker gets a harmless request in its place, and the refusal stands for the response to
//! that. So responses keep their order, and the broker has not seen the batches' sequence numbers.

use super::api::{self, API_VERSIONS, Api};
use super::reader::{Reader, Result, malformed};
use super::topic::IDS_SINCE;
use super::{Asked, Connection};
use crate::{Frame, Transient};

const NOT_ENOUGH_REPLICAS: Transient = Transient::before("noreplicas");
const NOT_LEADER: Transient = Transient::before("notleader");

/// What the request with this body could get. The broker counts replicas only for `acks=all`.
pub(super) fn offered(body: &mut Reader) -> Result<&'static [Transient]> {
    let is_transactional = !body.name()?.is_empty();
    Ok(match body.i16()? {
        _ if is_transactional => &[],
        -1 => &[NOT_ENOUGH_REPLICAS],
        1 => &[NOT_LEADER],
        _ => &[],
    })
}

/// Refuses the request that was read last.
pub(super) fn fail(connection: &mut Connection, frame: &[u8], error: Transient) -> Option<Frame> {
    let refusal = refusal(frame, error).ok()?;
    let request = connection.unanswered.back_mut()?;
    connection.weight -= request.asked.weight() - 1;
    (request.asked, request.flexible) = (Asked::Refused(refusal), false);
    // Version 0, and no client id.
    let (key, correlation) = (
        API_VERSIONS.to_be_bytes(),
        request.correlation.to_be_bytes(),
    );
    let harmless = [&key[..], &[0, 0], &correlation, &[0, 0]].concat();
    Some(Frame::replace(frame, framed(&harmless)))
}

/// The response in which every partition of the request has failed.
fn refusal(request: &[u8], error: Transient) -> Result<Vec<u8>> {
    let body = &mut Reader::new(request);
    body.skip(4)?;
    let (key, version, correlation) = (body.i16()?, body.i16()?, body.i32()?);
    let Some((Api::Produce, flexible)) = api::identify(key, version)? else {
        return Err(malformed());
    };
    body.skip_string()?; // client
    body.begin(version, flexible)?;
    if offered(body)? != [error] {
        return Err(malformed());
    }
    body.skip(4)?; // timeout

    let code: i16 = if error == NOT_LEADER { 6 } else { 19 };
    let tags: &[u8] = if flexible { &[0] } else { &[] };
    // No offset, no time of appending, and no start of the log.
    let unknown = vec![0xff; if version >= 5 { 24 } else { 16 }];
    // No errors of single records, and no message.
    let details: &[u8] = match version {
        ..8 => &[],
        8 => &[0, 0, 0, 0, 0xff, 0xff],
        _ => &[1, 0],
    };
    let mut topics = Vec::new();
    body.structures(|topic| {
        let start = topic.rest;
        match version {
            IDS_SINCE.. => topic.skip(16)?,
            _ => topic.skip_string()?,
        }
        let name = &start[..start.len() - topic.rest.len()];
        let mut partitions = Vec::new();
        topic.structures(|partition| {
            let index = partition.take(4)?;
            partitions.push([index, &code.to_be_bytes(), &unknown, details, tags].concat());
            partition.bytes().map(drop)
        })?;
        topics.push([name, &array(&partitions, flexible), tags].concat());
        Ok(())
    })?;
    let (topics, throttle) = (array(&topics, flexible), [0; 4]);
    Ok(framed(
        &[&correlation.to_be_bytes(), tags, &topics, &throttle, tags].concat(),
    ))
}

pub(super) fn array(elements: &[Vec<u8>], flexible: bool) -> Vec<u8> {
    [count(elements.len(), flexible), elements.concat()].concat()
}

/// What comes before so many elements or bytes.
pub(super) fn count(len: usize, flexible: bool) -> Vec<u8> {
    if !flexible {
        return (len as u32).to_be_bytes().into();
    }
    let (mut bytes, mut count) = (Vec::new(), len + 1);
    while count >= 0x80 {
        bytes.push(count as u8 | 0x80);
        count >>= 7;
    }
    bytes.push(count as u8);
    bytes
}

pub(super) fn framed(message: &[u8]) -> Vec<u8> {
    [&(message.len() as u32).to_be_bytes(), message].concat()
}
