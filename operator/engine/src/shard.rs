//! One sandbox's part of a run: provision, learn, play scenarios, count again.

use collider_api::Reason;
use collider_history::{Chapter, Event, Finding};
use tokio::time::sleep;

use crate::assignment::Assignment;
use crate::host::Host;
use crate::link::Link;
use crate::parts::Parts;
use crate::play::{self, Player, Supervisor};
use crate::redact::Redactor;
use crate::relay::{Relay, State, Tls};
use crate::run::Finished;
use crate::setup::setup;
use crate::shards::{Call, Line};
use crate::status::Status;

/// A part that is yet to be played.
pub struct Shard {
    assignment: Assignment,
    parts: Parts,
    relay: Relay,
    pub(crate) status: Status,
    pub(crate) is_first: bool,
}

impl Shard {
    /// One against the broker and the database that the assignment names.
    pub fn new(assignment: Assignment) -> Self {
        let parts = Parts::of(&assignment);
        Self::with_parts(assignment, parts)
    }

    pub(crate) fn with_parts(assignment: Assignment, parts: Parts) -> Self {
        let mut state = State::new(setup(&assignment.spec));
        state.recorder.redactor = Some(Redactor::new(&assignment));
        state.database_name = assignment.logins.database_name.clone();
        state.tls = Tls::of(&assignment);
        state.listed = Link::by_address(&assignment.spec);

        Self {
            status: Status::new(state.journal.history(), Redactor::new(&assignment)),
            relay: Relay::new(state),
            assignment,
            parts,
            is_first: false,
        }
    }

    /// Where the host must lead the consumer's connections.
    pub fn relay(&self) -> Relay {
        self.relay.clone()
    }

    /// Plays to the end, or until `stop` gives a reason to end early. All that it finds, and whatever
    /// goes wrong, goes down the line.
    pub async fn play(
        self,
        mut line: Line,
        host: &mut dyn Host,
        stop: impl Future<Output = Finding>,
    ) {
        let (assignment, parts) = (self.assignment, self.parts);
        let (relay, status) = (self.relay, self.status);
        let redactor = Redactor::new(&assignment);
        let (broker, database) = (parts.broker, parts.database);
        let mut supervisor = Supervisor::new(&assignment, host, &relay, &status, broker, database);
        let limit = supervisor.waits().run();
        let (extension, halt) = line.extend();
        let mut player = Player::new(&mut supervisor, &assignment, parts.measures, extension);
        player.is_first = self.is_first;
        let outcome = tokio::select! {
            outcome = player.play() => outcome,
            () = sleep(limit) => {
                let text = "the run was not over within timeouts.run; raise that, or list fewer faults";
                Err(Finding::new(Reason::DeadlineExceeded, text).into())
            }
            finding = halt => Err(finding.into()),
            finding = stop => Err(finding.into()),
        };
        let is_aborted = outcome.is_err();
        if let Err(error) = outcome {
            let mut finding = supervisor.explain(error).await;
            play::add_clues(&supervisor, &mut finding).await;
            let chapter @ Chapter { index, .. } = supervisor.chapter();
            if !chapter.is_lone() && relay.ask(|oracle, _| oracle.first()).is_some() {
                finding.message = format!("messages[{index}]: {}", finding.message);
            }
            finding.message = redactor.message(&finding.message);
            relay.record(Event::Aborted(finding.into()));
        }
        let has_trouble = is_aborted || status.has_logs();
        if !status.has_logs() {
            status.set_logs(&supervisor.replicas.logs().await);
        }
        let history = relay.close();
        drop(supervisor);
        let mut status = status.own_part();
        if has_trouble {
            status.server_logs = redactor.ends(&host.server_logs().await);
        }
        line.tell(Call::Done(Box::new(Finished { status, history })));
    }
}
