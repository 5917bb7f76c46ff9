//! Tests of `collider run --local -- COMMAND`, with no cluster and no container engine.
//! `dev/e2e local` runs them.
//!
//! Every run is also checked for its exit code and for leftovers. Tests in a module `full` take
//! long, and those in `alone` run by themselves.

/// Makes a test of each `name => check(arguments)`. The check gets a folder to run in first.
macro_rules! cases {
    ($($name:ident => $check:ident($($argument:expr),*);)+) => {$(
        #[tokio::test]
        #[ignore = "needs the servers of dev/local"]
        async fn $name() -> anyhow::Result<()> {
            use collider_e2e::{Form, Local};
            Local::scope(Form::Command, async |local| $check(local, $($argument),*).await).await
        }
    )+};
}

mod brokers;
mod children;
mod clients;
mod collision;
mod dependencies;
mod dumps;
mod environment;
mod errors;
mod examples;
mod faults;
mod first_runs;
mod frameworks;
mod full;
mod inconclusive;
mod installed;
mod isolation;
mod keep;
mod leftovers;
mod limits;
mod migrations;
mod modes;
mod mysql;
mod odd;
mod outputs;
mod pace;
mod peers;
mod redis;
mod redis_queues;
mod refusals;
mod sealing;
mod search;
mod settings;
mod shapes;
mod shop;
mod sqs;
mod stubs;
mod sweep;
mod tls;
mod webhooks;
