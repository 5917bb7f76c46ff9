//! One container.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use async_trait::async_trait;
use bollard::errors::Error;
use bollard::exec::StartExecResults;
use bollard::models::{ContainerCreateBody, ExecConfig, HostConfig, PortBinding};
use bollard::query_parameters::{
    ContainerArchiveInfoOptions, CreateContainerOptions, KillContainerOptions, LogsOptions,
    UploadToContainerOptions,
};
use collider_api::sandbox::RUN_LABEL;
use collider_engine::Exit;
use collider_sandbox::servers::Recipe;
use futures::StreamExt;
use tokio::time::timeout;

use super::engine::{Engine, explain};
use super::links;
use crate::entry::Entry;
use crate::life::{Life, Runnable};
use crate::process::{Notice, Shared};
use crate::waits::LAST_WORDS;

/// What a container is made from.
#[derive(Clone, Default)]
pub struct Blueprint {
    pub image: String,
    /// In place of the image's entrypoint, unless it is empty.
    pub command: Vec<String>,
    /// In place of the image's arguments, unless both this and `command` are empty.
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    pub files: Vec<Entry>,
    /// `UID` or `UID:GID`, in place of the image's.
    pub user: Option<String>,
    pub host_name: Option<String>,
    /// The engine's other settings.
    pub settings: HostConfig,
}

impl Blueprint {
    pub fn of(image: &str, recipe: Recipe) -> Self {
        Self {
            image: image.into(),
            args: recipe.args,
            env: recipe.env,
            files: Vec::from_iter(recipe.config.map(|(path, text)| Entry::text(path, &text))),
            ..Self::default()
        }
    }
}

/// Where a container is connected.
pub enum Network {
    /// To the engine's default network.
    Own {
        /// Each of its ports that can be reached from this machine, and where.
        published: Vec<(u16, SocketAddr)>,
        /// Entries for its `/etc/hosts`.
        hosts: Vec<(String, IpAddr)>,
    },
    /// It shares all of that with another container, as in a pod.
    Beside(Arc<Container>),
    /// To the machine's own network.
    Host,
    /// To nothing but its own loopback.
    None,
}

/// Makes one run's containers.
#[derive(Clone)]
pub struct Yard {
    pub engine: Engine,
    pub shared: Arc<Shared>,
    pub run: String,
}

/// It is removed when it is dropped.
pub struct Container {
    engine: Engine,
    id: String,
    /// The one whose network it uses, which must outlive it.
    neighbour: Option<Arc<Container>>,
}

impl Yard {
    /// A container that has yet to be started. `part` ends its name.
    pub async fn create(
        &self,
        part: &str,
        blueprint: &Blueprint,
        network: Network,
    ) -> Result<Container> {
        let options = CreateContainerOptions {
            name: Some(format!("{}-{part}", self.run)),
            ..CreateContainerOptions::default()
        };
        let body = self.describe(blueprint, &network);
        self.shared.tell_janitor(Notice::Creating)?;
        let created = self.engine.0.create_container(Some(options), body).await;
        self.shared.tell_janitor(Notice::Created)?;
        let context = || format!("cannot create a container of {}", blueprint.image);
        let container = Container {
            engine: self.engine.clone(),
            id: created.map_err(explain).with_context(context)?.id,
            neighbour: match network {
                Network::Beside(neighbour) => Some(neighbour),
                _ => None,
            },
        };
        let uploaded = container.upload(&blueprint.files).await;
        uploaded.with_context(context)?;
        Ok(container)
    }

    fn describe(&self, blueprint: &Blueprint, network: &Network) -> ContainerCreateBody {
        let listed = |words: &Vec<String>| (!words.is_empty()).then(|| words.clone());
        let mut host = blueprint.settings.clone();
        match network {
            Network::Host => host.network_mode = Some("host".into()),
            Network::None => host.network_mode = Some("none".into()),
            Network::Beside(neighbour) => {
                host.network_mode = Some(format!("container:{}", neighbour.id))
            }
            Network::Own { published, hosts } => {
                let bindings = published.iter().map(|(port, here)| {
                    let binding = PortBinding {
                        host_ip: Some(here.ip().to_string()),
                        host_port: Some(here.port().to_string()),
                    };
                    (format!("{port}/tcp"), Some(vec![binding]))
                });
                let hosts = hosts.iter().map(|(name, ip)| format!("{name}:{ip}"));
                host.network_mode = Some("bridge".into());
                host.port_bindings = Some(bindings.collect());
                host.extra_hosts = Some(hosts.collect());
            }
        }
        let env = blueprint.env.iter();
        ContainerCreateBody {
            image: Some(blueprint.image.clone()),
            entrypoint: listed(&blueprint.command),
            cmd: listed(&blueprint.args),
            env: Some(env.map(|(name, value)| format!("{name}={value}")).collect()),
            user: blueprint.user.clone(),
            hostname: blueprint.host_name.clone(),
            labels: Some(HashMap::from([(RUN_LABEL.into(), self.run.clone())])),
            exposed_ports: (host.port_bindings.as_ref()).map(|all| all.keys().cloned().collect()),
            host_config: Some(host),
            ..ContainerCreateBody::default()
        }
    }
}

