//! What the engine and the plugin are built without.

use anyhow::{Result, ensure};
use collider_e2e::command;

/// `present` shows that the tree was read.
async fn built_without(package: &str, absent: &[&str], present: &str) -> Result<()> {
    let line =
        format!("cargo tree --locked --offline --package {package} --edges normal --prefix none");
    let tree = command(&line, "").await?;
    let uses = |name: &str| {
        tree.lines()
            .any(|line| line.split(' ').next() == Some(name))
    };
    ensure!(uses(present), "{present} is not in:\n{tree}");
    for name in absent {
        ensure!(
            !uses(name),
            "{package} uses {name}: see `cargo tree -p {package} -i {name}`"
        );
    }
    Ok(())
}

#[tokio::test]
#[ignore = "runs cargo"]
async fn the_engine_has_no_kubernetes_client() -> Result<()> {
    built_without(
        "collider-engine",
        &["kube-client", "kube-runtime"],
        "collider-judge",
    )
    .await
}

#[tokio::test]
#[ignore = "runs cargo"]
async fn the_plugin_has_no_rdkafka() -> Result<()> {
    built_without(
        "kubectl-collider",
        &["rdkafka", "rdkafka-sys"],
        "collider-engine",
    )
    .await
}
