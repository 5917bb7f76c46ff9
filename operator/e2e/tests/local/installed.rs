//! The plugin as a user gets it, far from the checkout, on a consumer that the project does not ship.

use std::path::Path;

use anyhow::{Result, ensure};
use collider_e2e::catalogue::{duplicated, swept_clean};
use collider_e2e::{Experiment, Local, command, install_plugin, repository};
use tokio::process::Command;

/// Each of the two programs in `folder` tests one form of the consumer.
async fn tests_a_consumer(local: &Local, folder: &Path) -> Result<()> {
    std::fs::write(
        local.folder().join("shipments.sh"),
        include_str!("shipments.sh"),
    )?;
    let experiment = Experiment::load("operator/e2e/tests/local/shipments.yaml")?;
    let sweep = |program: &str, form: &str| {
        local
            .invoke(&experiment)
            .program(folder.join(program))
            .without("collider")
            .without("kubectl-collider")
            .command(&["bash", "shipments.sh", form])
            .run()
    };
    duplicated(&sweep("collider", "wrong").await?)?;
    swept_clean(&sweep("kubectl-collider", "fixed").await?)
}

/// One test, so that the two builds share their compiled dependencies.
async fn from_git_and_from_a_package(local: &Local) -> Result<()> {
    let root = local.subfolder()?;
    install_plugin(&root).await?;
    let packaged = Command::new(repository().join("dev/package"))
        .arg("--debug")
        .arg(&root)
        .env("CARGO_TARGET_DIR", root.join("target"))
        .env("CARGO_NET_OFFLINE", "true")
        .kill_on_drop(true)
        .output()
        .await?;
    let log = String::from_utf8_lossy(&packaged.stderr);
    ensure!(packaged.status.success(), "dev/package failed:\n{log}");
    std::fs::remove_dir_all(root.join("target"))?;

    tests_a_consumer(local, &root.join("bin")).await?;

    let (archive, unpacked) = (String::from_utf8(packaged.stdout)?, local.subfolder()?);
    command(&format!("tar -xf {archive} -C {}", unpacked.display()), "").await?;
    tests_a_consumer(local, &unpacked).await
}

/// Slow, since it compiles the plugin afresh; and that takes every core.
mod full {
    mod alone {
        use super::super::*;

        cases! {
            the_installed_and_the_packaged_plugin_test_a_consumer => from_git_and_from_a_package();
        }
    }
}
