//! What the engine changes on a server that has just started.

use anyhow::{Context, Result};
use collider_sandbox::Logins;
use mysql_async::prelude::Queryable;
use mysql_async::{Conn, Row, Value};

/// A day, in milliseconds. After that the server would stop waiting for its replica.
const PATIENCE: u32 = 86_400_000;

/// Makes the sandbox's database, and a user who may do anything, as on PostgreSQL.
pub async fn admit(session: &mut Conn, logins: &Logins) -> Result<()> {
    let [user, password] = [&logins.database.user, &logins.database.password]
        .map(|text| Value::from(text).as_sql(false));
    let database = logins.database_name.replace('`', "``");
    let statements = [
        format!("create database if not exists `{database}`"),
        format!("create user if not exists {user}@'%' identified by {password}"),
        format!("grant all on *.* to {user}@'%' with grant option"),
    ];
    for statement in statements {
        session.query_drop(statement).await?;
    }
    Ok(())
}

/// The file and the position at which the binary log ends.
pub async fn log_position(session: &mut Conn) -> Result<(String, u64)> {
    let last = session.query::<Row, _>("show binary logs").await?.pop();
    let position = last.and_then(|row| row.get_opt(0)?.ok().zip(row.get_opt(1)?.ok()));
    position.context("the server keeps no binary log")
}

/// From now on a commit becomes visible only once a replica has confirmed it.
pub async fn await_replica(session: &mut Conn) -> Result<()> {
    // MariaDB has this built in, under the older name.
    let built_in: Option<Row> = session
        .query_first("show variables like 'rpl_semi_sync_master_enabled'")
        .await?;
    let side = match built_in {
        Some(_) => "master",
        None => {
            let install = "install plugin rpl_semi_sync_source soname 'semisync_source.so'";
            session.query_drop(install).await?;
            "source"
        }
    };
    let timeout = format!("timeout = {PATIENCE}");
    for setting in ["wait_point = AFTER_SYNC", &timeout, "enabled = 1"] {
        let statement = format!("set global rpl_semi_sync_{side}_{setting}");
        session.query_drop(statement).await?;
    }
    Ok(())
}
