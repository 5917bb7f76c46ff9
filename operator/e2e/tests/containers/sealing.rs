//! Nothing gets out of a container. The engine's own network has no way out, and the mock neighbours
//! are on it.

use anyhow::Result;
use collider_e2e::catalogue::*;
use collider_e2e::{Form, Local, has};

async fn unsealed(local: &Local) -> Result<()> {
    let script = "dial-go http://10.9.9.9:8080";
    let experiment = small(SOUND).set("consumer.command", scripted(script));
    let experiment = experiment.set("consumer.image", DIALERS);
    let invocation = local.invoke(&experiment).beside_neighbours("");
    invocation.flags("--unsealed").run().await?.verified()?;
    has(&local.read("reached")?, &["8080"])
}

cases! {
    an_unlisted_host_is_judged => judges_unlisted_charges(true);
}

/// The neighbours have fixed ports, so these take turns.
#[tokio::test]
#[ignore = "needs the engine of dev/engine"]
async fn only_an_unsealed_image_reaches_its_neighbours() -> Result<()> {
    Local::scope(Form::Image, async |local| {
        spares_its_neighbours(local, "").await
    })
    .await?;
    Local::scope(Form::Image, unsealed).await
}
