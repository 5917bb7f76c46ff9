//! What a user would do from a shell.

use std::{
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use tokio::{io::AsyncWriteExt, process::Command, time::Instant};

/// Where the chart is installed.
pub const OPERATOR_NAMESPACE: &str = "collider-system";

const COMMAND_LIMIT: Duration = Duration::from_secs(300);
const POLL_PAUSE: Duration = Duration::from_millis(500);

/// The root of the repository.
pub fn repository() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Runs `line`, split at spaces, in the repository's root. Feeds it `input` and returns its output.
pub async fn command(line: &str, input: &str) -> Result<String> {
    let mut words = line.split_whitespace();
    let mut child = Command::new(words.next().context("the command is empty")?)
        .args(words)
        .current_dir(repository())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .with_context(|| format!("cannot start `{line}`"))?;
    let mut stdin = child.stdin.take().context("the command has no input")?;
    let feed = async move { stdin.write_all(input.as_bytes()).await };
    let both = async { tokio::join!(feed, child.wait_with_output()) };
    let (fed, output) = tokio::time::timeout(COMMAND_LIMIT, both)
        .await
        .with_context(|| format!("`{line}` did not end"))?;
    let output = output?;
    ensure!(
        output.status.success(),
        "`{line}` failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    fed?;
    Ok(String::from_utf8(output.stdout)?)
}

/// The operator's `/metrics`, through its Service.
pub async fn metrics() -> Result<String> {
    let path =
        format!("/api/v1/namespaces/{OPERATOR_NAMESPACE}/services/collider:8080/proxy/metrics");
    command(&format!("kubectl get --raw {path}"), "").await
}

/// Polls a state that cannot be watched until `check` passes, or returns its last complaint.
pub async fn eventually(limit: Duration, check: impl AsyncFn() -> Result<()>) -> Result<()> {
    let deadline = Instant::now() + limit;
    loop {
        match check().await {
            Ok(()) => return Ok(()),
            Err(error) if Instant::now() >= deadline => {
                return Err(error.context(format!("after {limit:?}")));
            }
            Err(_) => tokio::time::sleep(POLL_PAUSE).await,
        }
    }
}

/// Checks that `text` holds each of the parts.
pub fn has(text: &str, parts: &[&str]) -> Result<()> {
    for part in parts {
        ensure!(text.contains(part), "{part:?} is not in:\n{text}");
    }
    Ok(())
}

/// Installs the committed plugin into `root/bin` from the repository's URL, building it in `root/target`.
pub async fn install_plugin(root: &Path) -> Result<()> {
    let url = format!("file://{}", repository().canonicalize()?.display());
    let install = |extra: &str| {
        Command::new("cargo")
            .args(["install", "--locked", "--debug", "--git", &url, "--root"])
            .arg(root)
            .args(extra.split(' '))
            .current_dir(root)
            .env("CARGO_TARGET_DIR", root.join("target"))
            .kill_on_drop(true)
            .output()
    };
    // The tests reach no registry, and offline cargo will not clone even a local URL. Asking for a
    // crate that is not there makes it clone, and then stop.
    install("only-clone").await?;
    let output = install("--offline kubectl-collider").await?;
    let log = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "cargo install failed:\n{log}");
    ensure!(
        log.contains("Compiling kube ") && !log.contains("rdkafka"),
        "{log}"
    );
    Ok(())
}
