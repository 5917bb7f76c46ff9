//! A service of a compose file, or a container of a Kubernetes workload.

use std::path::PathBuf;

use anyhow::{Result, bail};
use collider_api::{BrokerKind, Consumer, DatabaseKind, PublishedPort};

use super::interpolation::Variables;
use crate::text::listed;

/// What Collider makes of a service.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Broker(BrokerKind),
    Database(DatabaseKind),
    Mail,
    Registry,
    Other,
}

/// The last part of an image's name, whoever has published it, for what a stub plays.
const STUBS: [(&str, Role); 2] = [
    ("mailhog mailpit maildev mailcatcher", Role::Mail),
    (
        "cp-schema-registry schema-registry karapace",
        Role::Registry,
    ),
];

#[derive(Clone, Debug, Default)]
pub struct Service {
    pub name: String,
    /// The file that it is in, for people.
    pub file: String,
    /// Its other host names.
    pub aliases: Vec<String>,
    /// For one that is built, the image that its Dockerfile starts from.
    pub base_image: Option<String>,
    pub image: Option<String>,
    /// The folder that it is built from.
    pub context: Option<PathBuf>,
    /// Whether it is a container of a workload.
    pub is_workload: bool,
    /// False if only a profile starts it.
    pub is_active: bool,
    pub entrypoint: Vec<String>,
    pub command: Vec<String>,
    pub env: Variables,
    pub ports: Vec<PublishedPort>,
    /// The files and folders that it mounts, each with its path in the container.
    pub mounts: Vec<(PathBuf, String)>,
    pub depends_on: Vec<String>,
}

impl Service {
    pub fn role(&self) -> Role {
        let image = self.base_image.as_ref().or(self.image.as_ref());
        let last = image.and_then(|image| {
            image
                .split('@')
                .next()?
                .rsplit('/')
                .next()?
                .split(':')
                .next()
        });
        let brokers = BrokerKind::ALL.map(|kind| (kind.server().image_names, Role::Broker(kind)));
        let databases =
            DatabaseKind::ALL.map(|kind| (kind.server().image_names, Role::Database(kind)));
        let known = (brokers.into_iter().chain(databases).chain(STUBS))
            .find(|(names, _)| names.split_whitespace().any(|name| Some(name) == last));
        // A server's image also serves for jobs, such as creating topics.
        let is_job = (!self.depends_on.is_empty() && self.ports.is_empty())
            && ["init", "setup", "migrat", "seed", "creat"]
                .iter()
                .any(|word| self.name.contains(word));
        known
            .filter(|_| !is_job)
            .map_or(Role::Other, |(_, role)| role)
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        [&self.name].into_iter().chain(&self.aliases)
    }

    /// The first of these variables that it sets.
    pub fn setting(&self, names: &[&str]) -> Option<String> {
        let mut values = names.iter().filter_map(|name| self.env.get(*name));
        values.find(|value| !value.is_empty()).cloned()
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        let all = self.entrypoint.iter().chain(&self.command);
        all.flat_map(|word| word.split_whitespace())
    }

    /// Whether it runs migrations, and then ends.
    pub fn only_migrates(&self) -> bool {
        let is_lone = self.words().all(|word| !word.contains(['&', ';']));
        self.name.contains("migrat")
            || (is_lone && self.words().any(|word| word.contains("migrat")))
    }

    /// Whether a variable has one of its host names, or a port that it publishes.
    pub fn is_named_in(&self, env: &Variables) -> bool {
        env.iter().any(|(name, value)| {
            let is_address = name.contains("HOST") || value.contains(':');
            let mut words = value
                .rsplit(['@'])
                .next()
                .unwrap_or_default()
                .split(['/', ':', ',', '=', ';', ' ']);
            let scheme = value.split_once("://").filter(|_| !value.contains('@'));
            words
                .by_ref()
                .take(scheme.map_or(0, |(scheme, _)| scheme.split(':').count()))
                .count();
            words.any(|word| {
                (is_address && self.names().any(|own| own == word))
                    || self
                        .ports
                        .iter()
                        .any(|port| word.parse() == Ok(port.published))
            })
        })
    }

    /// Gives the consumer its image. With no other command, it gets that too.
    pub fn lend_to(&self, consumer: &mut Consumer, needs_command: bool) {
        let literal =
            |words: &[String]| Vec::from_iter(words.iter().map(|word| word.replace("$(", "$$(")));
        consumer.image = self.image.clone();
        // A command after `--` takes the place of `command`, and gets `args` as well.
        match self.is_workload {
            _ if !needs_command => {}
            true if self.entrypoint.is_empty() => consumer.args = self.command.clone(),
            true => consumer.command = [&self.entrypoint[..], &self.command].concat(),
            false if self.command.is_empty() => {}
            false => consumer.command = literal(&[&self.entrypoint[..], &self.command].concat()),
        }
    }
}

/// Keeps those that pass a test, unless none does.
pub fn prefer(services: &mut Vec<&Service>, test: impl Fn(&Service) -> bool) {
    if services.iter().any(|one| test(one)) {
        services.retain(|one| test(one));
    }
}

/// The only one, if there is any. With several, the user must choose.
pub fn only<'a>(services: &[&'a Service], what: &str) -> Result<Option<&'a Service>> {
    if let [first, _, ..] = services {
        let names = listed(services.iter().map(|one| one.name.clone()));
        bail!(
            "{}: {names} could each be {what}; choose one, as in --service {}",
            first.file,
            first.name
        );
    }
    Ok(services.first().copied())
}
