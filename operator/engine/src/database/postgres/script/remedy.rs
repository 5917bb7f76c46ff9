//! The errors that come of loading a script into a new, empty server, and not of the script.

use postgres_protocol::escape::escape_identifier;
use tokio_postgres::error::SqlState;

use super::lexer::{Lexer, begins};

/// The server's ways to say that a statement needs those before it to be committed.
const NEEDS_COMMIT: [SqlState; 5] = [
    SqlState::ACTIVE_SQL_TRANSACTION,
    SqlState::INVALID_TRANSACTION_TERMINATION,
    SqlState::UNSAFE_NEW_ENUM_VALUE_USAGE,
    // Deferred triggers are pending.
    SqlState::OBJECT_IN_USE,
    // The transaction holds too many locks.
    SqlState::OUT_OF_MEMORY,
];
const MISSING: [SqlState; 4] = [
    SqlState::UNDEFINED_TABLE,
    SqlState::UNDEFINED_OBJECT,
    SqlState::UNDEFINED_FUNCTION,
    SqlState::INVALID_SCHEMA_NAME,
];

#[derive(Debug, PartialEq)]
pub enum Remedy {
    /// There is nothing for it to do here.
    Skip,
    /// Run it again outside a transaction.
    Alone,
    /// Run this, and then try again.
    First(String),
}

/// What to do about a statement that failed with this code and message.
pub fn remedy(sql: &str, code: &SqlState, message: &str, is_dump: bool) -> Option<Remedy> {
    let tokens = Vec::from_iter(Lexer::new(sql));
    let has = |words: &[&str]| tokens.iter().any(|token| token.is_any(words));
    let role = (message.strip_prefix("role \"")).and_then(|m| m.strip_suffix("\" does not exist"));
    if let Some(role) = role {
        // What an owner may do beyond its own objects is in no dump, and views and triggers need it.
        let owns = has(&["owner", "authorization"]) || begins(&tokens, "set");
        let rights = if owns { "superuser" } else { "" };
        let create = format!("create role {} nologin {rights}", escape_identifier(role));
        return Some(Remedy::First(create));
    }
    let is_newer = begins(&tokens, "set transaction_timeout") && MISSING.contains(code);
    let cleans = has(&["drop", "lo_unlink"]) && MISSING.contains(code);
    let makes_public = begins(&tokens, "create schema") && *code == SqlState::DUPLICATE_SCHEMA;
    if is_newer || (is_dump && (cleans || makes_public)) {
        return Some(Remedy::Skip);
    }
    NEEDS_COMMIT.contains(code).then_some(Remedy::Alone)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_role_is_made_and_only_an_owner_has_rights() {
        let message = "role \"a\"; b\" does not exist";
        let of = |sql| remedy(sql, &SqlState::UNDEFINED_OBJECT, message, false);
        let first = |rights| {
            Some(Remedy::First(format!(
                "create role \"a\"\"; b\" nologin {rights}"
            )))
        };
        assert_eq!(of("ALTER TABLE a OWNER TO x"), first("superuser"));
        assert_eq!(of("GRANT ALL ON a TO x"), first(""));
    }

    #[test]
    fn only_a_dump_may_drop_what_is_not_there() {
        let of = |sql, is_dump| remedy(sql, &SqlState::UNDEFINED_TABLE, "", is_dump);
        assert_eq!(
            of("ALTER TABLE a DROP CONSTRAINT b", true),
            Some(Remedy::Skip)
        );
        assert_eq!(of("ALTER TABLE a DROP CONSTRAINT b", false), None);
        assert_eq!(of("ALTER TABLE a ADD UNIQUE (b)", true), None);
    }
}
