//! Calls and responses that are read only once they are all there.

use super::body::Body;
pub(crate) use super::flaw::Flaw;
use super::flaw::MAX_BODY;
use super::head::{RequestHead, ResponseHead};

pub(crate) struct Call {
    /// How many bytes it takes.
    pub len: usize,
    pub method: String,
    pub target: String,
    /// With names in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

pub(crate) struct Response {
    pub len: usize,
    pub status: u16,
    pub body: Vec<u8>,
}

impl Call {
    pub fn parse(bytes: &[u8]) -> Result<Option<Self>, Flaw> {
        let Some(head) = RequestHead::parse(bytes)? else {
            return Ok(None);
        };
        Ok(whole(bytes, head.len, head.body)?.map(|(len, body)| Self {
            len,
            method: head.method,
            target: head.target,
            headers: head.headers,
            body,
        }))
    }

    pub fn header(&self, wanted: &str) -> Option<&str> {
        let mut headers = self.headers.iter();
        headers.find_map(|(name, value)| (name == wanted).then_some(value.as_str()))
    }

    /// The bytes of the same call with another target and body.
    pub fn with(&self, target: &str, body: &str) -> Vec<u8> {
        let mut text = format!("{} {target} HTTP/1.1\r\n", self.method);
        // The connection must outlast this call, as the same may follow it.
        let is_kept =
            |name: &str| !["content-length", "transfer-encoding", "connection"].contains(&name);
        for (name, value) in self.headers.iter().filter(|(name, _)| is_kept(name)) {
            text += &format!("{name}: {value}\r\n");
        }
        format!("{text}content-length: {}\r\n\r\n{body}", body.len()).into()
    }
}

impl Response {
    pub fn parse(bytes: &[u8]) -> Result<Option<Self>, Flaw> {
        let Some(ResponseHead {
            len, status, body, ..
        }) = ResponseHead::parse(bytes)?
        else {
            return Ok(None);
        };
        Ok(whole(bytes, len, body)?.map(|(len, body)| Self { len, status, body }))
    }
}

/// Where the body behind a head of `start` bytes ends, and its payload.
fn whole(bytes: &[u8], start: usize, mut body: Body) -> Result<Option<(usize, Vec<u8>)>, Flaw> {
    let rest = &bytes[start..bytes.len().min(start + MAX_BODY)];
    match body {
        Body::Sized(len) if len > MAX_BODY as u64 => return Err(Flaw::LongBody),
        Body::Sized(len) if len > rest.len() as u64 => return Ok(None),
        _ => {}
    }
    let mut payload = Vec::new();
    let len = body.read(rest, |part| payload.extend_from_slice(part))?;
    match body {
        Body::NONE => Ok(Some((start + len, payload))),
        _ if rest.len() == MAX_BODY => Err(Flaw::LongBody),
        _ => Ok(None),
    }
}
