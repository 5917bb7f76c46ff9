//! The sandbox as one thing that can be waited on.
//!
//! All of a run's decisions are made by one task. Whenever it waits, it also looks after the
//! sandbox: it ends the run if a part has failed, and replaces consumers that have exited. So a
//! scenario never races with a supervisor.

use collider_resources::Reason;
use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Context, Result};
use collider_judge::{Doubt, EffectInfo, Learned, Setup};
use collider_resources::placeholders::identifies;
use collider_resources::sandbox::Brief;
use kube::{Api, Client};
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until, timeout};

use super::counting::Counts;
use super::messages::Sent;
use super::replicas::Replicas;
use super::spares::Spares;
use crate::broker::{self, Broker};
use crate::relay::{Relay, State};
use crate::sandbox::database::Database;
use crate::sandbox::pods::Pods;

/// How often to ask about things that no event announces.
pub const POLL: Duration = Duration::from_millis(20);
/// How long the kubelet may take to report a container's end.
pub const KUBELET_LAG: Duration = Duration::from_secs(5);

pub struct Rig {
    pub relay: Relay,
    pub(super) brief: Brief,
    pub(super) ip: IpAddr,
    pub(super) broker: Box<dyn Broker>,
    pub(super) database: Option<Database>,
    pub(super) pods: Pods,
    pub(super) replicas: Replicas,
    pub(super) spares: Spares,
    pub(super) learned: Learned,
    pub(super) sent: Vec<Sent>,
    pub(super) counts: Counts,
    /// How often the runner has had the broker restarted.
    pub(super) broker_restarts: i32,
    changes: watch::Receiver<()>,
}

impl Rig {
    pub fn new(client: Client, brief: Brief, ip: IpAddr) -> Self {
        let spec = &brief.spec;
        let effects = (spec.effects.iter()).map(|effect| EffectInfo {
            name: effect.name.clone(),
            shared: !identifies(&effect.query),
        });
        let relay = Relay::new(State::new(Setup {
            broker: spec.broker.kind,
            mode: spec.consumer.mode,
            replicas: spec.consumer.replicas,
            effects: effects.collect(),
        }));
        Self {
            changes: relay.subscribe(),
            relay,
            ip,
            broker: broker::for_spec(spec),
            database: None,
            pods: Pods::watch(Api::namespaced(client, &brief.namespace), &brief.run),
            replicas: Replicas::new(spec),
            spares: Spares::default(),
            learned: Learned::default(),
            sent: Vec::new(),
            counts: Counts::default(),
            broker_restarts: 0,
            brief,
        }
    }

    /// Turns the error that stopped a run into its reason. When a connection breaks, the
    /// kubelet's word on the part behind it comes a moment later, and says more.
    pub async fn explain(&mut self, error: anyhow::Error) -> Doubt {
        let error = match error.downcast::<Doubt>() {
            Ok(doubt) => return doubt,
            Err(error) => error,
        };
        let deadline = Instant::now() + KUBELET_LAG;
        while Instant::now() < deadline {
            if let Some(doubt) = self.failed_part() {
                return doubt;
            }
            self.idle(deadline).await;
        }
        Doubt::new(Reason::SandboxFailed, format!("{error:#}"))
    }

    pub(super) fn database(&self) -> Result<&Database> {
        self.database
            .as_ref()
            .context("the database is not connected")
    }

    pub(super) fn scenario_timeout(&self) -> Duration {
        self.brief.spec.timeouts.scenario()
    }

    /// How long an attempt may be silent before it is taken to be over.
    pub(super) fn patience(&self) -> Duration {
        Duration::from_millis(2 * self.learned.work_ms) + Duration::from_secs(1)
    }

    /// How long work went on after the delivery, if an ack does not show that it is over.
    pub(super) fn lag(&self) -> Duration {
        Duration::from_millis(self.learned.work_ms * u64::from(self.learned.works_after_ack()))
    }

