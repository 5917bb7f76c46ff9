//! What the engine reads from PostgreSQL's catalog.

use std::collections::HashMap;

use anyhow::Result;
use serde_json::{Map, Value};
use tokio_postgres::{Client, Row, SimpleQueryMessage};

use super::pgoutput::table_name;

/// Objects with a lower id came with the server.
const FIRST_USER_OID: u32 = 16_384;

/// The rows of each table whose old rows the log does not keep.
pub async fn rows_logged_by_key(session: &Client) -> Result<HashMap<u32, Vec<Map<String, Value>>>> {
    let query = "select oid, oid::regclass::text from pg_class \
                 where relkind = 'r' and relreplident <> 'f' and relpersistence = 'p' and oid >= $1";
    let mut all = HashMap::<_, Vec<_>>::new();
    for table in session.query(query, &[&FIRST_USER_OID]).await? {
        let scan = format!("select * from only {}", table.try_get::<_, String>(1)?);
        for message in session.simple_query(&scan).await? {
            if let SimpleQueryMessage::Row(row) = message {
                let columns = row.columns().iter().enumerate();
                let cells = columns.map(|(at, column)| (column.name().into(), row.get(at).into()));
                let rows = all.entry(table.try_get(0)?).or_default();
                rows.push(cells.collect());
            }
        }
    }
    Ok(all)
}

pub async fn unlogged(session: &Client) -> Result<Vec<String>> {
    tables(session, "relpersistence = 'u'").await
}

/// The tables that the session's open transaction has read.
pub async fn locked(session: &Client) -> Result<Vec<String>> {
    let own = "pg_class.oid in (select relation from pg_locks where pid = pg_backend_pid())";
    tables(session, own).await
}

async fn tables(session: &Client, condition: &str) -> Result<Vec<String>> {
    let query = format!(
        "select nspname::text, relname::text from pg_class \
         join pg_namespace on pg_namespace.oid = relnamespace \
         where relkind in ('r', 'p') and pg_class.oid >= {FIRST_USER_OID} and {condition} order by 1, 2"
    );
    let rows = session.query(&query, &[]).await?;
    let name = |row: &Row| Ok(table_name(row.try_get(0)?, row.try_get(1)?));
    rows.iter().map(name).collect()
}
