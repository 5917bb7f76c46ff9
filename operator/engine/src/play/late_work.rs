//! Gives work that follows a scenario's end time to show, before its process is gone.

use std::time::Duration;

use anyhow::Result;
use collider_api::FaultKind;
use collider_history::Awaited;
use tokio::time::Instant;

use super::supervisor::Supervisor;

/// Until when the scenarios so far must be watched. Later scenarios fill most of that time.
#[derive(Default)]
pub struct LateWork {
    /// For the last scenario, whatever it showed.
    any: Option<Instant>,
    /// For attempts that broke off with no reason, and the kinds of their faults.
    loose: Option<Instant>,
    loose_kinds: Vec<FaultKind>,
    /// Kinds whose loose ends have been watched to the end, and led to nothing new.
    harmless: Vec<FaultKind>,
    /// After a violation, a late effect can add little.
    is_violated: bool,
}

impl LateWork {
    /// Takes the scenario that has just ended into account.
    pub fn note(&mut self, supervisor: &Supervisor<'_>, kind: FaultKind, is_violated: bool) {
        let waits = supervisor.waits();
        self.is_violated |= is_violated;
        self.any = Some(Instant::now() + waits.patience());
        if !self.harmless.contains(&kind)
            && supervisor.relay.playing(|playing| playing.has_loose_end()) == Some(true)
        {
            self.loose = Some(Instant::now() + waits.long_silence());
            self.loose_kinds.push(kind);
        }
    }

    /// Waits for the loose ends, before a process is killed.
    pub async fn spare(&mut self, supervisor: &mut Supervisor<'_>) -> Result<()> {
        let until = self.loose.take();
        self.harmless.append(&mut self.loose_kinds);
        self.watch(supervisor, until).await
    }

    /// Before the final count.
    pub async fn await_all(&mut self, supervisor: &mut Supervisor<'_>) -> Result<()> {
        self.watch(supervisor, self.any.max(self.loose)).await
    }

    async fn watch(&self, supervisor: &mut Supervisor<'_>, until: Option<Instant>) -> Result<()> {
        let left = until.map_or(Duration::ZERO, |until| until - Instant::now());
        if !self.is_violated && !left.is_zero() {
            supervisor.spend(left).await?;
            supervisor.stop_awaiting(Awaited::LateWork);
        }
        Ok(())
    }
}
