//! What a shard and the coordinator say to each other, in memory or over a socket.

use anyhow::Result;
use collider_api::{FaultKind, Reason, ScenarioStatus};
use collider_history::{Finding, History, Learned, Scenario, Searched, Setup};
use futures::{SinkExt, StreamExt};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio_util::codec::LengthDelimitedCodec;

use crate::run::Finished;

/// The longest is a whole history.
const MAX_FRAME: usize = 512 << 20;

#[derive(Serialize, Deserialize)]
pub enum Call {
    /// The shard begins a chapter.
    Plan(Box<ChapterPlan>),
    /// It asks to play a scenario of its plan, whose last fault is of this kind.
    Claim {
        name: String,
        kind: FaultKind,
    },
    Played(Box<ScenarioReport>),
    /// It asks for a scenario of the search. If its history `is_full`, the search should end.
    Next {
        is_full: bool,
    },
    /// It is over. The status has no verdict.
    Done(Box<Finished>),
}

#[derive(Serialize, Deserialize)]
pub struct ChapterPlan {
    /// Of the consumer's image.
    pub digest: String,
    pub setup: Setup,
    pub learned: Learned,
    /// The names of those that it has planned.
    pub scenarios: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct ScenarioReport {
    /// Unless the scenario is moot, or has yet to show anything.
    pub status: Option<ScenarioStatus>,
    /// Whether its fault was planned for a step that did not come.
    pub is_moot: bool,
    /// The kind of fault that the consumer has not recovered from.
    pub stuck: Option<FaultKind>,
    /// That of this scenario alone, for the search.
    pub history: Option<History>,
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Granted,
    /// Another shard has claimed the scenario of this name.
    Taken(String),
    /// Its kind is played no more.
    Spared,
    Assign {
        scenario: Box<Scenario>,
        upcoming: Vec<FaultKind>,
    },
    /// The search of this chapter is over.
    Searched(Searched),
    /// The shard is to stop at once. It answers no call.
    Halt(Finding),
}

/// A shard's end of its connection to the coordinator.
pub struct Line {
    calls: UnboundedSender<Call>,
    replies: UnboundedReceiver<Reply>,
}

/// The coordinator's end.
pub(super) struct FarEnd {
    pub calls: UnboundedReceiver<Call>,
    pub replies: UnboundedSender<Reply>,
}

impl Line {
    pub(super) fn new() -> (Self, FarEnd) {
        let ((calls, far_calls), (far_replies, replies)) =
            (unbounded_channel(), unbounded_channel());
        let far = FarEnd {
            calls: far_calls,
            replies: far_replies,
        };
        (Self { calls, replies }, far)
    }

    /// The line that another program [offers](Line::offer) at the other end of `stream`.
    pub fn over(stream: impl AsyncRead + AsyncWrite + Send + 'static) -> Self {
        let (line, FarEnd { calls, replies }) = Self::new();
        tokio::spawn(carry(stream, replies, calls));
        line
    }

    /// Lets a shard in another program use this line.
    pub fn offer(self, stream: impl AsyncRead + AsyncWrite + Send + 'static) {
        tokio::spawn(carry(stream, self.calls, self.replies));
    }

    /// A line that has broken shows in the next reply.
    pub(crate) fn tell(&self, call: Call) {
        let _ = self.calls.send(call);
    }

    pub(crate) async fn hear(&mut self) -> Result<Reply, Finding> {
        match self.replies.recv().await {
            Some(Reply::Halt(finding)) => Err(finding),
            Some(reply) => Ok(reply),
            None => Err(Finding::new(
                Reason::RunnerFailed,
                "the first shard is gone",
            )),
        }
    }

    /// A second line, and the work of passing it this one's replies. That ends with a reason to stop,
    /// also while the other's owner is not listening.
    pub(crate) fn extend(&mut self) -> (Self, impl Future<Output = Finding>) {
        let (onward, replies) = unbounded_channel();
        let calls = self.calls.clone();
        let passing = async move {
            loop {
                match self.hear().await {
                    Ok(reply) => _ = onward.send(reply),
                    Err(finding) => return finding,
                }
            }
        };
        (Self { calls, replies }, passing)
    }
}

/// Passes messages both ways until the stream ends or fails, which closes both channels.
async fn carry<In: DeserializeOwned, Out: Serialize>(
    stream: impl AsyncRead + AsyncWrite,
    incoming: UnboundedSender<In>,
    mut outgoing: UnboundedReceiver<Out>,
) {
    let mut framing = LengthDelimitedCodec::builder();
    let framed = framing.max_frame_length(MAX_FRAME).new_framed(stream);
    let (mut sink, mut frames) = framed.split::<bytes::Bytes>();
    let reading = async {
        while let Some(frame) = frames.next().await {
            let _ = incoming.send(serde_json::from_slice(&frame?)?);
        }
        anyhow::Ok(())
    };
    let writing = async {
        while let Some(message) = outgoing.recv().await {
            sink.send(serde_json::to_vec(&message)?.into()).await?;
        }
        Ok(sink.close().await?)
    };
    let ended: Result<()> = tokio::select! {
        ended = reading => ended,
        ended = writing => ended,
    };
    if let Err(error) = ended {
        tracing::warn!(%error, "the line between two shards has broken");
    }
}
