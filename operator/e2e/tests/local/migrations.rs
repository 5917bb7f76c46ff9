//! Migrations run as their tools would run them, and seed rows come after the consumer's own.

use anyhow::{Result, ensure};
use collider_e2e::catalogue::*;
use collider_e2e::{Host, Local, has};
use serde_json::{Value, json};

const CREATE: &str = "create table payments (order_id text);";
const ALTER: &str = "alter table payments add cents int;";
const DROP: &str = "drop table payments;";

fn config_map(data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "migrations"}, "data": data})
}

/// The error is behind both Down sections, and is reached only if neither has run.
async fn up_only(local: &Local) -> Result<()> {
    let goose = "-- +goose Up\ncreate table a ();\n-- +goose Down\ndrop table a;";
    let dbmate = "-- migrate:up\ntable a;\n-- migrate:down\ndrop table a;\n\
                  -- migrate:up\ntable a;\nselect * from nowhere;";
    let files = config_map(json!({"1.sql": goose}));
    let database =
        json!({"initSqlFrom": [{"name": "migrations", "key": "1.sql"}], "initSql": dbmate});
    let experiment = small(SOUND).beside(files).set("database", database);
    let run = local.run(&experiment).await?;
    run.inconclusive("InitSqlFailed", "at line 7: relation \"nowhere\"")
}

async fn whole_config_map(local: &Local) -> Result<()> {
    let files = config_map(json!({
        "R__check.sql": "select cents from payments;",
        "U2__payments.sql": DROP,
        "V10__cents.sql": ALTER,
        "V2__payments.sql": CREATE,
        "README.md": "Not SQL",
    }));
    let database = json!({"initSqlFrom": [{"name": "migrations"}]});
    let experiment = small(SOUND).beside(files).set("database", database);
    local.run(&experiment).await?.verified()
}

/// The ConfigMap that the experiment names is nowhere, and its `initSql` needs the whole schema.
async fn folder(local: &Local, files: &[(&str, &str)]) -> Result<()> {
    for (name, sql) in files {
        let path = local.folder().join("db").join(name);
        std::fs::create_dir_all(path.with_file_name(""))?;
        std::fs::write(path, sql)?;
    }
    let database =
        json!({"initSqlFrom": [{"name": "absent"}], "initSql": "select cents from payments"});
    let invocation = local.invoke(&small(SOUND).set("database", database));
    let ended = invocation.flags("--schema db").ended().await?;
    ended.run()?.verified()?;
    has(&ended.progress(), &["--schema runs 2 files"])
}

/// Each statement but the last fails, or does nothing, if it is committed by itself.
async fn one_transaction(local: &Local) -> Result<()> {
    let sql = "create temp table orders (id int primary key) on commit drop;
        create temp table lines (id int references orders initially deferred) on commit drop;
        insert into lines values (1); insert into orders values (1);
        lock table payments;
        create index concurrently on payments (order_id);";
    local.run(&small(SOUND).schema_with(sql)).await?.verified()
}

async fn search_path(local: &Local) -> Result<()> {
    let sql = format!(
        "create schema shop; alter database production set search_path = shop;
        set search_path = shop; {CREATE} {ALTER}"
    );
    let experiment = small(SOUND).set("database.initSql", sql);
    local.run(&experiment).await?.verified()
}

async fn fails(local: &Local, sql: &str, message: &str) -> Result<()> {
    let files = config_map(json!({"1.sql": CREATE, "2.sql": sql}));
    let database = json!({"initSqlFrom": [{"name": "migrations"}]});
    let experiment = small(SOUND).beside(files).set("database", database);
    let message = format!("database.initSqlFrom[0] (2.sql) {message}");
    let run = local.run(&experiment).await?;
    run.inconclusive("InitSqlFailed", &message)
}

async fn no_shell(local: &Local) -> Result<()> {
    let mark = local.folder().join("mark");
    let touch = format!("touch {}", mark.display());
    for line in [
        format!("\\! {touch}"),
        format!("copy payments to program '{touch}';"),
    ] {
        let sql = format!("select 1;\n{line}");
        fails(local, &sql, "is refused at line 2: a script may not").await?;
        ensure!(!mark.exists(), "{line} has run");
    }
    Ok(())
}

/// The total is the consumer's only unguarded effect, and has no row but the seeded one.
async fn seed(local: &Local) -> Result<()> {
    let tables = "create table if not exists payments (order_id text unique, cents int); \
                  create table if not exists totals (cents bigint)";
    let script =
        format!("psql \"$DATABASE_URL\" -c '{tables}'\nexec reference-consumer upsert-and-total");
    let experiment = (small("").no_effects())
        .set("consumer.command", json!(["bash", "-ec", script]))
        .set(
            "database",
            json!({"seedSql": "insert into totals values (0)"}),
        );
    let run = local.run(&experiment).await?;
    duplicated(&run)?;
    has(run.message(), &["totals"])
}

async fn broken_seed(local: &Local) -> Result<()> {
    let experiment = small(SOUND).set("database.seedSql", "table nowhere");
    let run = local.run(&experiment).await?;
    run.inconclusive(
        "InitSqlFailed",
        "database.seedSql failed at line 1: relation",
    )
}

cases! {
    down_sections_do_not_run_and_lines_keep_their_numbers => up_only();
    a_whole_config_map_runs_in_its_tools_order => whole_config_map();
    a_folder_of_golang_migrate => folder(
        &[("10_b.up.sql", ALTER), ("2_a.down.sql", DROP), ("2_a.up.sql", CREATE)]
    );
    a_folder_of_prisma => folder(&[
        ("0_init/migration.sql", CREATE),
        ("20240102030405_cents/migration.sql", ALTER),
        ("migration_lock.toml", "provider = \"postgresql\""),
    ]);
    a_file_is_one_transaction_for_as_long_as_it_can_be => one_transaction();
    the_databases_search_path_holds_for_the_queries => search_path();
    an_error_with_no_position_has_its_statements_line => fails(
        "select 1;\r\n\r\nalter table payments\r\ndrop nothing;",
        "failed at line 3: column \"nothing\""
    );
    a_bad_row_has_its_own_line => fails(
        "create table a (n int);\ncopy a from stdin;\n1\ntwo\n\\.",
        "failed at line 4: invalid input syntax"
    );
    rows_for_a_table_that_is_not_there => fails(
        "\ncopy a from stdin;\n1\n\\.",
        "failed at line 2: relation \"a\""
    );
    a_script_runs_no_shell_command => no_shell();
    seed_rows_go_into_the_consumers_own_tables => seed();
    a_broken_seed_is_named => broken_seed();
}
