//! Tells a protocol by the first bytes that its client sends.

use http::uri::{Authority, Uri};

use crate::relay::is_hello;

const MOST_HEADERS: usize = 200;
const LONGEST_HEAD: usize = 64 << 10;

#[derive(Debug, PartialEq)]
pub enum Opening {
    /// The client has closed, or waits for a greeting.
    Nothing,
    Tls,
    /// A request to a proxy for a tunnel, which is `length` bytes long.
    Connect {
        host: String,
        port: u16,
        length: usize,
    },
    /// Any other request, with the host that it names.
    Http {
        host: Option<String>,
        port: Option<u16>,
        is_proxied: bool,
    },
    Other,
}

impl Opening {
    /// `None` if it takes more bytes to tell.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        if is_hello(bytes)? {
            return Some(Self::Tls);
        }
        let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
        let mut request = httparse::Request::new(&mut headers);
        let length = match request.parse(bytes) {
            Ok(httparse::Status::Complete(length)) => length,
            Ok(httparse::Status::Partial) if bytes.len() < LONGEST_HEAD => return None,
            _ => return Some(Self::Other),
        };
        let target = request.path.and_then(|path| path.parse::<Uri>().ok());
        let target = target.and_then(|uri| uri.authority().cloned());
        let header = request
            .headers
            .iter()
            .find(|one| one.name.eq_ignore_ascii_case("host"));
        let named = (target.clone()).or(header.and_then(|one| Authority::try_from(one.value).ok()));
        let port = named.as_ref().and_then(Authority::port_u16);
        let host = named.map(|one| match one.host().trim_matches(['[', ']', '.']) {
            "127.0.0.1" | "::1" => "localhost".into(),
            host => host.to_lowercase(),
        });
        Some(match (request.method, host, port) {
            (Some("CONNECT"), Some(host), Some(port)) => Self::Connect { host, port, length },
            (_, host, port) => Self::Http {
                host,
                port,
                is_proxied: target.is_some(),
            },
        })
    }
}
