//! Takes one delivery through its behaviour.

use std::collections::HashSet;
use std::{sync::Arc, time::Duration};

use anyhow::Result;
use tokio::sync::{Mutex, Notify, watch};
use tokio::time::sleep;

use super::{Behaviour, background, pulse, store::Store};
use crate::options::{Options, WorkAt};
use crate::{broker::Delivery, payment::Payment};

/// Keeps a message that fails every time from spinning.
const RETRY_PAUSE: Duration = Duration::from_millis(50);

const QUICK_RETRIES: u32 = 3;

/// The state that a process's subscriptions share.
pub struct Handler {
    pub options: Options,
    store: Arc<Store>,
    stopping: watch::Receiver<bool>,
    pulse: Option<Arc<Notify>>,
    /// The orders that have failed once.
    failed: Mutex<HashSet<String>>,
}

impl Handler {
    /// Connects to the database and starts the behaviour's background work.
    pub async fn start(options: Options, stopping: watch::Receiver<bool>) -> Result<Self> {
        let store = Arc::new(Store::open(options.clone()).await?);
        background::start(&store);
        let pulse = (options.behaviour == Behaviour::PulseCoupled)
            .then(|| options.database_url.parse().map(pulse::start))
            .transpose()?;
        Ok(Self {
            options,
            store,
            stopping,
            pulse,
            failed: Mutex::default(),
        })
    }

    /// Resolves once SIGTERM has arrived.
    pub async fn stopping(&self) {
        // The sender is dropped only after it has said so.
        let _ = self.stopping.clone().wait_for(|stopping| *stopping).await;
    }

    /// Stores and settles one delivery.
    pub async fn handle(&self, delivery: &Delivery) -> Result<()> {
        let receipt = &delivery.receipt;
        let Some(payment) = parse(delivery) else {
            return match self.options.behaviour {
                Behaviour::NoAck => Ok(()),
                Behaviour::RequeuesMalformed => receipt.redeliver().await,
                _ => receipt.ack().await,
            };
        };
        if let Some(pulse) = &self.pulse {
            pulse.notified().await;
        }
        let store = async {
            self.work(WorkAt::BeforeStore).await;
            self.store(delivery, &payment).await
        };
        let ack = async {
            self.work(WorkAt::BeforeAck).await;
            receipt.ack().await
        };
        let stored = match self.options.behaviour {
            Behaviour::AtMostOnce => {
                ack.await?;
                return store.await;
            }
            Behaviour::AsyncAck => {
                let (stored, acked) = tokio::join!(store, ack);
                return stored.and(acked);
            }
            Behaviour::NoAck => return store.await,
            Behaviour::TimedCommit => match store.await {
                // The client marked the offset when it handed the message over.
                Ok(()) => return Ok(()),
                failed => failed,
            },
            Behaviour::CloseDatabaseFirst => tokio::select! {
                stored = store => stored,
                () = self.stopping() => {
                    self.store.database.close().await;
                    Ok(())
                }
            },
            _ => store.await,
        };
        let Err(error) = stored else { return ack.await };
        eprintln!("cannot store {}: {error:#}", payment.order_id);
        match self.options.behaviour {
            Behaviour::ExitOnError => Err(error),
            Behaviour::SwallowErrors | Behaviour::CatchUpLater => ack.await,
            Behaviour::NoSeek | Behaviour::GivesUp => Ok(()),
            Behaviour::DropsRedelivered
                if delivery.is_repeat
                    || !self.failed.lock().await.insert(payment.order_id.clone()) =>
            {
                ack.await
            }
            Behaviour::DelayedRetry | Behaviour::RetryRing => {
                receipt.postpone(self.options.retry_delay).await
            }
            Behaviour::DeadLetter => receipt.dead_letter(&delivery.body).await,
            Behaviour::Republish | Behaviour::SkipsAhead => {
                sleep(RETRY_PAUSE).await;
                receipt.republish(&delivery.body).await
            }
            _ => {
                sleep(RETRY_PAUSE).await;
                receipt.redeliver().await
            }
        }
    }

    /// Stores several deliveries in one statement, then settles them.
    pub async fn handle_batch(&self, batch: &[Delivery]) -> Result<()> {
        let payments: Vec<Payment> = batch.iter().filter_map(parse).collect();
        self.work(WorkAt::BeforeStore).await;
        if let Err(error) = self.store.batch(&payments).await {
            eprintln!("cannot store a batch: {error:#}");
            sleep(RETRY_PAUSE).await;
            // Backwards, so that on Kafka the last seek is to the earliest offset.
            for delivery in batch.iter().rev() {
                delivery.receipt.redeliver().await?;
            }
            return Ok(());
        }
        self.work(WorkAt::BeforeAck).await;
        for delivery in batch {
            delivery.receipt.ack().await?;
        }
        Ok(())
    }

    async fn store(&self, delivery: &Delivery, payment: &Payment) -> Result<()> {
        let mut retries = 0..QUICK_RETRIES;
        loop {
            match self.store.one(&delivery.trace, payment).await {
                Err(_)
                    if self.options.behaviour == Behaviour::GivesUp && retries.next().is_some() =>
                {
                    sleep(RETRY_PAUSE).await
                }
                Err(error) if self.options.behaviour == Behaviour::TimerRetry => {
                    eprintln!("will try {} again: {error:#}", payment.order_id);
                    sleep(self.options.retry_delay).await;
                }
                stored => return stored,
            }
        }
    }

    async fn work(&self, at: WorkAt) {
        if let Some(duration) = self.options.work.filter(|_| self.options.work_at == at) {
            sleep(duration).await;
        }
    }
}

/// No retry can mend a malformed body, so it is logged and dropped.
fn parse(delivery: &Delivery) -> Option<Payment> {
    serde_json::from_slice(&delivery.body)
        .inspect_err(|error| eprintln!("dropping a malformed message: {error}"))
        .ok()
}
