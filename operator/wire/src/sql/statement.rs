//! What a statement is called, and what it does to a transaction.

use std::sync::Arc;

use super::lexer::{Kind, Lexer, Syntax, Token};
use super::locks::{self, Isolation, Locks};
use super::mask;

/// In characters.
pub(crate) const LONGEST_TEXT: usize = 300;

#[derive(Debug)]
pub(crate) struct Statement {
    pub text: String,
    pub label: String,
    pub weight: Weight,
    pub effect: Effect,
    pub naming: Naming,
    /// Whether it is a `COPY FROM STDIN`.
    pub copies_in: bool,
    /// What it sets `autocommit` to.
    pub autocommit: Option<bool>,
    pub locks: Locks,
    pub isolation: Option<Isolation>,
    /// How much of its query comes before it.
    pub start: usize,
}

/// How much a statement tells of its round trip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Weight {
    Begin,
    Other,
    End,
    Read,
    Write,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    Begin,
    Commit {
        chain: bool,
    },
    Rollback {
        chain: bool,
    },
    RollbackToSavepoint,
    /// Leaves the block, for a later `COMMIT PREPARED` to commit.
    PrepareTransaction,
    Work,
}

/// What SQL does with the names of prepared statements, which it shares with the protocol.
#[derive(Debug)]
pub(crate) enum Naming {
    None,
    Prepare(Vec<u8>, Arc<Statement>),
    Execute(Vec<u8>),
    Deallocate(Vec<u8>),
    DeallocateAll,
}

/// The statements of a query, leaving out empty ones.
pub(crate) fn parse(syntax: Syntax, sql: &[u8]) -> impl Iterator<Item = Statement> {
    let mut lexer = Lexer(sql, syntax);
    let next = move || Some((sql.len() - lexer.0.len(), mask::next_statement(&mut lexer)?));
    std::iter::from_fn(next)
        .filter(|(_, tokens)| !tokens.is_empty())
        .map(move |(start, mut tokens)| {
            let naming = naming(&tokens);
            let autocommit = autocommit(&mut tokens).filter(|_| syntax == Syntax::MySql);
            mask::generated_names(&mut tokens);
            Statement {
                naming,
                autocommit,
                start,
                ..Statement::describe(&tokens)
            }
        })
}

impl Statement {
    /// The protocol's own function call, which drivers use for large objects.
    pub fn function_call(oid: u32) -> Self {
        Self::work(format!("CALL FUNCTION {oid}"), "call-function")
    }

    /// A statement or portal that was not seen being made.
    pub fn unknown() -> Self {
        Self::work("EXECUTE ?".into(), "execute")
    }

    fn work(text: String, label: &str) -> Self {
        Self {
            text,
            label: label.into(),
            weight: Weight::Read,
            effect: Effect::Work,
            naming: Naming::None,
            copies_in: false,
            autocommit: None,
            locks: Locks::Nothing,
            isolation: None,
            start: 0,
        }
    }

    fn describe(tokens: &[Token]) -> Self {
        let effect = effect(tokens);
        let (weight, label) = match effect {
            Effect::Begin => (Weight::Begin, "begin".into()),
            Effect::Commit { .. } => (Weight::End, "commit".into()),
            Effect::Rollback { .. } => (Weight::End, "rollback".into()),
            Effect::RollbackToSavepoint => (Weight::Other, "rollback-to-savepoint".into()),
            Effect::PrepareTransaction => (Weight::End, "prepare-transaction".into()),
            Effect::Work => label(tokens),
        };
        let from_client = |pair: &[Token]| pair[0].is("from") && pair[1].is("stdin");
        let is_copy = tokens.first().is_some_and(|verb| verb.is("copy"));
        Self {
            weight,
            effect,
            copies_in: is_copy && tokens.windows(2).any(from_client),
            locks: locks::locks(label.split('-').next().unwrap_or_default(), tokens),
            isolation: locks::isolation(tokens),
            ..Self::work(render(tokens), &label)
        }
    }
}

fn render(tokens: &[Token]) -> String {
    let mut text = String::new();
    for token in tokens.iter().take(LONGEST_TEXT) {
        if token.spaced && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(&String::from_utf8_lossy(token.text));
    }
    text.chars().take(LONGEST_TEXT).collect()
}

fn effect(tokens: &[Token]) -> Effect {
    let Some((verb, rest)) = tokens.split_first() else {
        return Effect::Work;
    };
    let has = |word| rest.iter().any(|token| token.is(word));
    let chain = has("chain") && !has("no");
    if verb.is_any(&["begin", "start"]) {
        Effect::Begin
    } else if verb.is_any(&["commit", "end"]) && !has("prepared") {
        Effect::Commit { chain }
    } else if verb.is("rollback") && has("to") {
        Effect::RollbackToSavepoint
    } else if verb.is_any(&["rollback", "abort"]) && !has("prepared") {
        Effect::Rollback { chain }
    } else if verb.is("prepare") && matches!(rest, [word, _] if word.is("transaction")) {
        Effect::PrepareTransaction
    } else {
        Effect::Work
    }
}

