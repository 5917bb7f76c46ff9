//! An error packet.

use super::packet::take_fixed;
use crate::sql::limits::LONGEST_ERROR;
use crate::sql::{FIX_LOGIN, FIX_NAME, FIX_POOLS};

const TOO_MANY_CONNECTIONS: u64 = 1040;
const ACCESS_DENIED: [u64; 2] = [1044, 1045];
const UNKNOWN_DATABASE: u64 = 1049;
const DUPLICATE_KEY: u64 = 1062;
const SYNTAX: u64 = 1064;
const CLIENT_HAS_GONE: u64 = 1158;
const DEADLOCK: u64 = 1213;
const UNSUPPORTED_LOGIN: u64 = 1251;
const BAD_VALUE: u64 = 1366;

#[derive(Debug)]
pub(super) struct Failure {
    number: u64,
    /// `23000/1062`: an SQLSTATE is shared by many errors, so the number follows it.
    pub code: String,
    /// With any value masked.
    pub message: String,
}

impl Failure {
    pub fn read(payload: &[u8]) -> Self {
        let mut rest = payload.get(1..).unwrap_or_default();
        let number = take_fixed(&mut rest, 2).unwrap_or(0);
        let (state, text) = (rest.strip_prefix(b"#"))
            .and_then(|rest| rest.split_at_checked(5))
            .unwrap_or((b"HY000", rest));
        let mut message = crate::text_start(text, LONGEST_ERROR);
        if state.starts_with(b"22") || [DUPLICATE_KEY, SYNTAX, BAD_VALUE].contains(&number) {
            message = without_value(&message);
        }
        Self {
            number,
            code: format!("{}/{number}", String::from_utf8_lossy(state)),
            message,
        }
    }

    /// Whether the server has rolled the whole transaction back.
    pub fn ends_transaction(&self) -> bool {
        self.number == DEADLOCK
    }

    /// Why the client was not let in, and what to change, unless it left by itself.
    pub fn refusal(&self) -> Option<String> {
        let fix = match self.number {
            CLIENT_HAS_GONE => return None,
            number if ACCESS_DENIED.contains(&number) => format!(": {FIX_LOGIN}"),
            UNKNOWN_DATABASE => format!(": {FIX_NAME}"),
            TOO_MANY_CONNECTIONS => format!(": {FIX_POOLS}"),
            UNSUPPORTED_LOGIN => ": its driver needs mysql_native_password, which MySQL 9 lacks; \
                                  set database.image to mysql:8.4"
                .into(),
            _ => String::new(),
        };
        Some(format!("MySQL refused its login ({}){fix}", self.message))
    }
}

/// As in `Duplicate entry 'a' for key 'b'`. A value may hold quotes itself.
fn without_value(message: &str) -> String {
    match message.split_once('\'') {
        Some((before, rest)) if !before.ends_with("column ") => {
            let after = rest.rfind("' for ").map_or("", |at| &rest[at + 1..]);
            format!("{before}?{after}")
        }
        _ => message.to_owned(),
    }
}
