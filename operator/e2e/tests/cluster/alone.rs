//! Tests that replace the operator, and so must not run beside any other.

use std::panic::{AssertUnwindSafe, resume_unwind};

use anyhow::{Context, Result, ensure};
use collider_api::BrokerKind::RabbitMq;
use collider_e2e::catalogue::UNGUARDED;
use collider_e2e::{Namespace, OPERATOR_NAMESPACE, command, repository};
use futures::FutureExt;
use serde_json::Value;

const CHART: &str = "charts/collider";

async fn helm(arguments: &str, input: &str) -> Result<String> {
    command(
        &format!("helm --namespace {OPERATOR_NAMESPACE} {arguments}"),
        input,
    )
    .await
}

async fn helm_yaml(arguments: &str) -> Result<Value> {
    Ok(serde_saphyr::from_str(&helm(arguments, "").await?)?)
}

fn text(value: &Value) -> Result<&str> {
    value
        .as_str()
        .with_context(|| format!("{value} is not a string"))
}

/// The plain manifest, with the chart's default images changed for those of the installed release.
async fn development_manifest() -> Result<String> {
    let defaults = helm_yaml(&format!("show values {CHART}")).await?;
    let installed = helm_yaml("get values collider --all --output yaml").await?;
    let version = helm_yaml(&format!("show chart {CHART}")).await?["appVersion"].take();
    let operator = |values: &Value| -> Result<String> {
        let tag = values["image"]["tag"]
            .as_str()
            .filter(|tag| !tag.is_empty());
        Ok(format!(
            "{}:{}",
            text(&values["image"]["repository"])?,
            tag.unwrap_or(text(&version)?)
        ))
    };

    let mut changes = vec![(operator(&defaults)?, operator(&installed)?)];
    for (name, image) in defaults["images"]
        .as_object()
        .context("the chart has no images")?
    {
        changes.push((
            text(image)?.to_owned(),
            text(&installed["images"][name])?.to_owned(),
        ));
    }
    // The development cluster enforces no NetworkPolicy.
    changes.push(("- --require-isolation".into(), String::new()));
    let mut manifest = std::fs::read_to_string(repository().join("manifests/install.yaml"))?;
    for (default, development) in changes {
        ensure!(
            manifest.contains(&default),
            "install.yaml does not name {default}"
        );
        manifest = manifest.replace(&default, &development);
    }
    Ok(manifest)
}

async fn reaches_a_verdict(manifest: &str) -> Result<()> {
    // Helm can return while its Deployment is still there, and still owns its fields.
    let own = format!("--namespace {OPERATOR_NAMESPACE} deployment/collider");
    command(&format!("kubectl wait --for delete --timeout 2m {own}"), "").await?;
    // The CRDs outlive the release, and would hide a manifest that lacks them.
    let crds = "crd/collisionexperiments.collider.dev crd/collisionruns.collider.dev";
    command(&format!("kubectl delete {crds}"), "").await?;
    command("kubectl apply --server-side --filename -", manifest).await?;
    command(
        &format!("kubectl wait --for condition=Established {crds}"),
        "",
    )
    .await?;
    command(&format!("kubectl rollout status {own}"), "").await?;
    Namespace::scope(async |namespace| {
        UNGUARDED.check(&namespace.run(&UNGUARDED.experiment(RabbitMq)?).await?, 1)
    })
    .await
}

#[tokio::test]
#[ignore = "needs the development cluster"]
async fn the_plain_yaml_install_reaches_a_verdict() -> Result<()> {
    let manifest = development_manifest().await?;
    let values = helm("get values collider --output yaml", "").await?;
    helm("uninstall collider --wait --cascade foreground", "").await?;

    let tested = AssertUnwindSafe(reaches_a_verdict(&manifest))
        .catch_unwind()
        .await;

    let removed = command("kubectl delete --ignore-not-found --filename -", &manifest).await;
    let install = format!("install collider {CHART} --create-namespace --wait --values -");
    let restored = helm(&install, &values)
        .await
        .context("cannot restore the chart: run `make up`");
    tested.unwrap_or_else(|panic| resume_unwind(panic))?;
    removed.and(restored).map(drop)
}
