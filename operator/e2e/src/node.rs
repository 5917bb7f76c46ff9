//! The development cluster's node, on which the tests run: its processes and its images.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use serde_json::{Value, json};

use crate::command;

const CTR: &str = "ctr --namespace k8s.io";
const CONSUMER: &str = "dev.test/consumer-rust:dev";

/// The cluster's folder in the cache. It is an error anywhere but on the development cluster.
pub fn state() -> Result<PathBuf> {
    let variable = |name| std::env::var_os(name).map(PathBuf::from);
    variable("COLLIDER_CACHE")
        .map(|cache| cache.join("cluster"))
        .filter(|state| variable("KUBECONFIG") == Some(state.join("kubeconfig")))
        .context("this is not the development cluster: run these tests with dev/e2e")
}

/// A process on the node, or of a local run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Process(pub(crate) u32);

impl Process {
    /// The first process of a pod's container or sidecar.
    pub async fn of(pod: &Pod, container: &str) -> Result<Self> {
        state()?;
        let missing = || format!("{container} does not run in {}", pod.name_any());
        let status = pod.status.as_ref().with_context(missing)?;
        let id = (status.container_statuses.iter())
            .chain(&status.init_container_statuses)
            .flatten()
            .find(|status| status.name == container)
            .and_then(|status| status.container_id.as_ref()?.strip_prefix("containerd://"))
            .with_context(missing)?;
        let tasks = command(&format!("{CTR} tasks list"), "").await?;
        let pid = tasks
            .lines()
            .find_map(|line| line.strip_prefix(id)?.split_whitespace().next())
            .with_context(missing)?;
        Ok(Self(pid.parse()?))
    }

    /// The API server, which the node starts again when it is killed.
    pub fn api_server() -> Result<Self> {
        let recorded = std::fs::read_to_string(state()?.join("kube-apiserver.pid"))
            .context("the node has not recorded the API server's id")?;
        let process = Self(recorded.trim().parse()?);
        ensure!(
            process.field("Name")? == "kube-apiserver",
            "{process:?} is not the API server"
        );
        Ok(process)
    }

    /// Sends a signal, such as `KILL` or `STOP`.
    pub async fn signal(self, name: &str) -> Result<()> {
        let line = format!("kill -s {name} {}", self.0);
        command(&line, "").await.map(drop)
    }

    /// The most memory that it has held, in MiB. It is an error once the process has ended.
    pub fn peak_mib(self) -> Result<u64> {
        Ok(self.kib("VmHWM")? >> 10)
    }

    /// Follows [`Self::peak_mib`] until the process ends, which it must by the deadline.
    pub async fn peak_mib_at_its_end(self, deadline: Instant) -> Result<u64> {
        let mut peak = self.peak_mib()?;
        let mut samples = tokio::time::interval(Duration::from_millis(100));
        while let Ok(mib) = self.peak_mib() {
            peak = mib;
            ensure!(Instant::now() < deadline, "the run goes on");
            samples.tick().await;
        }
        Ok(peak)
    }

    /// Waits for the end of a child that nothing has reaped, and returns the CPU time of its own threads.
    pub async fn cpu_at_its_end(self) -> Result<Duration> {
        let mut samples = tokio::time::interval(Duration::from_millis(100));
        while !self.field("State")?.starts_with('Z') {
            samples.tick().await;
        }
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", self.0))?;
        let fields = stat.rsplit(") ").next().unwrap_or_default().split(' ');
        let ticks: Result<u64, _> = fields.skip(11).take(2).map(str::parse::<u64>).sum();
        Ok(Duration::from_millis(10 * ticks?))
    }

    /// Its resident set now, in MiB.
    pub fn resident_mib(self) -> Result<f64> {
        Ok(self.kib("VmRSS")? as f64 / 1024.0)
    }

    fn kib(self, name: &str) -> Result<u64> {
        Ok(self.field(name)?.trim_end_matches(" kB").parse()?)
    }

    fn field(self, name: &str) -> Result<String> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.0))?;
        let value = status
            .lines()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
        Ok(value.context("the process has ended")?.trim().to_owned())
    }
}

/// A folder that is removed when this is dropped.
pub(crate) struct Scratch(PathBuf);

impl Scratch {
    pub fn new(name: &str) -> Result<Self> {
        let path = state()?.join(format!("scratch-{}", name.replace(['/', ':'], "-")));
        std::fs::create_dir_all(&path)?;
        Ok(Self(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if let Err(error) = std::fs::remove_dir_all(&self.0) {
            eprintln!("cannot remove {}: {error}", self.0.display());
        }
    }
}

/// Points the tag `image` at a release of the Rust consumer that has `behaviour` built in.
pub async fn release(image: &str, behaviour: &str) -> Result<()> {
    let listing = command(&format!("{CTR} images list name=={CONSUMER}"), "").await?;
    let digest = listing
        .split_whitespace()
        .find(|word| word.starts_with("sha256:"))
        .with_context(|| format!("{CONSUMER} is not loaded"))?;
    let mut manifest = stored(digest).await?;
    let mut config = stored(manifest["config"]["digest"].as_str().unwrap_or_default()).await?;
    config["config"]["Cmd"] = json!([behaviour]);

    // The node has the layers already, so the archive needs none.
    let folder = Scratch::new(image)?;
    let layout = folder.path();
    manifest["config"] = blob(layout, &manifest["config"]["mediaType"], &config).await?;
    let mut entry = blob(layout, &manifest["mediaType"], &manifest).await?;
    entry["annotations"] = json!({"io.containerd.image.name": image});
    let index = json!({"schemaVersion": 2, "manifests": [entry]});
    std::fs::write(layout.join("index.json"), index.to_string())?;
    let version = json!({"imageLayoutVersion": "1.0.0"});
    std::fs::write(layout.join("oci-layout"), version.to_string())?;
    let layout = layout.display();
    let pack = format!("tar -cf {layout}/image.tar -C {layout} oci-layout index.json blobs");
    command(&pack, "").await?;
    let import = format!("{CTR} images import {layout}/image.tar");
    command(&import, "").await.map(drop)
}

async fn stored(digest: &str) -> Result<Value> {
    let text = command(&format!("{CTR} content get {digest}"), "").await?;
    Ok(serde_json::from_str(&text)?)
}

/// Adds a document to an image layout, and returns its descriptor.
async fn blob(layout: &Path, media_type: &Value, document: &Value) -> Result<Value> {
    let text = document.to_string();
    let sum = command("sha256sum", &text).await?;
    let sum = sum.split(' ').next().unwrap_or_default();
    let folder = layout.join("blobs/sha256");
    std::fs::create_dir_all(&folder)?;
    std::fs::write(folder.join(sum), &text)?;
    Ok(json!({"mediaType": media_type, "digest": format!("sha256:{sum}"), "size": text.len()}))
}