impl Container {
    /// The address that it has for the engine's machine, once it runs.
    pub async fn gateway(&self) -> Result<Option<IpAddr>> {
        let found = self.engine.0.inspect_container(&self.id, None).await;
        let networks = (found.map_err(explain)?.network_settings).and_then(|all| all.networks);
        let mut networks = networks.into_iter().flat_map(HashMap::into_values);
        Ok(networks.find_map(|network| network.gateway?.parse().ok()))
    }

    /// `None` too if there is no such path.
    async fn link_target(&self, path: String) -> Option<String> {
        let options = Some(ContainerArchiveInfoOptions { path });
        let found = self.engine.0.get_container_archive_info(&self.id, options);
        Some(found.await.ok()?.link_target).filter(|target| !target.is_empty())
    }

    /// Runs a command in it to its end. One that prints anything has failed.
    pub async fn run_as_root(&self, words: &[String]) -> Result<()> {
        let config = ExecConfig {
            cmd: Some(words.into()),
            user: Some("0".into()),
            attach_stdout: Some(true),
            attach_stderr: Some(true),
            ..ExecConfig::default()
        };
        let docker = &self.engine.0;
        let id = docker
            .create_exec(&self.id, config)
            .await
            .map_err(explain)?
            .id;
        if let StartExecResults::Attached { mut output, .. } =
            docker.start_exec(&id, None).await.map_err(explain)?
            && let Some(complaint) = output.next().await
        {
            bail!("{}", complaint.map_err(explain)?.to_string().trim());
        }
        Ok(())
    }

    /// Files are copied and not mounted, since the engine may be in a virtual machine.
    async fn upload(&self, files: &[Entry]) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let mut archive = tar::Builder::new(Vec::new());
        for entry in links::resolve(files, |path| self.link_target(path)).await {
            let added = entry.append_to(&mut archive);
            added.with_context(|| format!("cannot give it {}", entry.path))?;
        }
        let options = UploadToContainerOptions {
            path: "/".into(),
            ..UploadToContainerOptions::default()
        };
        let body = bollard::body_full(archive.into_inner()?.into());
        let docker = &self.engine.0;
        let uploaded = docker.upload_to_container(&self.id, Some(options), body);
        uploaded.await.map_err(explain)
    }
}

#[async_trait]
impl Runnable for Container {
    async fn start(&mut self, life: Life) -> Result<()> {
        (self.engine.0.start_container(&self.id, None).await).map_err(explain)?;
        tokio::spawn(follow(self.engine.clone(), self.id.clone(), life));
        Ok(())
    }

    async fn terminate(&mut self) -> Result<()> {
        let signal = "SIGTERM".into();
        let options = Some(KillContainerOptions { signal });
        match self.engine.0.kill_container(&self.id, options).await {
            // It has just ended.
            Err(Error::DockerResponseServerError {
                status_code: 409, ..
            }) => Ok(()),
            sent => sent.map_err(explain),
        }
    }
}

impl Drop for Container {
    fn drop(&mut self) {
        let (engine, id) = (self.engine.clone(), std::mem::take(&mut self.id));
        let neighbour = self.neighbour.take();
        // Whatever this leaves, the janitor removes.
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(async move {
                let _ = engine.remove(&id).await;
                drop(neighbour);
            });
        }
    }
}

async fn follow(engine: Engine, id: String, life: Life) {
    let options = LogsOptions {
        follow: true,
        stdout: true,
        stderr: true,
        ..LogsOptions::default()
    };
    let (mut output, writer) = (engine.0.logs(&id, Some(options)), life.clone());
    let reading = tokio::spawn(async move {
        while let Some(Ok(piece)) = output.next().await {
            writer.write(piece.as_ref());
        }
    });
    let code = loop {
        match engine.0.wait_container(&id, None).next().await {
            Some(Ok(ended)) => break Ok(ended.status_code),
            Some(Err(Error::DockerContainerWaitError { code, .. })) => break Ok(code),
            // An engine may keep back even the head of its answer.
            Some(Err(Error::RequestTimeoutError)) => {}
            Some(Err(error)) => break Err(explain(error).to_string()),
            None => break Err("it gave no answer".to_owned()),
        }
    };
    let _ = timeout(LAST_WORDS, reading).await;
    life.end(match code {
        Ok(code) => Exit::with_code(code.try_into().unwrap_or(-1)),
        Err(why) => Exit {
            code: -1,
            how: format!("was lost by the container engine ({why})"),
        },
    });
}
