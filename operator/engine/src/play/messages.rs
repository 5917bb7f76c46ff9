//! Makes the engine's messages, prepares for them, and publishes them.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::time::Duration;

use anyhow::{Context, Result};
use collider_api::placeholders::expand;
use collider_api::{Message, Reason};
use collider_history::{Event, Finding, MessageId, Sequel};
use tokio::time::timeout;

use super::measures::Measures;
use super::settling::await_settled;
use super::supervisor::Supervisor;
use super::values::{self, Filled};
use crate::broker::{Accepted, Outgoing};
use crate::encode::Encoder;
use crate::moves::Set;
use crate::relay::MessageMatcher;

#[derive(Default)]
pub struct Messages {
    story: Vec<Message>,
    /// One for each of those.
    encoders: Vec<Option<Encoder>>,
    /// The index of the one under test.
    index: usize,
    /// Each message that has been made, by its id, with the index of its template.
    made: Vec<(usize, Filled)>,
    /// How many subscriptions each exchange and destination feeds, where those are several.
    fan_outs: BTreeMap<(Option<String>, String), u32>,
    /// How long the earlier messages of the story are worked on, if that goes on after their acks.
    lag: Duration,
}

impl Messages {
    pub fn new(story: Vec<Message>, encoders: Vec<Option<Encoder>>) -> Self {
        Self {
            story,
            encoders,
            ..Self::default()
        }
    }

    /// Goes on to this message of the story. The last one had this `lag`.
    pub fn next_chapter(&mut self, index: usize, lag: Duration) {
        (self.index, self.lag) = (index, self.lag.max(lag));
    }

    /// The message under test goes to this many subscriptions.
    pub fn fan_out(&mut self, subscriptions: usize) {
        self.fan_outs
            .insert(self.route(self.index), subscriptions as u32);
    }

    /// What follows the message under test.
    pub fn sequel(&self, supervisor: &Supervisor<'_>) -> Result<Sequel> {
        let story = self.draw(supervisor, 0, Set::pair(true))?;
        let [first, second, ..] = &story[self.index..] else {
            return Ok(Sequel::None);
        };
        let [one, other] =
            [first, second].map(|filled| MessageMatcher::of(0, &filled.values, &filled.outgoing));
        Ok(if one.is_like(&other) {
            Sequel::Alike
        } else if supervisor.broker.orders(&first.outgoing, &second.outgoing) {
            Sequel::Ordered
        } else {
            Sequel::Free
        })
    }

    /// A message like the next one of this lane. It is never published.
    pub fn sample(&self, supervisor: &Supervisor<'_>, lane: u8) -> Result<Outgoing> {
        let story = self.draw(supervisor, lane, Set::strangers(1))?;
        let own = story.into_iter().nth(self.index);
        Ok(own.context("no such message")?.outgoing)
    }

    /// The fresh messages of a scenario, not yet published. They have been prepared for, and their
    /// effects are followed.
    pub async fn compose(
        &mut self,
        supervisor: &mut Supervisor<'_>,
        measures: &mut Measures,
        lane: u8,
        set: Set,
    ) -> Result<Vec<MessageId>> {
        let (stories, each, alternates) = match set {
            Set::Strangers { count, apart } => (count, 1, apart),
            Set::Story { count, .. } => (1, count, false),
        };
        let mut members = Vec::new();
        for number in 0..stories {
            let lane = lane ^ u8::from(alternates && number % 2 == 1);
            let story = self.draw(supervisor, lane, set)?;
            if self.index > 0 || self.story.iter().any(|message| message.given.is_some()) {
                self.prepare(supervisor, &story).await?;
                measures.forget_last_reading();
            }
            for (index, filled) in story.into_iter().enumerate().skip(self.index).take(each) {
                members.push((self.keep(index, filled.clone()), filled.values));
            }
        }
        for (message, values) in &members {
            measures
                .follow(supervisor, *message, values.clone())
                .await?;
        }
        Ok(members.into_iter().map(|(message, _)| message).collect())
    }

    /// Whether a message can be made with no other before it.
    pub fn is_first_of_its_story(&self) -> bool {
        self.index == 0
    }

    /// Publishes a message or a copy of it, which the broker need not keep.
    pub async fn offer(&self, supervisor: &Supervisor<'_>, message: MessageId) -> Result<Accepted> {
        let (index, Filled { values, outgoing }) =
            self.made.get(message as usize).context("no such message")?;
        let subscriptions = self.fan_outs.get(&self.route(*index)).copied().unwrap_or(0);
        // The history has the publish first, because the delivery can outrun the broker's confirm.
        (supervisor.relay)
            .record_publish(MessageMatcher::of(message, values, outgoing), subscriptions);
        let accepted = supervisor.broker.publish(outgoing).await?;
        if accepted != Accepted::Stored {
            supervisor.relay.record(Event::Withdrawn { message });
        }
        Ok(accepted)
    }

