//! The keys that behaviours keep in Redis. Each command has a connection of its own.

use anyhow::{Context, Result};
use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, Client, Cmd, cmd};

/// A connection whose commands wait for as long as it takes.
pub async fn connect(url: &str) -> Result<MultiplexedConnection> {
    let config = AsyncConnectionConfig::new()
        .set_connection_timeout(None)
        .set_response_timeout(None);
    let info = Client::open(url)?.get_connection_info().clone();
    let settings = info.redis_settings().clone().set_skip_set_lib_name();
    let client = Client::open(info.set_redis_settings(settings))?;
    let connection = client.get_multiplexed_async_connection_with_config(&config);
    connection.await.context("cannot reach Redis")
}

/// Sets `key` unless it is set, and tells whether this call set it.
pub async fn claim(address: &str, key: &str) -> Result<bool> {
    Ok(send(address, cmd("SETNX").arg((key, 1))).await? == 1)
}

/// Deletes `key`.
pub async fn release(address: &str, key: &str) -> Result<()> {
    send(address, cmd("DEL").arg(key)).await.map(drop)
}

/// Adds to the total. With an `order`, one script does so only the first time for that order.
pub async fn add(address: &str, cents: i32, order: Option<&str>) -> Result<()> {
    const ONCE: &str = "return redis.call('SETNX', KEYS[1], 1) == 1 and redis.call('INCRBY', KEYS[2], ARGV[1]) or 0";
    let command = match order {
        Some(order) => cmd("EVAL").arg((ONCE, 2, order, "total", cents)).take(),
        None => cmd("INCRBY").arg(("total", cents)).take(),
    };
    send(address, &command).await.map(drop)
}

async fn send(address: &str, command: &Cmd) -> Result<i64> {
    let mut connection = connect(&format!("redis://{address}")).await?;
    Ok(command.query_async(&mut connection).await?)
}
