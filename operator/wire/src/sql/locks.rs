//! What a statement says of how it meets other transactions.

use super::lexer::Token;
use crate::Transient;

pub(crate) const DEADLOCK: Transient = Transient::before("deadlock");

/// What a statement may have to wait for, as far as its text shows. A routine may lock anything,
/// but it may also handle the error itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Locks {
    Nothing,
    Rows,
    /// A whole table, or an advisory lock.
    Other,
}

/// A choice of the isolation level, with whether that is `SERIALIZABLE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Isolation {
    Transaction(bool),
    Session(bool),
    /// Back to what the session began with.
    Reset,
}

/// `verb` is that of the statement's label, which looks through a `WITH`.
pub(super) fn locks(verb: &str, tokens: &[Token]) -> Locks {
    let has = |words: &[&str]| tokens.iter().any(|token| token.is_any(words));
    let has_pair = |first, second: &[&str]| {
        (tokens.windows(2)).any(|pair| pair[0].is(first) && pair[1].is_any(second))
    };
    match verb {
        "insert" | "replace" | "update" | "delete" | "merge" => Locks::Rows,
        "copy" if has_pair("from", &["stdin"]) => Locks::Rows,
        _ if has(&["nowait"]) || has_pair("skip", &["locked"]) => Locks::Nothing,
        "select" if has_pair("for", &["update", "share", "no", "key"]) => Locks::Rows,
        "select" if has_pair("share", &["mode"]) => Locks::Rows,
        "select" if has(&ADVISORY) => Locks::Other,
        "lock" | "truncate" => Locks::Other,
        _ => Locks::Nothing,
    }
}

const ADVISORY: [&str; 4] = [
    "pg_advisory_lock",
    "pg_advisory_lock_shared",
    "pg_advisory_xact_lock",
    "pg_advisory_xact_lock_shared",
];

/// In PostgreSQL's words.
pub(super) fn isolation(tokens: &[Token]) -> Option<Isolation> {
    let (verb, rest) = tokens.split_first()?;
    if !verb.is_any(&["begin", "start", "set", "reset", "discard"]) {
        return None;
    }
    let has = |word| rest.iter().any(|token| token.is(word));
    let is_serializable = rest.iter().any(|token| {
        let mut parts = token.written.split(|byte| b"'\"".contains(byte));
        parts.any(|part| part.eq_ignore_ascii_case(b"serializable"))
    });
    let of_session = has("default_transaction_isolation");
    if verb.is_any(&["reset", "discard"]) {
        (of_session || has("all")).then_some(Isolation::Reset)
    } else if (of_session && !has("local")) || (has("characteristics") && has("isolation")) {
        Some(Isolation::Session(is_serializable))
    } else {
        (has("isolation") || has("transaction_isolation"))
            .then_some(Isolation::Transaction(is_serializable))
    }
}
