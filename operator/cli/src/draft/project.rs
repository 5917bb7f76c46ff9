//! Finds and reads a service's files, and tells which of the services in them is the consumer.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use collider_engine::text::decode;
use dotenvor::{KeyParsingMode, ParseErrorKind};

use super::interpolation::{Variables, interpolate};
use super::service::{Role, Service, only, prefer};
use super::{compose, kubernetes};
use crate::input;
use crate::lint::{manifests_in, yaml};
use crate::text::listed;

/// Of each list, the first that exists counts.
const COMPOSE: [&str; 4] = [
    "compose.yaml",
    "compose.yml",
    "docker-compose.yaml",
    "docker-compose.yml",
];
const ENV: [&str; 7] = [
    ".env",
    ".env.local",
    ".env.development",
    ".env.example",
    ".env.sample",
    ".env.template",
    "example.env",
];
/// Where compose files and workloads are looked for, if the folder itself has no compose file.
const DEPLOYMENT: [&str; 7] = [
    "docker",
    "deploy",
    "deployments",
    "infra",
    "k8s",
    "kubernetes",
    "manifests",
];
/// Where a service lists its libraries.
const MANIFESTS: [&str; 9] = [
    "package.json",
    "requirements.txt",
    "pyproject.toml",
    "go.mod",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "Gemfile",
    "Cargo.toml",
];

#[derive(Default)]
pub struct Project {
    pub folder: PathBuf,
    pub services: Vec<Service>,
    /// Those of its `.env` files.
    pub dotenv: Variables,
    /// The text of its compose files, as they are written.
    pub compose_text: String,
    /// That of the files which list its libraries.
    pub libraries: String,
}

#[derive(Default)]
struct Files {
    compose: Vec<PathBuf>,
    env: Vec<PathBuf>,
    workloads: Vec<PathBuf>,
}

pub fn read_text(path: &Path) -> Result<String> {
    let bytes = input::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    decode(&bytes).with_context(|| path.display().to_string())
}

/// Every scalar is the text that the file has for it.
pub fn read_yaml(path: &Path) -> Result<Vec<yaml::Node>> {
    yaml::parse_as_text(&read_text(path)?)
        .map_err(|(line, why)| anyhow!("{}:{line}: {why}", path.display()))
}

/// The variables of a `.env` file. They may refer to the `known` ones, and are added to those.
pub fn read_env(path: &Path, known: &mut Variables) -> Result<Variables> {
    let text = read_text(path)?;
    let entries = dotenvor::parse_str_with_mode(&text, KeyParsingMode::Strict).map_err(
        |error| match error {
            dotenvor::Error::Parse(error) => {
                let fix = match error.kind {
                    ParseErrorKind::UnterminatedQuote => "close the quote that opens on this line",
                    _ => "write this line as NAME=VALUE, or begin it with # if it is a comment",
                };
                anyhow!("{}:{}: {fix}", path.display(), error.line)
            }
            other => other.into(),
        },
    )?;
    let lines = Vec::from_iter(text.lines());
    let each = entries.into_iter().map(|entry| {
        let written = lines
            .get(entry.line as usize - 1)
            .and_then(|line| line.split_once('='));
        let value = match written.is_some_and(|(_, value)| value.trim_start().starts_with('\'')) {
            true => entry.value,
            false => interpolate(&entry.value.replace("\\$", "$$"), known),
        };
        known.insert(entry.key.clone(), value.clone());
        (entry.key, value)
    });
    Ok(each.collect())
}

fn within(folder: &Path, name: &str) -> PathBuf {
    if folder == Path::new(".") {
        name.into()
    } else {
        folder.join(name)
    }
}

fn first_in(folder: &Path, names: &[&str]) -> Option<PathBuf> {
    names
        .iter()
        .map(|name| within(folder, name))
        .find(|path| path.is_file())
}

