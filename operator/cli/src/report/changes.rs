//! What a scenario left behind, beside what was due.

use std::collections::{BTreeMap, BTreeSet};

use collider_history::{Change, Collection, Comparison, Entry, Event, events};
use serde_json::Value;

use crate::text::{Palette, Tone, WIDTH, clip, fit, wrap};

/// The most paths that are shown.
const MOST_NAMES: usize = 12;
/// The most rows or calls on each side of one.
const MOST_LINES: usize = 12;
/// The columns that one of them may take in all, before it is wrapped.
const LONGEST_LINE: usize = 400;
const COLUMN: usize = (WIDTH - 7) / 2;

/// Two columns, cut to a size that can be read. All of their texts are harmless.
pub struct Changes {
    pub title: &'static str,
    /// Those of the columns.
    pub headings: [&'static str; 2],
    pub places: Vec<Place>,
    /// What was left out, if anything was.
    pub rest: Option<String>,
}

/// One path, or one table, stub or destination.
pub struct Place {
    pub name: String,
    pub tone: Tone,
    /// Either side of a pair may be empty.
    pub pairs: Vec<[String; 2]>,
}

impl Changes {
    /// Each difference that the judge has found, unless there is none.
    pub fn of_differences(comparison: &Comparison) -> Option<Self> {
        let places = comparison.differences.iter().map(|one| {
            let (name, tone) = match one.allowance {
                Some(allowance) => (
                    format!("~ {} (allowed: {allowance})", one.path),
                    Tone::Doubtful,
                ),
                None => (format!("≠ {}", one.path), Tone::Bad),
            };
            let sides = [&one.due, &one.left].map(|text| vec![clip(text, LONGEST_LINE)]);
            Place::new(&name, tone, sides)
        });
        let places = places.collect();
        Self::new("What differed", ["Due", "Left"], places, comparison.omitted)
    }

    /// What a fault-free message wrote and sent, and what a scenario did, with no judgement.
    pub fn of_entries(
        usual: &[Entry],
        seen: &[Entry],
        background: &BTreeSet<Collection>,
    ) -> Option<Self> {
        let mut all = BTreeMap::<&Collection, [Vec<&Change>; 2]>::new();
        for (side, entries) in [usual, seen].into_iter().enumerate() {
            let changes = events(entries).flat_map(Event::changes);
            for change in changes
                .filter(|one| !one.messages.is_empty() || !background.contains(&one.collection))
            {
                all.entry(&change.collection).or_default()[side].push(change);
            }
        }
        let places = all.into_iter().map(|(collection, sides)| {
            let sides = sides.map(|side| lines(&side));
            Place::new(&collection.name(), Tone::Faint, sides)
        });
        let headings = ["A fault-free message", "This scenario"];
        Self::new("What changed", headings, places.collect(), 0)
    }

