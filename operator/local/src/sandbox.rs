//! Starts the parts of a run on this machine, and plays it on them.

use std::future::pending;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use collider_api::server::TOXIPROXY;
use collider_api::{PullPolicy, RunStatus};
use collider_engine::{Finished, Host, Link, Redactor, Relay, Run, Strategy};
use collider_history::Finding;
use futures::FutureExt;
use tokio::sync::watch;
use uuid::Uuid;

use crate::containers::Yard;
use crate::host::LocalHost;
use crate::janitor::Janitor;
use crate::parts::Parts;
use crate::plan::{Consumer, Plan};
use crate::process::Shared;
use crate::replica::{Direct, Form, Images};
use crate::sealing::{NO_GUARD, Sealing};
use crate::servers::{self, Running, Server, image_of};
use crate::shards::Shards;
use crate::spares;

/// All that one local run needs has been found. [`Sandbox::close`] waits until it is gone again.
pub struct Sandbox {
    plan: Plan,
    experiment: String,
    name: String,
    parts: Parts,
    sealing: Sealing,
    shared: Arc<Shared>,
    janitor: Janitor,
    shards: Shards,
}

/// The servers and the replicas of a run that is over. Dropping this stops them.
pub struct Remains {
    /// `BROKER_URL` and `DATABASE_URL`, as they lead straight to the servers.
    pub urls: Vec<(&'static str, String)>,
    _host: LocalHost,
}

impl Sandbox {
    /// Fails, with the remedy, if something is missing from this machine.
    pub async fn open(experiment: &str, plan: Plan) -> Result<Self> {
        let parts = Parts::find(&plan).await?;
        let unique = Uuid::new_v4().simple().to_string();
        let name = format!("{experiment}-local-{}", &unique[..8]);
        let folder =
            std::path::absolute(std::env::temp_dir().join(format!("collider-{}", &unique[..12])))?;
        let (janitor, shared) = Janitor::start(&name, folder)?;
        let mut sandbox = Self {
            plan,
            experiment: experiment.into(),
            name,
            parts,
            sealing: Sealing::None,
            shared: Arc::new(shared),
            janitor,
            shards: Shards::default(),
        };
        let sealing = match sandbox.plan.consumer {
            _ if !sandbox.plan.is_sealed => Ok(Sealing::None),
            Consumer::Command(_) => Sealing::for_command(&sandbox.shared).await,
            Consumer::Image(_) if cfg!(target_os = "linux") => Ok(Sealing::Network),
            Consumer::Image(_) => Err(anyhow!(
                "only Linux can keep a container's traffic inside the run; {NO_GUARD}"
            )),
        };
        match sealing {
            Ok(sealing) => sandbox.sealing = sealing,
            Err(error) => return sandbox.close().await.and(Err(error)),
        }
        Ok(sandbox)
    }

    /// The run's name, which its containers' label has too.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The status as it grows, and the run that makes it grow. Dropping that stops all processes.
    /// `tell` gets what the user should know and no status shows.
    /// `stop` ends the run early, with a verdict on what has been played.
    pub fn play(
        &self,
        tell: impl Fn(&str),
        stop: impl Future<Output = Finding> + Clone,
    ) -> (
        watch::Receiver<RunStatus>,
        impl Future<Output = Result<(Finished, Remains)>>,
    ) {
        let mut run = Run::new(self.plan.assignment.clone()).searching(strategy());
        let progress = run.progress();
        let playing = async move {
            let mut host = tokio::select! {
                host = self.host(run.relay(), &tell) => host?,
                finding = stop.clone() => return Err(finding.into()),
            };
            // The first has pulled the images by the time that the others need them.
            let start = |line| self.shards.start(&self.experiment, &self.plan, line);
            run.take_lines().into_iter().for_each(start);
            let lines = run.spare_lines(self.spares());
            let adding = spares::add(lines, run.progress(), self.plan.spec(), start);
            let finished = tokio::select! {
                finished = run.play(&mut host, stop) => finished,
                never = adding.then(|()| pending()) => never,
            };
            Ok((finished, self.remains(host)))
        };
        (progress, playing)
    }

    /// Whether the run may have more processes of the consumer than it was asked for. A consumer of one replica may be
    /// unable to run twice, and processes that are not sealed may meet outside the run.
    fn may_run_more(&self) -> bool {
        let spec = self.plan.spec();
        spec.parallelism != Some(1) && spec.consumer.replicas > 1 && self.plan.is_sealed
    }

    /// How many sandboxes the run may add by itself.
    fn spares(&self) -> usize {
        match self.plan.spec().parallelism.is_none() && self.may_run_more() {
            true => spares::most(),
            false => 0,
        }
    }

