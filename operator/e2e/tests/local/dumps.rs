//! `--schema` loads the output of the real `pg_dump`, and leaves what the real `psql` leaves.

use anyhow::{Result, ensure};
use collider_e2e::catalogue::*;
use collider_e2e::{Experiment, Host, Local, has};
use serde_json::json;

/// An experiment whose migration is a shell script that has PostgreSQL's clients.
fn migrating(local: &Local, script: &str) -> Result<Experiment> {
    let clients = r#"PATH=$(dirname "$(realpath "$(command -v psql)")"):$PATH"#;
    let script = format!("{clients}\n{}", script.replace("URL", "\"$DATABASE_URL\""));
    std::fs::write(local.folder().join("migrate.sh"), script)?;
    let migrate = json!(["bash", "-e", "migrate.sh"]);
    Ok((small(SOUND).set("database", json!({}))).set("consumer.migrate", migrate))
}

/// Has psql load `shop.sql` into the database `shop` of a run, and then runs `script` there.
async fn from_shop(local: &Local, script: &str) -> Result<()> {
    std::fs::write(local.folder().join("shop.sql"), include_str!("shop.sql"))?;
    let script = format!("psql -qf shop.sql URL\npg_dump -f original.sql URL\n{script}");
    let experiment = migrating(local, &script)?.set("database.name", "shop");
    local.run(&experiment).await?.verified()
}

/// Loads a file into a database of another name, which must then dump as the original did.
async fn same_as_original(local: &Local, file: &str, table: &str) -> Result<()> {
    let query = format!("select count(*) from {table} where order_id = '$(UUID)'");
    let experiment = migrating(local, "pg_dump -f copy.sql URL")?
        .set("effects", json!([{"name": "payments", "query": query}]));
    let invocation = local.invoke(&experiment).flags(&format!("--schema {file}"));
    invocation.run().await?.verified()?;
    let [original, copy] = [local.read("original.sql")?, local.read("copy.sql")?].map(|dump| {
        let lines = dump.lines().filter(|line| !line.contains("restrict "));
        Vec::from_iter(lines).join("\n")
    });
    ensure!(
        original == copy,
        "{file} gave:\n{copy}\nand psql:\n{original}"
    );
    Ok(())
}

async fn dump(local: &Local, flags: &str, parts: &[&str], table: &str) -> Result<()> {
    from_shop(local, &format!("pg_dump {flags} -f dump.sql URL")).await?;
    has(&local.read("dump.sql")?, parts)?;
    same_as_original(local, "dump.sql", table).await
}

async fn script(local: &Local) -> Result<()> {
    from_shop(local, "").await?;
    same_as_original(local, "shop.sql", "paid").await
}

/// The setting is what pg_dump 17 adds. The rest is what `>` does in Windows PowerShell.
async fn newer_and_from_windows(local: &Local) -> Result<()> {
    from_shop(local, "").await?;
    let dump = local.read("original.sql")?;
    let dump = dump.replace("SET lock", "SET transaction_timeout = 0;\nSET lock");
    let dump = format!("\u{feff}{}", dump.replace('\n', "\r\n"));
    let bytes = Vec::from_iter(dump.encode_utf16().flat_map(u16::to_le_bytes));
    std::fs::write(local.folder().join("dump.sql"), bytes)?;
    same_as_original(local, "dump.sql", "payments").await
}

async fn in_latin1(local: &Local) -> Result<()> {
    from_shop(local, "pg_dump --encoding LATIN1 -f dump.sql URL").await?;
    let dump = std::fs::read(local.folder().join("dump.sql"))?;
    ensure!(str::from_utf8(&dump).is_err(), "the dump is also UTF-8");
    same_as_original(local, "dump.sql", "payments").await
}

async fn archives(local: &Local) -> Result<()> {
    let script = "for form in custom tar directory; do pg_dump -F $form -f $form URL; done
                  pg_dump -Z 1 -f compressed URL";
    from_shop(local, script).await?;
    for (file, advice) in [
        ("custom", "pg_restore --file"),
        ("tar", "pg_restore --file"),
        ("directory", "pg_restore --file"),
        ("compressed", "gunzip"),
    ] {
        let invocation = local
            .invoke(&small(SOUND))
            .flags(&format!("--schema {file}"));
        invocation.ended().await?.refused(&[file, advice])?;
    }
    Ok(())
}

cases! {
    a_plain_dump => dump(
        "",
        &["\\restrict", "OWNER TO app", "FROM stdin", "'search_path', ''", "BEGIN ATOMIC"],
        "payments"
    );
    a_dump_that_makes_its_database => dump(
        "--create --clean",
        &["DROP DATABASE shop", "\\connect shop", "ALTER DATABASE shop SET search_path"],
        "paid"
    );
    a_dump_that_drops_first => dump(
        "--clean --inserts --use-set-session-authorization",
        &["DROP TABLE public.payments", "INSERT INTO", "SET SESSION AUTHORIZATION 'app'"],
        "payments"
    );
    a_newer_dump_from_windows => newer_and_from_windows();
    a_dump_in_the_encoding_that_it_names => in_latin1();
    a_script_for_psql => script();
    an_archive_is_told_how_to_become_sql => archives();
}
