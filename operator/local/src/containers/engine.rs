//! The engine as a whole: finding it, its images, and sweeping up after a run.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use bollard::Docker;
use bollard::errors::Error;
use bollard::query_parameters::{
    CreateImageOptions, ListContainersOptions, RemoveContainerOptions,
};
use collider_api::sandbox::RUN_LABEL;
use futures::TryStreamExt;
use futures::future::join_all;
use tokio::time::{Instant, sleep, timeout};

use super::context::{self, Chosen};
use crate::waits::{ENGINE_GREETING, POLL, SWEEPING};

#[derive(Clone)]
pub struct Engine(pub(super) Docker);

impl Engine {
    /// The one that `DOCKER_HOST` names, or else that of Docker's context, or else the first that
    /// answers at a usual socket.
    pub async fn find() -> Result<Self> {
        let named = variable("DOCKER_HOST");
        if named.is_none()
            && let Some(Chosen { name, host }) = docker_context()?
        {
            return Self::greet(Docker::connect_with_host(&host)).await.map_err(|error| {
                let fix = context::FIX;
                anyhow!("no engine answers at {host}, which is Docker's context {name}: {error}; start it, {fix}")
            });
        }
        let hosts = named.map_or_else(usual_sockets, |host| vec![host]);
        let mut refusals = Vec::new();
        for host in hosts {
            match Self::greet(Docker::connect_with_host(&host)).await {
                Ok(engine) => return Ok(engine),
                Err(error) => refusals.push(format!("{host}: {error}")),
            }
        }
        if refusals.is_empty() {
            bail!("no Docker or Podman engine is running, and DOCKER_HOST is not set");
        }
        let refusals = refusals.join("; ");
        bail!("no Docker or Podman engine answers at {refusals}")
    }

    async fn greet(client: Result<Docker, Error>) -> Result<Self> {
        let client = client.map_err(explain)?;
        let answer = timeout(ENGINE_GREETING, client.negotiate_version()).await;
        Ok(Self(answer.context("it is silent")?.map_err(explain)?))
    }

    /// The image's digest, or `None` if the engine does not have it.
    pub async fn image_id(&self, image: &str) -> Result<Option<String>> {
        match self.0.inspect_image(image).await {
            Ok(found) => Ok(Some(found.id.unwrap_or_default())),
            Err(Error::DockerResponseServerError {
                status_code: 404, ..
            }) => Ok(None),
            Err(error) => Err(explain(error).context(format!("cannot look for the image {image}"))),
        }
    }

    pub async fn pull(&self, image: &str) -> Result<()> {
        // With neither a tag nor a digest, the engine would fetch every tag.
        let name = image.rsplit('/').next().unwrap_or(image);
        let options = CreateImageOptions {
            from_image: Some(image.into()),
            tag: (!name.contains(':')).then(|| "latest".into()),
            ..CreateImageOptions::default()
        };
        let progress = self.0.create_image(Some(options), None, None);
        let pulled = progress.try_for_each(|_| async { Ok(()) }).await;
        pulled.map_err(|error| {
            anyhow!(
                "cannot pull the image {image}: {}; build it, or pull it yourself if it needs a login",
                explain(error)
            )
        })
    }

    /// Kills a container, and removes it with its volumes.
    pub(super) async fn remove(&self, id: &str) -> Result<()> {
        let options = RemoveContainerOptions {
            force: true,
            v: true,
            ..RemoveContainerOptions::default()
        };
        // Podman would else give it ten seconds to stop.
        let _ = self.0.kill_container(id, None).await;
        (self.0.remove_container(id, Some(options)).await).map_err(explain)
    }

    /// Removes every container of a run, and any more that appear during `vigil`.
    pub async fn remove_all(&self, run: &str, vigil: Duration) -> Result<()> {
        let (began, label) = (Instant::now(), format!("{RUN_LABEL}={run}"));
        let options = ListContainersOptions {
            all: true,
            filters: Some(HashMap::from([("label".into(), vec![label.clone()])])),
            ..ListContainersOptions::default()
        };
        loop {
            // Listing can fail on a container that is just going, and removing on one that another
            // still depends on.
            let failure = match self.0.list_containers(Some(options.clone())).await {
                Ok(left) if left.is_empty() && began.elapsed() >= vigil => return Ok(()),
                Ok(left) => {
                    let ids = left.iter().filter_map(|container| container.id.as_deref());
                    let removed = join_all(ids.map(|id| self.remove(id))).await;
                    removed.into_iter().find_map(Result::err)
                }
                Err(error) => Some(explain(error)),
            };
            if let Some(error) = failure.filter(|_| began.elapsed() > SWEEPING) {
                bail!("cannot remove the containers with the label {label}: {error}");
            }
            sleep(POLL).await;
        }
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn docker_context() -> Result<Option<Chosen>> {
    let usual = || Some(std::env::home_dir()?.join(".docker"));
    match variable("DOCKER_CONFIG").map(PathBuf::from).or_else(usual) {
        Some(folder) => context::chosen(&folder, variable("DOCKER_CONTEXT")),
        None => Ok(None),
    }
}

/// Those of Docker, Docker Desktop and Podman that exist.
fn usual_sockets() -> Vec<String> {
    let below = |variable, path| Some(format!("{}/{path}", std::env::var(variable).ok()?));
    let paths = [
        Some("/var/run/docker.sock".to_owned()),
        below("HOME", ".docker/run/docker.sock"),
        below("HOME", ".docker/desktop/docker.sock"),
        below("XDG_RUNTIME_DIR", "docker.sock"),
        below("XDG_RUNTIME_DIR", "podman/podman.sock"),
        Some("/run/podman/podman.sock".to_owned()),
    ];
    let paths = paths.into_iter().flatten();
    let existing = paths.filter(|path| Path::new(path).exists());
    existing.map(|path| format!("unix://{path}")).collect()
}

/// An error in the engine's own words.
pub(super) fn explain(error: Error) -> anyhow::Error {
    match error {
        Error::DockerResponseServerError { message, .. } => anyhow!("{}", message.trim()),
        Error::DockerStreamError { error } => anyhow!("{}", error.trim()),
        other => anyhow!("{}", anyhow::Error::from(other).root_cause()),
    }
}
