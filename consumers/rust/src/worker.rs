//! Keeps one subscription alive and feeds its deliveries to the handler.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use tokio::{task::JoinSet, time::Instant};

use crate::behaviour::{Behaviour, Handler};
use crate::broker::{self, Delivery, PREFETCH, Subscription};

const RESUBSCRIBE_PAUSE: Duration = Duration::from_millis(50);
const BATCH_WINDOW: Duration = Duration::from_millis(100);

/// Consumes until SIGTERM, then finishes what is in hand.
pub async fn run(handler: &Arc<Handler>) -> Result<()> {
    let behaviour = handler.options.behaviour;
    if behaviour == Behaviour::NeverSubscribes {
        handler.stopping().await;
    }
    loop {
        let subscribed = tokio::select! {
            biased;
            () = handler.stopping() => return Ok(()),
            subscribed = broker::subscribe(&handler.options) => subscribed,
        };
        match subscribed {
            Err(error) => eprintln!("cannot subscribe: {error:#}"),
            Ok(mut subscription) => {
                eprintln!("subscribed to {}", handler.options.destination);
                let consumed = consume(handler, subscription.as_mut()).await;
                if behaviour == Behaviour::ExitOnError && consumed.is_err() {
                    return consumed;
                }
                subscription.close().await;
                let Err(error) = consumed else { return Ok(()) };
                eprintln!("subscription lost: {error:#}");
                if !handler.options.resubscribes() {
                    handler.stopping().await;
                }
            }
        }
        tokio::time::sleep(RESUBSCRIBE_PAUSE).await;
    }
}

async fn consume(handler: &Arc<Handler>, subscription: &mut dyn Subscription) -> Result<()> {
    let mut pool = JoinSet::new();
    let ended = loop {
        let delivery = tokio::select! {
            biased;
            () = handler.stopping() => break Ok(()),
            Some(_) = pool.join_next() => continue,
            next = subscription.next() => match next {
                Ok(delivery) => delivery,
                Err(error) => break Err(error),
            },
        };
        match handler.options.behaviour {
            Behaviour::WorkerPool => {
                let handler = Arc::clone(handler);
                pool.spawn(async move { report(handler.handle(&delivery).await) });
            }
            Behaviour::Batched | Behaviour::SkipsBatch | Behaviour::LastResult => {
                let (batch, link) = fill_batch(delivery, subscription).await;
                report(handler.handle_batch(&batch).await);
                link?;
            }
            Behaviour::ExitOnError => handler.handle(&delivery).await?,
            _ => report(handler.handle(&delivery).await),
        }
    };
    pool.join_all().await;
    ended
}

/// Gathers what arrives soon after `first`, and tells whether the link survived.
async fn fill_batch(
    first: Delivery,
    subscription: &mut dyn Subscription,
) -> (Vec<Delivery>, Result<()>) {
    let deadline = Instant::now() + BATCH_WINDOW;
    let mut batch = vec![first];
    while batch.len() < usize::from(PREFETCH) {
        match tokio::time::timeout_at(deadline, subscription.next()).await {
            Ok(Ok(delivery)) => batch.push(delivery),
            Ok(Err(error)) => return (batch, Err(error)),
            Err(_) => break,
        }
    }
    (batch, Ok(()))
}

/// The broker delivers an unsettled message again, so a failure here needs no more than a log line.
fn report(handled: Result<()>) {
    if let Err(error) = handled {
        eprintln!("message not settled: {error:#}");
    }
}
