//! The dialects of the databases, Kafka, SQS, stubs and companions, driven through their public interface.
#![cfg(test)]

mod http;
mod kafka;
mod link;
mod mysql;
#[path = "../offers/mod.rs"]
mod offers;
mod opaque;
mod postgres;
mod redis;
mod smtp;
mod sql;
mod sqs;
mod talk;
