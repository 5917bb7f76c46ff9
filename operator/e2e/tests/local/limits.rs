//! Large messages and pools, odd queries, and consumers and queries that never stop.

use std::os::unix::fs::PermissionsExt;

use anyhow::{Result, ensure};
use collider_api::BrokerKind::{self, Kafka, Nats, RabbitMq, Sqs};
use collider_api::limits;
use collider_e2e::catalogue::*;
use collider_e2e::{Experiment, Host, Local, Run};
use serde_json::json;

use crate::odd::odd;

async fn with_file_limit(local: &Local, flags: &str, experiment: Experiment) -> Result<Run> {
    let path = local.subfolder()?.join("limited");
    std::fs::write(
        &path,
        format!("#!/bin/sh\nulimit {flags}\nexec collider \"$@\"\n"),
    )?;
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o755))?;
    local.invoke(&experiment).program(path).run().await
}

async fn large_pools(local: &Local, database: &str) -> Result<()> {
    let experiment = odd("pool")?
        .set("consumer.replicas", 4)
        .set("database.kind", database);
    with_file_limit(local, "-Sn 256", experiment)
        .await?
        .verified()
}

async fn too_few_files(local: &Local) -> Result<()> {
    let experiment = odd("pool")?.set("timeouts.startup", "40s");
    let run = with_file_limit(local, "-n 128", experiment).await?;
    run.inconclusive("SandboxFailed", "it may have 128 files open")
}

/// The id comes last, so the relay must keep the whole body to know the message.
async fn largest_body(local: &Local, broker: BrokerKind) -> Result<()> {
    let size = if broker == Sqs {
        limits::SQS_BODY
    } else {
        limits::BODY
    };
    let padding = "x".repeat(size - 100);
    let body = format!(r#"{{"padding": "{padding}", "cents": 500, "orderId": "$(UUID)"}}"#);
    let experiment = small(FAULTY).set("broker.kind", json!(broker));
    duplicated(&local.run(&experiment.set("message.body", body)).await?)
}

async fn odd_but_valid(local: &Local) -> Result<()> {
    let rows = "from payments where order_id = '$(UUID)'";
    let effects = json!([
        {"name": "null", "query": format!("select sum(cents) {rows}")},
        {"name": "no-row", "query": format!("select count(*) {rows} group by order_id")},
        {"name": "pasted", "query": format!("select count(*)\r\n{rows};\r\n")},
    ]);
    let run = local.run(&small(FAULTY).set("effects", effects)).await?;
    duplicated(&run)?;
    let effects = run.status.scenarios.iter().flat_map(|s| &s.effects);
    // The last is the table, which is found.
    let counts: Vec<_> = effects.map(|e| (e.baseline, e.delta)).collect();
    ensure!(
        counts == [(500.0, 1000.0), (1.0, 2.0), (1.0, 2.0), (1.0, 2.0)],
        "{counts:?}"
    );
    Ok(())
}

cases! {
    four_large_pools_fit_a_low_soft_limit_on_files => large_pools("PostgreSQL");
    a_low_hard_limit_on_files_is_named => too_few_files();
    the_largest_body_on_nats => largest_body(Nats);
    null_and_no_row_count_as_zero => odd_but_valid();
    a_query_that_returns_text => refused("select 'paid'", "the text \"paid\"");
    a_query_that_returns_rows_without_end => refused(
        "select generate_series(1, 1000000000000)",
        "several rows"
    );
    a_query_that_never_returns => refused("select 1 from pg_sleep(3600)", "timeout");
}

mod full {
    use super::*;

    cases! {
        four_large_pools_on_mysql => large_pools("MySQL");
        the_largest_body_on_rabbitmq => largest_body(RabbitMq);
        the_largest_body_on_kafka => largest_body(Kafka);
        the_largest_body_on_sqs => largest_body(Sqs);
        a_query_that_would_outlast_the_run => outlasts_the_run();
        a_consumer_that_floods_its_log => log_flood();
    }

    /// The flood takes a whole core, and needs one to reach its size before the run's deadline.
    mod alone {
        use super::*;

        cases! {
            a_consumer_that_floods_the_relay => relay_flood();
        }
    }
}
