//! Standard output and standard error, and the flags that several verbs share.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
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
    let written = stdout.write_all(text.as_bytes());
    match written.and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

/// Writes `value` to standard output as JSON.
pub fn print_json(value: &impl Serialize) -> Result<()> {
    let mut json = Vec::new();
    write_json(&mut json, value)?;
    print(str::from_utf8(&json)?)
}

/// Writes `value` to a file piece by piece, since a long history's JSON outweighs the history.
pub fn save_json(path: &Path, value: &impl Serialize) -> Result<()> {
    File::create(path)
        .and_then(|file| write_json(BufWriter::new(file), value))
        .with_context(|| format!("cannot write {}", path.display()))
}

fn write_json(mut to: impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(WithoutControls(&mut to), value)?;
    writeln!(to)?;
    to.flush()
}

/// Escapes the controls that JSON may hold as they are, and that some terminals would obey.
/// Each write must be whole characters.
struct WithoutControls<W>(W);

impl<W: Write> Write for WithoutControls<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut rest = str::from_utf8(bytes).map_err(io::Error::other)?;
        let is_control = |(_, c): &(usize, char)| ('\u{7f}'..='\u{9f}').contains(c);
        while let Some((at, c)) = rest.char_indices().find(is_control) {
            write!(self.0, "{}\\u{:04x}", &rest[..at], u32::from(c))?;
            rest = &rest[at + c.len_utf8()..];
        }
        self.0.write_all(rest.as_bytes())?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Writes rendered text to standard error. If that fails, there is nowhere left to say so.
pub fn print_aside(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Writes a line of untrusted text to standard error.
pub fn remark(text: &str) {
    let lines = text.lines().map(|line| plain(line) + "\n");
    print_aside(&lines.collect::<String>());
}

/// Writes a file, or standard output for `-`.
pub fn save(path: &Path, text: &str) -> Result<()> {
    if path == Path::new("-") {
        return print(text);
    }
    std::fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_has_no_controls_and_reads_back() {
        let text = "é\u{9b}2J\u{7f}\u{1b}\u{a0}日";
        let mut json = Vec::new();
        write_json(&mut json, &text).unwrap();
        let json = String::from_utf8(json).unwrap();
        assert_eq!(json, "\"é\\u009b2J\\u007f\\u001b\u{a0}日\"\n");
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
    }
}
