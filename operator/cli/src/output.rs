//! Standard output and standard error, and the flags that several verbs share.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use anyhow::{Context, Result};
use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;

use crate::text::{Palette, plain};

/// The value of `--output`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// Parses one of `all` by name. With `ignore_case` on the argument, `nats` will do for `NATS`.
pub fn one_of<T>(all: &'static [T]) -> impl TypedValueParser<Value = T>
where
    T: Copy + ToString + Send + Sync,
{
    // clap keeps names for the life of the program.
    let names = all.iter().map(|value| &*value.to_string().leak());
    PossibleValuesParser::new(names).try_map(|name| {
        let is_named = |value: &&T| value.to_string().eq_ignore_ascii_case(&name);
        all.iter().find(is_named).copied().ok_or("unknown name")
    })
}

/// Colours, if `stream` is a terminal whose user has not declined them.
pub fn palette(stream: &impl IsTerminal) -> Palette {
    let declined = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    let dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
    Palette {
        colour: stream.is_terminal() && !declined && !dumb,
    }
}

/// Writes to standard output. A reader that has left, as `head` does, changes no exit code.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

/// Writes `value` to standard output as JSON.
pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(&json(value)?)
}

/// `value` as JSON that is safe to show in a terminal.
pub fn json(value: &impl Serialize) -> Result<String> {
    let mut json = String::new();
    // JSON may hold these controls as they are, and some terminals would obey them.
    for c in serde_json::to_string_pretty(value)?.chars() {
        match c {
            '\u{7f}'..='\u{9f}' => json += &format!("\\u{:04x}", u32::from(c)),
            _ => json.push(c),
        }
    }
    Ok(json + "\n")
}

/// Writes rendered text to standard error. If that fails, there is nowhere left to say so.
pub fn print_aside(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Writes a line of untrusted text to standard error.
pub fn remark(text: &str) {
    print_aside(
        &text
            .lines()
            .map(|line| plain(line) + "\n")
            .collect::<String>(),
    );
}

/// Writes a file, or standard output for `-`.
pub fn save(path: &Path, text: &str) -> Result<()> {
    if path == Path::new("-") {
        return print(text);
    }
    std::fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}
