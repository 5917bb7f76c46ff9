//! What the engine changes on a server that has just started.

use anyhow::{Context, Result};
use collider_history::Finding;
use collider_sandbox::Logins;
use mysql_async::prelude::Queryable;
use mysql_async::{Conn, Error, Row, Value};

/// A day, in milliseconds. After that the server would stop waiting for its replica.
const PATIENCE: u32 = 86_400_000;

/// The consumer's user over again, for drivers that lack `caching_sha2_password`, such as npm's `mysql`.
/// The user itself keeps the server's default, since other drivers lack the older method.
pub const TWIN: &str = "collider_native";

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

/// Makes [`TWIN`], and returns whether the server could. MySQL 9 lacks the method, and MariaDB, which
/// needs no twin, the syntax.
pub async fn admit_twin(session: &mut Conn, logins: &Logins) -> Result<bool> {
    let password = Value::from(&logins.database.password).as_sql(false);
    let create = format!(
        "create user if not exists {TWIN}@'%' identified with mysql_native_password by {password}"
    );
    match session.query_drop(create).await {
        Err(Error::Server(_)) => return Ok(false),
        other => other?,
    }
    let grant = format!("grant all on *.* to {TWIN}@'%' with grant option");
    session.query_drop(grant).await?;
    Ok(true)
}

/// Without names and keys in the log, rows could not be told apart.
pub async fn require_column_names(session: &mut Conn) -> Result<()> {
    if has_variable(session, "binlog_row_metadata").await? {
        return Ok(());
    }
    let version: Option<String> = session.query_first("select version()").await?;
    let why = format!(
        "the binary log of version {} does not name a table's columns; use MySQL 8.0 or MariaDB \
         10.5, or a later one, as database.image or on PATH",
        version.unwrap_or_default()
    );
    Err(Finding::unseen("", &why).into())
}

async fn has_variable(session: &mut Conn, name: &str) -> Result<bool> {
    let query = format!("show variables like '{name}'");
    Ok(session.query_first::<Row, _>(query).await?.is_some())
}

/// The file and the position at which the binary log ends.
pub async fn log_position(session: &mut Conn) -> Result<(String, u64)> {
    let last = session.query::<Row, _>("show binary logs").await?.pop();
    let position = last.and_then(|row| row.get_opt(0)?.ok().zip(row.get_opt(1)?.ok()));
    position.context("the server keeps no binary log")
}

/// From now on a commit becomes visible only once a replica has confirmed it.
pub async fn await_replica(session: &mut Conn) -> Result<()> {
    let side = load_semi_sync(session).await?;
    let timeout = format!("timeout = {PATIENCE}");
    for setting in ["wait_point = AFTER_SYNC", &timeout, "enabled = 1"] {
        let statement = format!("set global rpl_semi_sync_{side}_{setting}");
        session.query_drop(statement).await?;
    }
    Ok(())
}

/// Returns the word that its variables have for the server. It became `source` in MySQL 8.0.26.
async fn load_semi_sync(session: &mut Conn) -> Result<&'static str> {
    // MariaDB has it built in.
    if has_variable(session, "rpl_semi_sync_master_enabled").await? {
        return Ok("master");
    }
    let side = if session.server_version() < (8, 0, 26) {
        "master"
    } else {
        "source"
    };
    let install = format!("install plugin rpl_semi_sync_{side} soname 'semisync_{side}.so'");
    if let Err(error) = session.query_drop(install).await {
        let Error::Server(refusal) = error else {
            return Err(error.into());
        };
        let why = format!(
            "MySQL cannot load its plugin semisync_{side} ({}); use a build that has it, such as \
             the official image",
            refusal.message
        );
        return Err(Finding::unseen("", &why).into());
    }
    Ok(side)
}
