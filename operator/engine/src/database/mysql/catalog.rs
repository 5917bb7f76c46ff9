//! What the engine reads from `information_schema`.

use std::collections::BTreeSet;

use anyhow::Result;
use mysql_async::Conn;
use mysql_async::prelude::Queryable;

use super::table_name;

const USERS_OWN: &str = "not in ('mysql', 'sys', 'information_schema', 'performance_schema')";

pub async fn waits_for_a_row(session: &mut Conn) -> Result<bool> {
    let query = "select 1 from information_schema.innodb_trx where trx_state = 'LOCK WAIT' limit 1";
    Ok(session.query_first::<u8, _>(query).await?.is_some())
}

/// Whether a session waits for a table or a named lock; or, with a commit `queued` behind a held one,
/// whether all that are at work have come to theirs.
pub async fn waits_outside_innodb(session: &mut Conn, queued: bool) -> Result<bool> {
    let query = "select lower(coalesce(state, '')) from information_schema.processlist \
                 where command in ('Query', 'Execute') and id <> connection_id()";
    let states: Vec<String> = session.query(query).await?;
    let is_locked = |state: &String| {
        state == "user lock" || (state.starts_with("waiting for") && state.ends_with(" lock"))
    };
    let words = ["commit", "semi-sync", "query end"];
    let commits = |state: &String| words.iter().any(|word| state.contains(word));
    Ok(states.iter().any(is_locked) || (queued && states.iter().all(commits)))
}

/// The tables that a query names, itself or through views and functions.
pub async fn tables_of(session: &mut Conn, database: &str, query: &str) -> Result<Vec<String>> {
    let views = format!(
        "select table_name, coalesce(view_definition, '') from information_schema.views \
         where table_schema {USERS_OWN}"
    );
    let routines = format!(
        "select routine_name, coalesce(routine_definition, '') from information_schema.routines \
         where routine_schema {USERS_OWN}"
    );
    let mut unread: Vec<(String, String)> = session.query(views).await?;
    unread.extend(session.query::<(String, String), _>(routines).await?);
    let mut named = words(query);
    while let Some(index) = unread
        .iter()
        .position(|(name, _)| named.contains(&name.to_lowercase()))
    {
        named.extend(words(&unread.swap_remove(index).1));
    }
    let tables = format!(
        "select table_schema, table_name from information_schema.tables \
         where table_type <> 'VIEW' and table_schema {USERS_OWN} order by 1, 2"
    );
    let mut tables: Vec<(String, String)> = session.query(tables).await?;
    tables.retain(|(_, table)| named.contains(&table.to_lowercase()));
    let name = |(schema, table): &(String, String)| table_name(database, schema, table);
    Ok(tables.iter().map(name).collect())
}

fn words(sql: &str) -> BTreeSet<String> {
    let bare = sql.split(|c: char| !c.is_alphanumeric() && !"_$".contains(c));
    bare.chain(sql.split('`')).map(str::to_lowercase).collect()
}
