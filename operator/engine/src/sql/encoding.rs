//! The encoding that a script for PostgreSQL says it is in.

use encoding_rs::{Encoding, UTF_8};

const SETTING: &[u8] = b"set client_encoding";

/// What the script's `SET client_encoding` lines name, if they agree, and else UTF-8.
pub fn declared(script: &[u8]) -> &'static Encoding {
    let mut named = script.split(|byte| b"\r\n".contains(byte)).filter_map(set);
    let first = named.next();
    (first.filter(|first| named.all(|other| other == *first))).unwrap_or(UTF_8)
}

/// The encoding that a line sets.
fn set(line: &[u8]) -> Option<&'static Encoding> {
    let (start, rest) = line.split_at_checked(SETTING.len())?;
    let rest = start.eq_ignore_ascii_case(SETTING).then_some(rest)?;
    let mut words = rest.split(|byte| b" \t='\";".contains(byte));
    let name = words.find(|word| !word.is_empty() && !word.eq_ignore_ascii_case(b"to"))?;
    // PostgreSQL minds neither the case of a name nor its punctuation.
    let letters = name.iter().filter(|byte| byte.is_ascii_alphanumeric());
    let name = String::from_iter(letters.map(|byte| char::from(byte.to_ascii_lowercase())));
    Some(Encoding::for_label(label(&name).as_bytes()).unwrap_or(UTF_8))
}

/// What the Encoding Standard calls one of PostgreSQL's encodings.
fn label(name: &str) -> String {
    match name {
        "latin7" => "iso-8859-13".into(),
        "latin8" => "iso-8859-14".into(),
        "latin9" => "iso-8859-15".into(),
        "latin10" => "iso-8859-16".into(),
        "koi8r" => "koi8-r".into(),
        "koi8u" => "koi8-u".into(),
        "win866" => "ibm866".into(),
        "euccn" => "gbk".into(),
        "eucjp" => "euc-jp".into(),
        "euckr" | "uhc" => "euc-kr".into(),
        _ => match name.strip_prefix("win") {
            Some(page) => format!("windows-{}", page.trim_start_matches("dows")),
            None => name.into(),
        },
    }
}
