//! The outbox: an event is committed with its payment, and published later.

use anyhow::Result;

use super::outside::BUYER;
use super::safe::{BEGIN_READ_COMMITTED, INSERT_IF_NEW};
use crate::database::{Client, Sql, Value};
use crate::{broker::Outlet, mail, payment::Payment};

pub async fn store(client: &mut Client, payment: &Payment) -> Result<()> {
    client.begin().await?;
    if payment.run(client, INSERT_IF_NEW).await? {
        let event = "INSERT INTO outbox (order_id, cents) VALUES ($1, $2)";
        payment.run(client, event).await?;
    }
    client.commit().await
}

/// Where a poller sends what it finds.
pub enum Way<'a> {
    /// An event can go out twice, but then under the same id.
    Publish(&'a Outlet),
    /// One receipt at a time, so that a failure repeats no other. Right only if it `claims` the row.
    Mail { server: &'a str, claims: bool },
}

/// Sends what is unsent.
pub async fn drain(client: &mut Client, way: Way<'_>) -> Result<()> {
    let clause = match way {
        Way::Publish(_) => "FOR UPDATE SKIP LOCKED",
        Way::Mail { claims: true, .. } => "LIMIT 1 FOR UPDATE SKIP LOCKED",
        Way::Mail { claims: false, .. } => "LIMIT 1",
    };
    let [postgres, mysql] = ["id::text", "id"]
        .map(|id| format!("SELECT {id}, order_id, cents FROM outbox WHERE NOT sent {clause}"));
    let unsent = Sql::each(&postgres, &mysql);
    let mark = Sql::each(
        "UPDATE outbox SET sent = true WHERE id = $1::uuid",
        "UPDATE outbox SET sent = true WHERE id = $1",
    );
    // On MySQL it would else lock the gaps too, and keep new events out.
    client.run(BEGIN_READ_COMMITTED).await?;
    for event in client.query(unsent, &[]).await?.rows {
        let [id, order_id, cents] = &event[..] else {
            continue;
        };
        let payment = Payment {
            order_id: order_id.clone(),
            cents: cents.parse()?,
            ..Payment::default()
        };
        match way {
            Way::Publish(outlet) => outlet.announce(Some(id), &payment).await?,
            Way::Mail { server, .. } => mail::receipt(server, BUYER, &payment).await?,
        }
        client.query(mark, &[Value::Text(id)]).await?;
    }
    client.commit().await
}
