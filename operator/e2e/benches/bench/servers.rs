//! A database and a broker as plain programs, started without Collider.

use std::net::TcpListener;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use collider_api::BrokerKind;
use collider_e2e::{Footprint, until};
use rdkafka::producer::{BaseProducer, Producer};
use tokio::net::TcpStream;
use tokio::process::Command;
use tokio::time::sleep;

use crate::runs::LIMIT;

const POLL_PAUSE: Duration = Duration::from_millis(10);

// Each script runs in an empty folder. It gets the clients' port as $1, and two spare ones.

/// PostgreSQL refuses root, so a user namespace gives root another name.
const POSTGRES: &str = r#"nobody='unshare --user --map-user=65534 --map-group=65534'
$nobody initdb --no-sync --auth=trust --username=postgres --locale=C --encoding=UTF8 data
exec $nobody postgres -D data -p $1 -h 127.0.0.1 -k '' -c fsync=off -c shared_buffers=32MB \
    -c dynamic_shared_memory_type=mmap"#;

const RABBITMQ: &str = r#"echo "listeners.tcp.1 = 127.0.0.1:$1" >rabbitmq.conf
echo '[].' >plugins
export HOME=$PWD RABBITMQ_CONFIG_FILE=$PWD/rabbitmq.conf RABBITMQ_ENABLED_PLUGINS_FILE=$PWD/plugins \
    RABBITMQ_MNESIA_BASE=$PWD/data RABBITMQ_LOG_BASE=$PWD RABBITMQ_NODENAME=rabbit@localhost \
    RABBITMQ_DIST_PORT=$2 ERL_EPMD_PORT=$3 ERL_EPMD_ADDRESS=127.0.0.1 ERL_MAX_PORTS=4096 \
    RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS='+S 2:2 +sbwt none +sbwtdcpu none +sbwtdio none -kernel inet_dist_use_interface {127,0,0,1}'
exec rabbitmq-server"#;

const NATS: &str = "exec nats-server -js -sd data -a 127.0.0.1 -p $1";

const KAFKA: &str = r#"cat >server.properties <<END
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

/// Starts both servers at once in an empty folder, and tells how long it was until both answered.
pub async fn start(broker: BrokerKind, folder: &Path) -> Result<Duration> {
    let footprint = Footprint::new(folder.to_owned());
    let ports = free_ports()?;
    let script = match broker {
        BrokerKind::RabbitMq => RABBITMQ,
        BrokerKind::Nats => NATS,
        BrokerKind::Kafka => KAFKA,
        BrokerKind::Sqs => anyhow::bail!("SQS has no baseline"),
    };
    let began = Instant::now();
    let (database_folder, broker_folder) = (folder.join("database"), folder.join("broker"));
    let answered = tokio::try_join!(
        serve(
            POSTGRES,
            &database_folder,
            &ports[..1],
            &footprint,
            database_answers
        ),
        serve(
            script,
            &broker_folder,
            &ports[1..],
            &footprint,
            async |port| broker_answers(broker, port).await
        ),
    );
    let took = began.elapsed();
    until(LIMIT, async || {
        footprint.kill().await?;
        ensure!(footprint.processes()?.is_empty(), "the servers do not stop");
        Ok(())
    })
    .await?;
    answered.map(|_| took)
}

fn free_ports() -> Result<Vec<u16>> {
    let held = [(); 4].map(|()| TcpListener::bind("127.0.0.1:0"));
    let held = held.into_iter().collect::<Result<Vec<_>, _>>()?;
    held.iter()
        .map(|listener| Ok(listener.local_addr()?.port()))
        .collect()
}

/// Runs a script until its server answers on the first port, and leaves the server running.
async fn serve(
    script: &str,
    folder: &Path,
    ports: &[u16],
    footprint: &Footprint,
    answers: impl AsyncFn(u16) -> Result<()>,
) -> Result<()> {
    std::fs::create_dir(folder)?;
    let log = std::fs::File::create(folder.join("log"))?;
    let mut child = Command::new("sh")
        .args(["-ec", script, "server"])
        .args(ports.iter().map(u16::to_string))
        .current_dir(folder)
        .envs(footprint.variables())
        .stdin(std::process::Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log)
        .spawn()?;
    let ready = async {
        // A client is asked only once the port is open, as it would back off after a refusal.
        while TcpStream::connect(("127.0.0.1", ports[0])).await.is_err()
            || answers(ports[0]).await.is_err()
        {
            sleep(POLL_PAUSE).await;
        }
    };
    tokio::select! {
        ready = tokio::time::timeout(LIMIT, ready) => ready.context("a server does not answer"),
        exit = child.wait() => bail!("a server ended with {}:\n{}", exit?, std::fs::read_to_string(folder.join("log"))?),
    }
}

async fn database_answers(port: u16) -> Result<()> {
    let url = format!("postgresql://postgres@127.0.0.1:{port}/postgres");
    Ok(tokio_postgres::connect(&url, tokio_postgres::NoTls)
        .await
        .map(drop)?)
}

async fn broker_answers(broker: BrokerKind, port: u16) -> Result<()> {
    let address = format!("127.0.0.1:{port}");
    match broker {
        BrokerKind::RabbitMq => {
            let url = format!("amqp://guest:guest@{address}/%2F");
            let connection = lapin::Connection::connect(&url, Default::default()).await?;
            connection.close(200, "".into()).await?;
        }
        BrokerKind::Nats => async_nats::connect(address).await?.flush().await?,
        BrokerKind::Sqs => anyhow::bail!("SQS has no baseline"),
        BrokerKind::Kafka => {
            let mut config = rdkafka::ClientConfig::new();
            let client: BaseProducer = config.set("bootstrap.servers", address).create()?;
            let brokers = move || {
                client
                    .client()
                    .fetch_metadata(None, LIMIT)
                    .map(|all| all.brokers().len())
            };
            ensure!(
                tokio::task::spawn_blocking(brokers).await?? > 0,
                "Kafka lists no broker"
            );
        }
    }
    Ok(())
}