impl Files {
    fn add_folder(&mut self, folder: &Path) -> Result<()> {
        self.env.extend(first_in(folder, &ENV));
        let others = DEPLOYMENT.map(|name| within(folder, name));
        let mut places = [folder]
            .into_iter()
            .chain(others.iter().map(PathBuf::as_path));
        if let Some(path) = places.find_map(|place| first_in(place, &COMPOSE)) {
            let changes = ["override.yaml", "override.yml"].map(|end| path.with_extension(end));
            self.compose.push(path);
            self.compose
                .extend(changes.into_iter().find(|path| path.is_file()));
            return Ok(());
        }
        let is_compose = |path: &PathBuf| {
            path.file_name()
                .is_some_and(|name| name.to_string_lossy().contains("compose"))
        };
        let entries = folder
            .read_dir()?
            .flatten()
            .map(|entry| within(folder, &entry.file_name().to_string_lossy()));
        let mut named = Vec::from_iter(entries.filter(|path| {
            is_compose(path)
                && path
                    .extension()
                    .is_some_and(|end| end == "yml" || end == "yaml")
        }));
        named.sort();
        if let [first, _, ..] = &named[..] {
            let names = listed(named.iter().map(|path| path.display().to_string()));
            bail!(
                "{names} are compose files; name those to use, as in --from {} {}",
                folder.display(),
                first.display()
            );
        }
        for place in others
            .iter()
            .filter(|place| named.is_empty() && place.is_dir())
        {
            let mut files = Vec::new();
            manifests_under(place, &mut files)?;
            // A chart's templates are no YAML yet.
            self.workloads
                .extend(files.into_iter().filter(|path| read_yaml(path).is_ok()));
        }
        self.compose.extend(named);
        Ok(())
    }

    fn add_file(&mut self, path: &Path) -> Result<()> {
        let name = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        let is_yaml = [".yaml", ".yml", ".json"]
            .iter()
            .any(|end| name.ends_with(end));
        let list = match is_yaml && !name.starts_with(".env") {
            true if read_yaml(path)?
                .iter()
                .any(|node| !node.texts("kind").is_empty()) =>
            {
                &mut self.workloads
            }
            true => &mut self.compose,
            false => &mut self.env,
        };
        list.push(path.into());
        Ok(())
    }
}

fn manifests_under(folder: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    for path in manifests_in(folder)? {
        match path.is_dir() {
            true if !path.is_symlink() => manifests_under(&path, files)?,
            _ => files.push(path),
        }
    }
    Ok(())
}

impl Project {
    /// Files that are named take the place of those of their kind in a folder.
    pub fn read(paths: &[PathBuf], notes: &mut Vec<String>) -> Result<Self> {
        let (folders, named): (Vec<_>, Vec<_>) = paths.iter().partition(|path| path.is_dir());
        ensure!(
            folders.len() < 2,
            "--from takes one folder; name any other file by itself"
        );
        let mut files = Files::default();
        named.iter().try_for_each(|path| files.add_file(path))?;
        match folders.first() {
            Some(folder) if files.compose.is_empty() && files.workloads.is_empty() => {
                let env = std::mem::take(&mut files.env);
                files.add_folder(folder)?;
                files.env = if env.is_empty() { files.env } else { env };
            }
            Some(folder) if files.env.is_empty() => files.env.extend(first_in(folder, &ENV)),
            _ => {}
        }
        let mut project = Self {
            folder: folders
                .first()
                .map_or(".".into(), |folder| folder.to_path_buf()),
            ..Self::default()
        };
        // Compose itself reads the one that is beside its first file.
        let beside = files
            .compose
            .first()
            .map(|path| path.with_file_name(".env"));
        let beside = beside.filter(|path| files.env.is_empty() && path.is_file());
        files.env.extend(beside);
        for path in &files.env {
            read_env(path, &mut project.dotenv)?;
        }
        project.services = compose::read(&files.compose, &project.dotenv)?;
        let mut objects = Vec::new();
        for path in &files.workloads {
            objects.extend(
                read_yaml(path)?
                    .iter()
                    .map(|node| (path.display().to_string(), node.to_value())),
            );
        }
        project.services.extend(kubernetes::services(&objects));
        project.compose_text = files
            .compose
            .iter()
            .map(|path| read_text(path))
            .collect::<Result<_>>()?;
        project.libraries = MANIFESTS
            .iter()
            .filter_map(|name| read_text(&project.path(name)).ok())
            .collect();
        let all = [files.compose, files.env, files.workloads].concat();
        notes.push(match all.is_empty() {
            true => format!(
                "{} has no compose file, .env file or Kubernetes workload.",
                project.folder.display()
            ),
            false => format!(
                "Read {}.",
                listed(all.iter().map(|path| path.display().to_string()))
            ),
        });
        Ok(project)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        within(&self.folder, name)
    }

