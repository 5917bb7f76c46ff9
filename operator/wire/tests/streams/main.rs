//! The PostgreSQL, Kafka and companion dialects, driven through their public interface.
#![cfg(test)]

mod kafka;
mod link;
mod opaque;
mod postgres;
mod sql;
