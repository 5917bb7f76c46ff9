//! The variables and the arguments that a command gets.

use anyhow::{Result, ensure};
use collider_e2e::catalogue::{SOUND, scripted, small};
use collider_e2e::{Experiment, Host, Local};
use serde_json::json;

/// A consumer that writes its variables to a file in its working folder.
fn telling() -> Experiment {
    small("").set("consumer.command", scripted("env >told"))
}

fn told(local: &Local, expected: &[&str]) -> Result<()> {
    let variables = local.read("told")?;
    for wanted in expected {
        let name = wanted.split_inclusive('=').next().unwrap_or_default();
        let found = variables.lines().find(|line| line.starts_with(name));
        ensure!(found == Some(wanted), "expected {wanted}, found {found:?}");
    }
    Ok(())
}

/// The consumer cannot connect with the shell's addresses, nor the servers start with its settings.
async fn over_the_shell(local: &Local) -> Result<()> {
    let experiment = telling().set("consumer.env", json!([{"name": "REGION", "value": "spec"}]));
    let mut invocation = local.invoke(&experiment);
    for name in [
        "BROKER_URL",
        "DATABASE_URL",
        "DATABASE_USER",
        "REGION",
        "GREETING",
        "PGPORT",
        "PGDATESTYLE",
    ] {
        invocation = invocation.variable(name, "shell");
    }
    invocation.run().await?.verified()?;
    told(
        local,
        &["DATABASE_USER=collider", "REGION=spec", "GREETING=shell"],
    )
}

async fn from_objects(local: &Local) -> Result<()> {
    let config = json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "shop"},
        "data": {"REGION": "north", "TIER": "map", "DATABASE_URL": "production", "colour": "red"},
    });
    let secret = json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": "shop"},
        "data": {"TOKEN": "c2VzYW1l"},
        "stringData": {"PIN": "1234"},
    });
    let env_from = json!([
        {"configMapRef": {"name": "shop"}},
        {"secretRef": {"name": "shop"}, "prefix": "SHOP_"},
        {"configMapRef": {"name": "absent", "optional": true}},
    ]);
    let env = json!([
        {"name": "COLOUR", "valueFrom": {"configMapKeyRef": {"name": "shop", "key": "colour"}}},
        {"name": "KEY", "valueFrom": {"secretKeyRef": {"name": "shop", "key": "TOKEN"}}},
        {"name": "TIER", "value": "$(COLOUR)-$(DATABASE_NAME)"},
    ]);
    let experiment = telling()
        .beside(config)
        .beside(secret)
        .set("consumer.envFrom", env_from)
        .set("consumer.env", env);
    local.run(&experiment).await?.verified()?;
    told(
        local,
        &[
            "REGION=north",
            "SHOP_TOKEN=sesame",
            "SHOP_PIN=1234",
            "COLOUR=red",
            "KEY=sesame",
            "TIER=red-collider",
        ],
    )
}

/// The consumer takes one behaviour, and exits if it is given two.
async fn arguments_once(local: &Local) -> Result<()> {
    let invocation = local.invoke(&small(SOUND));
    invocation
        .command(&["reference-consumer", SOUND])
        .run()
        .await?
        .verified()
}

async fn replaces_the_entrypoint(local: &Local) -> Result<()> {
    let experiment = small(SOUND).set("consumer.command", json!(["/app/only-in-the-image"]));
    let invocation = local.invoke(&experiment);
    invocation
        .command(&["reference-consumer"])
        .run()
        .await?
        .verified()
}

async fn no_image(local: &Local) -> Result<()> {
    let invocation = local.invoke(&small(SOUND).set("consumer", json!(null)));
    let run = invocation.command(&["reference-consumer", SOUND]).run();
    run.await?.verified()
}

cases! {
    a_command_needs_no_image_in_the_file => no_image();
    the_runs_variables_win_over_the_shells => over_the_shell();
    config_maps_and_secrets_in_the_file_give_variables => from_objects();
    a_command_that_ends_with_the_args_gets_them_once => arguments_once();
    the_command_takes_the_place_of_consumer_command => replaces_the_entrypoint();
}
