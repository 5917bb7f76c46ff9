//! Finds where the messages go, and declares what the consumer needs and does not declare itself.

use std::collections::BTreeSet;

use anyhow::Result;
use collider_api::schema::is_default;
use collider_api::{ExperimentSpec, Message, Reason, limits};
use collider_history::{Event, Finding};
use collider_wire::Missing;
use tokio::time::Instant;

use super::recovery::await_ready_by;
use super::supervisor::Supervisor;
use crate::broker::{Route, Unready, choose, through_exchange};
use crate::waits::{SUBSCRIBING, UNDECLARED};

struct Search {
    story: Vec<Message>,
    /// Whether every message has its route.
    is_routed: bool,
    /// A spec with a topology has said what exists.
    may_declare: bool,
    /// What the consumer has asked for in vain, and since when.
    missing: (BTreeSet<Missing>, Instant),
    declared: BTreeSet<Missing>,
    /// What it reads, and since when.
    read: (BTreeSet<Route>, Instant),
}

/// Waits until the first replicas are ready. Returns the story, with a destination in each message.
pub async fn await_first_ready(
    supervisor: &mut Supervisor<'_>,
    spec: &ExperimentSpec,
    deadline: Instant,
) -> Result<Vec<Message>> {
    let mut search = Search {
        story: spec.story().to_vec(),
        is_routed: spec.story().iter().all(|one| !one.destination.is_empty()),
        may_declare: is_default(&spec.broker.topology),
        missing: (BTreeSet::new(), Instant::now()),
        declared: BTreeSet::new(),
        read: (BTreeSet::new(), Instant::now()),
    };
    await_ready_by(supervisor, deadline, async |supervisor| {
        search.look(supervisor).await
    })
    .await?;
    let is_fifo = |message: &Message| spec.broker.is_fifo(&message.destination);
    supervisor.relay.set_fifo(search.story.iter().all(is_fifo));
    Ok(search.story)
}

impl Search {
    async fn look(&mut self, supervisor: &mut Supervisor<'_>) -> Result<Option<Unready>> {
        let unready = match self.is_routed {
            true => supervisor.replicas.unready().await?,
            false => Some(waiting(
                "no replica has subscribed to anything but retries and dead letters",
            )),
        };
        if unready.is_none() && self.declared.is_empty() {
            return Ok(None);
        }
        if self.may_declare {
            self.declare_missing(supervisor).await?;
        }
        let read = supervisor.broker.routes_read(&supervisor.replicas.ids());
        if read != self.read.0 || !self.missing.0.is_empty() {
            self.read = (read, Instant::now());
        }
        let is_quiet = self.read.1.elapsed() >= SUBSCRIBING;
        let is_elsewhere = unready.as_ref().is_some_and(|one| one.elsewhere);
        if is_quiet && !self.read.0.is_empty() && (is_elsewhere || !self.is_routed) {
            self.route(supervisor)?;
        }
        // One that needed something declared may need more for its next subscription.
        Ok(unready.or_else(|| (!is_quiet).then(|| waiting("it is still subscribing"))))
    }

    /// A consumer may first ask whether something exists, and then declare it in its own way. So it gets time for that.
    async fn declare_missing(&mut self, supervisor: &mut Supervisor<'_>) -> Result<()> {
        let missing = &supervisor.broker.missing().await? - &self.declared;
        if missing != self.missing.0 {
            self.missing = (missing, Instant::now());
        }
        let is_due =
            supervisor.replicas.has_failed_start() || self.missing.1.elapsed() >= UNDECLARED;
        if self.missing.0.is_empty() || !is_due {
            return Ok(());
        }
        supervisor.replicas.start_over().await?;
        for one in std::mem::take(&mut self.missing.0) {
            if supervisor.broker.declare_missing(&one).await.is_ok() {
                let text = format!(
                    "Collider declared {one}, which the consumer needs and does not declare"
                );
                supervisor.relay.record(Event::Remark { text });
            }
            self.declared.insert(one);
        }
        self.may_declare = self.declared.len() < limits::LIST;
        Ok(())
    }

    fn route(&mut self, supervisor: &Supervisor<'_>) -> Result<(), Finding> {
        let (is_lone, mut has_news) = (self.story.len() == 1, false);
        for (index, message) in self.story.iter_mut().enumerate() {
            let field = if is_lone {
                "message".into()
            } else {
                format!("messages[{index}]")
            };
            let route = match message.destination.is_empty() && !self.is_routed {
                true => Some(choose(message, &self.read.0).map_err(|all| undecided(&field, &all))?),
                false => through_exchange(&Route::of(message), &self.read.0),
            };
            if let Some(route) = route {
                let text = format!("the {field} went to {route}, which the consumer subscribes to");
                supervisor.relay.record(Event::Remark { text });
                message.exchange = Some(route.exchange).filter(|name| !name.is_empty());
                (message.destination, has_news) = (route.destination, true);
            }
        }
        if has_news {
            supervisor
                .broker
                .reroute(self.story.iter().map(Route::of).collect());
        }
        self.is_routed = true;
        Ok(())
    }
}

fn waiting(why: &str) -> Unready {
    Unready {
        process: None,
        why: why.into(),
        elsewhere: false,
    }
}

fn undecided(field: &str, routes: &[Route]) -> Finding {
    let text = match routes {
        [] => format!("the consumer reads nothing from {field}.exchange; take that field out"),
        _ => format!(
            "the consumer subscribes to {}; say which of them the message is for, with --destination or \
             {field}.destination",
            Vec::from_iter(routes.iter().map(Route::to_string)).join(", and to ")
        ),
    };
    Finding::new(Reason::Unroutable, text)
}
