//! Reads compose files. It looks only at the keys that matter here, so that no other can stop it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use collider_api::PublishedPort;
use serde_json::{Map, Value};

use super::interpolation::{Variables, interpolate};
use super::project::{read_env, read_text, read_yaml};
use super::service::Service;

/// How far `include` and `extends` are followed.
const DEPTH: usize = 8;

/// The services of these files, where a later file changes the earlier ones.
pub fn read(paths: &[PathBuf], known: &Variables) -> Result<Vec<Service>> {
    let mut services = Vec::new();
    for path in paths {
        add_file(&mut services, path, known, DEPTH)?;
    }
    Ok(services)
}

struct File<'a> {
    path: &'a Path,
    known: &'a Variables,
    document: Value,
    /// The line of each service.
    lines: Map<String, Value>,
}

fn add_file(
    services: &mut Vec<Service>,
    path: &Path,
    known: &Variables,
    depth: usize,
) -> Result<()> {
    let file = File::read(path, known, depth)?;
    for entry in items(&file.document["include"]) {
        for other in items(entry.get("path").unwrap_or(entry)) {
            add_file(services, &file.place(&file.text(other)), known, depth - 1)?;
        }
    }
    for name in file.lines.keys() {
        let mut service = match services.iter().position(|one| one.name == *name) {
            Some(place) => services.remove(place),
            None => Service {
                name: name.clone(),
                file: path.display().to_string(),
                is_active: true,
                ..Service::default()
            },
        };
        file.apply(name, &mut service, depth)?;
        services.push(service);
    }
    Ok(())
}

/// A list's items, or the one value that stands for them.
fn items(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}

impl<'a> File<'a> {
    fn read(path: &'a Path, known: &'a Variables, depth: usize) -> Result<Self> {
        let name = path.display();
        ensure!(
            depth > 0,
            "{name}: its include or extends leads in a circle"
        );
        let node = read_yaml(path)?.into_iter().next();
        let document = node
            .as_ref()
            .map(|node| node.to_value())
            .unwrap_or_default();
        let line = |field: &str| node.as_ref().map_or(1, |node| node.line_of(field));
        let services = match (
            &document["services"],
            document.is_object() || document.is_null(),
        ) {
            (Value::Object(services), _) => Vec::from_iter(services.keys()),
            (Value::Null, true) => Vec::new(),
            _ => bail!(
                "{name}:{}: a compose file has a map of services; indent each under `services:`",
                line("services")
            ),
        };
        let lines = services
            .into_iter()
            .map(|one| (one.clone(), line(&format!("services.{one}")).into()));
        let lines = lines.collect();
        Ok(Self {
            path,
            known,
            document,
            lines,
        })
    }

    fn text(&self, value: &Value) -> String {
        interpolate(value.as_str().unwrap_or_default(), self.known)
    }

    fn texts(&self, value: &Value) -> Vec<String> {
        match value {
            Value::Object(entries) => entries.keys().cloned().collect(),
            list => items(list).iter().map(|one| self.text(one)).collect(),
        }
    }

    fn place(&self, relative: &str) -> PathBuf {
        let whole = self.path.with_file_name("").join(relative);
        Some(PathBuf::from_iter(
            whole.components().filter(|part| part.as_os_str() != "."),
        ))
        .filter(|path| !path.as_os_str().is_empty())
        .unwrap_or(".".into())
    }

