//! Learning, and the references that a chapter's stories are compared with.

use anyhow::Result;
use collider_api::Reason;
use collider_history::{Finding, Order, Sequel};
use collider_judge::{has_second_path, judge_references};

use super::Player;
use crate::play::interpreter::play_reference;
use crate::play::learning::learn_steps;

impl Player<'_, '_> {
    /// A lone message may create what the next one of its entity updates. That path then gets a chapter too.
    /// The references that show it share learning's change of processes.
    pub(super) async fn learn(&mut self) -> Result<()> {
        let mut learner = learn_steps(&mut self.sandbox()).await?;
        let (relay, chapter) = (self.supervisor.relay.clone(), self.supervisor.chapter());
        let may_have_one =
            chapter.last == 0 && chapter.has_entity && chapter.sequel != Sequel::Alike;
        let mut has_one = may_have_one && self.planner.names_second_path();
        let looks = may_have_one
            && !has_one
            && relay.ask(|_, history| self.planner.wants_second_path(&history.setup));
        if looks {
            self.chapter.references.insert(Order::InOrder);
            require_settled(play_reference(self.sandbox(), 0, Order::InOrder).await?)?;
            let patience = self.supervisor.waits().patience();
            self.supervisor.await_silence(patience).await?;
            self.effects.recount(self.supervisor).await?;
        }
        learner.on_new_processes(&mut self.sandbox()).await?;
        if looks {
            require_settled(play_reference(self.sandbox(), 1, Order::InOrder).await?)?;
            self.check_references()?;
            has_one = relay.ask(|_, history| has_second_path(history));
        }
        if has_one {
            relay.add_second_path();
        }
        Ok(())
    }

    /// Plays the references of a story, unless they have been.
    pub(super) async fn require_references(&mut self, order: Order) -> Result<()> {
        if order != Order::Singly && self.chapter.references.insert(order) {
            require_settled(self.play_references(order).await?)?;
            self.check_references()?;
        }
        Ok(())
    }

    pub(super) fn check_references(&self) -> Result<(), Finding> {
        let found =
            (self.supervisor.relay).ask(|oracle, history| judge_references(history, oracle));
        found.map_or(Ok(()), Err)
    }

    /// The second time is by new processes in the other lane, so that whatever a row says of
    /// either differs, and is not taken for a part of the state. Returns whether both were settled.
    pub(super) async fn play_references(&mut self, order: Order) -> Result<bool> {
        self.supervisor.relay.end_standby();
        if !play_reference(self.sandbox(), 0, order).await? {
            return Ok(false);
        }
        self.start_afresh().await?;
        play_reference(self.sandbox(), 1, order).await
    }
}

fn require_settled(is_settled: bool) -> Result<(), Finding> {
    let text = "several messages of one entity were sent with no fault, and were not all settled; if an \
                entity never has a second such message, set `skip: [Replay, Race]`";
    (is_settled.then_some(())).ok_or_else(|| Finding::new(Reason::NotSettled, text))
}
