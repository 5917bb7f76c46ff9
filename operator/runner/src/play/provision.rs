//! Brings the sandbox up. All pods start at once; only the consumer's process waits its turn.

use collider_resources::Reason;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use collider_judge::Doubt;
use collider_resources::sandbox::Login;
use collider_wire::opaque::Opaque;
use collider_wire::postgres::Postgres;
use parking_lot::Mutex;
use tokio::net::TcpStream;
use tokio::time::{Instant, timeout};

use super::rig::Rig;
use super::spares::{EARLY_SPARES, MAX_SPARES};
use crate::broker::Endpoint;
use crate::relay::Link;
use crate::sandbox::database::{self, Database};
use crate::sandbox::report::{passwords, quote_end};

const RETRY: Duration = Duration::from_millis(50);
const ATTEMPT: Duration = Duration::from_secs(15);

impl Rig {
    pub(super) async fn provision(&mut self) -> Result<()> {
        let deadline = Instant::now() + self.brief.spec.timeouts.startup();
        // A migration's pod must not find its room taken by spares.
        if self.brief.migrate.is_none() {
            self.spares.foresee(&self.brief.spec, EARLY_SPARES);
        }
        self.tend_replicas().await?;
        self.open_database(deadline).await?;
        for companion in self.brief.companions.clone() {
            let (name, port) = (companion.name, companion.port);
            let part = format!("port {port} of the companion {name}");
            let address = self
                .reach(&part, &companion.pod, deadline, async |_, ip| {
                    Ok(TcpStream::connect((ip, port)).await?.peer_addr()?)
                })
                .await?;
            let dialect = Arc::new(Mutex::new(Opaque::new(&name)));
            self.relay
                .update(|state| state.route(Link::Companion { name, port }, address, dialect));
        }
        let ip = self.connect_broker(deadline).await?;
        let declared = self.ask_broker(self.broker.declare()).await;
        declared.map_err(|error| {
            Doubt::new(
                Reason::TopologyFailed,
                format!("broker.topology: {error:#}"),
            )
        })?;
        let address = SocketAddr::new(ip, self.brief.broker_listen.port());
        self.relay
            .update(|state| state.route(Link::Broker, address, self.broker.dialect()));
        self.migrate(deadline).await?;
        self.spares.foresee(&self.brief.spec, EARLY_SPARES);
        self.replicas.on_hold = false;
        self.await_ready(deadline).await?;
        self.spares.foresee(&self.brief.spec, MAX_SPARES);
        self.restock().await
    }

    pub(super) async fn connect_broker(&mut self, deadline: Instant) -> Result<IpAddr> {
        let pod = self.brief.broker_pod.clone();
        self.reach("the broker", &pod, deadline, async |rig, ip| {
            rig.broker.connect(&rig.broker_endpoint()?).await?;
            Ok(ip)
        })
        .await
    }

    pub(super) fn broker_endpoint(&self) -> Result<Endpoint> {
        let ip = self.pods.state(&self.brief.broker_pod).ip;
        let Login { user, password } = self.brief.broker_login.clone();
        Ok(Endpoint {
            ip: ip.context("the broker's pod has no address")?,
            user,
            password,
        })
    }

    async fn open_database(&mut self, deadline: Instant) -> Result<()> {
        let pod = self.brief.database_pod.clone();
        let (address, database) = self
            .reach("the database", &pod, deadline, async |rig, ip| {
                let address = SocketAddr::new(ip, database::PORT);
                Ok((address, Database::connect(address, &rig.brief).await?))
            })
            .await?;
        for script in &self.brief.init_sql {
            let done = tokio::time::timeout_at(deadline, database.initialize(script)).await;
            done.map_err(|_| {
                let text = format!("{} was still running after timeouts.startup", script.field);
                Doubt::new(Reason::InitSqlFailed, text)
            })??;
        }
        self.database = Some(database);
        let dialect = Arc::new(Mutex::new(Postgres::default()));
        self.relay
            .update(|state| state.route(Link::Database, address, dialect));
        Ok(())
    }

    /// Tries a server until it answers.
    async fn reach<T>(
        &mut self,
        part: &str,
        pod: &str,
        deadline: Instant,
        attempt: impl AsyncFn(&Self, IpAddr) -> Result<T>,
    ) -> Result<T> {
        let mut why = "its pod has no address".to_owned();
        while Instant::now() < deadline {
            if let Some(ip) = self.pods.state(pod).ip {
                match timeout(ATTEMPT, attempt(self, ip)).await {
                    Ok(Ok(reached)) => return Ok(reached),
                    Ok(Err(error)) => why = format!("{error:#}"),
                    Err(_) => why = "it does not answer".to_owned(),
                }
            }
            self.spend(RETRY).await?;
        }
        let text = format!("{part} was not ready within timeouts.startup: {why}");
        Err(Doubt::new(Reason::SandboxNotReady, text).into())
    }

    async fn migrate(&mut self, deadline: Instant) -> Result<()> {
        let Some(template) = self.brief.migrate.clone() else {
            return Ok(());
        };
        let mut process = self.prepare(Some(&template)).await?;
        process.start();
        let failure = loop {
            match self.pods.state(&process.pod).exit {
                Some(exit) if exit.code == 0 => return process.remove(&self.pods).await,
                Some(exit) => break exit.how,
                None if Instant::now() >= deadline => {
                    break "outlasted timeouts.startup".to_owned();
                }
                None => self.pause(deadline).await?,
            }
        };
        let lines = self.pods.consumer_log(&process.pod).await;
        let last = quote_end(&lines, &passwords(&self.brief));
        self.keep_last_words(lines);
        Err(Doubt::new(
            Reason::MigrationFailed,
            format!("consumer.migrate {failure}{last}"),
        )
        .into())
    }
}
