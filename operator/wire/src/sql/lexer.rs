//! Just enough of each database's lexical rules to tell words from literals and comments.

/// Whose SQL it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// PostgreSQL's.
    Postgres,
    /// That of MySQL and MariaDB.
    MySql,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A keyword or a bare name.
    Word,
    /// A name in quotes.
    Quoted,
    /// A literal or a parameter.
    Value,
    /// One character of anything else.
    Mark,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a [u8],
    /// The text before any masking.
    pub written: &'a [u8],
    /// Whether white space or a comment comes before it.
    pub spaced: bool,
}

impl Token<'_> {
    /// Whether it is this keyword or mark.
    pub fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word.as_bytes())
    }

    pub fn is_any(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.is(word))
    }

    pub fn is_name(&self) -> bool {
        matches!(self.kind, Kind::Word | Kind::Quoted)
    }

    /// The name as the server folds it.
    pub fn name(&self) -> Vec<u8> {
        match self.text {
            [b'"', inner @ .., b'"'] | [b'`', inner @ .., b'`'] => inner.to_vec(),
            bare => bare.to_ascii_lowercase(),
        }
    }

    pub fn mask(&mut self) {
        self.kind = Kind::Value;
        self.text = b"?";
    }
}

/// The tokens of some SQL, with every value already masked.
pub(super) struct Lexer<'a>(pub &'a [u8], pub Syntax);

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let mut spaced = false;
        loop {
            let (kind, len) = measure(self.1, self.0)?;
            let (text, rest) = self.0.split_at(len.min(self.0.len()));
            self.0 = rest;
            if let Some(kind) = kind {
                let (written, text) = (text, if kind == Kind::Value { b"?" } else { text });
                return Some(Token {
                    kind,
                    text,
                    written,
                    spaced,
                });
            }
            spaced = true;
        }
    }
}

/// The length of what comes first, and whether that is more than white space or a comment.
pub fn next_lexeme(syntax: Syntax, sql: &[u8]) -> Option<(usize, bool)> {
    measure(syntax, sql).map(|(kind, len)| (len.min(sql.len()), kind.is_some()))
}

/// The kind and length of what comes first. White space and comments have no kind.
fn measure(syntax: Syntax, sql: &[u8]) -> Option<(Option<Kind>, usize)> {
    match syntax {
        Syntax::Postgres => postgres(sql),
        Syntax::MySql => mysql(sql),
    }
}

fn mysql(sql: &[u8]) -> Option<(Option<Kind>, usize)> {
    let value = Some(Kind::Value);
    let line = || run(sql, |byte| byte != b'\n');
    Some(match sql {
        [b'#', ..] | [b'-', b'-'] | [b'-', b'-', ..=b' ', ..] => (None, line()),
        [b'-', ..] | [b'$', ..] => (Some(Kind::Mark), 1),
        // The server runs what stands in `/*!80000 … */`.
        [b'/', b'*', b'!', rest @ ..] => (None, 3 + run(rest, |byte| byte.is_ascii_digit())),
        [b'*', b'/', rest @ ..] if !rest.starts_with(b"*") => (None, 2),
        [b'/', b'*', rest @ ..] => (
            None,
            memchr::memmem::find(rest, b"*/").map_or(sql.len(), |at| at + 4),
        ),
        [b'`', ..] => (Some(Kind::Quoted), quoted(sql, false)),
        [b'\'' | b'"', ..] => (value, quoted(sql, true)),
        [b'n' | b'N', b'\'', ..] => (value, 1 + quoted(&sql[1..], true)),
        [b'?', ..] => (value, 1),
        _ => return postgres(sql),
    })
}

fn postgres(sql: &[u8]) -> Option<(Option<Kind>, usize)> {
    let value = Some(Kind::Value);
    Some(match sql {
        [] => return None,
        [first, ..] if first.is_ascii_whitespace() => (None, 1),
        [b'-', b'-', ..] => (None, run(sql, |byte| !b"\r\n".contains(&byte))),
        [b'/', b'*', ..] => (None, block_comment(sql)),
        [b'"', ..] => (Some(Kind::Quoted), quoted(sql, false)),
        [b'\'', ..] => (value, quoted(sql, false)),
        [b'e' | b'E', b'\'', ..] => (value, 1 + quoted(&sql[1..], true)),
        [b'b' | b'B' | b'x' | b'X' | b'n' | b'N', b'\'', ..] => {
            (value, 1 + quoted(&sql[1..], false))
        }
        [b'u' | b'U', b'&', b'\'', ..] => (value, 2 + quoted(&sql[2..], false)),
        [b'$', b'0'..=b'9', ..] => (value, 1 + run(&sql[1..], |byte| byte.is_ascii_digit())),
        [b'$', ..] => dollar_quoted(sql).map_or((Some(Kind::Mark), 1), |len| (value, len)),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (value, number(sql)),
        [first, ..] if in_word(*first) => (
            Some(Kind::Word),
            run(sql, |byte| in_word(byte) || byte == b'$'),
        ),
        _ => (Some(Kind::Mark), 1),
    })
}

fn in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

fn run(sql: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    sql.iter().take_while(|byte| belongs(**byte)).count()
}

fn number(sql: &[u8]) -> usize {
    let continues = |pair: &&[u8]| match pair {
        [b'e' | b'E', b'+' | b'-'] => true,
        [_, next] => in_word(*next) || *next == b'.',
        _ => false,
    };
    1 + sql.windows(2).take_while(continues).count()
}

fn quoted(sql: &[u8], backslashes: bool) -> usize {
    let quote = sql.first();
    let mut at = 1;
    while let Some(byte) = sql.get(at) {
        let closes = Some(byte) == quote;
        if closes && sql.get(at + 1) != quote {
            return at + 1;
        }
        at += 1 + usize::from(closes || (backslashes && *byte == b'\\'));
    }
    sql.len()
}

fn dollar_quoted(sql: &[u8]) -> Option<usize> {
    let (tag, body) = sql.split_at_checked(run(sql.get(1..)?, in_word) + 2)?;
    tag.ends_with(b"$")
        .then(|| memchr::memmem::find(body, tag).map_or(sql.len(), |at| at + 2 * tag.len()))
}

/// These nest.
fn block_comment(sql: &[u8]) -> usize {
    let (mut at, mut depth) = (2, 1_usize);
    while depth > 0 {
        match sql.get(at..at + 2) {
            Some(b"/*") => (at, depth) = (at + 2, depth + 1),
            Some(b"*/") => (at, depth) = (at + 2, depth - 1),
            Some(_) => at += 1,
            None => return sql.len(),
        }
    }
    at
}
