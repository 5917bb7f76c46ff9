//! Brings the sandbox up. All servers start at once; only the consumer waits its turn.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use anyhow::{Context, Result};
use collider_api::sandbox::{InitScript, ScriptSource};
use collider_api::{Message, Reason};
use collider_history::{Event, Finding};
use collider_wire::opaque::Opaque;
use parking_lot::Mutex;
use tokio::net::TcpStream;
use tokio::time::{Instant, timeout, timeout_at};

use super::destination::await_first_ready;
use super::supervisor::Supervisor;
use crate::assignment::Assignment;
use crate::database::Database;
use crate::encode::with_schemas;
use crate::host::Program;
use crate::link::Link;
use crate::sql::{self, SqlFile};
use crate::waits::{CONNECT, SERVER_POLL};

/// Returns once every replica is ready for a message, with the story as it is to be sent.
pub async fn provision(
    supervisor: &mut Supervisor<'_>,
    assignment: &Assignment,
) -> Result<Vec<Message>> {
    let spec = &assignment.spec;
    let deadline = Instant::now() + supervisor.waits().startup;
    let migrates = !spec.consumer.migrate.is_empty();
    // A migration must not find its room taken by processes that are prepared for later.
    if !migrates {
        supervisor.replicas.foresee(spec);
    }
    supervisor.replicas.tend().await?;

    let database = supervisor.database.clone();
    let connect = async |address| database.connect(address).await;
    let address = reach(supervisor, &Link::Database, deadline, connect).await?;
    for script in &assignment.init_sql {
        initialize(&*database, script, deadline).await?;
    }
    supervisor
        .relay
        .route(Link::Database, address, database.dialect());

    for stub in &spec.stubs {
        supervisor
            .relay
            .add_stub(with_schemas(stub.clone(), spec.story()));
    }
    for companion in &spec.companions {
        for &port in &companion.ports {
            let name = companion.name.clone();
            let dialect = Arc::new(Mutex::new(Opaque::new(&name)));
            let link = Link::Companion { name, port };
            let connect = async |address| Ok(TcpStream::connect(address).await.map(drop)?);
            let address = reach(supervisor, &link, deadline, connect).await?;
            supervisor.relay.route(link, address, dialect);
        }
    }

    let broker = connect_broker(supervisor, deadline).await?;
    let declared = supervisor.broker.declare().await;
    declared
        .map_err(|why| Finding::new(Reason::TopologyFailed, format!("broker.topology: {why:#}")))?;
    let dialect = supervisor.broker.dialect();
    supervisor.relay.route(Link::Broker, broker, dialect);

    if let Some(text) = supervisor.broker.remark() {
        supervisor.relay.record(Event::Remark { text: text.into() });
    }

    if migrates {
        migrate(supervisor, deadline).await?;
        supervisor.replicas.foresee(spec);
    }
    // A migration tool may dump the schema, which must not have the engine's own objects in it.
    supervisor.follow_database(deadline).await?;
    supervisor.replicas.on_hold = false;
    let story = await_first_ready(supervisor, spec, deadline).await?;
    // A session has only the defaults that were set before it began, such as a `search_path`.
    let connected = timeout(CONNECT, database.connect(address)).await;
    connected.context("the database does not answer")??;
    if let Some(sql) = &spec.database.seed_sql {
        seed(supervisor, sql, deadline).await?;
    }
    supervisor.replicas.tend().await?;
    Ok(story)
}

/// Waits until the broker answers, and returns where the relay finds it.
pub async fn connect_broker(
    supervisor: &mut Supervisor<'_>,
    deadline: Instant,
) -> Result<SocketAddr> {
    let broker = supervisor.broker.clone();
    if broker.pushes() {
        return Ok((Ipv4Addr::UNSPECIFIED, 0).into());
    }
    let connect = async |address| broker.connect(address).await;
    reach(supervisor, &Link::Broker, deadline, connect).await
}

/// Tries a server until it answers, and returns where the relay finds it.
async fn reach(
    supervisor: &mut Supervisor<'_>,
    link: &Link,
    deadline: Instant,
    attempt: impl AsyncFn(SocketAddr) -> Result<()>,
) -> Result<SocketAddr> {
    let mut why = "it has no address yet".to_owned();
    while Instant::now() < deadline {
        let host = &supervisor.replicas.host;
        let own = match link {
            Link::Broker => host.broker_control_address(),
            _ => host.address(link),
        };
        if let Some((own, relayed)) = own.zip(host.address(link)) {
            match timeout(CONNECT, attempt(own)).await {
                Ok(Ok(())) => return Ok(relayed),
                Ok(Err(error)) => why = format!("{error:#}"),
                Err(_) => why = "it does not answer".to_owned(),
            }
        }
        let next = Instant::now() + SERVER_POLL;
        while Instant::now() < next {
            // Replacing a replica takes a broker, which is down if there are any by now.
            match supervisor.replicas.ids().is_empty() {
                true => supervisor.pause(next).await?,
                false => supervisor.watch(next).await?,
            }
        }
    }
    let text = format!("{link} was not ready within timeouts.startup: {why}");
    Err(Finding::new(Reason::SandboxNotReady, text).into())
}

async fn initialize(database: &dyn Database, script: &InitScript, deadline: Instant) -> Result<()> {
    let refusal = |text| Finding::new(Reason::InitSqlFailed, text);
    let files = sql::expand(script)
        .map_err(|error| refusal(format!("{} cannot be loaded: {error:#}", script.field)))?;
    for SqlFile { name, sql } in files {
        (timeout_at(deadline, database.initialize(&name, &sql)).await)
            .map_err(|_| refusal(format!("{name} was still running after timeouts.startup")))??;
    }
    Ok(())
}

async fn seed(supervisor: &mut Supervisor<'_>, sql: &str, deadline: Instant) -> Result<()> {
    let script = InitScript {
        field: "database.seedSql".into(),
        source: ScriptSource::Inline(sql.into()),
    };
    initialize(&*supervisor.database, &script, deadline).await?;
    // Rows that the stream showed after the first message would pass for that message's.
    supervisor.catch_up().await
}

async fn migrate(supervisor: &mut Supervisor<'_>, deadline: Instant) -> Result<()> {
    let process = supervisor.replicas.host.prepare(Program::Migration).await?;
    supervisor.replicas.host.start(process).await?;
    let failure = loop {
        match supervisor.replicas.host.exit(process) {
            Some(exit) if exit.code == 0 => return supervisor.replicas.host.remove(process).await,
            Some(exit) => break exit.how,
            None if Instant::now() >= deadline => break "outlasted timeouts.startup".to_owned(),
            None => supervisor.pause(deadline).await?,
        }
    };
    let quote = supervisor.replicas.keep_last_words(process).await;
    let text = format!("consumer.migrate {failure}{quote}");
    Err(Finding::new(Reason::MigrationFailed, text).into())
}
