//! The heads of requests and responses.

use httparse::{EMPTY_HEADER, Header, Status};

use super::body::Body;
use super::flaw::{Flaw, MAX_HEAD, MAX_HEADERS};
use crate::TLS_HANDSHAKE;

#[derive(Debug)]
pub(super) struct RequestHead {
    pub len: usize,
    pub method: String,
    /// The path and the query.
    pub target: String,
    pub headers: Vec<(String, String)>,
    pub body: Body,
}

pub(super) struct ResponseHead {
    pub len: usize,
    pub status: u16,
    /// Unless the request rules one out.
    pub body: Body,
    /// Whether the server closes the connection behind it.
    pub closes: bool,
}

impl RequestHead {
    /// The head that `bytes` start with, if it is all there.
    pub fn parse(bytes: &[u8]) -> Result<Option<Self>, Flaw> {
        if bytes.first() == Some(&TLS_HANDSHAKE) {
            return Err(Flaw::Tls);
        }
        let mut headers = [EMPTY_HEADER; MAX_HEADERS];
        let mut request = httparse::Request::new(&mut headers);
        let parsed = request.parse(within_limit(bytes));
        if parsed.is_err() && request.method == Some("PRI") {
            return Err(Flaw::Http2);
        }
        let Some(len) = length(parsed?, bytes)? else {
            return Ok(None);
        };
        let headers = request.headers.iter().map(|header| {
            let value = String::from_utf8_lossy(header.value).into_owned();
            (header.name.to_ascii_lowercase(), value)
        });
        Ok(Some(Self {
            len,
            method: request.method.unwrap_or_default().into(),
            target: without_origin(request.path.unwrap_or_default()),
            headers: headers.collect(),
            body: match body(request.headers)? {
                Some(Body::Endless) => return Err(Flaw::Malformed),
                body => body.unwrap_or(Body::NONE),
            },
        }))
    }

    pub fn has(&self, header: &str) -> bool {
        self.headers.iter().any(|(name, _)| name == header)
    }
}

impl ResponseHead {
    /// The head that `bytes` start with, if it is all there.
    pub fn parse(bytes: &[u8]) -> Result<Option<Self>, Flaw> {
        let mut headers = [EMPTY_HEADER; MAX_HEADERS];
        let mut response = httparse::Response::new(&mut headers);
        let Some(len) = length(response.parse(within_limit(bytes))?, bytes)? else {
            return Ok(None);
        };
        let status = response.code.unwrap_or_default();
        let body = match status {
            ..200 | 204 | 304 => Body::NONE,
            _ => body(response.headers)?.unwrap_or(Body::Endless),
        };
        let says = |word: &[u8]| {
            values(response.headers, "connection").any(|value| value.eq_ignore_ascii_case(word))
        };
        let is_brief = response.version == Some(0) && !says(b"keep-alive");
        Ok(Some(Self {
            len,
            status,
            body,
            closes: is_brief || says(b"close") || body == Body::Endless,
        }))
    }
}

fn within_limit(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.len().min(MAX_HEAD)]
}

fn length(status: Status<usize>, bytes: &[u8]) -> Result<Option<usize>, Flaw> {
    match status {
        Status::Complete(len) => Ok(Some(len)),
        Status::Partial if bytes.len() < MAX_HEAD => Ok(None),
        Status::Partial => Err(Flaw::LongHead),
    }
}

fn values<'a>(
    headers: &'a [Header<'a>],
    name: &'a str,
) -> impl DoubleEndedIterator<Item = &'a [u8]> {
    let named = (headers.iter()).filter(move |header| header.name.eq_ignore_ascii_case(name));
    named
        .flat_map(|header| header.value.split(|byte| *byte == b','))
        .map(<[u8]>::trim_ascii)
}

/// What the headers say of the body, if anything.
fn body(headers: &[Header<'_>]) -> Result<Option<Body>, Flaw> {
    if let Some(coding) = values(headers, "transfer-encoding").next_back() {
        return Ok(Some(match coding.eq_ignore_ascii_case(b"chunked") {
            true => Body::ChunkSize,
            false => Body::Endless,
        }));
    }
    let mut sizes =
        values(headers, "content-length").map(|size| str::from_utf8(size).ok()?.parse().ok());
    match sizes.next() {
        None => Ok(None),
        Some(Some(size)) if sizes.all(|other| other == Some(size)) => Ok(Some(Body::Sized(size))),
        Some(_) => Err(Flaw::Malformed),
    }
}

/// A client that takes its server for a proxy sends the whole URL.
fn without_origin(target: &str) -> String {
    match target.split_once("://") {
        Some((_, rest)) if !target.starts_with('/') => {
            let rest = &rest[rest.find(['/', '?']).unwrap_or(rest.len())..];
            format!("/{}", rest.strip_prefix('/').unwrap_or(rest))
        }
        _ => target.into(),
    }
}
