//! Picks the way in which a behaviour stores a payment.

use std::{collections::HashSet, time::Duration};

use anyhow::Result;
use tokio::sync::Mutex;

use super::{Behaviour, accounts, jobs, lease, offsets, outbox, outside, safe, unsound};
use crate::broker::{Outlet, Trace};
use crate::{database::Database, options::Options, payment::Payment, redis};

/// All that a process writes to, and what it remembers.
pub struct Store {
    pub options: Options,
    pub database: Database,
    pub outlet: Outlet,
    seen: Mutex<HashSet<String>>,
    backlog: Mutex<Vec<Payment>>,
}

impl Store {
    /// Connects.
    pub async fn open(options: Options) -> Result<Self> {
        let connections = match options.behaviour {
            Behaviour::Pooled | Behaviour::WorkerPool => 3,
            _ => options.threads.into(),
        };
        Ok(Self {
            database: Database::open(&options.database_url, connections, options.connect_patience)
                .await?,
            outlet: Outlet::open(options.clone()).await,
            options,
            seen: Mutex::default(),
            backlog: Mutex::default(),
        })
    }

    /// Stores several payments in one statement.
    pub async fn batch(&self, payments: &[Payment]) -> Result<()> {
        let mut client = self.database.take().await?;
        match self.options.behaviour {
            Behaviour::SkipsBatch => unsound::skip_known_batch(&mut client, payments).await?,
            Behaviour::LastResult => {
                let mut result = Ok(());
                for payment in payments {
                    result = safe::unique_key(&mut client, payment).await;
                }
                result?
            }
            _ => safe::batch(&mut client, payments).await?,
        }
        self.database.give_back(client).await;
        Ok(())
    }

    /// Stores one payment, with the calls, mail and events that go with it.
    pub async fn one(&self, trace: &Trace, payment: &Payment) -> Result<()> {
        use Behaviour::*;

        let Self {
            options,
            database,
            outlet,
            ..
        } = self;
        let (psp, smtp) = (&options.psp_address, &options.smtp_address);
        let mut connection = database.take().await?;
        let client = &mut connection;
        for _ in 0..options.lookups {
            payment.run(client, safe::EXISTS).await?;
        }
        match options.behaviour {
            AtLeastOnce | AsyncAck | PulseCoupled | AtMostOnce | RetryOnConflict | RetryRing
            | GuardInTrigger => unsound::insert(client, payment).await?,
            Idempotent | CloseDatabaseFirst => safe::advisory_lock(client, payment).await?,
            CheckThenStore => safe::check_then_insert(client, payment).await?,
            UniqueKey | NoAck | TimedCommit | WorkerPool | SwallowErrors | NeverResubscribes
            | NeverSubscribes | ExitOnError | Pooled | Batched | Republish | DeadLetter
            | DropsRedelivered | GivesUp | SkipsBatch | NoSeek | DelayedRetry | TimerRetry
            | Heartbeat | RequeuesMalformed | LastResult => {
                safe::unique_key(client, payment).await?
            }
            InboxRow => safe::with_marker(client, &payment.order_id, payment).await?,
            LockedCheck => safe::locked_check(client, payment).await?,
            Serializable => safe::serializable(client, payment).await?,
            UniqueInbox => safe::unique_inbox(client, payment).await?,
            Savepoint => safe::savepoint(client, payment).await?,
            GeneratedIds => safe::generated_ids(client, payment).await?,
            UpsertAndTotal => unsound::upsert_and_total(client, payment).await?,
            EffectThenMarker => unsound::effect_then_marker(client, payment).await?,
            MarkerThenEffect => unsound::marker_then_effect(client, payment).await?,
            BlindRetry => unsound::blind_retry(database, client, payment).await?,
            UnguardedInbox => unsound::unguarded_inbox(client, payment).await?,
            RedisClaim => unsound::redis_claim(&options.redis_address, client, payment).await?,
            RedisTotal => redis::add(&options.redis_address, payment.cents, None).await?,
            RedisScript => {
                redis::add(
                    &options.redis_address,
                    payment.cents,
                    Some(&payment.order_id),
                )
                .await?
            }
            MemoryGuard => unsound::memory_guard(&self.seen, client, payment).await?,
            PositionGuard => unsound::position_guard(trace, client, payment).await?,
            GuardInStatement => unsound::guard_in_statement(client, payment).await?,
            GuardInFunction => unsound::guard_in_function(client, payment).await?,
            LoggedGuard => {
                unsound::unguarded_inbox(client, payment).await?;
                safe::unique_key(client, payment).await?
            }
            CatchUpLater => unsound::catch_up_later(&self.backlog, client, payment).await?,
            CarelessTakeover => jobs::take_over(client, payment, false).await?,
            CarefulTakeover => jobs::take_over(client, payment, true).await?,
            LastEventOnly => accounts::last_event_only(client, payment).await?,
            Overwrite | SkipsAhead => accounts::overwrite(client, payment, false).await?,
            VersionCheck => accounts::overwrite(client, payment, true).await?,
            AtomicIncrement => accounts::atomic_increment(client, payment).await?,
            ReadAndWrite => accounts::read_and_write(client, payment, false).await?,
            ForUpdate => accounts::read_and_write(client, payment, true).await?,
            CreateThenWrite => accounts::create_then_write(client, payment, false).await?,
            CreateThenLock => accounts::create_then_write(client, payment, true).await?,
            OptimisticLock => accounts::optimistic_lock(client, payment).await?,
            DropsEarly => accounts::open_then_add(client, payment, false).await?,
            WaitsForOpening => accounts::open_then_add(client, payment, true).await?,
            WorkingMark => jobs::working_mark(client, payment).await?,
            CountAttempts => jobs::count_attempts(database, client, payment).await?,
            FencedLease => lease::fenced(client, options.lease, payment).await?,
            UnfencedLease => lease::unfenced(client, options.lease, payment).await?,
            OffsetGuard => offsets::without_partition(trace, client, payment).await?,
            OffsetPerKey => offsets::per_key(trace, client, payment).await?,
            Outbox | ClaimedMail | UnclaimedMail => outbox::store(client, payment).await?,
            CommitThenPublish => outside::commit_then_publish(outlet, client, payment).await?,
            FreshEventId => outside::fresh_event_id(outlet, client, payment).await?,
            Forward => outside::forward(outlet, client, payment).await?,
            MailBeforeGuard => outside::mail_before_guard(smtp, client, payment).await?,
            MailList => outside::mail_list(smtp, client, payment).await?,
            CallBeforeGuard => outside::call_before_guard(psp, client, payment).await?,
            AllBeforeGuard => outside::all_before_guard(psp, outlet, client, payment).await?,
            FreshKey => outside::fresh_key(psp, client, payment).await?,
            RetryWithoutKey => outside::retry_without_key(psp, client, payment).await?,
            StableKey => outside::stable_key(psp, options.call_timeout, client, payment).await?,
            WaitsForEver => outside::stable_key(psp, Duration::MAX, client, payment).await?,
            IgnoresStatus => outside::ignores_status(psp, client, payment).await?,
        }
        database.give_back(connection).await;
        Ok(())
    }
}