/// The value stays in the text, since turning it off and on again are different steps.
fn autocommit(tokens: &mut [Token]) -> Option<bool> {
    let [verb, .., name, equals, value] = tokens else {
        return None;
    };
    (verb.is("set") && name.is("autocommit") && equals.is("=")).then(|| {
        let is = |word: &&str| value.written.eq_ignore_ascii_case(word.as_bytes());
        let is_on = !["0", "off", "false"].iter().any(is);
        value.text = if is_on { b"1" } else { b"0" };
        is_on
    })
}

fn naming(tokens: &[Token]) -> Naming {
    match tokens {
        [verb, .., all] if verb.is_any(&["deallocate", "discard"]) && all.is("all") => {
            Naming::DeallocateAll
        }
        [verb, .., name] if verb.is("deallocate") => Naming::Deallocate(short_name(name)),
        [verb, name, ..] if verb.is("execute") => Naming::Execute(short_name(name)),
        [verb, name, rest @ ..] if verb.is("prepare") => {
            let body = rest.splitn(2, |token| token.is("as")).nth(1);
            let body = body.map(|body| Arc::new(Statement::describe(body)));
            body.map_or(Naming::None, |body| Naming::Prepare(short_name(name), body))
        }
        _ => Naming::None,
    }
}

/// Longer than any name that the server tells apart, but bounded.
fn short_name(token: &Token) -> Vec<u8> {
    token.name().into_iter().take(LONGEST_TEXT).collect()
}

fn label(tokens: &[Token]) -> (Weight, String) {
    if matches!(tokens, [verb, .., name, _, _] if verb.is("set") && name.is("autocommit")) {
        return (Weight::Begin, "set-autocommit".into());
    }
    let start = tokens.iter().position(|token| token.kind == Kind::Word);
    let Some((verb, rest)) = start.and_then(|at| tokens[at..].split_first()) else {
        return (Weight::Other, "statement".into());
    };
    let (weight, verb, object) = if verb.is("with")
        && let Some((verb, rest)) = write_within(rest)
    {
        (Weight::Write, verb.text, target(rest))
    } else if verb.is_any(&["with", "select"]) {
        let object = source(rest).or_else(|| function(rest));
        (Weight::Read, b"select".as_slice(), object)
    } else if verb.is_any(&[
        "insert", "replace", "update", "delete", "merge", "copy", "truncate", "call", "do",
    ]) {
        (Weight::Write, verb.text, target(rest))
    } else if verb.is_any(&["lock", "table"]) {
        (Weight::Read, verb.text, target(rest))
    } else {
        let prepared = rest.first().filter(|word| word.is("prepared"));
        (Weight::Other, verb.text, prepared.map(|word| word.text))
    };
    let label = crate::label::join(
        &String::from_utf8_lossy(verb),
        &String::from_utf8_lossy(object.unwrap_or_default()),
    );
    if label.is_empty() {
        return (weight, "statement".into());
    }
    (weight, label)
}

/// The first write of a `WITH` statement. Each follows a parenthesis, unlike `FOR UPDATE`.
fn write_within<'t, 'a>(tokens: &'t [Token<'a>]) -> Option<(&'t Token<'a>, &'t [Token<'a>])> {
    let at = tokens.windows(2).position(|pair| {
        pair[0].is_any(&["(", ")"]) && pair[1].is_any(&["insert", "update", "delete", "merge"])
    })?;
    tokens[at + 1..].split_first()
}

/// The table or function at the start, without its schema.
fn target<'a>(tokens: &[Token<'a>]) -> Option<&'a [u8]> {
    let filler = |token: &&Token| {
        token.is_any(&[
            "into",
            "from",
            "only",
            "table",
            "lateral",
            "ignore",
            "low_priority",
        ])
    };
    let mut rest = &tokens[tokens.iter().take_while(filler).count()..];
    while let [_, dot, tail @ ..] = rest
        && dot.is(".")
    {
        rest = tail;
    }
    let name = rest.first().filter(|token| token.is_name())?;
    Some(name.text)
}

/// The first table that a query reads. `EXTRACT(x FROM y)` and `IS DISTINCT FROM` name none.
fn source<'a>(tokens: &[Token<'a>]) -> Option<&'a [u8]> {
    let mut in_query = vec![true];
    for (at, token) in tokens.iter().enumerate() {
        let rest = &tokens[at + 1..];
        if token.is("(") {
            in_query.push((rest.first()).is_some_and(|next| next.is_any(&["select", "with"])));
        } else if token.is(")") {
            in_query.pop();
        } else if token.is("from")
            && in_query.last() != Some(&false)
            && !tokens[..at].last().is_some_and(|last| last.is("distinct"))
            && let Some(table) = target(rest)
        {
            return Some(table);
        }
    }
    None
}

fn function<'a>(tokens: &[Token<'a>]) -> Option<&'a [u8]> {
    let call = |pair: &&[Token]| pair[0].is_name() && pair[1].is("(") && !pair[0].is("as");
    tokens.windows(2).find(call).map(|pair| pair[0].text)
}
