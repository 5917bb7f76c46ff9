//! An effect that is a number in a Redis companion.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use async_trait::async_trait;
use collider_api::placeholders::{MessageValues, expand, identifies, names_entity};
use collider_api::{Effect, ExperimentSpec, Reason, RedisEffect};
use collider_judge::{EffectInfo, Finding, MessageId};
use collider_wire::redis::value_length;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

use super::seam::Measure;
use crate::link::Link;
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
    fn info(&self) -> EffectInfo {
        EffectInfo {
            name: self.effect.name.clone(),
            shared: !(self.read.command.iter()).any(|word| identifies(word) || names_entity(word)),
            guarantee: self.effect.guarantee,
            outlet: None,
        }
    }

    fn field(&self) -> String {
        format!("effects[{}].redis", self.index)
    }

    fn companion(&self) -> Option<String> {
        Some(self.read.to.clone())
    }

    async fn read(
        &self,
        relay: &Relay,
        _: MessageId,
        values: &MessageValues,
    ) -> Result<Option<f64>> {
        let refusal = |why: String| {
            Finding::new(
                Reason::EffectQueryFailed,
                format!("{} ({}) {why}", self.field(), self.effect.name),
            )
        };
        let mut command = format!("*{}\r\n", self.read.command.len());
        for word in &self.read.command {
            let word = expand(word, values)?;
            command += &format!("${}\r\n{word}\r\n", word.len());
        }
        let address = relay
            .read(|state| state.address(&self.link))
            .context("the companion has no address")?;
        let reply = timeout(self.patience, ask(address, &command))
            .await
            .unwrap_or(Err(anyhow!("it does not answer")));
        let reply = reply.map_err(|why| refusal(format!("cannot ask {}: {why}", self.link)))?;
        Ok(Some(
            number(&String::from_utf8_lossy(&reply)).map_err(refusal)?,
        ))
    }
}

async fn ask(address: SocketAddr, command: &str) -> Result<Vec<u8>> {
    let (mut stream, mut reply) = (TcpStream::connect(address).await?, Vec::new());
    stream.write_all(command.as_bytes()).await?;
    while value_length(&reply)
        .map_err(|_| anyhow!("its answer is too long, or not that of Redis"))?
        .is_none()
    {
        ensure!(
            stream.read_buf(&mut reply).await? > 0,
            "it closed the connection"
        );
    }
    Ok(reply)
}

fn number(reply: &str) -> Result<f64, String> {
    const FIX: &str = "it must return one number, as GET, HGET, LLEN and SCARD do";
    let (head, rest) = reply.split_once("\r\n").unwrap_or_default();
    let text = match head.split_at_checked(1).unwrap_or_default() {
        ("$" | "*", "-1") => return Ok(0.0),
        ("-", error) => return Err(format!("failed: {error}")),
        ("$", _) => rest.trim_end(),
        (":" | "+", text) => text,
        _ => return Err(format!("returned a list; {FIX}")),
    };
    let start: String = text.chars().take(40).collect();
    (text.parse().ok().filter(|n: &f64| n.is_finite()))
        .ok_or(format!("returned the text {start:?}; {FIX}"))
}

#[cfg(test)]
mod tests {
    use super::number;

    #[test]
    fn a_reply_is_one_number_or_says_why_not() {
        for (reply, read) in [(":3\r\n", 3.0), ("$3\r\n2.5\r\n", 2.5), ("$-1\r\n", 0.0)] {
            assert_eq!(number(reply), Ok(read));
        }
        for (reply, why) in [
            ("-WRONGTYPE no\r\n", "failed: WRONGTYPE"),
            ("*1\r\n:1\r\n", "a list"),
            ("+OK\r\n", "\"OK\""),
        ] {
            assert!(number(reply).unwrap_err().contains(why), "{reply}");
        }
    }
}
