//! Odd queries, and consumers and queries that never stop.

use anyhow::{Result, ensure};
use collider_e2e::catalogue::*;
use collider_e2e::{Host, Local};
use serde_json::json;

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