    /// Gives a message that has been made a body which is no JSON, XML or Protobuf, and holds only its id.
    pub fn make_unreadable(&mut self, message: MessageId) {
        if let Some((_, filled)) = self.made.get_mut(message as usize) {
            filled.outgoing.body = format!("{{\"{}", filled.values.uuid).into();
        }
    }

    /// Publishes a fresh message, which the broker must keep.
    pub async fn publish(&self, supervisor: &Supervisor<'_>, message: MessageId) -> Result<()> {
        Ok(require_stored(self.offer(supervisor, message).await?)?)
    }

    fn draw(
        &self,
        supervisor: &Supervisor<'_>,
        lane: u8,
        set: Set,
    ) -> Result<Vec<Filled>, Finding> {
        let templates = match (&self.story[..], set) {
            ([lone], Set::Story { count, .. }) => vec![lone; self.index + count],
            ([lone], _) => vec![lone; self.index + 1],
            (all, _) => all.iter().collect(),
        };
        let is_apart =
            |index| index == self.index + 1 && matches!(set, Set::Story { apart: true, .. });
        let lane_of = |index| lane ^ u8::from(is_apart(index));
        let mut story =
            values::story(&templates, self.index, lane_of, &supervisor.broker).map_err(invalid)?;
        for (place, Filled { outgoing, .. }) in story.iter_mut().enumerate() {
            if let Some(encoder) = &self.encoders[self.template(place)] {
                let bytes = encoder.encode(&outgoing.body).map_err(invalid)?;
                outgoing.source = std::mem::replace(&mut outgoing.body, bytes);
            }
        }
        Ok(story)
    }

    /// Runs each `given`, and sees the messages through that come before the one under test.
    async fn prepare(&mut self, supervisor: &mut Supervisor<'_>, story: &[Filled]) -> Result<()> {
        supervisor.catch_up().await?;
        supervisor.relay.record(Event::Preparing);
        for (index, filled) in story.iter().enumerate() {
            let (field, given) = match &self.story[..] {
                [lone] => {
                    let is_due = |sql: &&String| index == 0 || values::is_per_message(sql);
                    ("message.given".into(), lone.given.as_ref().filter(is_due))
                }
                all => (
                    format!("messages[{index}].given"),
                    all[index].given.as_ref(),
                ),
            };
            let Some(given) = given else { continue };
            let sql = expand(given, &filled.values).map_err(invalid)?;
            let running = supervisor.database.initialize(&field, &sql);
            let running = timeout(supervisor.waits().scenario, running).await;
            let late = || format!("{field} was still running after timeouts.scenario");
            running.map_err(|_| Finding::new(Reason::InitSqlFailed, late()))??;
        }
        supervisor.catch_up().await?;
        for (index, filled) in story.iter().enumerate().take(self.index) {
            let earlier = self.keep(index, filled.clone());
            self.publish(supervisor, earlier).await?;
            await_settled(supervisor, earlier).await?;
            supervisor.rest(self.lag).await?;
        }
        supervisor.relay.record(Event::Prepared);
        Ok(())
    }

    fn keep(&mut self, index: usize, filled: Filled) -> MessageId {
        self.made.push((self.template(index), filled));
        self.made.len() as MessageId - 1
    }

    /// The index in `messages` of the one at this place of a story. A lone message fills every place.
    pub fn template(&self, place: usize) -> usize {
        place.min(self.story.len() - 1)
    }

    fn route(&self, index: usize) -> (Option<String>, String) {
        let message = &self.story[self.template(index)];
        (message.exchange.clone(), message.destination.clone())
    }
}

fn invalid(error: impl Display) -> Finding {
    Finding::new(Reason::InvalidSpec, format!("message: {error:#}"))
}

pub fn require_stored(accepted: Accepted) -> Result<(), Finding> {
    match accepted {
        Accepted::Stored => Ok(()),
        Accepted::Unroutable(why) => Err(Finding::new(Reason::Unroutable, why)),
        Accepted::Deduplicated => Err(Finding::new(
            Reason::Unroutable,
            "the broker takes each message for a duplicate of the first; put $(UUID) in the id \
             that message.headers gives it",
        )),
    }
}
