//! What the SQL databases' dialects share: telling what a statement is, and what a round trip of
//! them does to a transaction.

mod lexer;
pub(crate) mod limits;
pub(crate) mod locks;
mod mask;
pub(crate) mod round_trip;
pub(crate) mod statement;

pub use lexer::{Syntax, next_lexeme};

/// What to change when a server refuses the user or the password.
pub(crate) const FIX_LOGIN: &str = "give it $(DATABASE_USER) and $(DATABASE_PASSWORD), or put the login \
                                    that it has built in under database.user and database.password";
/// What to change when it has no room for another connection.
pub(crate) const FIX_POOLS: &str = "lower the size of the consumer's pool, or consumer.replicas";
/// What to change when it does not know the database.
pub(crate) const FIX_NAME: &str =
    "give it $(DATABASE_NAME), or put the name that it has built in under database.name";
