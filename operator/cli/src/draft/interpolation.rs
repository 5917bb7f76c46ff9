//! `${NAME:-default}` and its relatives, as compose files and `.env` files have them.

use std::collections::BTreeMap;

pub type Variables = BTreeMap<String, String>;

/// How deep defaults may nest, and how long a text may grow.
const DEPTH: usize = 16;
const LONGEST: usize = 1 << 20;

/// The text with each reference replaced. A name that is not set is empty, even if it is marked as required,
/// since it may well be another service's.
pub fn interpolate(text: &str, known: &Variables) -> String {
    expand(text, known, DEPTH)
}

fn expand(mut rest: &str, known: &Variables, depth: usize) -> String {
    let mut result = String::new();
    while let Some((before, after)) = rest
        .split_once('$')
        .filter(|_| depth > 0 && result.len() < LONGEST)
    {
        result += before;
        let (value, tail) = match (after.strip_prefix('$'), braced(after), split_name(after)) {
            (Some(tail), ..) => ("$".into(), tail),
            (_, Some((inside, tail)), _) => (reference(inside, known, depth), tail),
            (.., ("", _)) => ("$".into(), after),
            (.., (name, tail)) => (reference(name, known, depth), tail),
        };
        (result, rest) = (result + &value, tail);
    }
    result + rest
}

/// What stands between a first brace and its partner, and what follows.
fn braced(text: &str) -> Option<(&str, &str)> {
    let (inside, mut open) = (text.strip_prefix('{')?, 1);
    let end = inside.find(|c| {
        open += i32::from(c == '{') - i32::from(c == '}');
        open == 0
    })?;
    Some((&inside[..end], &inside[end + 1..]))
}

fn split_name(text: &str) -> (&str, &str) {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    text.split_at(if text.starts_with(char::is_numeric) {
        0
    } else {
        end.unwrap_or(text.len())
    })
}

fn reference(inside: &str, known: &Variables, depth: usize) -> String {
    let (name, rest) = split_name(inside);
    let value = known
        .get(name)
        .cloned()
        .or_else(|| std::env::var(name).ok());
    let (value, rest) = match rest.strip_prefix(':') {
        Some(rest) => (value.filter(|value| !value.is_empty()), rest),
        None => (value, rest),
    };
    match (rest.split_at_checked(1), value) {
        (Some(("-", other)), None) | (Some(("+", other)), Some(_)) => {
            expand(other, known, depth - 1)
        }
        (_, value) => value.unwrap_or_default(),
    }
}

#[test]
fn defaults_nest_and_other_dollars_stay() {
    let known = [("A".into(), "a".into()), ("EMPTY".into(), String::new())].into();
    for (text, expected) in [
        ("$A/${A}/${UNSET_B:-${A:+b}}", "a/a/b"),
        ("${EMPTY-x}|${EMPTY:-x}|${UNSET_B:?say why}", "|x|"),
        ("$$A $1 5$ ${A", "$A $1 5$ ${A"),
    ] {
        assert_eq!(interpolate(text, &known), expected);
    }
}
