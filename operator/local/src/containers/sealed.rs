//! A container whose program runs behind the guard. Its first process is a keeper, which is this very
//! program, lent to it together with the libraries that it has loaded.

use std::collections::BTreeSet;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use bollard::models::{HostConfig, Mount, MountType};
use tokio::io::AsyncWriteExt;
use tokio::net::UnixListener;
use tokio::time::timeout;

use super::container::{Blueprint, Container, Network, Yard};
use super::engine::explain;
use crate::gateway::Gateway;
use crate::life::{Life, Runnable};
use crate::process::{LIFELINE, Lifeline, Seal, Stop, keeper_arguments};
use crate::sealing::{ADDRESS, NO_GUARD, resolver_files};
use crate::waits::KEEPER_START;

const PROGRAM: &str = "/.collider/keeper";

pub struct Sealed {
    lifeline: Option<Lifeline>,
    container: Container,
    listener: UnixListener,
    gateway: Gateway,
    /// The command that gives it an address, unless the engine does.
    set_up: Option<Vec<String>>,
}

impl Yard {
    /// As [`Yard::create`], for a container that reaches only what `gateway` leads it to.
    pub async fn create_sealed(
        &self,
        part: &str,
        mut blueprint: Blueprint,
        network: Network,
        gateway: Gateway,
    ) -> Result<Sealed> {
        let image = self.engine.0.inspect_image(&blueprint.image).await;
        let image = image.map_err(explain)?.config.unwrap_or_default();
        let command = match (&blueprint.command[..], &blueprint.args[..]) {
            ([], []) => [image.entrypoint, image.cmd]
                .map(Option::unwrap_or_default)
                .concat(),
            ([], args) => [&image.entrypoint.unwrap_or_default(), args].concat(),
            (command, args) => [command, args].concat(),
        };
        ensure!(
            !command.is_empty(),
            "the image {} has no command; set one in the spec",
            blueprint.image
        );
        let of_image = image
            .env
            .iter()
            .flatten()
            .find_map(|one| one.strip_prefix("LD_PRELOAD="));
        let of_spec = blueprint
            .env
            .extract_if(.., |(name, _)| name == "LD_PRELOAD")
            .last();
        let preload = of_spec
            .map(|(_, paths)| paths)
            .or(of_image.map(String::from));
        blueprint.env.push(("LD_PRELOAD".into(), String::new()));

        let host_name = format!("{part:.63}");
        let mut lent = resolver_files(&host_name, &self.shared.path(part))?;
        let socket = self.shared.path(collider_api::hash(&part, 8));
        let listener = UnixListener::bind(&socket)
            .context("cannot create a socket in TMPDIR; set TMPDIR to a shorter path")?;
        std::fs::set_permissions(&socket, Permissions::from_mode(0o666))?;
        lent.extend([
            (socket, LIFELINE.into()),
            (self.shared.helper.clone(), PROGRAM.into()),
        ]);
        let arguments = keeper_arguments(
            Stop::Kill,
            &Seal::Container { preload },
            "/dev/null".as_ref(),
        )?;
        let arguments = arguments.map(|one| one.to_string_lossy().into_owned());
        let helper = [loader(&mut lent)?, vec![PROGRAM.into()]].concat();
        blueprint.command = [&helper[..], &arguments].concat();
        let set_up =
            matches!(network, Network::None).then(|| [helper, vec![ADDRESS.into()]].concat());
        (blueprint.args, blueprint.host_name, blueprint.settings) =
            (command, Some(host_name), settings(lent));
        let container = self.create(part, &blueprint, network).await.with_context(|| {
            format!("a sealed container needs an engine on this machine, and not in a virtual one; else {NO_GUARD}")
        })?;
        Ok(Sealed {
            lifeline: None,
            container,
            listener,
            gateway,
            set_up,
        })
    }
}

/// The words that load this program with the machine's libraries, whose folders it adds to `lent`.
fn loader(lent: &mut Vec<(PathBuf, String)>) -> Result<Vec<String>> {
    let maps = std::fs::read_to_string("/proc/self/maps")?;
    let files = maps
        .lines()
        .filter_map(|line| Some(Path::new(&line[line.find('/')?..])));
    let named = files.filter_map(|file| Some((file.parent()?, file.file_name()?.to_str()?)));
    let libraries = BTreeSet::from_iter(named.filter(|(_, name)| name.contains(".so")));
    let inside = |folder: &Path| format!("/.collider/{}", collider_api::hash(&folder, 8));
    let folders = BTreeSet::from_iter(libraries.iter().map(|(folder, _)| *folder));
    lent.extend(folders.iter().map(|folder| (folder.into(), inside(folder))));
    let path = Vec::from_iter(folders.into_iter().map(inside)).join(":");
    let loader = libraries.iter().find(|(_, name)| name.starts_with("ld-"));
    let words = loader.map(|(folder, name)| {
        vec![
            format!("{}/{name}", inside(folder)),
            "--library-path".into(),
            path,
        ]
    });
    Ok(words.unwrap_or_default())
}

fn settings(lent: Vec<(PathBuf, String)>) -> HostConfig {
    let mounts = lent.into_iter().map(|(source, target)| Mount {
        typ: Some(MountType::BIND),
        source: Some(source.display().to_string()),
        target: Some(target),
        read_only: Some(true),
        ..Mount::default()
    });
    HostConfig {
        mounts: Some(mounts.collect()),
        // The guard reads the addresses in the program's memory, and takes hold of its sockets.
        // The other is for the container's address.
        cap_add: Some(vec!["SYS_PTRACE".into(), "NET_ADMIN".into()]),
        // SELinux would keep the container from its lifeline.
        security_opt: Some(vec!["label=disable".into()]),
        sysctls: Some([("net.ipv4.ip_unprivileged_port_start".into(), "0".into())].into()),
        ..HostConfig::default()
    }
}

#[async_trait]
impl Runnable for Sealed {
    async fn start(&mut self, life: Life) -> Result<()> {
        self.container.start(life.clone()).await?;
        let called = async {
            tokio::select! {
                biased;
                called = self.listener.accept() => called.ok(),
                _ = life.ended() => None,
            }
        };
        let (mut socket, _) = timeout(KEEPER_START, called)
            .await
            .ok()
            .flatten()
            .with_context(|| {
                let why = life.log().pop().unwrap_or("it is silent".into());
                format!(
                    "the helper that seals the run has not started in its container ({why}); \
                     {NO_GUARD}"
                )
            })?;
        if let Some(words) = &self.set_up {
            (self.container.run_as_root(words).await)
                .context("cannot give the container an address")?;
        }
        socket.write_u8(0).await?;
        self.lifeline = Some(Lifeline::new(
            socket.into_std()?,
            Some(self.gateway.clone()),
        )?);
        Ok(())
    }

    fn lifeline(&mut self) -> Option<&mut Lifeline> {
        self.lifeline.as_mut()
    }

    async fn terminate(&mut self) -> Result<()> {
        self.lifeline
            .as_ref()
            .context("it has not been started")?
            .terminate();
        Ok(())
    }
}