    /// That of its folder, as an experiment may have it.
    pub fn name(&self) -> String {
        let whole = self.folder.canonicalize().unwrap_or_default();
        let name = host_label(&whole.file_name().unwrap_or_default().to_string_lossy());
        if name.is_empty() {
            "consumer".into()
        } else {
            name
        }
    }

    /// The service that the consumer is, if the files have one. `chosen` are those that the user has named.
    pub fn consumer(
        &self,
        chosen: &[String],
        command: &[String],
        notes: &mut Vec<String>,
    ) -> Result<Option<&Service>> {
        let names = || listed(self.services.iter().map(|one| one.name.clone()));
        for name in chosen {
            let is_known = self.services.iter().any(|one| one.name == *name);
            ensure!(
                is_known,
                "--service {name}: there is no such service, only {}",
                names()
            );
        }
        let is_own = |one: &Service| {
            one.context.is_some() || one.is_workload || host_label(&one.name) == self.name()
        };
        let all = self.services.iter().filter(|one| one.role() == Role::Other);
        let mut all = Vec::from_iter(
            all.filter(|one| chosen.contains(&one.name) || (is_own(one) && !one.only_migrates())),
        );
        prefer(&mut all, |one| chosen.contains(&one.name));
        let here = self.folder.canonicalize().ok();
        prefer(&mut all, |one| {
            one.context
                .as_ref()
                .and_then(|context| context.canonicalize().ok())
                == here
        });
        let brokers = || {
            self.services
                .iter()
                .filter(|one| matches!(one.role(), Role::Broker(_)))
        };
        prefer(&mut all, |one| {
            brokers()
                .any(|broker| one.depends_on.contains(&broker.name) || broker.is_named_in(&one.env))
        });
        let shared = |one: &Service| {
            one.words()
                .filter(|word| {
                    command
                        .iter()
                        .any(|own| own.rsplit('/').next() == word.rsplit('/').next())
                })
                .count()
        };
        let most = all.iter().map(|one| shared(one)).max();
        prefer(&mut all, |one| Some(shared(one)) == most);
        prefer(&mut all, |one| {
            [&one.name[..]].into_iter().chain(one.words()).any(|word| {
                ["worker", "consume", "listener"]
                    .iter()
                    .any(|sign| word.contains(sign) && !word.starts_with('-'))
            })
        });
        prefer(&mut all, |one| one.is_active);
        // With a command, nothing but their variables is taken.
        all.dedup_by(|one, other| !command.is_empty() && one.env == other.env);
        let consumer = only(&all, "the consumer")?;
        notes.extend(consumer.map(|one| {
            format!(
                "The consumer is the service {}; choose another with --service.",
                one.name
            )
        }));
        Ok(consumer)
    }

    /// Those of the `.env` files and of the service. A command gets no path that only a container has.
    pub fn variables_of(&self, consumer: Option<&Service>, is_command: bool) -> Variables {
        let is_foreign = |value: &str| {
            is_command && value.starts_with('/') && value.len() > 1 && !Path::new(value).exists()
        };
        let own = consumer.iter().flat_map(|service| &service.env);
        let own = own.filter(|(name, value)| {
            !(is_foreign(value)
                && ["PATH", "DIR", "FILE", "HOME"]
                    .iter()
                    .any(|end| name.ends_with(end)))
        });
        let all = self.dotenv.iter().chain(own).filter(|(name, _)| {
            !name.starts_with("COMPOSE_") && !["PATH", "HOME"].contains(&&name[..])
        });
        all.map(|(name, value)| (name.clone(), value.clone()))
            .collect()
    }
}

/// A name with only what a host name may have.
pub fn host_label(name: &str) -> String {
    let name = name
        .to_lowercase()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    name[..name.len().min(48)].trim_matches('-').into()
}
