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

use super::keeper::{Seal, Stop, keeper_arguments};
use super::lifeline::Lifeline;
use super::shared::Shared;
use crate::gateway::Gateway;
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
    /// What keeps its traffic inside the run.
    pub seal: Seal,
    /// Where that traffic goes instead.
    pub gateway: Option<Gateway>,
    /// How it is ended when it is dropped.
    pub stop: Stop,
    lifeline: Option<Lifeline>,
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
            seal: Seal::None,
            gateway: None,
            stop: Stop::Kill,
            lifeline: None,
        }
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
        command
            .args(keeper_arguments(self.stop, &self.seal, &self.input)?)
            .args(&self.words);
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
        self.lifeline = Some(Lifeline::new(ours, self.gateway.clone())?);
        tokio::spawn(follow(keeper, life));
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
