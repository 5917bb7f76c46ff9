//! Draws a story in a terminal's columns.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::sequence::{Reach, Row, Sequence, Shape};
use crate::text::{Palette, Tone, WIDTH, clip, plain};

/// The columns that the times take.
const GUTTER: usize = 7;
const FIRST_LANE: usize = GUTTER + 1;

/// The diagram, within [`WIDTH`].
pub fn draw(sequence: &Sequence, palette: Palette) -> String {
    let gap = (WIDTH - 1 - FIRST_LANE) / sequence.lanes.len().saturating_sub(1).max(1);
    let sheet = Sheet { sequence, gap };
    let mut lines = vec![sheet.heading()];
    let mut previous = String::new();
    for row in &sequence.rows {
        let mut drawn = sheet.row(row);
        let time = row.time();
        if let Some(line) = drawn.last_mut().filter(|_| time != previous) {
            line.write(0, &format!("{time:>6}"), Tone::Faint);
        }
        previous = time;
        lines.extend(drawn);
    }
    lines.iter().map(|line| line.finish(palette)).collect()
}

struct Sheet<'a> {
    sequence: &'a Sequence,
    gap: usize,
}

impl Sheet<'_> {
    fn column(&self, lane: usize) -> usize {
        FIRST_LANE + lane * self.gap
    }

    fn heading(&self) -> Line {
        let mut line = Line::blank();
        for (lane, (_, name)) in self.sequence.lanes.iter().enumerate() {
            // The last name ends at its lifeline, so it shares a gap with half of its neighbour.
            let room = (self.gap * 2 / 3).max(2);
            let name = match name.strip_prefix("replica ") {
                Some(number) if name.len() > room => clip(&format!("r{number}"), room),
                _ => clip(name, room),
            };
            line.centre(self.column(lane), &name, Tone::Strong);
        }
        line
    }

    fn lifelines(&self) -> Line {
        let mut line = Line::blank();
        for lane in 0..self.sequence.lanes.len() {
            line.write(self.column(lane), "│", Tone::Faint);
        }
        line
    }

    fn row(&self, row: &Row) -> Vec<Line> {
        let mut line = self.lifelines();
        match &row.shape {
            Shape::Banner => {
                let last = self.column(self.sequence.lanes.len().saturating_sub(1));
                let span = last - FIRST_LANE + 1;
                line.write(FIRST_LANE, &"━".repeat(span), row.tone);
                let label = format!(" {} ", clip(&row.label, span.saturating_sub(4)));
                line.centre(FIRST_LANE + span / 2, &label, row.tone);
            }
            Shape::Note(lane) => {
                let column = self.column(self.sequence.index(lane));
                let (left, right) = (column - FIRST_LANE, WIDTH - column);
                if plain(&row.label).width() + 2 <= right || right >= left {
                    line.write(column, &clip(&format!("● {}", row.label), right), row.tone);
                } else {
                    let label = format!(" {} ●", clip(&row.label, left - 2));
                    line.write(column + 1 - label.width(), &label, row.tone);
                }
            }
            Shape::Arrow {
                from,
                to,
                reach,
                is_reply,
            } => {
                let ends = [from, to].map(|lane| self.column(self.sequence.index(lane)));
                return self.arrow(row, ends, *reach, *is_reply);
            }
        }
        vec![line]
    }

    fn arrow(&self, row: &Row, [from, to]: [usize; 2], reach: Reach, is_reply: bool) -> Vec<Line> {
        let (left, span) = (from.min(to) + 1, from.abs_diff(to).saturating_sub(1));
        let rightwards = from < to;
        let tip = match (reach, rightwards) {
            (Reach::Arrives, true) => "►",
            (Reach::Arrives, false) => "◄",
            (Reach::Held, true) => "┤ held ",
            (Reach::Held, false) => " held ├",
            (Reach::Lost, true) => "✗ lost ",
            (Reach::Lost, false) => " lost ✗",
        };
        let shaft = span.saturating_sub(tip.width());
        let (shaft_start, tip_start) = match rightwards {
            true => (left, left + shaft),
            false => (left + tip.width(), left),
        };
        let mut line = self.lifelines();
        let stroke = if is_reply { "╌" } else { "─" };
        line.write(shaft_start, &stroke.repeat(shaft), row.tone);
        line.write(tip_start, tip, row.tone);

        let label = format!(" {} ", clip(&row.label, WIDTH - FIRST_LANE - 4));
        if label.width() < shaft {
            // Near the sender, so that a label does not seem to belong to a lane that it crosses.
            let start = match rightwards {
                true => shaft_start + 1,
                false => shaft_start + shaft - 1 - label.width(),
            };
            line.write(start, &label, row.tone);
            return vec![line];
        }
        let mut above = self.lifelines();
        above.write(left.min(WIDTH - 1 - label.width()), &label, row.tone);
        vec![above, line]
    }
}

/// One column of a line. The second column of a wide character is empty.
#[derive(Clone)]
struct Cell {
    text: String,
    tone: Tone,
}

struct Line(Vec<Cell>);

impl Line {
    fn blank() -> Self {
        let (text, tone) = (" ".into(), Tone::Normal);
        Self(vec![Cell { text, tone }; WIDTH])
    }

    fn write(&mut self, mut column: usize, text: &str, tone: Tone) {
        for c in text.chars() {
            let width = c.width().unwrap_or(0);
            let Some(cells) = self.0.get_mut(column..column + width) else {
                return;
            };
            let text = String::new();
            cells.fill(Cell { text, tone });
            let owner = match width {
                0 => column.saturating_sub(1),
                _ => column,
            };
            self.0[owner].text.push(c);
            column += width;
        }
    }

    fn centre(&mut self, column: usize, text: &str, tone: Tone) {
        let start = column.saturating_sub(text.width() / 2);
        self.write(start.min(WIDTH.saturating_sub(text.width())), text, tone);
    }

    fn finish(&self, palette: Palette) -> String {
        let used = self.0.iter().rposition(|cell| cell.text != " ");
        let stretches = self.0[..used.map_or(0, |last| last + 1)].chunk_by(|a, b| a.tone == b.tone);
        let painted = stretches.map(|cells| {
            let text: String = cells.iter().map(|cell| cell.text.as_str()).collect();
            palette.paint(cells[0].tone, &text)
        });
        painted.collect::<String>() + "\n"
    }
}
