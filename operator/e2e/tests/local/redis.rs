//! Redis from `PATH`, as a companion that keeps an effect.

use anyhow::Result;
use collider_api::BrokerKind::Nats;
use collider_e2e::catalogue::*;
use collider_e2e::{Host, Local};
use serde_json::json;

async fn names_a_command_that_fails(local: &Local) -> Result<()> {
    let effect = json!({"name": "total", "redis": {"to": "redis", "command": ["LLEN", "total"]}});
    let run = local
        .run(&REDIS_SCRIPT.experiment(Nats).set("effects", vec![effect]))
        .await?;
    run.inconclusive(
        "EffectQueryFailed",
        "effects[0].redis (total) failed: WRONGTYPE",
    )
}

cases! {
    a_total_with_no_guard_is_duplicated => finds(REDIS_TOTAL, Nats);
    a_script_guards_it => passes(REDIS_SCRIPT, Nats);
    a_claim_is_lost => exposes(REDIS_CLAIM, Nats);
    a_command_that_fails_is_named => names_a_command_that_fails();
}
