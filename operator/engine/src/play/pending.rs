//! The effects that a run has gone on without, so that all of them get their time in one wait.
//!
//! Later scenarios may kill a process that was yet to do the work, or prod one into doing it. So what
//! is still missing in the end is lost only if no effect of the run has come late. If one has, the
//! scenarios are played again, each with a wait of its own.

use anyhow::Result;
use collider_judge::{Event, MessageId, Scenario};
use tokio::time::Instant;

use super::effects::Effects;
use super::player::Player;
use super::supervisor::Supervisor;
use crate::waits::PENDING_POLL;

/// How many of the latest debts are looked at after each scenario.
const WATCHED: usize = 4;

#[derive(Default)]
pub struct PendingEffects {
    /// Whether the scenario that is being played may leave a debt.
    pub may_grow: bool,
    /// Whether an effect has been late, and has come after all.
    pub came_late: bool,
    pub debts: Vec<PendingEffect>,
    /// Those that left a debt or were played beside one, unless they are violated anyway.
    pub scenarios: Vec<Scenario>,
}

#[derive(Clone, Copy)]
pub struct PendingEffect {
    pub message: MessageId,
    /// How many executions it should have had.
    pub due: u32,
    pub deadline: Instant,
}

impl Player<'_, '_> {
    /// After each scenario: goes back as soon as an effect has come late.
    pub(super) async fn review_pending(&mut self) -> Result<()> {
        if !self.effects.pending.debts.is_empty()
            && has_come_late(self.supervisor, &mut self.effects, WATCHED).await?
        {
            self.play_again().await?;
        }
        Ok(())
    }

    /// After the last scenario. The first that left a debt is played once more and waited for with
    /// nothing else going on, and the others' time runs out meanwhile.
    pub(super) async fn settle_pending(&mut self) -> Result<()> {
        let Some(PendingEffect { deadline, .. }) = self.effects.pending.debts.last().copied()
        else {
            return Ok(());
        };
        let witness = self.effects.pending.scenarios.first().cloned();
        if let Some(witness) = witness.filter(|_| !self.effects.loss_confirmed)
            && !has_come_late(self.supervisor, &mut self.effects, usize::MAX).await?
            && self.play_scenario(&witness, false).await?
        {
            self.effects.pending.scenarios.remove(0);
        }
        loop {
            let left = deadline - Instant::now();
            if has_come_late(self.supervisor, &mut self.effects, usize::MAX).await? {
                return self.play_again().await;
            } else if left.is_zero() {
                break;
            }
            self.supervisor.spend(left.min(PENDING_POLL)).await?;
        }
        self.supervisor.check_own_parts().await?;
        self.effects.loss_confirmed = true;
        for PendingEffect { message, .. } in std::mem::take(&mut self.effects.pending).debts {
            self.supervisor.relay.record(Event::Overdue { message });
        }
        Ok(())
    }

    async fn play_again(&mut self) -> Result<()> {
        let debts = std::mem::take(&mut self.effects.pending.debts);
        for scenario in std::mem::take(&mut self.effects.pending.scenarios) {
            self.play_scenario(&scenario, false).await?;
        }
        let mut is_unpaid = false;
        for debt in debts {
            self.effects.give_up_on(debt.message);
            is_unpaid |= self.effects.is_missing(self.supervisor, debt).await?;
        }
        if is_unpaid && !self.effects.loss_confirmed {
            let why = "a settled message had not had its effect when a later scenario struck, and \
                       never had it; that takes two faults, which search tests";
            let why = why.into();
            self.supervisor.relay.record(Event::Skipped { why });
        }
        Ok(())
    }
}

/// Looks at this many of the latest debts.
async fn has_come_late(
    supervisor: &mut Supervisor<'_>,
    effects: &mut Effects,
    count: usize,
) -> Result<bool> {
    let latest = effects.pending.debts.iter().rev().take(count);
    for debt in Vec::from_iter(latest.copied()) {
        let is_paid = !effects.is_missing(supervisor, debt).await?;
        effects.pending.came_late |= is_paid;
    }
    Ok(effects.pending.came_late)
}
