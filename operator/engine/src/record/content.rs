//! Bytes and texts as JSON that can be compared field by field.

use collider_api::hash;
use collider_history::{CUT, is_clock_word, is_gap};
use serde_json::{Map, Value};

/// How many words of a text are kept, and how many characters of a word.
const WORDS: usize = 100;
const WORD: usize = 64;
/// How many bytes of a text are kept in all.
const LONGEST: usize = 16_000;
/// JSON that nests deeper is kept as text, since a stored history may nest only so deep.
const DEPTH: usize = 32;

/// Text stays as it is. Anything else becomes one word, in which an id can still be found.
pub fn text(bytes: &[u8]) -> String {
    match as_text(bytes) {
        Some(text) => text.into(),
        None => (bytes.escape_ascii().to_string())
            .replace(' ', r"\x20")
            .replace('<', r"\x3c")
            .replace('>', r"\x3e"),
    }
}

pub fn as_text(bytes: &[u8]) -> Option<&str> {
    let is_text = |text: &&str| text.chars().all(|c| !c.is_control() || c.is_whitespace());
    str::from_utf8(bytes).ok().filter(is_text)
}

/// Names and values as one object. A name that comes again gets a list.
pub fn object(pairs: impl IntoIterator<Item = (String, impl Into<Value>)>) -> Value {
    let mut object = Map::new();
    for (name, value) in pairs {
        match object.entry(name).or_insert(Value::Null) {
            entry @ Value::Null => *entry = value.into(),
            Value::Array(all) => all.push(value.into()),
            entry => *entry = vec![entry.take(), value.into()].into(),
        }
    }
    object.into()
}

/// Reads every text in a value that is itself JSON, as a payload in a column or an envelope is.
pub fn unwrap(value: &mut Value) {
    unwrap_within(value, DEPTH);
}

fn unwrap_within(value: &mut Value, depth: usize) {
    if let Value::String(text) = value
        && text.trim_start().starts_with(['{', '['])
        && let Ok(inner) = serde_json::from_str(text)
    {
        *value = inner;
    }
    match value {
        Value::Array(_) | Value::Object(_) if depth == 0 => *value = value.to_string().into(),
        Value::Array(all) => all.iter_mut().for_each(|one| unwrap_within(one, depth - 1)),
        Value::Object(all) => all
            .values_mut()
            .for_each(|one| unwrap_within(one, depth - 1)),
        _ => {}
    }
}

/// The start of a long text, the later words that hold a digit, and a hash of the rest. So an amount
/// can be told from an id beside it. The hash leaves out clocks, which move on.
pub fn shorten(text: &str) -> String {
    let (mut kept, mut words, mut rest) = (String::new(), 0, Vec::new());
    for piece in text.split_inclusive(is_gap) {
        let word = piece.trim_end_matches(is_gap);
        let is_start = words < WORDS && kept.len() < WORDS * WORD;
        let has_digit = word.contains(|c: char| c.is_ascii_digit());
        let is_figure = has_digit && !is_clock_word(word) && kept.len() < LONGEST;
        match word.char_indices().nth(WORD) {
            _ if !is_start && !is_figure => {
                rest.extend((!is_clock_word(word) || word.len() > WORD).then_some(piece))
            }
            Some((end, _)) => {
                let (start, gap) = (&word[..end], &piece[word.len()..]);
                kept += &format!("{start}{CUT}{}{gap}", hash(&word, 12))
            }
            None => kept += piece,
        }
        words += usize::from(!word.is_empty());
    }
    match rest.is_empty() {
        true => kept,
        false => format!("{kept} {CUT}{}", hash(&rest, 12)),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_long_text_is_short_and_still_differs_at_its_end() {
        for filler in ["x", "word ", " "] {
            let [one, other] = ["a", "b"].map(|end| shorten(&(filler.repeat(100_000) + end)));
            assert!(one != other && one.len() < 7000, "{filler:?}");
        }
        let [one, other] = ["10:41", "10:42"].map(|time| shorten(&("word ".repeat(200) + time)));
        assert_eq!(one, other);
        assert!(shorten(&("<a>".repeat(200) + "<b>250</b>")).contains("250<"));
    }

    #[test]
    fn json_in_a_text_is_read_however_deep_it_is() {
        let mut value = json!({"payload": r#"{"inner": "[1]"}"#, "note": "{not json"});
        unwrap(&mut value);
        assert_eq!(
            value,
            json!({"payload": {"inner": [1]}, "note": "{not json"})
        );
        let mut deep = Value::from("[".repeat(100) + &"]".repeat(100));
        unwrap(&mut deep);
        assert_eq!(deep.to_string().find('"'), Some(DEPTH));
    }
}
