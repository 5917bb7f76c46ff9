//! Waits for the effects that are due: after each scenario, and again before the run ends.

use anyhow::Result;
use collider_history::{Event, History, MessageId};
use collider_judge::{Oracle, Wait};
use tokio::time::{Duration, Instant};

use super::measures::Measures;
use super::supervisor::Supervisor;
use crate::measure::Measure;
use crate::waits::RECOUNT;

#[derive(Default)]
pub struct Effects {
    pub measures: Measures,
    played: Vec<Played>,
    /// Once a message is lost the verdict is clear, and further losses can wait side by side.
    pub loss_confirmed: bool,
    /// Whether the scenario that is being played may leave an effect to be waited for later.
    pub may_defer: bool,
    /// Whether an effect has been late, and has come after all.
    pub came_late: bool,
    /// The scenarios that have left one.
    pub deferred: Vec<Played>,
}

/// The messages of one scenario, or a fault-free one.
#[derive(Clone)]
pub struct Played {
    pub messages: Vec<MessageId>,
    /// When what they lack may be called lost.
    pub deadline: Instant,
    /// False if they were not all settled, so that nothing is due of them.
    is_awaited: bool,
}

impl Effects {
    pub fn new(measures: Vec<Box<dyn Measure>>) -> Self {
        Self {
            measures: Measures::new(measures),
            ..Self::default()
        }
    }

    /// Forgets the message that was under test, for the next of its story.
    pub fn next_chapter(&mut self) {
        self.played.clear();
        self.measures.forget_last_reading();
    }

    /// Counts a message until the oracle says that it is `done`, or `limit` has passed. Returns whether it is.
    pub async fn until(
        &mut self,
        supervisor: &mut Supervisor<'_>,
        message: MessageId,
        limit: Duration,
        done: impl Fn(&Oracle, &History) -> bool,
    ) -> Result<bool> {
        let deadline = Instant::now() + limit;
        loop {
            self.measures.count(supervisor, &[message]).await?;
            let is_done = supervisor.relay.ask(&done);
            if is_done || Instant::now() >= deadline {
                return Ok(is_done);
            }
            supervisor.poll(RECOUNT, deadline).await?;
        }
    }

    /// Whether a message has done all that is due of it, by the time that `limit` has passed.
    pub async fn completes(
        &mut self,
        supervisor: &mut Supervisor<'_>,
        message: MessageId,
        limit: Duration,
    ) -> Result<bool> {
        let is_complete = |oracle: &Oracle, history: &History| oracle.is_complete(history, message);
        self.until(supervisor, message, limit, is_complete).await
    }

    /// Counts the messages of one scenario, and says what they may yet do.
    pub async fn look(
        &mut self,
        supervisor: &mut Supervisor<'_>,
        messages: &[MessageId],
    ) -> Result<Wait> {
        self.measures.count(supervisor, messages).await?;
        Ok(wait_for(supervisor, messages))
    }

    /// The same. With `patient`, an effect that is due gets time to arrive.
    pub async fn count(
        &mut self,
        supervisor: &mut Supervisor<'_>,
        messages: &[MessageId],
        patient: bool,
    ) -> Result<Wait> {
        let (waits, began) = (supervisor.waits(), Instant::now());
        let played = Played {
            messages: messages.to_vec(),
            deadline: began + waits.scenario,
            is_awaited: patient,
        };
        self.played.push(played.clone());
        let (true, Some(&message)) = (patient, messages.first()) else {
            self.measures.count(supervisor, messages).await?;
            return Ok(Wait::Nothing);
        };
        let (mut grace, mut was_late) = (None, false);
        loop {
            let wait = self.look(supervisor, messages).await?;
            self.came_late |= was_late && !wait.is_for_loss();
            if matches!(wait, Wait::Nothing | Wait::Reversal) {
                return Ok(wait);
            }
            let grace = *grace
                .get_or_insert_with(|| waits.grace(supervisor.lag(), self.deferred.is_empty()));
            was_late |= wait.is_for_loss() && began.elapsed() >= grace;
            // A shared effect cannot be counted again later, so its loss must be sure at once.
            let defers = wait == Wait::Named && self.may_defer && !self.came_late;
            let is_first_loss = wait.is_for_loss() && !defers && !self.loss_confirmed;
            let time = match (defers, is_first_loss) {
                (true, _) => grace,
                (_, true) => waits.scenario,
                _ => waits.patience().max(grace),
            };
            let deadline = played.deadline.min(began + time);
            if Instant::now() < deadline {
                if is_first_loss && began.elapsed() >= waits.patience() {
                    let text = "An effect is missing. Waiting up to timeouts.scenario for it.";
                    supervisor.status.set_wait(text);
                }
                supervisor.poll(RECOUNT, deadline).await?;
                continue;
            }
            if defers {
                self.deferred.push(played);
                supervisor.relay.record(Event::Deferred { message });
            } else if is_first_loss {
                self.give_up(supervisor, &[played]).await?;
            }
            return Ok(wait);
        }
    }

    /// Records that these have had all their time, in vain.
    pub async fn give_up(
        &mut self,
        supervisor: &mut Supervisor<'_>,
        overdue: &[Played],
    ) -> Result<()> {
        supervisor.check_own_parts().await?;
        self.loss_confirmed = true;
        for &message in overdue.iter().filter_map(|one| one.messages.first()) {
            supervisor.relay.record(Event::Overdue { message });
        }
        Ok(())
    }

    /// Counts every scenario's messages again.
    pub async fn recount(&mut self, supervisor: &mut Supervisor<'_>) -> Result<()> {
        let messages = Vec::from_iter(self.played.iter().flat_map(|one| one.messages.clone()));
        self.measures.count(supervisor, &messages).await
    }

    /// Gives each missing effect the rest of its time.
    pub async fn await_missing(&mut self, supervisor: &mut Supervisor<'_>) -> Result<()> {
        self.recount(supervisor).await?;
        // A slow poller may only now have shown that its work is due.
        let least = match self.loss_confirmed {
            true => Instant::now(),
            false => Instant::now() + supervisor.waits().scenario,
        };
        let mut overdue = Vec::new();
        for played in self.played.clone().into_iter().filter(|one| one.is_awaited) {
            let mut wait = wait_for(supervisor, &played.messages);
            while wait.is_for_loss() && Instant::now() < played.deadline.max(least) {
                supervisor.spend(RECOUNT).await?;
                wait = self.look(supervisor, &played.messages).await?;
            }
            overdue.extend(wait.is_for_loss().then_some(played));
        }
        match overdue.is_empty() {
            true => Ok(()),
            false => self.give_up(supervisor, &overdue).await,
        }
    }
}

/// What the messages of one scenario may yet do, as of their last count.
fn wait_for(supervisor: &Supervisor<'_>, messages: &[MessageId]) -> Wait {
    let wait = |first: &MessageId| {
        supervisor
            .relay
            .ask(|oracle, history| oracle.wait(history, *first))
    };
    messages.first().map_or(Wait::Nothing, wait)
}
