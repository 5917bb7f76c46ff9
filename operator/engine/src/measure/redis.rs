//! An effect that is a number in a Redis companion.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use async_trait::async_trait;
use collider_api::placeholders::{MessageValues, expand};
use collider_api::{Effect, ExperimentSpec, Reason, RedisEffect};
use collider_history::Finding;
use tokio::time::timeout;

use super::seam::Measure;
use crate::database::finite;
use crate::link::Link;
use crate::redis::{Connection, Frame};
use crate::relay::Relay;

pub struct Redis {
    index: usize,
    effect: Effect,
    read: RedisEffect,
    link: Link,
    patience: Duration,
}

impl Redis {
    /// The measure of `effects[index]`, if that is of this kind.
    pub fn new(index: usize, spec: &ExperimentSpec) -> Option<Self> {
        let effect = spec.effects.get(index)?.clone();
        let read = effect.redis.clone()?;
        let companion = spec.companions.iter().find(|one| one.name == read.to)?;
        let link = Link::Companion {
            name: read.to.clone(),
            port: *companion.ports.first()?,
        };
        Some(Self {
            index,
            effect,
            read,
            link,
            patience: spec.timeouts.scenario(),
        })
    }
}

#[async_trait]
impl Measure for Redis {
    fn name(&self) -> &str {
        &self.effect.name
    }

    async fn read(&self, relay: &Relay, values: &MessageValues) -> Result<Option<f64>> {
        let refusal = |why: String| {
            let text = format!("effects[{}].redis ({}) {why}", self.index, self.effect.name);
            Finding::new(Reason::EffectQueryFailed, text)
        };
        let command = self.read.command.iter();
        let words = command.map(|word| Ok(expand(word, values)?.into_bytes()));
        let words = words.collect::<Result<Vec<_>>>()?;
        let address = relay.address(&self.link);
        let address = address.context("the companion has no address")?;
        let login = relay.redis_logins().remove(&self.link);
        let is_known = login.is_some();
        let ask = async {
            let mut connection = Connection::open(address, login.flatten().as_ref()).await?;
            connection.ask(&words).await
        };
        let reply = timeout(self.patience, ask).await;
        let reply = reply.unwrap_or(Err(anyhow!("it does not answer")));
        match reply.map_err(|why| refusal(format!("cannot ask {}: {why}", self.link)))? {
            // A consumer that has not logged in yet has written nothing.
            Frame::Error(error) if error.starts_with("NOAUTH") && !is_known => Ok(Some(0.0)),
            reply => Ok(Some(number(&reply).map_err(refusal)?)),
        }
    }

    async fn sources(&self, _: &MessageValues) -> Result<Vec<String>> {
        Ok(vec![self.read.to.clone()])
    }
}

fn number(reply: &Frame) -> Result<f64, String> {
    const FIX: &str = "it must return one number, as GET, HGET, LLEN and SCARD do";
    let text = match reply {
        Frame::Null => return Ok(0.0),
        Frame::Integer(number) => return Ok(*number as f64),
        Frame::Error(error) => return Err(format!("failed: {error}")),
        Frame::Array(_) => return Err(format!("returned a list; {FIX}")),
        Frame::SimpleString(bytes) | Frame::BulkString(bytes) => String::from_utf8_lossy(bytes),
    };
    finite(&text).map_err(|why| format!("{why}; {FIX}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_is_one_number_or_says_why_not() {
        let bulk = |text: &str| Frame::BulkString(text.into());
        for (reply, read) in [
            (Frame::Integer(3), 3.0),
            (bulk("2.5"), 2.5),
            (Frame::Null, 0.0),
        ] {
            assert_eq!(number(&reply), Ok(read));
        }
        for (reply, why) in [
            (Frame::Error("WRONGTYPE no".into()), "failed: WRONGTYPE"),
            (Frame::Array(vec![Frame::Integer(1)]), "a list"),
            (bulk("OK"), "\"OK\""),
        ] {
            assert!(number(&reply).unwrap_err().contains(why), "{reply:?}");
        }
    }
}
