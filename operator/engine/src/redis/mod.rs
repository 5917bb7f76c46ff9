//! Follows a Redis as a replica does.
//!
//! The replication stream has every effective write, also those of scripts, but no old values. So it
//! serves only to say which keys have changed, and each of those is read again.

mod connection;
mod follower;
mod keys;

pub use connection::{Connection, Frame, Words, login, texts, words};
pub use follower::{Access, Follower};
pub use keys::deletions;
