//! The experiment for `odd.py`.

use anyhow::Result;
use collider_e2e::Experiment;
use collider_e2e::catalogue::small;
use serde_json::json;

/// One replica with this habit, and one lost ack. It borrows the libraries of two reference consumers.
pub fn odd(habit: &str) -> Result<Experiment> {
    let tools = format!("{}/tools", std::env::var("COLLIDER_CACHE")?);
    let libraries = format!("PYTHONPATH={tools}/consumer-shop/out:{tools}/consumer-pika/out");
    let python = format!("{tools}/cpython/env/bin/python3");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/local/odd.py");
    let schema = "create table payments (order_id varchar(64) primary key, cents int)";
    Ok(small(habit)
        .no_effects()
        .set("database.initSql", schema)
        .set(
            "consumer.command",
            json!(["env", libraries, python, script]),
        ))
}
