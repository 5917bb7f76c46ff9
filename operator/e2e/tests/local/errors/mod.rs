//! Each error that a dialect plays, beside the one that a real server gives.

mod kafka;
mod nats;
mod pump;
mod rabbitmq;
mod redis;
mod sql;
mod sqs;

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use collider_e2e::Local;
use collider_e2e::bare::Server;

use nats::nats;
use redis::redis;
use sql::{mysql, postgresql};
use sqs::sqs;

const LIMIT: Duration = Duration::from_secs(120);

/// Where an error comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Source {
    Server,
    Dialect,
}

/// Runs a test beside the server of a script.
async fn with_server(
    local: &Local,
    script: &str,
    answers: impl AsyncFn(u16) -> Result<()>,
    test: impl AsyncFnOnce(&Server) -> Result<()>,
) -> Result<()> {
    let server = Server::new(&local.subfolder()?)?;
    let tested = async {
        server.start(script, answers).await?;
        let tested = tokio::time::timeout(LIMIT, test(&server)).await;
        tested.context("the test does not end")?
    };
    let tested = tested.await;
    server.stop().await?;
    tested
}

/// For a server that is ready once its port is open.
async fn listens(_port: u16) -> Result<()> {
    Ok(())
}

/// Checks that a client sees the same of both errors, and that `expected` is a part of that.
async fn compare(expected: &str, see: impl AsyncFn(Source) -> Result<Vec<String>>) -> Result<()> {
    let real = see(Source::Server).await.context("with the real error")?;
    let played = see(Source::Dialect)
        .await
        .context("with the played error")?;
    let (real, played) = (real.join(" | "), played.join(" | "));
    println!("{real}");
    ensure!(
        real.contains(expected),
        "the server did not give {expected}: {real}"
    );
    ensure!(
        real == played,
        "they differ:\n  real: {real}\nplayed: {played}"
    );
    Ok(())
}

cases! {
    postgresql_deadlocks_and_fails_to_serialize => postgresql();
    mysql_deadlocks => mysql();
    redis_is_busy => redis();
    jetstream_does_not_respond => nats();
    sqs_fails_an_entry => sqs();
}

mod full {
    use super::kafka::kafka;
    use super::rabbitmq::rabbitmq;
    use super::sql::mariadb;

    cases! {
        mariadb_deadlocks => mariadb();
        rabbitmq_nacks => rabbitmq();
        kafka_lacks_replicas => kafka();
    }
}
