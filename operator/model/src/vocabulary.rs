//! The brokers, modes and faults that the model knows.

use std::fmt;

use serde::Serialize;

/// Declares enums whose variants each have a namesake in `collider-checker`.
macro_rules! mirrored {
    ($($(#[$meta:meta])* $name:ident { $($(#[$own:meta])* $variant:ident),+ })+) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        $(#[$meta])*
        #[allow(missing_docs, reason = "docs/model.md describes the values")]
        pub enum $name {
            $($(#[$own])* $variant,)+
        }

        impl $name {
            pub(crate) fn current(self) -> collider_checker::$name {
                match self {
                    $(Self::$variant => collider_checker::$name::$variant,)+
                }
            }
        }
    )+};
}

mirrored! {
    /// Whose delivery rules apply.
    #[derive(PartialOrd, Ord, Serialize)]
    Broker { #[serde(rename = "RabbitMQ")] RabbitMq, #[serde(rename = "NATS")] Nats, Kafka }
    /// What a consumer claims to do with a delivery.
    #[derive(PartialOrd, Ord, Serialize)]
    Mode { Idempotent, AtLeastOnce, AsyncAck, PulseCoupled, CheckThenStore, AtMostOnce }
    /// What can go wrong.
    #[derive(PartialOrd, Ord, Serialize)]
    Fault { Disconnect, Crash, Overlap, DatabaseDisconnect, Terminate, DuplicatePublish, BrokerRestart }
    /// How far an attempt's store had got: before its commit, with the commit held back, or past it.
    StoreStage { Early, Held, Done, Unknown }
    /// Whether the broker had an attempt's ack.
    AckStage { Pending, Done, Unknown }
}

impl Broker {
    /// Every broker.
    pub const ALL: [Self; 3] = [Self::RabbitMq, Self::Nats, Self::Kafka];
}

impl Mode {
    /// Every mode.
    pub const ALL: [Self; 6] = [
        Self::Idempotent,
        Self::AtLeastOnce,
        Self::AsyncAck,
        Self::PulseCoupled,
        Self::CheckThenStore,
        Self::AtMostOnce,
    ];
}

impl Fault {
    /// Every fault.
    pub const ALL: [Self; 7] = [
        Self::Disconnect,
        Self::Crash,
        Self::Overlap,
        Self::DatabaseDisconnect,
        Self::Terminate,
        Self::DuplicatePublish,
        Self::BrokerRestart,
    ];
}

impl fmt::Display for Broker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.current().fmt(f)
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.current().fmt(f)
    }
}
