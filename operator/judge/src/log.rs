//! Finds the lines of a log that say what went wrong.
//!
//! A stack trace buries its error: Python puts it after the frames, and Java, Go and Node before.

use std::collections::BTreeSet;
use std::ops::Range;

/// The lines of a stack trace that an excerpt keeps.
const FRAMES: usize = 3;
/// How far above its frames an error of several lines may begin.
const ERROR_LINES: usize = 8;
const PYTHON: &str = "Traceback (most recent call last):";

/// The lines without a terminal's colour codes, and without those that hold nothing else.
pub fn uncoloured(lines: &[String]) -> Vec<String> {
    // Tabs would go with the other controls, and they are what marks a frame.
    let strip = |line: &String| strip_ansi_escapes::strip_str(line.replace('\t', "    "));
    let stripped = lines.iter().map(strip);
    stripped.filter(|line| !line.trim().is_empty()).collect()
}

/// Whether the line has a word for failure.
pub fn complains(line: &str) -> bool {
    let line = line.to_lowercase();
    let words = ["error", "exception", "fatal", "panic", "failed", "refused"];
    words.iter().any(|word| line.contains(word))
}

/// The errors of the last two stack traces, and the last complaint after them.
pub fn errors(lines: &[String]) -> Vec<&str> {
    Log::read(lines).pick(BTreeSet::new())
}

/// The errors, and how the log ends. With no stack trace that is several lines, because a container
/// runtime keeps no order between standard output and standard error.
pub fn last_words(lines: &[String]) -> Vec<&str> {
    let log = Log::read(lines);
    let wanted = if log.traces.is_empty() { 3 } else { 1 };
    let end = (log.after_traces().rev()).filter(|at| !is_trailer(&lines[*at]));
    log.pick(end.take(wanted).collect())
}

/// The `most` last lines, with long stack traces folded, after any earlier [`errors`].
pub fn excerpt(lines: &[String], most: usize) -> Vec<String> {
    let log = Log::read(lines);
    let mut shown: Vec<_> = lines.iter().cloned().enumerate().collect();
    for Range { start, end } in log.traces.iter().rev().cloned() {
        if end - start > FRAMES + 1 {
            let folded = match log.is_python(start) {
                true => start..end - FRAMES,
                false => start + FRAMES..end,
            };
            let note = format!("    ... {} more lines of the stack trace", folded.len());
            shown.splice(folded.clone(), [(folded.start, note)]);
        }
    }
    let (errors, first) = (log.errors(), shown.len().saturating_sub(most));
    let places = shown.into_iter().enumerate();
    places
        .filter(|(place, (at, _))| *place >= first || errors.contains(at))
        .map(|(_, (_, line))| line)
        .collect()
}

struct Log<'a> {
    lines: &'a [String],
    /// Each run of frames.
    traces: Vec<Range<usize>>,
}

impl<'a> Log<'a> {
    fn read(lines: &'a [String]) -> Self {
        let mut log = Self {
            lines,
            traces: Vec::new(),
        };
        for (at, line) in lines.iter().enumerate() {
            let opens = opens_trace(line) || (log.is_python(at) && is_indented(line));
            match log.traces.last_mut().filter(|trace| trace.end == at) {
                Some(trace) if opens || continues(&lines[trace.start], line) => trace.end += 1,
                _ if opens => log.traces.push(at..at + 1),
                _ => {}
            }
        }
        log
    }

    fn is_python(&self, start: usize) -> bool {
        let is_its_frame = |line: &String| line.trim_start().starts_with("File \"");
        let before = self.lines[..start].last();
        before.is_some_and(|line| line.ends_with(PYTHON))
            || self.lines.get(start).is_some_and(is_its_frame)
    }

    fn after_traces(&self) -> Range<usize> {
        self.traces.last().map_or(0, |trace| trace.end)..self.lines.len()
    }

    /// Where the error of a trace is. It lies after `floor`, which is the end of the trace before.
    fn headline(&self, trace: &Range<usize>, floor: usize) -> Option<usize> {
        if self.is_python(trace.start) {
            return (trace.end < self.lines.len()).then_some(trace.end);
        }
        let mut above = (floor..trace.start).rev().take(ERROR_LINES);
        let named = above.clone().find(|at| names_error(&self.lines[*at]));
        named.or(above.next())
    }

    fn errors(&self) -> BTreeSet<usize> {
        let floors = std::iter::once(0).chain(self.traces.iter().map(|trace| trace.end));
        let headlines: Vec<_> = (self.traces.iter().zip(floors))
            .filter_map(|(trace, floor)| self.headline(trace, floor))
            .collect();
        let complaint = self.after_traces().rfind(|at| complains(&self.lines[*at]));
        let last_two = headlines.into_iter().rev().take(2);
        last_two.chain(complaint).collect()
    }

    /// The errors and these lines, in order. A consumer that retries says the same many times.
    fn pick(&self, mut places: BTreeSet<usize>) -> Vec<&'a str> {
        places.extend(self.errors());
        let mut picked: Vec<_> = places.iter().map(|at| self.lines[*at].trim()).collect();
        picked.dedup();
        picked
    }
}

fn is_indented(line: &str) -> bool {
    line.starts_with(char::is_whitespace)
}

fn is_goroutine(line: &str) -> bool {
    line.starts_with("goroutine ") && line.ends_with("]:")
}

fn opens_trace(line: &str) -> bool {
    let frames = ["at ", "File \"", "from /"];
    let is_frame = frames.iter().any(|s| line.trim_start().starts_with(s));
    (is_indented(line) && is_frame)
        || is_goroutine(line)
        || line.eq_ignore_ascii_case("stack backtrace:")
}

/// Whether `line` belongs to the trace that began with `first`. Node indents an error's cause.
fn continues(first: &str, line: &str) -> bool {
    let is_cause = ["[cause]: ", "Error: "].map(|start| line.trim_start().starts_with(start));
    let is_go_call = line.starts_with("created by ") || line.ends_with(')');
    (is_indented(line) && !is_cause.contains(&true)) || (is_goroutine(first) && is_go_call)
}

/// Whether the line starts as a runtime starts an error: with its type, or with a fixed phrase.
fn names_error(line: &str) -> bool {
    let phrases = ["Caused by: ", "Exception in ", "panic: ", "fatal error: "];
    let line = line.trim_start();
    let kind = line.split([':', ' ']).next().unwrap_or_default();
    let endings = ["Error", "error", "Exception"];
    phrases.iter().any(|phrase| line.starts_with(phrase))
        || endings.iter().any(|end| kind.ends_with(end))
}

/// What a runtime prints after any trace.
fn is_trailer(line: &str) -> bool {
    line.trim() == "}" || line.starts_with("Node.js v") || line.starts_with("exit status ")
}
