//! MySQL and MariaDB.

use anyhow::{Result, ensure};
use collider_api::BrokerKind::{Nats, Sqs};
use collider_api::FaultKind::Overlap;
use collider_e2e::catalogue::*;
use collider_e2e::{Experiment, Host, Local, OnMySql, has};

use crate::odd::odd;

/// A trigger of the dump moves a total, in a row with a clock that is no total.
async fn loads_a_dump(local: &Local) -> Result<()> {
    let experiment = small(FAULTY).no_effects().on_mysql().set(
        "database.initSql",
        include_str!("shop-mysql.sql").to_owned()
            + "create table moods (face text); insert into moods values ('😀');",
    );
    let run = local.run(&experiment).await?;
    duplicated(&run)?;
    let moved = Vec::from_iter(
        run.status.scenarios[0]
            .effects
            .iter()
            .map(|one| (one.name.as_str(), one.delta)),
    );
    ensure!(
        moved == [("payments", 2.0), ("till.euros", 10.0)],
        "{moved:?}"
    );
    run.unwarned()
}

async fn holds_a_commit(local: &Local) -> Result<()> {
    let run = local
        .run(
            &GUARD_IN_FUNCTION
                .experiment(Nats)
                .only(&[Overlap])
                .on_mysql(),
        )
        .await?;
    duplicated(&run)?;
    has(
        run.message(),
        &["overlap-during-call-record-payment", "INSERT IGNORE"],
    )
}

/// The second attempt's entry in the log waits behind the first one's held commit.
async fn tells_of_a_hold_in_vain(local: &Local) -> Result<()> {
    let experiment = UNIQUE_KEY
        .experiment(Nats)
        .args("logged-guard")
        .push("ignore", "inbox")
        .only(&[Overlap])
        .on_mysql();
    let run = local.run(&experiment).await?;
    run.verified()?;
    has(
        &run.said(),
        &["a race inside insert-payments was not tested"],
    )
}

async fn names_what_is_wrong(local: &Local) -> Result<()> {
    let experiment = small(SOUND).on_mysql();
    let script = experiment
        .clone()
        .set("database.initSql", "select 1;\n\ncreate tabel t (a int);");
    local
        .run(&script)
        .await?
        .inconclusive("InitSqlFailed", "database.initSql failed at line 3")?;
    let url = "mysql://$(DATABASE_USER):guess@$(DATABASE_HOST):$(DATABASE_PORT)/$(DATABASE_NAME)";
    let login = experiment.args(&format!(
        "{SOUND} --connect-patience 0ms --database-url {url}"
    ));
    local
        .run(&login)
        .await?
        .inconclusive("ConsumerExited", "$(DATABASE_PASSWORD)")
}

/// The binary log has the rows of a prepared transaction, whatever becomes of it.
async fn counts_xa_when_it_commits(local: &Local) -> Result<()> {
    let undone = odd("xa-rollback")?
        .on_mysql()
        .set("timeouts.scenario", "8s");
    local.run(&undone).await?.inconclusive("NoEffect", "")?;
    local.run(&odd("xa-commit")?.on_mysql()).await?.verified()
}

async fn mariadb(local: &Local, experiment: Experiment, is_right: bool) -> Result<()> {
    let programs = format!("{}/tools/mariadb/bin", std::env::var("COLLIDER_CACHE")?);
    let ended = local
        .invoke(&experiment)
        .without("mysqld")
        .with_programs(programs)
        .run()
        .await?;
    match is_right {
        true => swept_clean(&ended),
        false => duplicated(&ended),
    }
}

cases! {
    a_dump_loads_and_its_changes_are_found => loads_a_dump();
    a_held_commit_shows_a_race_in_a_procedure => holds_a_commit();
}

/// Like `cases!`, with each check on MySQL.
macro_rules! on_mysql {
    ($($name:ident => $check:ident($($argument:expr),*);)+) => {$(
        #[tokio::test]
        #[ignore = "needs the servers of dev/local"]
        async fn $name() -> Result<()> {
            Local::scope(collider_e2e::Form::Command, async |local| $check(&OnMySql(local), $($argument),*).await).await
        }
    )+};
}

on_mysql! {
    passes_serializable => passes(SERIALIZABLE.found(), Nats);
}

mod full {
    use super::*;
    use collider_api::Mode;

    /// Each runs on SQS as well, which so gets the same proof.
    macro_rules! and_sqs {
        ($($name:ident => $check:ident($($argument:expr),*);)+) => { on_mysql! { $($name => $check($($argument,)* Sqs);)+ } };
    }

    collider_e2e::anywhere!(and_sqs, declared);

    mod with_no_effects {
        use super::*;

        collider_e2e::anywhere!(and_sqs, found);
    }

    and_sqs! {
        finds_working_mark => finds(WORKING_MARK);
        finds_commit_then_publish => finds(COMMIT_THEN_PUBLISH);
        finds_mail_before_guard => finds(MAIL_BEFORE_GUARD);
        finds_call_before_guard => finds(CALL_BEFORE_GUARD);
        finds_fresh_event_id => finds(FRESH_EVENT_ID);
        finds_mail_list => finds(MAIL_LIST);
        finds_fresh_key => finds(FRESH_KEY);
        finds_retry_without_key => finds(RETRY_WITHOUT_KEY);
        finds_guard_in_function => finds(GUARD_IN_FUNCTION);
        finds_redis_claim => finds(REDIS_CLAIM);
        predicts_idempotent => as_predicted(Mode::Idempotent);
        predicts_at_least_once => as_predicted(Mode::AtLeastOnce);
        predicts_async_ack => as_predicted(Mode::AsyncAck);
        predicts_check_then_store => as_predicted(Mode::CheckThenStore);
        predicts_at_most_once => as_predicted(Mode::AtMostOnce);
        passes_guard_in_statement => passes(LOCKING_STATEMENT);
    }

    on_mysql! {
        finds_worker_pool => finds(WORKER_POOL, Nats);
        finds_no_ack => finds(NO_ACK, Nats);
        guard_in_statement_survives_a_search => survives(LOCKING_STATEMENT, Nats);
    }

    cases! {
        xa_counts_only_when_it_commits => counts_xa_when_it_commits();
        a_hold_in_vain_is_told => tells_of_a_hold_in_vain();
        a_bad_script_and_a_bad_login_are_named => names_what_is_wrong();
        jdbc_wrong => wrong(SPRING_MYSQL);
        jdbc_fixed => fixed(SPRING_MYSQL);
        mariadb_holds_a_commit => mariadb(GUARD_IN_FUNCTION.experiment(Nats).on_mysql(), false);
        mariadb_passes_pymysql => mariadb(Experiment::load("consumers/boto3/experiment.yaml")?, true);
        mariadb_catches_pymysql => mariadb(Experiment::load("consumers/boto3/experiment.yaml")?.args("wrong"), false);
    }
}
