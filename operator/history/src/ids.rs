//! The numbers by which events refer to each other.

/// One of the runner's messages. Its duplicates and republished copies have the same number.
pub type MessageId = u32;
/// One life of one replica.
pub type ProcessId = u32;
/// One handing over of a message to a process.
pub type DeliveryId = u32;
/// One round trip to the database or a companion.
pub type RequestId = u64;
