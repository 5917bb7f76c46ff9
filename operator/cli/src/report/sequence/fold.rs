//! Keeps a story short: what only distracts becomes one row, and so does the middle of a loop.

use collider_history::ProcessId;

use super::{Lane, Row, Shape};
use crate::text::{Tone, count};

/// Fewer requests than this are drawn as they are.
const FEWEST: usize = 4;
/// A consumer that loops fills a history with one pattern, so the middle is left out.
const MAX_ROWS: usize = 120;

/// What a row has in common with those that it can be folded with.
#[derive(Clone, Debug, PartialEq)]
pub enum Topic {
    /// What a new process does before its first delivery, such as its migrations.
    StartUp { process: ProcessId, replica: Lane },
    /// One replica's requests to one companion, with nothing else of that replica between them.
    /// Calls and mail are folded only with their like, which `sending` names.
    Talk {
        replica: Lane,
        companion: Lane,
        sending: Option<String>,
    },
}

impl Topic {
    fn is_ended_by(&self, row: &Row) -> bool {
        let Self::Talk { replica, .. } = self else {
            return false;
        };
        row.topic.as_ref() != Some(self)
            && match &row.shape {
                Shape::Arrow { from, to, .. } => from == replica || to == replica,
                Shape::Note(lane) => lane == replica,
                Shape::Banner => true,
            }
    }

    /// One row for `requests`, of which `first` is the first.
    fn summary(&self, first: &Row, requests: usize) -> Row {
        let all = count(requests, "request");
        let (label, tone) = match self {
            Self::StartUp { .. } => (format!("start-up: {all}"), Tone::Faint),
            Self::Talk { sending, .. } => match sending {
                Some(what) => (format!("{requests} × {what}"), first.tone),
                None => (all, Tone::Faint),
            },
        };
        let shape = match self {
            Self::StartUp { replica, .. } => Shape::Note(replica.clone()),
            Self::Talk { .. } => first.shape.clone(),
        };
        Row::new(first.at_us, shape, label, tone)
    }
}

/// The rows to draw.
pub fn fold(rows: Vec<Row>) -> Vec<Row> {
    let mut folded: Vec<_> = rows.iter().cloned().map(Some).collect();
    for (topic, members) in groups(&rows) {
        let is_request =
            |at: &&usize| matches!(rows[**at].shape, Shape::Arrow { is_reply, .. } if !is_reply);
        let requests: Vec<_> = members.iter().filter(is_request).copied().collect();
        if requests.len() >= FEWEST {
            members.iter().for_each(|index| folded[*index] = None);
            folded[requests[0]] = Some(topic.summary(&rows[requests[0]], requests.len()));
        }
    }
    let mut rows: Vec<_> = folded.into_iter().flatten().collect();
    if rows.len() > MAX_ROWS {
        let middle = MAX_ROWS - 21..rows.len() - 20;
        let label = format!("{} left out", count(middle.len(), "event"));
        let gap = Row::new(rows[middle.start].at_us, Shape::Banner, label, Tone::Faint);
        rows.splice(middle, [gap]);
    }
    rows
}

/// The indices of the rows that belong together.
fn groups(rows: &[Row]) -> Vec<(&Topic, Vec<usize>)> {
    let mut open: Vec<(&Topic, Vec<usize>)> = Vec::new();
    let mut ended = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        ended.extend(open.extract_if(.., |(topic, _)| topic.is_ended_by(row)));
        let Some(topic) = &row.topic else { continue };
        match open.iter_mut().find(|(known, _)| *known == topic) {
            Some((_, members)) => members.push(index),
            None => open.push((topic, vec![index])),
        }
    }
    ended.extend(open);
    ended
}
