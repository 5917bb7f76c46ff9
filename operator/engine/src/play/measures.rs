//! Reads the numbers of the declared effects, and records how far each has moved for a message.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use collider_api::Reason;
use collider_api::placeholders::MessageValues;
use collider_history::{Event, Finding, MessageId};
use tokio::time::Instant;

use super::supervisor::Supervisor;
use crate::measure::Measure;

/// A number for each measure, by its name.
type Readings = BTreeMap<String, f64>;

#[derive(Default)]
pub struct Measures {
    all: Vec<Box<dyn Measure>>,
    followed: BTreeMap<MessageId, Followed>,
    /// The last reading of those that cannot tell one message from another. Their next change is
    /// measured from here, so that nothing can happen to them unseen between two messages.
    shared: Readings,
}

struct Followed {
    values: MessageValues,
    /// From before it was published.
    before: Readings,
    /// What the history has.
    recorded: Option<Readings>,
}

impl Measures {
    pub fn new(all: Vec<Box<dyn Measure>>) -> Self {
        Self {
            all,
            ..Self::default()
        }
    }

    /// Keeps what has happened since the last reading from being put down to the next message.
    pub fn forget_last_reading(&mut self) {
        self.shared.clear();
    }

    /// Takes the readings that a message's effects are measured from.
    pub async fn follow(
        &mut self,
        supervisor: &Supervisor<'_>,
        message: MessageId,
        values: MessageValues,
    ) -> Result<()> {
        let mut before = self.read(supervisor, &values).await?;
        before.extend(self.shared.clone());
        let followed = Followed {
            values,
            before,
            recorded: None,
        };
        self.followed.insert(message, followed);
        Ok(())
    }

    /// Records what each measure reads.
    pub async fn record_sources(
        &self,
        supervisor: &Supervisor<'_>,
        message: MessageId,
    ) -> Result<()> {
        let followed = self.followed.get(&message).context("no such message")?;
        for measure in &self.all {
            let effect = measure.name().into();
            let tables = measure.sources(&followed.values).await?;
            supervisor.relay.record(Event::Queried {
                effect,
                tables: tables.into(),
            });
        }
        Ok(())
    }

    /// Brings the history up to date on messages that were sent together. A shared number can be read
    /// only while they are in hand, and is put down to the first.
    pub async fn count(
        &mut self,
        supervisor: &mut Supervisor<'_>,
        messages: &[MessageId],
    ) -> Result<()> {
        supervisor.catch_up().await?;
        let first_in_hand = supervisor
            .relay
            .ask(|oracle, _| oracle.in_hand().first().copied());
        let effects = supervisor
            .relay
            .ask(|_, history| history.setup.effects.clone());
        let is_shared = |name: &String| effects.iter().any(|one| one.name == *name && one.shared);
        for &message in messages {
            let followed = self.followed.get(&message).context("no such message")?;
            let mut now = self.read(supervisor, &followed.values).await?;
            now.retain(|name, _| !is_shared(name) || first_in_hand == Some(message));
            self.shared
                .extend(now.clone().into_iter().filter(|(name, _)| is_shared(name)));
            let followed = self.followed.get_mut(&message).context("no such message")?;
            let mut deltas = followed.recorded.clone().unwrap_or_default();
            for (name, before) in &followed.before {
                deltas.extend(now.get(name).map(|now| (name.clone(), now - before)));
            }
            if followed.recorded.replace(deltas.clone()).as_ref() != Some(&deltas) {
                supervisor.relay.record(Event::Counted { message, deltas });
            }
        }
        Ok(())
    }

    /// It waits out any lock.
    async fn read(&self, supervisor: &Supervisor<'_>, values: &MessageValues) -> Result<Readings> {
        let deadline = Instant::now() + supervisor.waits().scenario;
        let mut readings = Readings::new();
        for measure in &self.all {
            let reading = loop {
                match measure.read(&supervisor.relay, values).await? {
                    Some(reading) => break reading,
                    None if Instant::now() < deadline => {}
                    None => {
                        let text = "the consumer keeps a table locked that an effect's query reads";
                        return Err(Finding::new(Reason::EffectQueryFailed, text).into());
                    }
                }
            };
            readings.insert(measure.name().into(), reading);
        }
        Ok(readings)
    }
}
