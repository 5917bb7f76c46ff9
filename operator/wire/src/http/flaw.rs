//! Why traffic cannot be read as HTTP/1.x, and the limits of what is read.

use crate::Unfollowable;

/// Bytes in the head of a request or a response.
pub(super) const MAX_HEAD: usize = 64 << 10;
/// Headers in one head.
pub(super) const MAX_HEADERS: usize = 100;
/// Bytes in the body of a call to a stub, as it is sent.
pub const MAX_BODY: usize = 8 << 20;
/// Calls on one connection that await their responses.
pub(super) const MAX_PIPELINED: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flaw {
    Tls,
    Http2,
    Tunnel,
    LongHead,
    LongBody,
    LongPipeline,
    Malformed,
}

impl Flaw {
    pub fn at_stub(self, stub: &str) -> Unfollowable {
        Unfollowable(match self {
            Self::Tls => format!(
                "the consumer uses TLS to reach the stub {stub}; set tls on the stub, or turn it off, \
                 with an http:// address"
            ),
            Self::Http2 => format!(
                "the consumer speaks HTTP/2 or gRPC to the stub {stub}; have it use HTTP/1.1, or make \
                 {stub} a companion"
            ),
            Self::Tunnel => format!(
                "the consumer asks the stub {stub} for a tunnel; give it the stub as the service's \
                 http:// address, and not as a proxy"
            ),
            Self::LongHead => format!(
                "a call to the stub {stub} has more than {MAX_HEADERS} headers or {} KiB of them; \
                 send fewer, or make {stub} a companion",
                MAX_HEAD >> 10
            ),
            Self::LongBody => format!(
                "a call to the stub {stub} has a body of more than {} MiB; send less, or make {stub} \
                 a companion",
                MAX_BODY >> 20
            ),
            Self::LongPipeline => format!(
                "more than {MAX_PIPELINED} calls to the stub {stub} await a response on one \
                 connection; have the consumer read its responses"
            ),
            Self::Malformed => format!(
                "the traffic to the stub {stub} is not HTTP/1.1; check its protocol in stubs, or make \
                 {stub} a companion"
            ),
        })
    }
}

impl From<httparse::Error> for Flaw {
    fn from(error: httparse::Error) -> Self {
        match error {
            httparse::Error::TooManyHeaders => Self::LongHead,
            _ => Self::Malformed,
        }
    }
}