    fn apply(&self, name: &str, service: &mut Service, depth: usize) -> Result<()> {
        let own = &self.document["services"][name];
        let at = || {
            format!(
                "{}:{}: {name}",
                self.path.display(),
                self.lines.get(name).unwrap_or(&1.into())
            )
        };
        ensure!(
            own.is_object(),
            "{} has no settings; indent them under its name",
            at()
        );
        if let Some(base) = own.get("extends") {
            let path =
                (base.get("file")).map_or(self.path.into(), |file| self.place(&self.text(file)));
            let base = self.text(base.get("service").unwrap_or(base));
            File::read(&path, self.known, depth - 1)?.apply(&base, service, depth - 1)?;
        }
        service.image = own
            .get("image")
            .map(|one| self.text(one))
            .or(service.image.take());
        if let Some(build) = own.get("build") {
            self.read_build(build, service);
        }
        for (key, words) in [
            ("entrypoint", &mut service.entrypoint),
            ("command", &mut service.command),
        ] {
            *words = match own.get(key) {
                Some(line @ Value::String(_)) => shlex::split(&self.text(line)).unwrap_or_default(),
                Some(list) => self.texts(list),
                None => continue,
            };
        }
        if let Some(profiles) = own.get("profiles") {
            let (chosen, profiles) = (
                interpolate("$COMPOSE_PROFILES", self.known),
                self.texts(profiles),
            );
            service.is_active = profiles.is_empty()
                || chosen
                    .split(',')
                    .any(|one| profiles.iter().any(|own| own == one.trim()));
        }
        let networks = own["networks"]
            .as_object()
            .into_iter()
            .flat_map(Map::values);
        let names = [&own["container_name"], &own["hostname"]]
            .into_iter()
            .chain(networks.map(|one| &one["aliases"]));
        service
            .aliases
            .extend(names.flat_map(|names| self.texts(names)));
        service.depends_on.extend(self.texts(&own["depends_on"]));
        service
            .ports
            .extend(items(&own["ports"]).iter().filter_map(|one| self.port(one)));
        service.mounts.extend(
            items(&own["volumes"])
                .iter()
                .filter_map(|one| self.mount(one)),
        );
        self.read_variables(own, &mut service.env).with_context(at)
    }

    /// What its Dockerfile says, if that can be read.
    fn read_build(&self, build: &Value, service: &mut Service) {
        let context = self.place(&self.text(build.get("context").unwrap_or(build)));
        let name = build
            .get("dockerfile")
            .map_or("Dockerfile".into(), |one| self.text(one));
        let text = read_text(&context.join(name)).unwrap_or_default();
        let last = |word: &str| text.lines().rev().find_map(|line| line.strip_prefix(word));
        service.base_image = last("FROM ").and_then(|rest| {
            Some(
                rest.split_whitespace()
                    .find(|word| !word.starts_with("--"))?
                    .into(),
            )
        });
        service.entrypoint = last("ENTRYPOINT ")
            .and_then(|rest| serde_json::from_str(rest).ok())
            .unwrap_or_default();
        service.context = Some(context);
    }

    fn read_variables(&self, own: &Value, env: &mut Variables) -> Result<()> {
        for entry in items(&own["env_file"]) {
            let path = self.place(&self.text(entry.get("path").unwrap_or(entry)));
            // A fresh checkout has only the example. A file that another service needs may be missing altogether.
            let example = [
                path.clone(),
                PathBuf::from(format!("{}.example", path.display())),
            ];
            if let Some(path) = example.iter().find(|path| path.is_file()) {
                let mut known = self.known.clone();
                env.extend(read_env(path, &mut known)?);
            }
        }
        match &own["environment"] {
            Value::Object(entries) => env.extend(
                entries
                    .iter()
                    .map(|(name, value)| (name.clone(), self.text(value))),
            ),
            list => {
                for entry in items(list) {
                    ensure!(
                        entry.is_string(),
                        "write each item of environment as NAME=VALUE"
                    );
                    let entry = self.text(entry);
                    env.extend(
                        entry
                            .split_once('=')
                            .map(|(name, value)| (name.trim().into(), value.into())),
                    );
                }
            }
        }
        Ok(())
    }

    /// One that is left to chance counts under its own number.
    fn port(&self, entry: &Value) -> Option<PublishedPort> {
        let short = match entry.get("target") {
            Some(target) => format!("{}:{}", self.text(&entry["published"]), self.text(target)),
            None => self.text(entry),
        };
        let mut numbers = short
            .trim_end_matches("/tcp")
            .rsplit(':')
            .map(|part| part.trim().parse().ok());
        let target = numbers.next()??;
        let published = numbers
            .next()
            .flatten()
            .filter(|port| *port != 0)
            .unwrap_or(target);
        Some(PublishedPort { published, target })
    }

    fn mount(&self, entry: &Value) -> Option<(PathBuf, String)> {
        let short = match entry.get("target") {
            Some(target) => format!("{}:{}", self.text(&entry["source"]), self.text(target)),
            None => self.text(entry),
        };
        let mut parts = short.split(':');
        let source = parts
            .next()
            .filter(|source| source.starts_with(['.', '/']) || source.contains('/'))?;
        Some((self.place(source), parts.next()?.into()))
    }
}
