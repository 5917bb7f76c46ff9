//! The arrows of requests and their replies.

use collider_history::{Request, RequestId, Role, Side, Signature};

use super::{Builder, arrow, server};
use crate::report::sequence::Row;
use crate::report::sequence::fold::Topic;
use crate::report::sequence::wording::error_words;
use crate::text::{Tone, count};

impl<'a> Builder<'a> {
    pub(super) fn request(&mut self, request: &'a Request) {
        let learned = self.history.learned();
        let signature = Signature::of(request);
        if request.step.is_none() && learned.is_some_and(|l| l.background.contains(&signature)) {
            return;
        }
        let stores = learned.is_some_and(|l| l.stores().any(|step| step.signature == signature));
        (self.requests).insert(request.request, (request, self.rows.len()));
        self.mark(request, Side::Before);
        let tone = if stores { Tone::Strong } else { Tone::Normal };
        let replica = self.lane(request.process);
        let topic = if self.is_start_up(request) {
            let (process, replica) = (request.process, replica.clone());
            Some(Topic::StartUp { process, replica })
        } else {
            request.companion.is_some().then(|| Topic::Talk {
                replica: replica.clone(),
                companion: server(request),
                sending: None,
            })
        };
        let shape = arrow(replica, server(request), false);
        self.rows.push(Row {
            detail: request.text.clone(),
            topic,
            ..Row::new(self.now_us, shape, request.label.clone(), tone)
        });
    }

    /// A new process may also take over unfinished work, which must stay in sight.
    fn is_start_up(&self, request: &Request) -> bool {
        let mut steps = self.history.learned().into_iter().flat_map(|l| &l.steps);
        self.starting.contains(&request.process)
            && match request.role {
                Role::Begin | Role::Rollback => true,
                Role::Commit => !steps.any(|step| step.signature == Signature::of(request)),
                _ => {
                    !steps.any(|s| s.name == request.label || s.signature == Signature::of(request))
                }
            }
    }

    pub(super) fn reply(&mut self, request: RequestId, error: Option<&str>, rows: Option<u64>) {
        let Some((request, asked)) = self.requests.remove(&request) else {
            return;
        };
        let (label, tone) = match (error, rows) {
            (Some(code), _) => (error_words(code), Tone::Doubtful),
            (None, Some(rows)) => (count(rows, "row"), Tone::Faint),
            (None, None) => ("ok".to_owned(), Tone::Faint),
        };
        self.mark(request, Side::After);
        let shape = arrow(server(request), self.lane(request.process), true);
        self.rows.push(Row {
            topic: self.rows[asked].topic.clone(),
            ..Row::new(self.now_us, shape, label, tone)
        });
    }

    fn mark(&mut self, request: &'a Request, side: Side) {
        if let Some(step) = &request.step {
            self.steps
                .push(((request.process, step, side), self.rows.len()));
        }
    }
}
