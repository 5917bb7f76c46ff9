//! The words of recorded texts, on which the recorder and the judge must agree.

/// Whether a character ends a word of a text or of its markup.
pub fn is_gap(c: char) -> bool {
    c.is_whitespace() || "<>".contains(c)
}

/// Whether the name of a field is an id, and so another for each message.
pub fn is_id_name(name: &str) -> bool {
    name.bytes().filter(u8::is_ascii_digit).count() >= 4
}

/// Whether a word holds a date or a time of day. In running text such a word can stay the same for a
/// few messages, and then move on.
pub fn is_clock_word(word: &str) -> bool {
    let fits = |pattern: &[u8]| {
        word.as_bytes().windows(pattern.len()).any(|part| {
            let mut pairs = pattern.iter().zip(part);
            pairs.all(|(wanted, got)| wanted == got || (*wanted == b'9' && got.is_ascii_digit()))
        })
    };
    fits(b"9:99") || fits(b"9999-99-99")
}
