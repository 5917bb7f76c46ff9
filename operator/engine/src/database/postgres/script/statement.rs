//! The statements that cannot simply be sent to the server.

use std::ops::Range;

use super::lexer::{Token, begins};

const FILE_FUNCTIONS: &[&str] = &[
    "pg_read_file",
    "pg_read_binary_file",
    "pg_ls_dir",
    "lo_import",
    "lo_export",
];

#[derive(Debug, PartialEq)]
pub enum Kind {
    Plain,
    /// `COPY … FROM stdin`, which its rows follow.
    Copy,
    /// It begins or ends a transaction, and leaves one open or not.
    Transaction {
        open: bool,
    },
    /// It acts on the open transaction itself, so it cannot run under a savepoint.
    Savepoint,
    /// It creates or drops the database of this name.
    MakesDatabase(String),
    /// It names a database, at this place in its text.
    NamesDatabase(String, Range<usize>),
    /// The script is UTF-8 by now, whatever it says of itself.
    Encoding,
    /// It says whether a backslash escapes in every string from here on.
    Escapes(bool),
}

/// What the statement of these tokens is. The error is why it is refused.
pub fn kind(tokens: &[Token<'_>]) -> Result<Kind, String> {
    let starts = |phrases: &[&str]| phrases.iter().any(|words| begins(tokens, words));
    let has = |words: &[&str]| tokens.iter().any(|token| token.is_any(words));
    let is_call = |pair: &&[Token<'_>]| pair[0].is_any(FILE_FUNCTIONS) && pair[1].is("(");
    if !starts(&["grant", "revoke"])
        && let Some(call) = tokens.windows(2).find(is_call)
    {
        let name = call[0].text;
        return Err(format!(
            "{name} uses the server's files, which a script may not do"
        ));
    }
    Ok(if starts(&["copy"]) {
        let is_stdin = |pair: &[Token<'_>]| begins(pair, "from stdin");
        if starts(&["copy ("]) || !tokens.windows(2).any(is_stdin) {
            return Err(
                "a script may not use a file or a program: its COPY must be FROM stdin".into(),
            );
        }
        Kind::Copy
    } else if starts(&["savepoint", "release", "set transaction"])
        || (starts(&["rollback"]) && has(&["to"]))
    {
        Kind::Savepoint
    } else if starts(&["begin", "start transaction"]) {
        Kind::Transaction { open: true }
    } else if starts(&["commit", "end", "rollback", "abort", "prepare transaction"]) {
        let open = has(&["chain"]) && !has(&["no"]);
        Kind::Transaction { open }
    } else if starts(&["set client_encoding", "set names"]) {
        Kind::Encoding
    } else if starts(&["set standard_conforming_strings"]) {
        Kind::Escapes(has(&["off", "'off'", "false"]))
    } else if let Some((token, name)) = database(tokens).and_then(|t| Some((t, t.name()?))) {
        let start = tokens[0].start;
        match starts(&["create", "drop"]) {
            true => Kind::MakesDatabase(name),
            false => Kind::NamesDatabase(name, token.start - start..token.end() - start),
        }
    } else {
        Kind::Plain
    })
}

/// The token that names the database which the statement is about.
fn database<'a>(tokens: &'a [Token<'a>]) -> Option<&'a Token<'a>> {
    let after = |words: &str| {
        let at = (0..tokens.len()).find(|at| begins(&tokens[*at..], words))?;
        // A table may be called `database`.
        (tokens.get(at + 2)).filter(|name| !name.is_any(&["to", "from"]))
    };
    let [first, second, ..] = tokens else {
        return None;
    };
    if begins(tokens, "drop database if exists") {
        tokens.get(4)
    } else if first.is_any(&["create", "drop", "alter"]) && second.is("database") {
        tokens.get(2)
    } else if first.is("alter") && second.is_any(&["role", "user"]) {
        after("in database")
    } else if first.is_any(&["comment", "grant", "revoke"]) {
        after("on database")
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::super::lexer::Lexer;
    use super::*;

    fn of(sql: &str) -> Result<Kind, String> {
        kind(&Vec::from_iter(Lexer::new(sql)))
    }

    #[test]
    fn each_kind_is_told_from_what_looks_like_it() {
        let names = |name: &str, place| Kind::NamesDatabase(name.into(), place);
        for (sql, expected) in [
            ("COPY a (b) FROM STDIN with (format csv)", Kind::Copy),
            (
                "begin isolation level serializable",
                Kind::Transaction { open: true },
            ),
            ("commit and chain", Kind::Transaction { open: true }),
            ("END", Kind::Transaction { open: false }),
            ("rollback work to a", Kind::Savepoint),
            ("set transaction_timeout = 0", Kind::Plain),
            (
                "drop database if exists Shop",
                Kind::MakesDatabase("shop".into()),
            ),
            ("alter database \"A\"\"b\" set x = 1", names("A\"b", 15..21)),
            ("grant all on database a to b", names("a", 22..23)),
            ("alter role b in database a set x = 1", names("a", 25..26)),
            ("grant all on database to b", Kind::Plain),
            (
                "grant execute on function lo_import(text) to b",
                Kind::Plain,
            ),
            (
                "select 'copy a from program', lo_import from b",
                Kind::Plain,
            ),
        ] {
            assert_eq!(of(sql), Ok(expected), "{sql}");
        }
    }

    #[test]
    fn the_servers_files_and_programs_are_refused() {
        for sql in [
            "copy a from program 'date'",
            "copy a from 'a.csv'",
            "copy (select * from stdin) to program 'cat'",
            "insert into a select pg_catalog.pg_read_file('a.csv')",
        ] {
            assert!(of(sql).unwrap_err().contains("may not"), "{sql}");
        }
    }
}
