//! Ways to combine a guarded payment with a call, a mail or an event, which no transaction covers.

use std::time::Duration;

use anyhow::Result;
use uuid::Uuid;

use super::safe::{EXISTS, INSERT_IF_NEW, unique_key};
use crate::{broker::Outlet, database::Client, mail, payment::Payment, psp};

pub const BUYER: &str = "buyer@shop.test";
const EVERYONE: [&str; 3] = [BUYER, "seller@shop.test", "accounts@shop.test"];
const TRIES: usize = 3;

/// Right: the provider takes every attempt for the same charge.
pub async fn stable_key(
    provider: &str,
    limit: Duration,
    client: &mut Client,
    payment: &Payment,
) -> Result<()> {
    psp::charge_within(limit, provider, Some(&payment.order_id), payment).await?;
    unique_key(client, payment).await
}

/// Wrong: only a broken connection counts as a failure, and a 503 does not.
pub async fn ignores_status(provider: &str, client: &mut Client, payment: &Payment) -> Result<()> {
    match psp::charge(provider, Some(&payment.order_id), payment).await {
        Err(error) if error.is::<hyper::Error>() || error.is::<std::io::Error>() => Err(error),
        _ => unique_key(client, payment).await,
    }
}

/// A repeat has the same bytes, and no id.
pub async fn forward(outlet: &Outlet, client: &mut Client, payment: &Payment) -> Result<()> {
    unique_key(client, payment).await?;
    outlet.announce(None, payment).await
}

/// Wrong: after a crash between the two, the redelivery looks like a duplicate.
pub async fn commit_then_publish(
    outlet: &Outlet,
    client: &mut Client,
    payment: &Payment,
) -> Result<()> {
    if payment.run(client, INSERT_IF_NEW).await? {
        outlet.announce(Some(&payment.order_id), payment).await?;
    }
    Ok(())
}

/// Wrong: no reader can tell a repeat from a second payment.
pub async fn fresh_event_id(outlet: &Outlet, client: &mut Client, payment: &Payment) -> Result<()> {
    unique_key(client, payment).await?;
    outlet.announce(Some(&fresh()), payment).await
}

/// Wrong: the guard comes too late for the mail.
pub async fn mail_before_guard(server: &str, client: &mut Client, payment: &Payment) -> Result<()> {
    mail::receipt(server, BUYER, payment).await?;
    unique_key(client, payment).await
}

/// Wrong: the guard comes too late for the charge.
pub async fn call_before_guard(
    provider: &str,
    client: &mut Client,
    payment: &Payment,
) -> Result<()> {
    psp::charge(provider, None, payment).await?;
    unique_key(client, payment).await
}

/// Wrong: it comes too late for the charge and for the event.
pub async fn all_before_guard(
    provider: &str,
    outlet: &Outlet,
    client: &mut Client,
    payment: &Payment,
) -> Result<()> {
    psp::charge(provider, None, payment).await?;
    outlet.announce(Some(&fresh()), payment).await?;
    unique_key(client, payment).await
}

/// Wrong: an attempt that ends in the middle of the list starts it again.
pub async fn mail_list(server: &str, client: &mut Client, payment: &Payment) -> Result<()> {
    if !payment.run(client, EXISTS).await? {
        for recipient in EVERYONE {
            mail::receipt(server, recipient, payment).await?;
        }
        unique_key(client, payment).await?;
    }
    Ok(())
}

/// Wrong: the key does not outlive the attempt.
pub async fn fresh_key(provider: &str, client: &mut Client, payment: &Payment) -> Result<()> {
    if !payment.run(client, EXISTS).await? {
        psp::charge(provider, Some(&fresh()), payment).await?;
        unique_key(client, payment).await?;
    }
    Ok(())
}

/// Wrong: a call with no reply may well have charged the card.
pub async fn retry_without_key(
    provider: &str,
    client: &mut Client,
    payment: &Payment,
) -> Result<()> {
    if payment.run(client, EXISTS).await? {
        return Ok(());
    }
    let mut tries = 1;
    while let Err(error) = psp::charge(provider, None, payment).await {
        if tries == TRIES {
            return Err(error);
        }
        tries += 1;
    }
    unique_key(client, payment).await
}

fn fresh() -> String {
    Uuid::new_v4().to_string()
}
