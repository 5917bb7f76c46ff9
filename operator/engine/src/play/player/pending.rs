//! The effects that a run has gone on without, so that all of them get their time in one wait.
//!
//! Later scenarios may kill a process that was yet to do the work, or prod one into doing it. So if
//! any effect comes late, the scenarios are played again, each with a wait of its own. What is still
//! missing in the end is lost either way.

use anyhow::Result;
use tokio::time::Instant;

use super::Player;
use crate::waits::PENDING_POLL;

/// How many of the latest are looked at after each scenario.
const WATCHED: usize = 4;

impl Player<'_, '_> {
    /// After each scenario: goes back as soon as an effect has come late.
    pub(super) async fn review_pending(&mut self) -> Result<()> {
        if !self.effects.deferred.is_empty() && self.has_come_late(WATCHED).await? {
            self.play_again().await?;
        }
        Ok(())
    }

    /// After the last scenario. The first that left an effect is played once more and waited for with
    /// nothing else going on, and the others' time runs out meanwhile.
    pub(super) async fn settle_pending(&mut self) -> Result<()> {
        let Some(deadline) = self.effects.deferred.last().map(|last| last.deadline) else {
            return Ok(());
        };
        let witness = self.unsure.first().cloned();
        if let Some(witness) = witness.filter(|_| !self.effects.loss_confirmed)
            && !self.has_come_late(usize::MAX).await?
            && self.play_scenario(&witness, false).await?
        {
            self.unsure.remove(0);
        }
        loop {
            let left = deadline - Instant::now();
            if self.has_come_late(usize::MAX).await? {
                return self.play_again().await;
            } else if left.is_zero() {
                break;
            }
            self.supervisor.spend(left.min(PENDING_POLL)).await?;
        }
        self.unsure.clear();
        let overdue = std::mem::take(&mut self.effects.deferred);
        self.effects.give_up(self.supervisor, &overdue).await
    }

    async fn play_again(&mut self) -> Result<()> {
        self.effects.deferred.clear();
        for scenario in std::mem::take(&mut self.unsure) {
            self.play_scenario(&scenario, false).await?;
        }
        Ok(())
    }

    /// Looks at this many of the latest.
    async fn has_come_late(&mut self, count: usize) -> Result<bool> {
        let latest = self.effects.deferred.iter().rev().take(count);
        for played in Vec::from_iter(latest.cloned()) {
            let wait = self.effects.look(self.supervisor, &played.messages).await?;
            self.effects.came_late |= !wait.is_for_loss();
        }
        Ok(self.effects.came_late)
    }
}
