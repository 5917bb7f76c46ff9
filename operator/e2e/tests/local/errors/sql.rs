//! Deadlocks and serialization failures.

use std::time::Duration;

use anyhow::{Result, ensure};
use collider_e2e::Local;
use collider_e2e::bare::POSTGRES;
use collider_wire::mysql::MySql;
use collider_wire::postgres::Postgres;
use mysql_async::prelude::Queryable;
use tokio_postgres::SimpleQueryMessage;

use super::pump::Pump;
use super::{Source, compare, with_server};

const MYSQL: &str = r#"common="--no-defaults --datadir=$PWD/data --user=$(id -un) --innodb-use-native-aio=0
    --innodb-buffer-pool-size=32M --loose-innodb-redo-log-capacity=8M --performance-schema=OFF --loose-mysqlx=OFF"
$setup
cat >init.sql <<END
create database shop;
create user shop@'127.0.0.1' identified by 'shop';
grant all on *.* to shop@'127.0.0.1';
END
exec $server $common --skip-name-resolve --bind-address=127.0.0.1 --port=$1 \
    --socket=mysql.sock --secure-file-priv=. --init-file=$PWD/init.sql"#;

/// It locks the three rows in turn.
const CONTESTED: &str = "update t set n = n + 1 where id <= 3";
const INSERT: &str = "insert into t values (4, 100)";
const SUM: &str = "select concat(sum(n)) from t";

/// Each meets a deadlock at its first contested statement.
const SCRIPTS: [&[&str]; 4] = [
    &["begin", INSERT, CONTESTED, SUM, "commit", SUM],
    &["begin", INSERT, CONTESTED, CONTESTED, "rollback", SUM],
    &[
        "begin",
        INSERT,
        "savepoint s",
        CONTESTED,
        "rollback to savepoint s",
        "commit",
        SUM,
    ],
    &[CONTESTED, INSERT, "rollback", SUM],
];
const IN_ONE_QUERY: &[&str] = &[
    "begin; update t set n = n + 1 where id <= 3; commit",
    SUM,
    "rollback",
    SUM,
];
const WITHOUT_AUTOCOMMIT: &[&str] = &[
    "set autocommit = 0",
    INSERT,
    CONTESTED,
    CONTESTED,
    "commit",
    SUM,
];

enum Session {
    Postgres(tokio_postgres::Client),
    MySql(mysql_async::Conn),
}

impl Session {
    async fn postgres(port: u16) -> Result<Self> {
        let url = format!("postgresql://postgres@127.0.0.1:{port}/postgres");
        let (client, connection) = tokio_postgres::connect(&url, tokio_postgres::NoTls).await?;
        tokio::spawn(connection);
        Ok(Self::Postgres(client))
    }

    async fn mysql(port: u16) -> Result<Self> {
        let url = format!("mysql://shop:shop@127.0.0.1:{port}/shop?prefer_socket=false");
        Ok(Self::MySql(mysql_async::Conn::from_url(url).await?))
    }

    /// The first value, or the error that the server gives.
    async fn run(&mut self, sql: &str, is_prepared: bool) -> Result<String> {
        let value = match self {
            Self::Postgres(client) => {
                let value = if is_prepared {
                    let row = client.query_opt(sql, &[]).await;
                    row.map(|row| row.map(|row| row.get(0)))
                } else {
                    let first = |message| match message {
                        SimpleQueryMessage::Row(row) => row.get(0).map(String::from),
                        _ => None,
                    };
                    (client.simple_query(sql).await).map(|all| all.into_iter().find_map(first))
                };
                if let Some(error) = value.as_ref().err().and_then(|error| error.as_db_error()) {
                    let (code, hint) = (error.code().code(), error.hint().unwrap_or_default());
                    return Ok(format!("error {code} {} {hint}", error.message()));
                }
                value?
            }
            Self::MySql(session) => {
                let value = match is_prepared {
                    true => session.exec_first(sql, ()).await,
                    false => session.query_first(sql).await,
                };
                if let Err(mysql_async::Error::Server(error)) = value {
                    return Ok(format!(
                        "error {}/{} {}",
                        error.state, error.code, error.message
                    ));
                }
                value?
            }
        };
        Ok(value.unwrap_or("ok".into()))
    }

    async fn must(&mut self, statements: &[&str]) -> Result<()> {
        for sql in statements {
            let outcome = self.run(sql, false).await?;
            ensure!(!outcome.starts_with("error"), "{sql}: {outcome}");
        }
        Ok(())
    }

    async fn reset(&mut self) -> Result<()> {
        self.must(&[
            "drop table if exists t, ballast",
            "create table t (id int primary key, n int)",
            "create table ballast (n int)",
            "insert into t values (1, 0), (2, 0), (3, 0)",
        ])
        .await
    }

    async fn await_blocked(&mut self, sessions: &str) -> Result<()> {
        let count = match self {
            Self::Postgres(_) => "select count(*) from pg_locks where not granted",
            Self::MySql(_) => {
                "select count(*) from information_schema.innodb_trx where trx_state = 'LOCK WAIT'"
            }
        };
        while self.run(count, false).await? != sessions {
            // InnoDB renews that table only after 100 ms with no reader.
            tokio::time::sleep(Duration::from_millis(120)).await;
        }
        Ok(())
    }
}