    /// Waits for any change, or until `deadline`, and then looks after the sandbox.
    pub(super) async fn pause(&mut self, deadline: Instant) -> Result<()> {
        self.idle(deadline).await;
        if let Some(doubt) = self
            .failed_part()
            .or_else(|| self.relay.read(State::trouble))
        {
            return Err(doubt.into());
        }
        self.tend_replicas().await
    }

    /// Waits until the relay's state meets a condition. False if `limit` passes first.
    pub(super) async fn wait(
        &mut self,
        limit: Duration,
        met: impl Fn(&State) -> bool,
    ) -> Result<bool> {
        let deadline = Instant::now() + limit;
        while !self.relay.read(&met) {
            if Instant::now() >= deadline {
                return Ok(false);
            }
            self.pause(deadline).await?;
        }
        Ok(true)
    }

    /// Lets time pass, where that is itself the point: a fault's duration, an idle watch.
    pub(super) async fn spend(&mut self, time: Duration) -> Result<()> {
        self.wait(time, |_| false).await.map(drop)
    }

    /// Waits until `done`, or until there has been no work on any message for `silence`.
    pub(super) async fn wait_for_quiet(
        &mut self,
        silence: Duration,
        done: impl Fn(&State) -> bool,
    ) -> Result<()> {
        let began = Instant::now();
        // Unknown background traffic may never pause.
        let limit = began + (silence * 2 + self.patience()).min(self.scenario_timeout());
        loop {
            let (over, busy, last) = self
                .relay
                .read(|s| (done(s), s.is_busy(), s.journal.last_traffic()));
            let until = if busy {
                limit
            } else {
                (last.max(began) + silence).min(limit)
            };
            if over || Instant::now() >= until {
                return Ok(());
            }
            self.pause(until).await?;
        }
    }

    /// Bounds a call to the broker, and names the broker if it fails.
    pub(super) async fn ask_broker<T>(&self, call: impl Future<Output = Result<T>>) -> Result<T> {
        let limit = self.scenario_timeout().max(Duration::from_secs(30));
        let answer = timeout(limit, call).await;
        answer
            .context("the broker does not answer")?
            .context("the broker failed")
    }

    async fn idle(&mut self, deadline: Instant) {
        tokio::select! {
            _ = self.changes.changed() => {}
            () = self.pods.changed() => {}
            () = sleep_until(deadline) => {}
        }
    }

    /// A part of the sandbox that has failed by itself. Nothing after that is the consumer's fault.
    fn failed_part(&self) -> Option<Doubt> {
        let brief = &self.brief;
        let servers = [
            (
                "the broker".to_owned(),
                &brief.broker_pod,
                self.broker_restarts,
            ),
            ("the database".to_owned(), &brief.database_pod, 0),
        ];
        let companions = brief
            .companions
            .iter()
            .map(|c| (format!("the companion {}", c.name), &c.pod, 0));
        let server = servers
            .into_iter()
            .chain(companions)
            .find_map(|(part, pod, allowed)| {
                let state = self.pods.state(pod);
                let exit = state
                    .exit
                    .filter(|_| state.restarts >= allowed)
                    .map(|exit| exit.how);
                let restart = (state.restarts > allowed).then(|| "restarted".to_owned());
                Some(format!(
                    "{part} {} during the run",
                    state.removed.or(exit).or(restart)?
                ))
            });
        let consumer = || {
            (self.replicas.live().chain(self.spares.all()))
                .filter(|process| !process.terminating)
                .find_map(|process| {
                    let state = self.pods.state(&process.pod);
                    let sidecar = (state.sidecar_restarts > 0)
                        .then(|| format!("the Toxiproxy sidecar of {} restarted", process.pod));
                    sidecar.or(state
                        .removed
                        .map(|how| format!("the consumer's pod {} {how}", process.pod)))
                })
        };
        server
            .or_else(consumer)
            .map(|text| Doubt::new(Reason::SandboxFailed, text))
    }
}
