//! Follows the changes of the database and of Redis.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use collider_history::Finding;
use collider_judge::Oracle;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::task::AbortOnDropHandle;

use super::supervisor::Supervisor;
use crate::link::Link;
use crate::redis::{Access, Follower};
use crate::relay::observe;
use crate::waits::CONNECT;

impl Supervisor<'_> {
    /// Follows the database's commits for the rest of the run.
    pub async fn follow_database(&mut self, deadline: Instant) -> Result<()> {
        let changes = timeout_at(deadline, self.database.changes()).await;
        let changes = changes.context("the database does not answer")?;
        let changes = changes.map_err(|error| {
            let error = match error.downcast::<Finding>() {
                Ok(finding) => return finding,
                Err(error) => error,
            };
            let why = format!(
                "the database does not give its changes ({error:#}); check that any database.image \
                 behaves as the official one does, with a user who is a superuser"
            );
            Finding::unseen("", &why)
        })?;
        let task = tokio::spawn(observe(changes, self.relay.clone()));
        self.observer = Some(AbortOnDropHandle::new(task));
        Ok(())
    }

    /// Records the tables that exist by now and whose changes do not show.
    pub async fn record_unlogged(&self) -> Result<()> {
        for table in self.database.unlogged_tables().await? {
            let why = "it is unlogged; make it logged in the test's schema".into();
            self.relay.record_unseen(table, why);
        }
        Ok(())
    }

    /// Returns once the history has every write that has been answered.
    pub async fn catch_up(&mut self) -> Result<()> {
        let observer = self.observer.as_ref();
        if observer.is_some_and(|task| !task.is_finished()) {
            self.database.catch_up().await?;
        }
        self.follow_redis().await;
        for follower in self.followers.values().flatten() {
            let caught_up = timeout(self.waits().broker_call(), follower.catch_up()).await;
            caught_up.context("Redis does not answer")?;
        }
        self.watch(Instant::now()).await
    }

    /// How long the message under test is worked on, if that goes on after its ack.
    pub fn lag(&self) -> Duration {
        self.relay.ask(Oracle::lag)
    }

    /// Gives a settled message with this `lag` time to do all that it does.
    pub async fn rest(&mut self, lag: Duration) -> Result<()> {
        self.wait_for_quiet(lag * 2, || lag.is_zero()).await?;
        self.catch_up().await
    }

    /// Begins to follow each Redis in which the consumer has used a key.
    async fn follow_redis(&mut self) {
        for (link, login) in self.relay.redis_logins() {
            let address = self.relay.address(&link);
            let (Some(name), Some(address), false) = (
                link.companion(),
                address,
                self.followers.contains_key(&link),
            ) else {
                continue;
            };
            let of_broker = self.broker.keys().filter(|_| link == Link::Broker);
            let is_of_queue = None;
            let access = of_broker.unwrap_or(Access { login, is_of_queue });
            let attaching = Follower::attach(name, address, access, self.relay.clone());
            let attached = timeout(CONNECT, attaching).await;
            let attached = attached.unwrap_or(Err(anyhow!("it does not answer")));
            let follower = match attached {
                Ok((follower, held)) => {
                    self.relay.add_redis(name, held);
                    Some(follower)
                }
                Err(error) => {
                    let why = format!(
                        "it does not take Collider as a replica ({error:#}); let the consumer's \
                         user run PSYNC"
                    );
                    self.relay.record_unseen(name.into(), why);
                    None
                }
            };
            self.followers.insert(link, follower);
        }
    }
}
