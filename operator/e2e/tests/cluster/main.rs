//! Tests on the development cluster, with the chart installed. `dev/e2e FILTER` runs them.
//!
//! Tests in a module `alone` disturb the operator and run by themselves. Those in `full` take long.

/// Makes a cluster test of each `name => check(arguments)`. The check gets a namespace first.
macro_rules! cases {
    ($($name:ident => $check:ident($($argument:expr),*);)+) => {$(
        #[tokio::test]
        #[ignore = "needs the development cluster"]
        async fn $name() -> anyhow::Result<()> {
            collider_e2e::Namespace::scope(async |namespace| $check(namespace, $($argument),*).await).await
        }
    )+};
}

mod administration;
mod admission;
mod alerting;
mod alone;
mod breakage;
mod catalogue;
mod clients;
mod collision;
mod faults;
mod frameworks;
mod full;
mod inconclusive;
mod lifecycle;
mod limits;
mod modes;
mod obstacles;
mod plugin;
mod secrecy;
mod settings;
mod subjects;
mod survival;
mod sweep;
mod triggers;

use serde_json::{Value, json};

/// The fault that starts it all: the link drops with the ack in flight.
fn lost_ack() -> Value {
    json!({"kind": "Disconnect", "at": "BeforeAck"})
}
