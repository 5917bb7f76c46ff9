//! The responses of a server that is overloaded, and of a gateway that has given up on one.

use crate::Transient;

const UNAVAILABLE: Transient = Transient::before("503");
const TOO_MANY: Transient = Transient::before("429");
const TIMEOUT: Transient = Transient {
    word: "504",
    is_after: true,
};

/// Those that a call can get in the server's place, and those that can stand for its response.
pub(super) fn offered(before: bool, after: bool) -> &'static [Transient] {
    match (before, after) {
        (true, true) => &[UNAVAILABLE, TOO_MANY, TIMEOUT],
        (true, false) => &[UNAVAILABLE, TOO_MANY],
        (false, true) => &[TIMEOUT],
        (false, false) => &[],
    }
}

/// The body is JSON, as that of most APIs is, so that only the status tells a client of the failure.
pub(super) fn response(error: Transient, is_head: bool, closes: bool) -> Option<Vec<u8>> {
    let (reason, retry) = match error {
        UNAVAILABLE => ("Service Unavailable", "Retry-After: 1\r\n"),
        TOO_MANY => ("Too Many Requests", "Retry-After: 1\r\n"),
        TIMEOUT => ("Gateway Timeout", ""),
        _ => return None,
    };
    let close = if closes { "Connection: close\r\n" } else { "" };
    let body = format!(r#"{{"message":"{reason}"}}"#);
    let head = format!(
        "HTTP/1.1 {} {reason}\r\n{retry}{close}Content-Type: application/json\r\n\
         Content-Length: {}\r\n\r\n",
        error.word,
        body.len()
    );
    Some(if is_head { head } else { head + &body }.into())
}
