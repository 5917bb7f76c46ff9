//! What the first bytes of a request tell of it.

const HTTP_METHODS: [&str; 7] = [
    "GET ", "HEAD ", "POST ", "PUT ", "PATCH ", "DELETE ", "OPTIONS ",
];

/// No RESP command, and no count before one, is longer.
const LONGEST_WORD: usize = 32;

/// Why no verb was found.
#[derive(Clone, Copy)]
pub(super) enum Miss {
    /// The bytes break off inside one.
    TooShort,
    /// They are of another protocol.
    Other,
}

pub(super) fn http_method(bytes: &[u8]) -> Result<String, Miss> {
    for method in HTTP_METHODS {
        if bytes.starts_with(method.as_bytes()) {
            return Ok(method.trim_end().to_owned());
        }
        if method.as_bytes().starts_with(bytes) {
            return Err(Miss::TooShort);
        }
    }
    Err(Miss::Other)
}

/// Whether a target follows the method. Other protocols have a `GET` too, and may end no line.
pub(super) fn http_call(bytes: &[u8]) -> Result<(), Miss> {
    let target = &bytes[http_method(bytes)?.len() + 1..];
    match target.first() {
        Some(b'/' | b'*') => Ok(()),
        _ => after(target, b"http://").map(drop),
    }
}

pub(super) fn resp_command(mut bytes: &[u8]) -> Result<String, Miss> {
    resp_line(&mut bytes, b"*", u8::is_ascii_digit)?;
    resp_line(&mut bytes, b"$", u8::is_ascii_digit)?;
    let command = resp_line(&mut bytes, b"", |byte| {
        byte.is_ascii_alphabetic() || b"._".contains(byte)
    })?;
    Ok(String::from_utf8_lossy(command).to_ascii_uppercase())
}

fn resp_line<'a>(
    bytes: &mut &'a [u8],
    marker: &[u8],
    allowed: fn(&u8) -> bool,
) -> Result<&'a [u8], Miss> {
    let line = after(bytes, marker)?;
    let len = line.iter().take(LONGEST_WORD).take_while(|b| allowed(b));
    let (word, rest) = line.split_at(len.count());
    *bytes = after(rest, b"\r\n")?;
    if word.is_empty() {
        return Err(Miss::Other);
    }
    Ok(word)
}

fn after<'a>(bytes: &'a [u8], prefix: &[u8]) -> Result<&'a [u8], Miss> {
    match bytes.strip_prefix(prefix) {
        Some(rest) => Ok(rest),
        None if prefix.starts_with(bytes) => Err(Miss::TooShort),
        None => Err(Miss::Other),
    }
}
