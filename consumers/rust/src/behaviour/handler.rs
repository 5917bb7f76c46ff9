//! Takes one delivery through its behaviour.

use std::{collections::HashSet, sync::Arc, time::Duration};

use anyhow::Result;
use tokio::sync::{Mutex, Notify, watch};
use tokio::time::sleep;

use super::{Behaviour, background, pulse, safe, unsound};
use crate::options::{Options, WorkAt};
use crate::{broker::Delivery, database::Database, payment::Payment};

/// Keeps a message that fails every time from spinning.
const RETRY_PAUSE: Duration = Duration::from_millis(50);

/// The state that a process's subscriptions share.
pub struct Handler {
    pub options: Options,
    database: Arc<Database>,
    stopping: watch::Receiver<bool>,
    seen: Mutex<HashSet<String>>,
    pulse: Option<Arc<Notify>>,
}

impl Handler {
    /// Connects to the database and starts the behaviour's background work.
    pub async fn start(options: Options, stopping: watch::Receiver<bool>) -> Result<Self> {
        let connections = match options.behaviour {
            Behaviour::Pooled | Behaviour::WorkerPool => 3,
            _ => options.threads.into(),
        };
        let database = Arc::new(Database::open(&options.database_url, connections).await?);
        match options.behaviour {
            Behaviour::Pooled => {
                background::repeat(&database, background::HEALTH_CHECK);
                background::repeat(&database, background::WORK_OFF_INBOX);
            }
            Behaviour::UnguardedInbox | Behaviour::UniqueInbox => {
                background::repeat(&database, background::WORK_OFF_INBOX);
            }
            _ => {}
        }
        let pulse = (options.behaviour == Behaviour::PulseCoupled)
            .then(|| pulse::start(database.config().clone()));
        Ok(Self {
            options,
            database,
            stopping,
            seen: Mutex::default(),
            pulse,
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
                    self.database.close().await;
                    Ok(())
                }
            },
            _ => store.await,
        };
        let Err(error) = stored else { return ack.await };
        eprintln!("cannot store {}: {error:#}", payment.order_id);
        match self.options.behaviour {
            Behaviour::ExitOnError => Err(error),
            Behaviour::SwallowErrors => ack.await,
            Behaviour::DeadLetter => receipt.dead_letter(&delivery.body).await,
            Behaviour::Republish => {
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
        if let Err(error) = self.store_batch(&payments).await {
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

    async fn store_batch(&self, payments: &[Payment]) -> Result<()> {
        let client = self.database.take().await?;
        safe::batch(&client, payments).await?;
        self.database.give_back(client).await;
        Ok(())
    }

    async fn store(&self, delivery: &Delivery, payment: &Payment) -> Result<()> {
        use Behaviour::*;

        let mut connection = self.database.take().await?;
        let client = &mut connection;
        for _ in 0..self.options.lookups {
            payment.run(client, safe::EXISTS).await?;
        }
        match self.options.behaviour {
            AtLeastOnce | AsyncAck | PulseCoupled | AtMostOnce | RetryOnConflict => {
                unsound::insert(client, payment).await?
            }
            Idempotent | CloseDatabaseFirst => safe::advisory_lock(client, payment).await?,
            CheckThenStore => safe::check_then_insert(client, payment).await?,
            UniqueKey | NoAck | TimedCommit | WorkerPool | SwallowErrors | NeverResubscribes
            | NeverSubscribes | ExitOnError | Pooled | Batched | Republish | DeadLetter => {
                safe::unique_key(client, payment).await?
            }
            InboxRow => safe::with_marker(client, &payment.order_id, payment).await?,
            LockedCheck => safe::locked_check(client, payment).await?,
            Serializable => safe::serializable(client, payment).await?,
            UniqueInbox => safe::unique_inbox(client, payment).await?,
            UpsertAndTotal => unsound::upsert_and_total(client, payment).await?,
            EffectThenMarker => unsound::effect_then_marker(client, payment).await?,
            MarkerThenEffect => unsound::marker_then_effect(client, payment).await?,
            BlindRetry => unsound::blind_retry(&self.database, client, payment).await?,
            UnguardedInbox => unsound::unguarded_inbox(client, payment).await?,
            RedisClaim => {
                unsound::redis_claim(&self.options.redis_address, client, payment).await?
            }
            MemoryGuard => unsound::memory_guard(&self.seen, client, payment).await?,
            PositionGuard => unsound::position_guard(&delivery.trace, client, payment).await?,
        }
        self.database.give_back(connection).await;
        Ok(())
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