    /// Starts the servers.
    pub(crate) async fn host(&self, relay: Relay, tell: &impl Fn(&str)) -> Result<LocalHost> {
        let plan = self.plan.clone();
        relay.set_record_limit(plan.record_limit.clone());
        if !plan.is_sealed {
            relay.unseal();
        }
        if self.sealing == Sealing::Guard {
            tell(
                "note: this machine allows no user namespaces, so the replicas share its network \
                 and its host name; Collider still keeps their traffic inside the run",
            );
        }
        let form: Arc<dyn Form> = match &self.plan.consumer {
            Consumer::Image(image) if !plan.is_sealed => Arc::new(Images {
                plan,
                image: image.clone(),
                relay,
                yard: self.yard()?,
            }),
            _ => Arc::new(Direct {
                plan,
                run: self.name.clone(),
                relay,
                shared: self.shared.clone(),
                sealing: self.sealing,
                toxiproxy: self.parts.toxiproxy.clone(),
                yard: self.yard().ok(),
            }),
        };
        let started = async {
            let image_id = self.fetch_images(tell).await?;
            Ok((self.start_servers()?, image_id))
        };
        Ok(LocalHost::new(
            &self.shared,
            form,
            self.may_run_more(),
            started.await,
        ))
    }

    fn remains(&self, host: LocalHost) -> Remains {
        let (spec, logins) = (self.plan.spec(), &self.plan.assignment.logins);
        // Only the relay has TLS.
        let mut clear = spec.clone();
        (clear.broker.tls, clear.database.tls) = (false, false);
        let all = (host.address(&Link::Database))
            .map(|database| logins.variables(&clear, host.broker_control_address(), database));
        let all = all.into_iter().flatten();
        Remains {
            urls: all
                .filter(|(name, _)| name.ends_with("_URL") && !name.starts_with("AWS_"))
                .collect(),
            _host: host,
        }
    }

    /// Returns once no process, container or file of the run is left.
    pub async fn close(self) -> Result<()> {
        self.shared.leave();
        let (own, others) = tokio::join!(self.janitor.finish(), self.shards.finish());
        own.and(others)
    }

    fn yard(&self) -> Result<Yard> {
        Ok(Yard {
            engine: (self.parts.engine.clone()).context("there is no container engine")?,
            shared: self.shared.clone(),
            run: self.name.clone(),
        })
    }

    /// Pulls those that the engine lacks, and returns the digest of the consumer's.
    async fn fetch_images(&self, tell: &impl Fn(&str)) -> Result<Option<String>> {
        let (spec, parts) = (self.plan.spec(), &self.parts);
        let Some(engine) = &parts.engine else {
            return Ok(None);
        };
        let fetch = async |image: &str, policy| match (engine.image_id(image).await?, policy) {
            (None, Some(PullPolicy::Never)) => {
                bail!("the engine has no image {image}, and consumer.imagePullPolicy is Never")
            }
            (None, _) | (_, Some(PullPolicy::Always)) => {
                tell(&format!("Pulling {image}."));
                engine.pull(image).await?;
                engine.image_id(image).await
            }
            (id, _) => Ok(id),
        };
        let mut image_id = None;
        if let Consumer::Image(image) = &self.plan.consumer {
            image_id = fetch(image, spec.consumer.image_pull_policy).await?;
            if !self.plan.is_sealed || (self.plan.has_toxics() && parts.toxiproxy.is_none()) {
                fetch(TOXIPROXY.image, None).await?;
            }
        }
        if parts.broker.is_none() && spec.broker.kind.is_dialled() {
            fetch(
                image_of(spec.broker.kind.server(), &spec.broker.image),
                None,
            )
            .await?;
        }
        if parts.database.is_none() {
            fetch(
                image_of(spec.database.kind.server(), &spec.database.image),
                None,
            )
            .await?;
        }
        for (companion, found) in spec.companions.iter().zip(&parts.companions) {
            if found.is_none() {
                fetch(&companion.image, None).await?;
            }
        }
        Ok(image_id)
    }

    fn start_servers(&self) -> Result<Vec<Running>> {
        let (plan, shared) = (&self.plan, &self.shared);
        let mut all = Vec::from_iter(match &self.parts.broker {
            Some(found) => Some(servers::broker_program(plan, found, shared)?),
            None if !plan.spec().broker.kind.is_dialled() => None,
            None => Some(servers::broker_container(plan, &self.yard()?)?),
        });
        all.push(match &self.parts.database {
            Some(found) => servers::database_program(plan, found, shared)?,
            None => servers::database_container(plan, &self.yard()?)?,
        });
        let companions = plan.spec().companions.iter().zip(&plan.companions);
        for ((companion, blueprint), found) in companions.zip(&self.parts.companions) {
            all.push(match found {
                Some(found) => servers::redis_program(companion, &blueprint.args, found, shared)?,
                None => servers::companion(companion, blueprint, &self.yard()?, plan.is_sealed)?,
            });
        }
        let redactor = Redactor::new(&plan.assignment);
        let start = |server: Server| server.start(shared, redactor.clone());
        Ok(all.into_iter().map(start).collect())
    }
}

/// Tests and benchmarks choose a baseline with `COLLIDER_TEST_SEARCH`: `full`, or a seed.
fn strategy() -> Strategy {
    match std::env::var("COLLIDER_TEST_SEARCH").as_deref() {
        Ok("full") => Strategy::Full,
        Ok(seed) => seed.parse().map_or(Strategy::Pruned, Strategy::Random),
        Err(_) => Strategy::Pruned,
    }
}
