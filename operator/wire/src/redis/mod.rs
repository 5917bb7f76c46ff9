//! RESP, the protocol of Redis and Valkey: to a companion, or to a broker that a library keeps its queues in.

mod broker;
mod bullmq;
pub mod celery;
mod conversation;
mod jobs;
mod library;
mod queues;
mod resp;
mod streams;

pub use broker::{NAME, Redis};
pub(crate) use conversation::Conversation;
pub use jobs::Held;
pub use library::{Habits, Library, Source};
pub use queues::Queues;
pub(crate) use resp::Astray;