    fn new(
        title: &'static str,
        headings: [&'static str; 2],
        mut places: Vec<Place>,
        omitted: usize,
    ) -> Option<Self> {
        let rest = omitted + places.len().saturating_sub(MOST_NAMES);
        places.truncate(MOST_NAMES);
        (!places.is_empty()).then(|| Self {
            title,
            headings,
            places,
            rest: (rest > 0).then(|| format!("… and {rest} more")),
        })
    }

    /// In two columns of a terminal.
    pub fn draw(&self, palette: Palette) -> String {
        let both = |left: &str, right: &str| format!("    {} │ {right}", fit(left, COLUMN));
        let mut lines = vec![
            palette.paint(Tone::Strong, self.title),
            palette.paint(Tone::Faint, &both(self.headings[0], self.headings[1])),
        ];
        for place in &self.places {
            let name = wrap(&place.name, WIDTH - 2).into_iter();
            lines.extend(name.map(|line| palette.paint(place.tone, &format!("  {line}"))));
            for pair in &place.pairs {
                for [left, right] in side_by_side(pair.each_ref().map(|line| hanging(line))) {
                    lines.push(both(&left, &right).trim_end().to_owned());
                }
            }
        }
        lines.extend(self.rest.iter().map(|rest| format!("  {rest}")));
        lines.join("\n") + "\n"
    }
}

impl Place {
    fn new(name: &str, tone: Tone, sides: [Vec<String>; 2]) -> Self {
        Self {
            name: clip(name, LONGEST_LINE),
            tone,
            pairs: side_by_side(sides),
        }
    }
}

/// Pairs the lines of two columns. The shorter one is filled with empty lines.
fn side_by_side(sides: [Vec<String>; 2]) -> Vec<[String; 2]> {
    let pair = |index| (sides.each_ref()).map(|side| side.get(index).cloned().unwrap_or_default());
    (0..sides[0].len().max(sides[1].len())).map(pair).collect()
}

fn lines(changes: &[&Change]) -> Vec<String> {
    let shown = changes.iter().take(MOST_LINES);
    let mut side: Vec<_> = shown
        .map(|one| clip(&describe(one), LONGEST_LINE))
        .collect();
    match changes.len() {
        0 => side.push("(nothing)".to_owned()),
        all if all > MOST_LINES => side.push(format!("… {all} in all")),
        _ => {}
    }
    side
}

/// A change on one line. Of a row that was there before, it has the fields that have changed.
pub fn describe(change: &Change) -> String {
    let [old, new] = [&change.old, &change.new]
        .map(|one| one.as_ref().map(|one| one.value()).unwrap_or_default());
    let text = |value: &Value| value.as_str().map_or(value.to_string(), String::from);
    let row = if new.is_null() { &old } else { &new };
    let fields =
        (row.as_object().into_iter().flatten()).filter_map(|(name, value)| match &old[name] {
            _ if value.is_null() || value.as_object().is_some_and(|inner| inner.is_empty()) => None,
            before if before.is_null() || new.is_null() => Some(format!("{name}={}", text(value))),
            before => {
                (before != value).then(|| format!("{name}: {} → {}", text(before), text(value)))
            }
        });
    let fields = Vec::from_iter(fields).join(", ");
    match (&change.old, &change.new) {
        (None, None) => format!("delete {}", change.key.as_deref().unwrap_or("all")),
        (_, None) => format!("deleted: {fields}"),
        _ => fields,
    }
}

/// Wraps a line so that the next row or call stands out from the rest of this one.
fn hanging(line: &str) -> Vec<String> {
    let mut pieces = wrap(line, COLUMN - 2);
    (pieces.iter_mut().skip(1)).for_each(|piece| piece.insert_str(0, "  "));
    pieces
}

#[cfg(test)]
mod tests {
    use collider_api::Allowance;
    use collider_history::ShownDifference;
    use unicode_width::UnicodeWidthStr;

    use super::*;

    fn draw(differences: Vec<ShownDifference>) -> String {
        let comparison = Comparison {
            differences,
            ..Comparison::default()
        };
        Changes::of_differences(&comparison)
            .unwrap()
            .draw(Palette::default())
    }

    fn difference([path, due, left]: [&str; 3], allowance: Option<Allowance>) -> ShownDifference {
        let [path, due, left] = [path, due, left].map(String::from);
        ShownDifference {
            path,
            due,
            left,
            allowance,
        }
    }

    #[test]
    fn what_was_due_stands_beside_what_was_left() {
        let row = "order_id=$(UUID) cents=500 currency=EUR";
        let text = draw(vec![
            difference(["payments", row, "nothing"], None),
            difference(["jobs.attempts", "1", "2"], Some(Allowance::Bookkeeping)),
        ]);
        let expected = "\
What differed
    Due                                  │ Left
  ≠ payments
    order_id=$(UUID) cents=500           │ nothing
      currency=EUR                       │
  ~ jobs.attempts (allowed: Bookkeeping)
    1                                    │ 2
";
        assert_eq!(text, expected);
        assert!(Changes::of_differences(&Comparison::default()).is_none());
    }

    #[test]
    fn a_flood_of_hostile_text_stays_text_and_is_cut() {
        let value = format!("\x1b[2J\r\n\u{202e}{}", "注".repeat(2000));
        let text = draw(vec![difference([&value, &value, &value], None); 40]);
        for line in text.split('\n') {
            assert!(
                line.width() <= WIDTH && !line.contains(char::is_control),
                "{line:?}"
            );
        }
        assert!(text.contains(r"\x1b[2J\x0d \u{202e}") && text.lines().count() < 2500);
        assert!(text.ends_with("… and 28 more\n"));
    }
}
