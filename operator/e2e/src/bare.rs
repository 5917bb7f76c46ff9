//! Servers as plain programs, started without Collider.

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use tokio::net::TcpStream;
use tokio::process::Command;
use tokio::time::sleep;

use crate::{Footprint, until};

const LIMIT: Duration = Duration::from_secs(300);
const POLL_PAUSE: Duration = Duration::from_millis(10);

// Each script runs in an empty folder. It gets the clients' port as $1, and two spare ones.

/// PostgreSQL refuses root, so a user namespace gives root another name.
pub const POSTGRES: &str = r#"nobody='unshare --user --map-user=65534 --map-group=65534'
$nobody initdb --no-sync --auth=trust --username=postgres --locale=C --encoding=UTF8 data
exec $nobody postgres -D data -p $1 -h 127.0.0.1 -k '' -c fsync=off -c shared_buffers=32MB \
    -c dynamic_shared_memory_type=mmap"#;

/// With the login `guest`.
pub const RABBITMQ: &str = r#"echo "listeners.tcp.1 = 127.0.0.1:$1" >rabbitmq.conf
echo '[].' >plugins
export HOME=$PWD RABBITMQ_CONFIG_FILE=$PWD/rabbitmq.conf RABBITMQ_ENABLED_PLUGINS_FILE=$PWD/plugins \
    RABBITMQ_MNESIA_BASE=$PWD/data RABBITMQ_LOG_BASE=$PWD RABBITMQ_NODENAME=rabbit@localhost \
    RABBITMQ_DIST_PORT=$2 ERL_EPMD_PORT=$3 ERL_EPMD_ADDRESS=127.0.0.1 ERL_MAX_PORTS=4096 \
    RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS='+S 2:2 +sbwt none +sbwtdcpu none +sbwtdio none -kernel inet_dist_use_interface {127,0,0,1}'
exec rabbitmq-server"#;

/// With JetStream.
pub const NATS: &str = "exec nats-server -js -sd data -a 127.0.0.1 -p $1";

/// A broker that is its own controller, on the second port.
pub const KAFKA: &str = r#"cat >server.properties <<END
node.id=1
process.roles=broker,controller
listeners=PLAINTEXT://127.0.0.1:$1,CONTROLLER://127.0.0.1:$2
controller.listener.names=CONTROLLER
controller.quorum.voters=1@127.0.0.1:$2
log.dirs=$PWD/data
log.cleaner.dedupe.buffer.size=4194304
END
export KAFKA_HEAP_OPTS='-Xms128m -Xmx384m' \
    KAFKA_JVM_PERFORMANCE_OPTS='-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData'
kafka-storage.sh format --cluster-id Y29sbGlkZXItYmVuY2gtaQ --config server.properties
exec kafka-server-start.sh server.properties"#;

/// One server, which has a folder and ports of its own.
pub struct Server {
    folder: PathBuf,
    /// The clients' port, and the spare ones.
    pub ports: [u16; 3],
}

impl Server {
    /// `folder` is an empty one that nothing else uses.
    pub fn new(folder: &Path) -> Result<Self> {
        let [a, b, c] = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0"));
        let port = |listener: &TcpListener| listener.local_addr().map(|address| address.port());
        Ok(Self {
            folder: folder.to_owned(),
            ports: [port(&a?)?, port(&b?)?, port(&c?)?],
        })
    }

    /// Runs a script until its server answers on the first port, and leaves the server running.
    pub async fn start(
        &self,
        script: &str,
        answers: impl AsyncFn(u16) -> Result<()>,
    ) -> Result<()> {
        let (port, path) = (self.ports[0], self.folder.join("log"));
        let log = std::fs::File::create(&path)?;
        let mut child = Command::new("sh")
            .args(["-ec", script, "server"])
            .args(self.ports.iter().map(u16::to_string))
            .current_dir(&self.folder)
            .envs(Footprint::new(self.folder.clone()).variables())
            .stdin(std::process::Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log)
            .spawn()?;
        let ready = async {
            // A client is asked only once the port is open, as it would back off after a refusal.
            while TcpStream::connect(("127.0.0.1", port)).await.is_err()
                || answers(port).await.is_err()
            {
                sleep(POLL_PAUSE).await;
            }
        };
        tokio::select! {
            ready = tokio::time::timeout(LIMIT, ready) => ready.context("a server does not answer"),
            exit = child.wait() => bail!("a server ended with {}:\n{}", exit?, std::fs::read_to_string(path)?),
        }
    }

    /// Kills all that the script has started.
    pub async fn stop(&self) -> Result<()> {
        let footprint = Footprint::new(self.folder.clone());
        until(LIMIT, async || {
            footprint.kill().await?;
            ensure!(footprint.processes()?.is_empty(), "a server does not stop");
            Ok(())
        })
        .await
    }
}
