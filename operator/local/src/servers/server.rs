//! Keeps one server running, and says so if it fails.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, bail};
use collider_engine::{Link, Redactor};
use futures::future::BoxFuture;
use parking_lot::Mutex;
use tokio::net::TcpStream;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use crate::life::{Life, Runnable};
use crate::port::Port;
use crate::process::Shared;
use crate::waits::{LISTENING, POLL};

type Stages = BoxFuture<'static, Result<Vec<Box<dyn Runnable>>>>;

/// A server that has yet to be started.
pub struct Server {
    /// What to call it: "the broker".
    pub part: String,
    /// Where the relay finds it.
    pub links: Vec<(Link, SocketAddr)>,
    /// Where the engine's own client does, if that is elsewhere.
    pub control: Option<SocketAddr>,
    /// Whether it must be seen to listen before its addresses are given out. Nothing can greet a
    /// companion in its own protocol, and a container engine accepts connections in its place.
    pub probed: bool,
    /// Makes what must run to its end first, and then the server itself.
    pub stages: Stages,
    /// Kept for as long as it may listen.
    pub ports: Vec<Port>,
}

/// A server that is stopped when this is dropped.
pub struct Running {
    part: String,
    links: Vec<(Link, SocketAddr)>,
    control: Option<SocketAddr>,
    state: Arc<State>,
    restarts: mpsc::Sender<oneshot::Sender<()>>,
    _task: AbortOnDropHandle<()>,
}

#[derive(Default)]
struct State {
    listening: OnceLock<()>,
    failure: OnceLock<String>,
    /// Of what was started last.
    life: Mutex<Option<Life>>,
}

impl Server {
    pub fn start(self, shared: &Arc<Shared>, redactor: Redactor) -> Running {
        let (restarts, requests) = mpsc::channel(1);
        let state = Arc::<State>::default();
        let keeping = Keeping {
            shared: shared.clone(),
            redactor,
            state: state.clone(),
            requests,
        };
        Running {
            part: self.part.clone(),
            links: self.links.clone(),
            control: self.control,
            state,
            restarts,
            _task: AbortOnDropHandle::new(tokio::spawn(keeping.run(self))),
        }
    }
}

impl Running {
    pub fn address(&self, link: &Link) -> Option<SocketAddr> {
        self.state.listening.get()?;
        let mut links = self.links.iter();
        links.find_map(|(own, address)| (own == link).then_some(*address))
    }

    /// Where the engine's own client finds it, if it is the broker.
    pub fn broker_control_address(&self) -> Option<SocketAddr> {
        (self.address(&Link::Broker)).map(|usual| self.control.unwrap_or(usual))
    }

    /// Its name, and its last lines.
    pub fn log(&self) -> (String, Vec<String>) {
        let lines = self.state.life.lock().as_ref().map(Life::log);
        let name = self.part.trim_start_matches("the ");
        (name.into(), lines.unwrap_or_default())
    }

    pub fn failure(&self) -> Option<String> {
        self.state.failure.get().cloned()
    }

    /// Returns once it has stopped, and has been started again.
    pub async fn restart(&self) -> Result<()> {
        let (done, restarted) = oneshot::channel();
        let _ = self.restarts.send(done).await;
        restarted
            .await
            .context("the server failed while it was restarted")
    }
}

struct Keeping {
    shared: Arc<Shared>,
    redactor: Redactor,
    state: Arc<State>,
    requests: mpsc::Receiver<oneshot::Sender<()>>,
}

impl Keeping {
    async fn run(mut self, server: Server) {
        let (part, _ports) = (server.part, server.ports);
        let (state, changed) = (self.state.clone(), self.shared.changed.clone());
        let announce = async {
            for (_, address) in server.links.iter().filter(|_| server.probed) {
                while !listens(*address).await {
                    sleep(POLL).await;
                }
            }
            state.listening.get_or_init(|| ());
            changed.send_replace(());
            std::future::pending().await
        };
        let Err(error) = tokio::select! {
            failed = self.serve(server.stages) => failed,
            never = announce => never,
        };
        state.failure.get_or_init(|| format!("{part} {error:#}"));
        changed.send_replace(());
    }

    /// The error is a clause that follows the server's name.
    async fn serve(&mut self, stages: Stages) -> Result<Infallible> {
        let mut stages = stages.await.context("could not be started")?;
        let mut server = stages.pop().context("has no program")?;
        for mut stage in stages {
            let life = self.start(&mut *stage).await?;
            let exit = life.ended().await;
            if exit.code != 0 {
                let output = self.quote(&life);
                bail!(
                    "could not be set up, as its setup program {}{output}",
                    exit.how
                );
            }
        }
        let mut life = self.start(&mut *server).await?;
        loop {
            tokio::select! {
                exit = life.ended() => bail!("{}{}", exit.how, self.quote(&life)),
                Some(done) = self.requests.recv() => {
                    server.terminate().await.context("could not be stopped")?;
                    life.ended().await;
                    life = self.start(&mut *server).await?;
                    let _ = done.send(());
                }
            }
        }
    }

    async fn start(&self, runnable: &mut dyn Runnable) -> Result<Life> {
        let life = self.shared.life();
        *self.state.life.lock() = Some(life.clone());
        (runnable.start(life.clone()).await).context("could not be started")?;
        Ok(life)
    }

    /// A server's last lines are often a stack trace or a crash report, which follows the cause.
    fn quote(&self, life: &Life) -> String {
        let lines = life.log();
        let complains = |line: &&String| {
            let line = line.to_lowercase();
            let words = ["error", "exception", "fatal", "invalid"];
            words.iter().any(|word| line.contains(word))
        };
        let complaints: Vec<_> = lines.iter().filter(complains).take(3).cloned().collect();
        match complaints.is_empty() {
            true => self.redactor.quote_end(&lines),
            false => self.redactor.quote_end(&complaints),
        }
    }
}

/// Whether a connection stays open, or is greeted.
async fn listens(address: SocketAddr) -> bool {
    let Ok(stream) = TcpStream::connect(address).await else {
        return false;
    };
    let peeked = timeout(LISTENING, stream.peek(&mut [0])).await;
    matches!(peeked, Err(_) | Ok(Ok(1..)))
}
