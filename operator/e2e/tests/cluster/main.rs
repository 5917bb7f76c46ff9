//! Tests on the development cluster, with the chart installed. `dev/e2e cluster` runs them.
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
mod dials;
mod gate;
mod guide;
mod isolation;
mod keep;
mod lifecycle;
mod limits;
mod obstacles;
mod ownership;
mod pace;
mod parts;
mod plugin;
mod roles;
mod schema;
mod search;
mod secrecy;
mod settings;
mod shell;
mod stubs;
mod subjects;
mod survival;
mod triggers;
mod upgrade;
mod values;

use collider_e2e::catalogue::lost_ack;

/// Makes a comparison of each `name => check(arguments)`. The check runs once on each host.
/// From here on it hides the macro above.
macro_rules! cases {
    ($($name:ident => $check:ident($($argument:expr),*);)+) => {$(
        #[tokio::test]
        #[ignore = "needs the development cluster"]
        async fn $name() -> anyhow::Result<()> {
            collider_e2e::compare(async |side| $check(side, $($argument),*).await).await
        }
    )+};
}

mod parity;

mod full {
    mod parity;
}
