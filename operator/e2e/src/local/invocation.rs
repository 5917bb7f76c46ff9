//! The command line and the environment of one local run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result};
use tokio::process::Command;

use super::ended::SAVED;
use super::{Ended, Footprint, Form, Local, Running};
use crate::{Experiment, Run};

/// A `collider run --local -f - -o json --save FILE` that has not started yet.
#[must_use]
pub struct Invocation<'a> {
    local: &'a Local,
    file: String,
    program: PathBuf,
    /// The command that runs it.
    wrapper: Vec<String>,
    output: &'static str,
    flags: Vec<String>,
    command: Vec<String>,
    variables: BTreeMap<String, String>,
    hidden: Vec<String>,
    added: Vec<PathBuf>,
}

impl<'a> Invocation<'a> {
    pub(super) fn new(local: &'a Local, experiment: &Experiment) -> Self {
        Self {
            local,
            file: experiment.file(),
            program: "collider".into(),
            wrapper: Vec::new(),
            output: "json",
            flags: Vec::new(),
            command: match local.form {
                Form::Image => Vec::new(),
                Form::Command => command_of(experiment),
            },
            variables: BTreeMap::new(),
            hidden: Vec::new(),
            added: Vec::new(),
        }
    }

    /// Another program than the `collider` on `PATH`.
    pub fn program(mut self, program: impl Into<PathBuf>) -> Self {
        self.program = program.into();
        self
    }

    /// What follows `--`. With no words, the consumer is its image.
    pub fn command(mut self, words: &[&str]) -> Self {
        self.command = words.iter().map(ToString::to_string).collect();
        self
    }

    /// Runs it beside the mock servers of `neighbours.py`, which takes these options. They are on a
    /// network with only loopback, or else on the container engine's.
    pub fn beside_neighbours(mut self, options: &str) -> Self {
        let network = (self.local.form == Form::Command).then_some("--net");
        let script = ["--mount", "python3", "-c", include_str!("neighbours.py")];
        let words = ["unshare"].into_iter().chain(network).chain(script);
        self.wrapper = words
            .chain(options.split_whitespace())
            .map(String::from)
            .collect();
        self
    }

    /// Adds flags, split at spaces.
    pub fn flags(mut self, flags: &str) -> Self {
        self.flags
            .extend(flags.split_whitespace().map(String::from));
        self
    }

    /// Asks for text in place of JSON.
    pub fn text(mut self) -> Self {
        self.output = "text";
        self
    }

    /// Sets a variable of the shell.
    pub fn variable(mut self, name: &str, value: &str) -> Self {
        self.variables.insert(name.into(), value.into());
        self
    }

    /// Takes a program off the plugin's `PATH`.
    pub fn without(mut self, program: &str) -> Self {
        self.hidden.push(program.into());
        self
    }

    /// Puts a folder on the plugin's `PATH`.
    pub fn with_programs(mut self, folder: impl Into<PathBuf>) -> Self {
        self.added.push(folder.into());
        self
    }

    /// Takes every program off the plugin's `PATH`.
    pub fn without_programs(self) -> Self {
        let nowhere = self.local.folder().join("no-programs");
        self.variable("PATH", &nowhere.to_string_lossy())
    }

    /// Starts the plugin, in a process group of its own, as a shell does.
    pub async fn start(self) -> Result<Running> {
        let own = self.local.subfolder()?;
        let footprint = Footprint::new(self.local.subfolder()?);
        let mut variables = BTreeMap::from(footprint.variables());
        variables.insert("KUBECONFIG".into(), "/dev/null".into());
        variables.insert("PATH".into(), self.path()?);
        let has_engine = self.local.form == Form::Image;
        if !has_engine {
            // Left unset, it would lead the plugin to the machine's own engine.
            let absent = format!("unix://{}/absent.sock", own.display());
            variables.insert("DOCKER_HOST".into(), absent);
        }
        variables.extend(self.variables);

        let mut words = Vec::from_iter(self.wrapper.iter().map(PathBuf::from));
        words.push(locate(&self.program)?);
        let mut command = Command::new(&words[0]);
        command
            .args(&words[1..])
            .envs(variables)
            .args(["run", "--local", "-f", "-", "-o", self.output, "--save"])
            .arg(own.join(SAVED))
            .args(self.flags);
        if !self.command.is_empty() {
            command.arg("--").args(self.command);
        }
        let child = command
            .current_dir(self.local.folder())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .process_group(0)
            .kill_on_drop(true)
            .spawn()?;
        let running = Running::new(child, self.file, own, footprint, has_engine)?;
        self.local
            .transcripts
            .borrow_mut()
            .push(running.transcript());
        Ok(running)
    }

    /// Starts the plugin and waits for its end.
    pub async fn ended(self) -> Result<Ended> {
        self.start().await?.ended().await
    }

    /// Runs the plugin to a verdict.
    pub async fn run(self) -> Result<Run> {
        self.ended().await?.run()
    }

    /// `PATH`, with each folder that holds a hidden program changed for links to its other programs.
    fn path(&self) -> Result<String> {
        let mut folders = [self.added.clone(), folders_of_path()].concat();
        for folder in &mut folders {
            if self.hidden.iter().any(|name| folder.join(name).exists()) {
                let links = self.local.subfolder()?;
                for entry in folder.read_dir()? {
                    let name = entry?.file_name();
                    if self.hidden.iter().all(|hidden| name != **hidden) {
                        std::os::unix::fs::symlink(folder.join(&name), links.join(&name))?;
                    }
                }
                *folder = links;
            }
        }
        Ok(std::env::join_paths(folders)?.to_string_lossy().into())
    }
}

/// `consumer.command`, or else the program of `dev/local` that stands for the image.
fn command_of(experiment: &Experiment) -> Vec<String> {
    let consumer = &experiment.document()["spec"]["consumer"];
    if let Some(words) = consumer["command"].as_array() {
        return words
            .iter()
            .filter_map(|word| word.as_str())
            .map(String::from)
            .collect();
    }
    let image = consumer["image"].as_str().unwrap_or_default();
    match image
        .trim_start_matches("dev.test/")
        .trim_end_matches(":dev")
    {
        "consumer-rust" => vec!["reference-consumer".into()],
        other => vec![other.into()],
    }
}

fn folders_of_path() -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect()
}

/// Finds a program on the test's own `PATH`, which the plugin's may not be.
pub(crate) fn locate(program: &Path) -> Result<PathBuf> {
    let mut places = folders_of_path()
        .into_iter()
        .map(|folder| folder.join(program));
    let found = places.find(|place| place.is_file());
    found.with_context(|| {
        format!(
            "{} is missing: run these tests with dev/e2e",
            program.display()
        )
    })
}
