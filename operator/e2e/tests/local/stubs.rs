//! A command is led to its stubs, or refused.

use anyhow::Result;
use collider_e2e::catalogue::*;
use collider_e2e::{Host, Local};
use serde_json::json;

async fn named_only_with_tls(local: &Local) -> Result<()> {
    let env = json!([{"name": "PSP", "value": "https://psp/ $(PSP_HOST)"}]);
    let experiment = small(SOUND)
        .set("stubs", json!([{"name": "psp"}]))
        .set("consumer.env", env);
    let ended = local
        .invoke(&experiment)
        .flags("--unsealed")
        .ended()
        .await?;
    ended.refused(&["spec.stubs[0]", "psp:80"])
}

async fn dialled_with_tls(local: &Local) -> Result<()> {
    let handshake = r#"printf '\x16\x03\x01' >'/dev/tcp/$(PSP_HOST)/$(PSP_PORT)'"#;
    let experiment = small(SOUND)
        .set("stubs", json!([{"name": "psp"}]))
        .set("consumer.command", scripted(handshake));
    let run = local.run(&experiment).await?;
    run.inconclusive("UnsupportedTraffic", "TLS to reach the stub psp")
}

cases! {
    stubs_answer_under_their_names => reaches_stubs();
    a_stub_that_an_unsealed_command_cannot_find_is_refused => named_only_with_tls();
    tls_to_a_stub_is_named => dialled_with_tls();
}
