//! Text for people: made harmless, measured in columns, and coloured.

use collider_api::Verdict;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// The columns that terminal output keeps within.
pub const WIDTH: usize = 80;

/// Spells out whatever a terminal, a browser or an XML parser would act on instead of showing.
/// Everything that comes from a cluster or a file passes through here before it is shown.
pub fn plain(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\t' | '\n' => shown.push(' '),
            _ if c.is_control() => shown += &format!("\\x{:02x}", u32::from(c)),
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => {
                shown.extend(c.escape_unicode());
            }
            _ => shown.push(c),
        }
    }
    shown
}

/// The longest start of `text` that fits in `columns`, and the rest.
fn split(text: &str, columns: usize) -> (&str, &str) {
    let mut used = 0;
    let beyond = text.char_indices().find(|(_, c)| {
        used += c.width().unwrap_or(0);
        used > columns
    });
    text.split_at(beyond.map_or(text.len(), |(index, _)| index))
}

/// Harmless text of at most `columns`, with an ellipsis if it was cut.
pub fn clip(text: &str, columns: usize) -> String {
    let text = plain(text);
    if split(&text, columns).1.is_empty() {
        return text;
    }
    format!("{}…", split(&text, columns.saturating_sub(1)).0)
}

/// Harmless text of exactly `columns`.
pub fn fit(text: &str, columns: usize) -> String {
    let text = clip(text, columns);
    let padding = " ".repeat(columns.saturating_sub(text.width()));
    text + &padding
}

/// Harmless lines of at most `columns`, which are broken between words where they can be.
pub fn wrap(text: &str, columns: usize) -> Vec<String> {
    let room = columns.max(2);
    let mut lines: Vec<String> = Vec::new();
    for mut word in plain(text).split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.width() + 1 + word.width() <= room => *line += &format!(" {word}"),
            last => {
                // A word that has to be broken anyway starts where there is room.
                if let Some(line) =
                    last.filter(|line| word.width() > room && line.width() + 2 < room)
                {
                    let (start, rest) = split(word, room - line.width() - 1);
                    *line += &format!(" {start}");
                    word = rest;
                }
                while !word.is_empty() {
                    let (start, rest) = split(word, room);
                    lines.push(start.to_owned());
                    word = rest;
                }
            }
        }
    }
    lines
}

/// Harmless lines within [`WIDTH`]. The first starts with `lead`, and the others line up under it.
pub fn paragraph(lead: &str, text: &str) -> String {
    let lines = wrap(text, WIDTH.saturating_sub(lead.width()));
    let next_line = format!("\n{}", " ".repeat(lead.width()));
    format!("{lead}{}\n", lines.join(&next_line))
}

/// Sentences as a numbered list.
pub fn numbered(sentences: &[String]) -> String {
    let item = |(sentence, number): (&String, u32)| paragraph(&format!("{number:>4}. "), sentence);
    sentences.iter().zip(1..).map(item).collect()
}

/// `a`, `a and b`, `a, b and c`.
pub fn listed(items: impl Iterator<Item = String>) -> String {
    match items.collect::<Vec<_>>().as_slice() {
        [some @ .., last] if !some.is_empty() => format!("{} and {last}", some.join(", ")),
        one => one.concat(),
    }
}

/// `1 scenario`, `2 scenarios`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    match number.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        number => format!("{number} {noun}s"),
    }
}

/// A number with at most three decimals.
pub fn number(value: f64) -> String {
    ((value * 1e3).round() / 1e3).to_string()
}

/// A prediction: `1`, or `1 or 2`.
pub fn either(counts: &[u32]) -> String {
    let counts: Vec<_> = counts.iter().map(u32::to_string).collect();
    if counts.is_empty() {
        return "none".to_owned();
    }
    counts.join(" or ")
}

/// `68ms`, `1.2s` or `3m05s`.
pub fn duration(milliseconds: u64) -> String {
    match milliseconds {
        0..1000 => format!("{milliseconds}ms"),
        1000..60_000 => format!("{}.{}s", milliseconds / 1000, milliseconds % 1000 / 100),
        _ => format!("{}m{:02}s", milliseconds / 60_000, milliseconds / 1000 % 60),
    }
}

/// What a piece of text means to the reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Normal,
    Faint,
    Strong,
    Good,
    Doubtful,
    Bad,
}

impl Tone {
    /// The tone of a verdict.
    pub fn of(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Verified => Self::Good,
            Verdict::Inconclusive => Self::Doubtful,
            Verdict::Violated => Self::Bad,
        }
    }

    /// Its class in the page's style sheet.
    pub fn class(self) -> &'static str {
        match self {
            Self::Normal => "normal",
            Self::Faint => "faint",
            Self::Strong => "strong",
            Self::Good => "good",
            Self::Doubtful => "doubtful",
            Self::Bad => "bad",
        }
    }
}

/// A verdict's sign, which needs no colour.
pub fn mark(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Verified => "✓",
        Verdict::Inconclusive => "?",
        Verdict::Violated => "✗",
    }
}

/// Turns tones into a terminal's colours, or into nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Palette {
    /// Whether to use colours.
    pub colour: bool,
}

impl Palette {
    /// `text`, which must be harmless already, in this tone.
    pub fn paint(self, tone: Tone, text: &str) -> String {
        let code = match tone {
            Tone::Faint if self.colour => "2",
            Tone::Strong if self.colour => "1",
            Tone::Good if self.colour => "32",
            Tone::Doubtful if self.colour => "33",
            Tone::Bad if self.colour => "1;31",
            _ => return text.to_owned(),
        };
        format!("\x1b[{code}m{text}\x1b[0m")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_are_spelt_out() {
        assert_eq!(
            plain("\x1b[2J\r\u{9b}a\u{202e}b\tc"),
            r"\x1b[2J\x0d\x9ba\u{202e}b c"
        );
    }

    #[test]
    fn width_is_counted_in_columns() {
        assert_eq!(fit("注文注文", 6), "注文… ");
        let wrapped = paragraph("> ", &"注".repeat(100));
        assert_eq!(wrapped.matches('注').count(), 100);
        assert_eq!(wrap("id abcdefghij k", 8), ["id abcde", "fghij k"]);
        assert!(wrapped.lines().all(|line| line.width() <= WIDTH));
    }

    #[test]
    fn colour_is_optional() {
        assert_eq!(Palette::default().paint(Tone::Bad, "x"), "x");
        assert_eq!(
            Palette { colour: true }.paint(Tone::Good, "x"),
            "\x1b[32mx\x1b[0m"
        );
    }
}
