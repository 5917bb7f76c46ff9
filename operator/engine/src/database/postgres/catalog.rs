//! What the engine reads from PostgreSQL's catalog, and the one thing that it changes there.

use std::collections::HashMap;

use anyhow::Result;
use tokio_postgres::{Client, Row};

use super::decoding::table_name;

/// Objects with a lower id came with the server.
const FIRST_USER_OID: u32 = 16_384;

/// Has every table log its old rows. `ALTER TABLE` would need a lock on each, which a consumer
/// that idles in a transaction never gives up.
pub async fn keep_old_rows(session: &Client) -> Result<()> {
    let update = format!(
        "begin read write; update pg_class set relreplident = 'f' where relkind = 'r' \
         and relreplident <> 'f' and relpersistence = 'p' and oid >= {FIRST_USER_OID}; commit"
    );
    Ok(session.batch_execute(&update).await?)
}

pub async fn unlogged(session: &Client) -> Result<Vec<String>> {
    tables(session, "relpersistence = 'u'").await
}

/// The tables that the session's open transaction has read.
pub async fn locked(session: &Client) -> Result<Vec<String>> {
    let own = "pg_class.oid in (select relation from pg_locks where pid = pg_backend_pid())";
    tables(session, own).await
}

/// The topmost parent of each partition.
pub async fn parents(session: &Client) -> Result<HashMap<String, String>> {
    let query = "with recursive line (child, parent, depth) as (
            select inhrelid, inhparent, 1 from pg_inherits
            union all
            select child, inhparent, depth + 1 from line join pg_inherits on inhrelid = parent)
        select cs.nspname::text, c.relname::text, ps.nspname::text, p.relname::text from line
        join pg_class c on c.oid = child join pg_namespace cs on cs.oid = c.relnamespace
        join pg_class p on p.oid = parent join pg_namespace ps on ps.oid = p.relnamespace
        where c.relkind = 'r' order by depth";
    let rows = session.query(query, &[]).await?;
    (rows.iter().map(|row| Ok((name(row, 0)?, name(row, 2)?)))).collect()
}

async fn tables(session: &Client, condition: &str) -> Result<Vec<String>> {
    let query = format!(
        "select nspname::text, relname::text from pg_class \
         join pg_namespace on pg_namespace.oid = relnamespace \
         where relkind in ('r', 'p') and pg_class.oid >= {FIRST_USER_OID} and {condition} order by 1, 2"
    );
    let rows = session.query(&query, &[]).await?;
    rows.iter().map(|row| name(row, 0)).collect()
}

fn name(row: &Row, column: usize) -> Result<String> {
    Ok(table_name(row.try_get(column)?, row.try_get(column + 1)?))
}