/// The victim takes row 1 and waits at row 2, until a rival with row 3 waits for row 1. So the
/// victim is the one that closes the circle.
async fn contest(
    victim: impl Future<Output = Result<String>>,
    mut rival: Session,
    mut gate: Session,
) -> Result<String> {
    if matches!(rival, Session::Postgres(_)) {
        rival.must(&["set deadlock_timeout = '1h'"]).await?;
    }
    // InnoDB picks the transaction that has done less.
    let ballast = format!("insert into ballast values (0){}", ", (0)".repeat(50));
    rival
        .must(&["begin", &ballast, "update t set n = 7 where id = 3"])
        .await?;
    gate.must(&["begin", "update t set n = 7 where id = 2"])
        .await?;
    let others = async {
        gate.await_blocked("1").await?;
        let opening = async {
            gate.await_blocked("2").await?;
            gate.must(&["rollback"]).await
        };
        tokio::try_join!(
            rival.must(&["update t set n = 7 where id = 1", "rollback"]),
            opening
        )
    };
    Ok(tokio::try_join!(victim, others)?.0)
}

async fn deadlocks(
    (pump, port): (&Pump, u16),
    connect: impl AsyncFn(u16) -> Result<Session>,
    unprepared: &[&str],
    expected: &str,
) -> Result<()> {
    let both = SCRIPTS
        .into_iter()
        .flat_map(|script| [(script, false), (script, true)]);
    for (script, is_prepared) in both.chain([(unprepared, false)]) {
        let first = script.iter().position(|sql| sql.contains(CONTESTED));
        compare(expected, async |source| {
            connect(port).await?.reset().await?;
            let (mut victim, mut seen) = (connect(pump.port).await?, Vec::new());
            for (index, sql) in script.iter().enumerate() {
                // MySQL cannot prepare some of the others.
                let outcome =
                    victim.run(sql, is_prepared && [CONTESTED, INSERT, SUM].contains(sql));
                seen.push(match source {
                    _ if Some(index) != first => outcome.await?,
                    Source::Server => {
                        contest(outcome, connect(port).await?, connect(port).await?).await?
                    }
                    Source::Dialect => {
                        pump.arm("deadlock").await;
                        outcome.await?
                    }
                });
            }
            victim.must(&["rollback"]).await?;
            Ok(seen)
        })
        .await?;
    }
    Ok(())
}

async fn fails_to_serialize((pump, port): (&Pump, u16), is_prepared: bool) -> Result<()> {
    let serializable = "begin isolation level serializable";
    compare("40001", async |source| {
        let (mut victim, mut rival) = (
            Session::postgres(pump.port).await?,
            Session::postgres(port).await?,
        );
        rival.reset().await?;
        victim.must(&[serializable, SUM, INSERT]).await?;
        let begin = if source == Source::Server {
            serializable
        } else {
            "begin"
        };
        rival
            .must(&[begin, SUM, "insert into t values (5, 1)", "commit"])
            .await?;
        if source == Source::Dialect {
            pump.arm("serialization").await;
        }
        let mut seen = Vec::new();
        for sql in [
            "commit",
            "savepoint outside",
            SUM,
            serializable,
            INSERT,
            "commit",
            SUM,
        ] {
            seen.push(victim.run(sql, is_prepared).await?);
        }
        Ok(seen)
    })
    .await
}

pub async fn postgresql(local: &Local) -> Result<()> {
    let script = format!("{POSTGRES} -c deadlock_timeout=50ms");
    let answers = async |port| Session::postgres(port).await.map(drop);
    with_server(local, &script, answers, async |server| {
        let port = server.ports[0];
        let ends = (&Pump::start(Postgres::default(), port).await?, port);
        deadlocks(ends, Session::postgres, IN_ONE_QUERY, "40P01").await?;
        fails_to_serialize(ends, false).await?;
        fails_to_serialize(ends, true).await
    })
    .await
}

pub async fn mysql(local: &Local) -> Result<()> {
    let server = r#""$(realpath "$(command -v mysqld)")""#;
    innodb(
        local,
        &format!("{server} $common --initialize-insecure"),
        server,
    )
    .await
}

pub async fn mariadb(local: &Local) -> Result<()> {
    let programs = r#""$COLLIDER_CACHE"/tools/mariadb/bin"#;
    let setup = format!("{programs}/mariadb-install-db $common --skip-test-db");
    innodb(local, &setup, &format!("{programs}/mariadbd")).await
}

async fn innodb(local: &Local, setup: &str, server: &str) -> Result<()> {
    let script = MYSQL.replace("$setup", setup).replace("$server", server);
    let answers = async |port| Session::mysql(port).await.map(drop);
    with_server(local, &script, answers, async |server| {
        let port = server.ports[0];
        let ends = (&Pump::start(MySql::default(), port).await?, port);
        deadlocks(ends, Session::mysql, WITHOUT_AUTOCOMMIT, "40001/1213").await
    })
    .await
}
