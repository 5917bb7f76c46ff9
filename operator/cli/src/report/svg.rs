//! The geometry of a story on the page. The template turns it into SVG.

use unicode_width::UnicodeWidthStr;

use super::sequence::{Reach, Row, Sequence, Shape};
use crate::text::{clip, plain};

const WIDTH: usize = 760;
const LEFT: usize = 110;
const RIGHT: usize = WIDTH - 56;
const TOP: usize = 62;
const ROW: usize = 27;
/// The width of a character in the diagram's monospaced font, rounded up.
const CHARACTER: usize = 8;

/// A diagram, in pixels.
pub struct Drawing {
    pub width: usize,
    pub height: usize,
    /// Each lifeline's x and name.
    pub lanes: Vec<(usize, String)>,
    pub marks: Vec<Mark>,
}

/// One row.
pub struct Mark {
    pub y: usize,
    /// Empty if it is the same as the row above.
    pub time: String,
    pub class: &'static str,
    pub label: String,
    pub detail: String,
    pub figure: Figure,
}

/// What is drawn in a row.
pub enum Figure {
    /// `tip` and `word` tell how the arrow ends, and `anchor` on which side of `from` its label is.
    Arrow {
        from: usize,
        to: usize,
        is_reply: bool,
        anchor: &'static str,
        tip: &'static str,
        word: &'static str,
    },
    Note {
        x: usize,
        anchor: &'static str,
    },
    Banner,
}

/// Places everything.
pub fn draw(sequence: &Sequence) -> Drawing {
    let gap = (RIGHT - LEFT) / sequence.lanes.len().saturating_sub(1).max(1);
    let x = |lane: usize| LEFT + lane * gap;
    let mark = |(index, row): (usize, &Row)| {
        let (figure, room) = match &row.shape {
            Shape::Banner => (Figure::Banner, RIGHT - LEFT),
            Shape::Note(lane) => {
                let x = x(sequence.index(lane));
                let (left, right) = (x - LEFT, WIDTH - x);
                let fits = (plain(&row.label).width() + 2) * CHARACTER <= right;
                let (anchor, room) = match fits || right >= left {
                    true => ("start", right),
                    false => ("end", left),
                };
                (Figure::Note { x, anchor }, room)
            }
            Shape::Arrow {
                from,
                to,
                reach,
                is_reply,
            } => {
                let (from, to) = (x(sequence.index(from)), x(sequence.index(to)));
                (arrow(from, to, *reach, *is_reply), from.abs_diff(to))
            }
        };
        let is_new = index == 0 || sequence.rows[index - 1].time() != row.time();
        Mark {
            y: TOP + index * ROW,
            time: if is_new { row.time() } else { String::new() },
            class: row.tone.class(),
            label: clip(&row.label, room / CHARACTER),
            detail: plain(if row.detail.is_empty() {
                &row.label
            } else {
                &row.detail
            }),
            figure,
        }
    };
    let lanes = sequence.lanes.iter().enumerate();
    Drawing {
        width: WIDTH,
        height: TOP + sequence.rows.len() * ROW - 8,
        lanes: lanes
            .map(|(lane, (_, name))| (x(lane), clip(name, 11)))
            .collect(),
        marks: sequence.rows.iter().enumerate().map(mark).collect(),
    }
}

fn arrow(from: usize, to: usize, reach: Reach, is_reply: bool) -> Figure {
    let rightwards = from < to;
    let (tip, word) = match (reach, rightwards) {
        (Reach::Arrives, true) => ("l-8 -4v8z", ""),
        (Reach::Arrives, false) => ("l8 -4v8z", ""),
        (Reach::Held, _) => ("m-1 -6h2v12h-2z", "held"),
        (Reach::Lost, _) => ("m-5 -5l10 10m0 -10l-10 10", "lost"),
    };
    let short = if word.is_empty() {
        1
    } else {
        46.min(from.abs_diff(to))
    };
    let (to, anchor) = if rightwards {
        (to - short, "start")
    } else {
        (to + short, "end")
    };
    Figure::Arrow {
        from,
        to,
        is_reply,
        anchor,
        tip,
        word,
    }
}
