//! As much of PostgreSQL's lexical rules as it takes to tell SQL from quoted text and comments.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    /// A keyword, a plain name or a number.
    Word,
    /// A name in double quotes.
    Quoted,
    /// A string. A comment that never ends is one too, so that the server gets to refuse it.
    Literal,
    /// A backslash and the rest of its line.
    Command,
    Symbol,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub class: Class,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    /// Whether it is this keyword or symbol. A quoted one never is, as its text has the quotes.
    pub fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }

    pub fn is_any(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.is(word))
    }

    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// The name that it spells, as the catalog has it.
    pub fn name(&self) -> Option<String> {
        match self.class {
            Class::Word => Some(self.text.to_ascii_lowercase()),
            Class::Quoted => Some(self.text[1..].strip_suffix('"')?.replace("\"\"", "\"")),
            _ => None,
        }
    }
}

/// Whether the tokens begin with these words, which spaces separate.
pub fn begins(tokens: &[Token<'_>], words: &str) -> bool {
    let mut tokens = tokens.iter();
    (words.split(' ')).all(|word| tokens.next().is_some_and(|token| token.is(word)))
}

pub struct Lexer<'a> {
    sql: &'a str,
    /// Where the next token is looked for.
    pub at: usize,
    /// Whether a backslash escapes in every string, and not only after an `E`.
    pub escapes: bool,
}

impl<'a> Lexer<'a> {
    pub fn new(sql: &'a str) -> Self {
        Self {
            sql,
            at: 0,
            escapes: false,
        }
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            let (start, rest) = (self.at, &self.sql[self.at..]);
            let line = || rest.find('\n').unwrap_or(rest.len());
            let (class, len) = match rest.as_bytes() {
                [] => return None,
                [first, ..] if first.is_ascii_whitespace() => (None, 1),
                [b'-', b'-', ..] => (None, line()),
                [b'/', b'*', ..] => match comment(rest.as_bytes()) {
                    Some(len) => (None, len),
                    None => (Some(Class::Literal), rest.len()),
                },
                [b'\\', ..] => (Some(Class::Command), line()),
                [b'"', ..] => (Some(Class::Quoted), quoted(rest, false)),
                [b'\'', ..] => (Some(Class::Literal), quoted(rest, self.escapes)),
                [b'e' | b'E', b'\'', ..] => (Some(Class::Literal), 1 + quoted(&rest[1..], true)),
                [b'$', ..] => match dollar_quoted(rest) {
                    Some(len) => (Some(Class::Literal), len),
                    None => (Some(Class::Symbol), 1),
                },
                [first, ..] if is_letter(*first) => {
                    let word = rest.bytes().take_while(|b| is_letter(*b) || *b == b'$');
                    (Some(Class::Word), word.count())
                }
                _ => (Some(Class::Symbol), 1),
            };
            self.at += len;
            if let Some(class) = class {
                let text = &rest[..len];
                return Some(Token { class, text, start });
            }
        }
    }
}

fn is_letter(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// The length of the comment that `text` starts with. Comments nest.
fn comment(text: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (2, 1usize);
    while depth > 0 {
        (at, depth) = match text.get(at..at + 2)? {
            b"/*" => (at + 2, depth + 1),
            b"*/" => (at + 2, depth - 1),
            _ => (at + 1, depth),
        };
    }
    Some(at)
}

/// The length of what the first character of `text` quotes, with both quotes.
fn quoted(text: &str, escapes: bool) -> usize {
    let (bytes, mut at) = (text.as_bytes(), 1);
    while let Some(&byte) = bytes.get(at) {
        let is_quote = byte == bytes[0];
        if is_quote && bytes.get(at + 1) != Some(&byte) {
            return at + 1;
        }
        at += 1 + usize::from(is_quote || (escapes && byte == b'\\'));
    }
    bytes.len()
}

/// The same for `$tag$ … $tag$`. `None` if the dollar is a parameter's.
fn dollar_quoted(text: &str) -> Option<usize> {
    let tag = text.bytes().skip(1).take_while(|b| is_letter(*b)).count();
    let quote = text.get(..tag + 2).filter(|quote| quote.ends_with('$'))?;
    if quote.as_bytes()[1].is_ascii_digit() {
        return None;
    }
    let inside = text[quote.len()..].find(quote);
    Some(inside.map_or(text.len(), |len| len + 2 * quote.len()))
}
