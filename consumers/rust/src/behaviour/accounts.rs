//! Ways to keep an account, whose payments come one after another or at the same time.

use anyhow::{Result, ensure};

use super::safe::{BEGIN_READ_COMMITTED, MARK};
use crate::database::{Client, Rows, Sql, Value};
use crate::payment::Payment;

const ADD: &str = "UPDATE accounts SET cents = cents + $2, changed = now() WHERE id = $1";
const READ: &str = "SELECT cents, version FROM accounts WHERE id = $1";

/// Wrong: any payment but the latest is taken for a new one.
pub async fn last_event_only(client: &mut Client, payment: &Payment) -> Result<()> {
    let add = "UPDATE accounts SET cents = cents + $2, last_order = $4 WHERE id = $1 AND coalesce(last_order, '') <> $4";
    run(client, add, payment).await?;
    Ok(())
}

/// Right only with `checks_version`: without, an old message undoes a newer one.
pub async fn overwrite(client: &mut Client, payment: &Payment, checks_version: bool) -> Result<()> {
    let condition = if checks_version {
        " AND version < $3"
    } else {
        ""
    };
    let set = format!(
        "UPDATE accounts SET cents = $2 * $3, version = $3, changed = now() WHERE id = $1{condition}"
    );
    run(client, &*set, payment).await?;
    Ok(())
}

/// Right.
pub async fn atomic_increment(client: &mut Client, payment: &Payment) -> Result<()> {
    client.begin().await?;
    if payment.run(client, MARK).await? {
        change(client, ADD, payment).await?;
    }
    client.commit().await
}

/// Right only if it `locks`, or if no two payments of an account are ever handled at once.
pub async fn read_and_write(client: &mut Client, payment: &Payment, locks: bool) -> Result<()> {
    client.begin().await?;
    write_back(client, payment, locks).await
}

/// Ends the transaction.
async fn write_back(client: &mut Client, payment: &Payment, locks: bool) -> Result<()> {
    if payment.run(client, MARK).await? {
        let read = format!("{READ}{}", if locks { " FOR UPDATE" } else { "" });
        let account = run(client, &*read, payment).await?;
        if account.any() {
            let cents = account.number(0)? + i64::from(payment.cents);
            run(
                client,
                &*format!("UPDATE accounts SET cents = {cents} WHERE id = $1"),
                payment,
            )
            .await?;
        }
    }
    client.commit().await
}

/// Right only if it `locks`. The first payment's insert keeps a second one waiting, so the race shows
/// only once the account is there.
pub async fn create_then_write(client: &mut Client, payment: &Payment, locks: bool) -> Result<()> {
    let create = Sql::each(
        "INSERT INTO accounts (id) VALUES ($1) ON CONFLICT DO NOTHING",
        "INSERT IGNORE INTO accounts (id) VALUES ($1)",
    );
    client.begin().await?;
    run(client, create, payment).await?;
    write_back(client, payment, locks).await
}

/// Right: it reads again if the version has moved.
pub async fn optimistic_lock(client: &mut Client, payment: &Payment) -> Result<()> {
    // MySQL would else read the same version again, for ever.
    client.run(BEGIN_READ_COMMITTED).await?;
    let mut is_due = payment.run(client, MARK).await?;
    while is_due {
        let account = run(client, READ, payment).await?;
        let (cents, version) = (
            account.number(0)? + i64::from(payment.cents),
            account.number(1)?,
        );
        let write = format!(
            "UPDATE accounts SET cents = {cents}, version = version + 1 WHERE id = $1 AND version = {version}"
        );
        is_due = !change(client, &write, payment).await?;
    }
    client.commit().await
}

/// The first message opens the account. Right only if a later one `waits` for that, or never comes first.
pub async fn open_then_add(client: &mut Client, payment: &Payment, waits: bool) -> Result<()> {
    client.begin().await?;
    if payment.run(client, MARK).await? {
        let open = "INSERT INTO accounts (id, cents) VALUES ($1, $2)";
        let is_open = change(
            client,
            if payment.version == 1 { open } else { ADD },
            payment,
        )
        .await?;
        ensure!(!waits || is_open, "the account is not open yet");
    }
    client.commit().await
}

/// Tells whether it changed a row.
async fn change(client: &mut Client, sql: &str, payment: &Payment) -> Result<bool> {
    Ok(run(
        client,
        Sql::each(&format!("{sql} RETURNING 1"), sql),
        payment,
    )
    .await?
    .any())
}

/// With the account as `$1`, the amount as `$2`, the version as `$3` and the order as `$4`.
async fn run(client: &mut Client, sql: impl Into<Sql<'_>>, payment: &Payment) -> Result<Rows> {
    let values = [
        Value::Text(&payment.account),
        Value::Int(payment.cents),
        Value::Int(payment.version),
        Value::Text(&payment.order_id),
    ];
    client.query(sql, &values).await
}
