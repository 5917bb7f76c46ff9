//! The plugin's side of a program and its keeper.

use std::ffi::OsString;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use async_trait::async_trait;
use collider_engine::Exit;
use tokio::io::AsyncReadExt;
use tokio::process::{Child, Command};
use tokio::time::timeout;

use super::host_name::host_name;
use super::keeper::{KEEPER, Stop};
use super::shared::Shared;
use crate::life::{Life, Runnable};
use crate::waits::LAST_WORDS;

/// A command, which inherits the plugin's environment and folder unless these say otherwise.
pub struct Program {
    shared: Arc<Shared>,
    /// The program and its arguments.
    pub words: Vec<OsString>,
    /// Variables to set.
    pub env: Vec<(OsString, OsString)>,
    /// Inherited variables whose names start with one of these are left out.
    pub hidden: &'static [&'static str],
    /// The folder to run in.
    pub folder: Option<PathBuf>,
    /// The file that is its standard input.
    pub input: PathBuf,
    /// Its own host name, if [`Program::can_name_hosts`].
    pub host_name: Option<String>,
    /// How it is ended when it is dropped.
    pub stop: Stop,
    /// The keeper's standard input.
    lifeline: Option<UnixStream>,
}

impl Program {
    pub fn new(shared: &Arc<Shared>, words: impl IntoIterator<Item: Into<OsString>>) -> Self {
        Self {
            shared: shared.clone(),
            words: words.into_iter().map(Into::into).collect(),
            env: Vec::new(),
            hidden: &[],
            folder: None,
            input: "/dev/null".into(),
            host_name: None,
            stop: Stop::Kill,
            lifeline: None,
        }
    }

    /// Whether this system lets a program have a host name of its own. Only trying tells.
    pub async fn can_name_hosts(shared: &Arc<Shared>) -> Result<bool> {
        let (mut trial, life) = (Self::new(shared, ["/bin/sh", "-c", ":"]), shared.life());
        trial.host_name = Some(host_name(0));
        trial.start(life.clone()).await?;
        Ok(life.ended().await.code == 0)
    }

    /// With these variables too.
    pub fn with<N: Into<OsString>, V: Into<OsString>>(
        mut self,
        variables: impl IntoIterator<Item = (N, V)>,
    ) -> Self {
        let variables = variables.into_iter();
        (self.env).extend(variables.map(|(name, value)| (name.into(), value.into())));
        self
    }
}

#[async_trait]
impl Runnable for Program {
    async fn start(&mut self, life: Life) -> Result<()> {
        let (ours, theirs) = UnixStream::pair()?;
        let mut command = Command::new(&self.shared.helper);
        command.args([KEEPER, self.stop.as_str()]);
        command.arg(self.host_name.as_deref().unwrap_or_default());
        command.arg(&self.input).args(&self.words);
        for (name, _) in std::env::vars_os() {
            let text = name.to_string_lossy();
            if self.hidden.iter().any(|start| text.starts_with(start)) {
                command.env_remove(&name);
            }
        }
        command.envs(self.env.iter().cloned());
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        let keeper = command
            .stdin(OwnedFd::from(theirs))
            .stdout(std::process::Stdio::piped())
            .stderr(self.shared.key()?)
            .process_group(0)
            .spawn();
        let name = self.words.first().map(|word| word.to_string_lossy());
        let keeper =
            keeper.with_context(|| format!("cannot start {}", name.unwrap_or_default()))?;
        self.lifeline = Some(ours);
        tokio::spawn(follow(keeper, life));
        Ok(())
    }

    async fn terminate(&mut self) -> Result<()> {
        let mut lifeline = self.lifeline.as_ref().context("it has not been started")?;
        // This fails only if the keeper has ended, and the program with it.
        let _ = std::io::Write::write_all(&mut lifeline, b"T");
        Ok(())
    }
}

async fn follow(mut keeper: Child, life: Life) {
    let (output, writer) = (keeper.stdout.take(), life.clone());
    let reading = tokio::spawn(async move {
        let (mut output, mut buffer) = (output?, vec![0; 16 << 10]);
        while let Ok(len @ 1..) = output.read(&mut buffer).await {
            writer.write(&buffer[..len]);
        }
        Some(())
    });
    let status = keeper.wait().await.ok();
    let _ = timeout(LAST_WORDS, reading).await;
    let code = status.and_then(|status| status.code().or(status.signal().map(|n| 128 + n)));
    life.end(Exit::with_code(code.unwrap_or(-1)));
}
