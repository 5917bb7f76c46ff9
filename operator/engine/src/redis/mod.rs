//! Follows a Redis companion as a replica does.
//!
//! The replication stream has every effective write, also those of scripts, but no old values. So it
//! serves only to say which keys have changed, and each of those is read again.

mod connection;
mod follower;
mod keys;

pub use connection::{Connection, Frame, Words, login, words};
pub use follower::Follower;
pub use keys::deletions;
