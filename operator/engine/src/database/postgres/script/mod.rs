//! Runs a script that was written for psql or for a migration tool.
//!
//! psql commits each statement, while migration tools make a file one transaction, and scripts
//! depend on either. So statements share a transaction until the server refuses one there. What came
//! before is then committed, and that one runs by itself.

mod command;
mod lexer;
mod remedy;
mod split;
mod statement;

use std::borrow::Cow;
use std::pin::pin;

use anyhow::{Context, Result};
use bytes::Bytes;
use collider_api::Reason;
use collider_history::Finding;
use futures::SinkExt;
use postgres_protocol::escape::escape_identifier;
use tokio_postgres::error::DbError;
use tokio_postgres::{Client, Config, Error};

use super::{complaint, open};
use remedy::{Remedy, remedy};
use split::{Script, Statement, Step, split};
use statement::Kind;

const COPY_CHUNK: usize = 64 << 10;

/// Runs `sql` in sessions of its own, since it may change settings.
pub async fn load(config: &Config, field: &str, sql: &str) -> Result<()> {
    let finding = |text: String| Finding::new(Reason::InitSqlFailed, format!("{field} {text}"));
    let script =
        split(sql).map_err(|(line, why)| finding(format!("is refused at line {line}: {why}")))?;
    let failure = |error: Error, statement: Option<&Statement<'_>>| {
        let Some(found) = complaint::of(&error) else {
            return anyhow::Error::from(error)
                .context(format!("the database failed during {field}"));
        };
        let place = statement.map_or("its commit".into(), |s| format!("line {}", line(s, found)));
        finding(format!("failed at {place}: {}", complaint::text(found))).into()
    };
    for steps in script.steps.split(|step| matches!(step, Step::Reconnect)) {
        let client = open(config).await;
        let mut session = Session {
            client: client.context("the database refused a connection")?,
            database: config.get_dbname().unwrap_or_default(),
            script: &script,
            transaction: None,
        };
        for step in steps {
            if let Step::Run(statement) = step {
                (session.run(statement).await).map_err(|error| failure(error, Some(statement)))?;
            }
        }
        (session.commit().await).map_err(|error| failure(error, None))?;
    }
    Ok(())
}

/// The line of the script that an error is about.
fn line(statement: &Statement<'_>, error: &DbError) -> usize {
    let row = || {
        let context = error.where_()?.lines().find(|l| l.starts_with("COPY "))?;
        let (_, number) = context.split_once(", line ")?;
        let row: usize = number.split([',', ':']).next()?.parse().ok()?;
        Some(statement.sql.matches('\n').count() + row)
    };
    let within = complaint::lines_before(error, statement.sql);
    statement.line + within.or_else(row).unwrap_or(0)
}

/// Who began a transaction.
#[derive(Clone, Copy, PartialEq)]
enum Opener {
    Collider,
    Script,
}

struct Session<'a> {
    client: Client,
    /// The name of the sandbox's database.
    database: &'a str,
    script: &'a Script<'a>,
    transaction: Option<Opener>,
}

impl Session<'_> {
    async fn run(&mut self, statement: &Statement<'_>) -> Result<(), Error> {
        let is_ours = |name: &String| name == self.database || self.script.databases.contains(name);
        let mut sql = Cow::from(statement.sql);
        match &statement.kind {
            Kind::Encoding => return Ok(()),
            Kind::MakesDatabase(name) if is_ours(name) => return Ok(()),
            Kind::NamesDatabase(name, place) if is_ours(name) || !self.exists(name).await? => {
                (sql.to_mut()).replace_range(place.clone(), &escape_identifier(self.database));
            }
            Kind::Transaction { .. } | Kind::Savepoint => {
                if self.transaction == Some(Opener::Collider) {
                    self.commit().await?;
                }
                if let Kind::Transaction { open } = statement.kind {
                    self.transaction = open.then_some(Opener::Script);
                }
                return self.client.batch_execute(&sql).await;
            }
            _ => {}
        }
        if self.transaction.is_none() {
            self.client.batch_execute("begin").await?;
            self.transaction = Some(Opener::Collider);
        }
        while let Err(error) = self.attempt(&sql, statement).await {
            let remedy = (error.as_db_error())
                .and_then(|found| remedy(&sql, found.code(), found.message(), self.script.is_dump));
            let Some(remedy) = remedy else {
                return Err(error);
            };
            self.guard("rollback to collider; release collider").await?;
            match remedy {
                Remedy::Skip => break,
                Remedy::Alone if self.transaction == Some(Opener::Collider) => {
                    self.commit().await?
                }
                Remedy::First(sql) if self.client.batch_execute(&sql).await.is_ok() => {}
                _ => return Err(error),
            }
        }
        Ok(())
    }

    async fn attempt(&self, sql: &str, statement: &Statement<'_>) -> Result<(), Error> {
        self.guard("savepoint collider").await?;
        if statement.kind == Kind::Copy {
            let mut sink = pin!(self.client.copy_in(sql).await?);
            for chunk in statement.rows.as_bytes().chunks(COPY_CHUNK) {
                sink.send(Bytes::copy_from_slice(chunk)).await?;
            }
            sink.finish().await?;
        } else {
            self.client.batch_execute(sql).await?;
        }
        self.guard("release collider").await
    }

    /// Handles the savepoint that lets a transaction outlive an error.
    async fn guard(&self, sql: &str) -> Result<(), Error> {
        match self.transaction {
            Some(_) => self.client.batch_execute(sql).await,
            None => Ok(()),
        }
    }

    async fn commit(&mut self) -> Result<(), Error> {
        match self.transaction.take() {
            Some(_) => self.client.batch_execute("commit").await,
            None => Ok(()),
        }
    }

    async fn exists(&self, database: &str) -> Result<bool, Error> {
        let query = "select from pg_catalog.pg_database where datname = $1";
        Ok(self.client.query_opt(query, &[&database]).await?.is_some())
    }
}
