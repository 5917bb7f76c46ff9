//! The arrows that a trap held, released or dropped.

use collider_history::{ACK, ProcessId, Side, Signature};

use super::{Builder, Point, RELEASED, arrow};
use crate::report::sequence::{Lane, Reach, Row, Shape};
use crate::text::Tone;

impl<'a> Builder<'a> {
    fn signature(&self, step: &str) -> Option<&'a Signature> {
        Some(&self.struck?.step(step)?.signature)
    }

    fn is_ack(&self, step: &str) -> bool {
        step == ACK || matches!(self.signature(step), Some(Signature::Ack))
    }

    /// The stub or the companion that a process's held step is a call to.
    pub(super) fn called(&self, process: ProcessId) -> Option<&'a str> {
        match self.signature(self.held.get(&process)?.0.1)? {
            Signature::Request { companion, .. } => companion.as_deref(),
            _ => None,
        }
    }

    /// Stops the latest arrow of this point short. An ack that gets no reply has none after it.
    fn stop(&mut self, (process, step, side): Point, reach: Reach) -> Option<usize> {
        let point = (process, if self.is_ack(step) { ACK } else { step }, side);
        let latest = self.steps.iter().rposition(|(known, _)| *known == point)?;
        let (_, index) = self.steps.remove(latest);
        self.rows.get_mut(index)?.reach(reach);
        Some(index)
    }

    pub(super) fn hold(&mut self, point @ (process, step, side): Point<'a>) {
        let row = match (self.signature(step), side) {
            (_, Side::During) => {
                let label = format!("{step} is committed, but held unseen");
                self.push(Shape::Note(Lane::Database), label, Tone::Doubtful);
                Some(self.rows.len() - 1)
            }
            // A publish is recorded only once it is passed on.
            (Some(Signature::Publish { route }), Side::Before) => {
                self.stopped_at_broker(process, format!("publish {route}"), Reach::Held);
                Some(self.rows.len() - 1)
            }
            _ => self.stop(point, Reach::Held),
        };
        self.held.extend(row.map(|row| (process, (point, row))));
    }

    pub(super) fn lose(&mut self, point @ (process, step, side): Point) {
        if (self.held.get(&process)).is_some_and(|(held, _)| *held == point) {
            self.resolve(process, Reach::Lost);
        } else if side == Side::Before && self.is_ack(step) {
            // A stale ack is dropped with no record of its arrival.
            self.stopped_at_broker(process, step.into(), Reach::Lost);
        } else {
            self.stop(point, Reach::Lost);
        }
    }

    fn stopped_at_broker(&mut self, process: ProcessId, label: String, reach: Reach) {
        let shape = arrow(self.lane(process), Lane::Broker, false);
        let mut row = Row::new(self.now_us, shape, label, Tone::Normal);
        row.reach(reach);
        self.rows.push(row);
    }

    /// Draws what was held again, with what became of it.
    pub(super) fn resolve(&mut self, process: ProcessId, reach: Reach) {
        let Some(((_, step, side), index)) = self.held.remove(&process) else {
            return;
        };
        let mut row = self.rows[index].clone();
        row.at_us = self.now_us;
        row.reach(reach);
        match (side, reach) {
            (Side::During, _) => row.label = format!("{RELEASED}{step} can be seen"),
            // Its own event follows.
            (_, Reach::Arrives)
                if matches!(self.signature(step), Some(Signature::Publish { .. })) =>
            {
                return;
            }
            (_, Reach::Arrives) => row.label.insert_str(0, RELEASED),
            _ => {}
        }
        for (_, latest) in self.requests.values_mut().filter(|(_, row)| *row == index) {
            *latest = self.rows.len();
        }
        self.rows.push(row);
    }
}
