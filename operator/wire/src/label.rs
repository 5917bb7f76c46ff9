//! The spelling of [`Request::label`](crate::Request::label).

/// Labels end up in scenario names, which people type.
const LONGEST_PART: usize = 40;

/// Joins two names, either of which may be empty, in lower case, digits and hyphens.
pub(crate) fn join(first: &str, second: &str) -> String {
    let shorten = |name: &str| name.chars().take(LONGEST_PART).collect::<String>();
    let both = format!("{} {}", shorten(first), shorten(second)).to_ascii_lowercase();
    let words = both.split(|c: char| !c.is_ascii_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    words.join("-")
}
