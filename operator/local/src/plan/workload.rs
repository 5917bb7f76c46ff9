//! An experiment with nothing left to look up.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use anyhow::{Context, Result};
use collider_api::placeholders::expand_with;
use collider_api::sandbox::{InitScript, ScriptSource};
use collider_api::{Companion, ConfigMapKey, ExperimentSpec};
use collider_engine::sql::{self, SqlFile};
use collider_engine::{Assignment, Authority, Link, Program, RecordLimit, Redactor};
use collider_sandbox::{Logins, trust_variables};
use k8s_openapi::api::core::v1::{PodSecurityContext, SecurityContext};
use serde_json::Value;
use uuid::Uuid;

use super::environment::{Addresses, Environment, Variables, expand_all};
use super::objects::{Kind, Objects, no_key};
use super::volumes::{self, Mounted};
use super::{fields, shell};
use crate::containers::Blueprint;
use crate::entry::Entry;

/// What each replica is.
#[derive(Clone)]
pub enum Consumer {
    /// These words, and `consumer.args`.
    Command(Vec<String>),
    /// A container of this image.
    Image(String),
}

/// A local run that nothing in its spec stands in the way of.
#[derive(Clone)]
pub struct Plan {
    /// What the user should know of how this run differs from one on a cluster.
    pub notes: Vec<String>,
    pub(crate) is_sealed: bool,
    pub(crate) assignment: Assignment,
    /// All sandboxes of the run share it.
    pub(crate) record_limit: RecordLimit,
    pub(crate) consumer: Consumer,
    /// In the order of `companions`.
    pub(crate) companions: Vec<Blueprint>,
    pub(super) environment: Environment,
    /// In the order of `consumer.volumeMounts`.
    pub(super) mounts: Vec<Mounted>,
    /// The shell's variables, for a command.
    pub(super) inherited: Variables,
}

impl Plan {
    /// `objects` are the other documents of the experiment's files. With an empty `command`, the
    /// replicas are containers of the spec's image. A `schema` takes the place of `initSqlFrom`.
    pub fn new(
        mut spec: ExperimentSpec,
        objects: &[Value],
        command: &[String],
        schema: Option<&[SqlFile]>,
        is_sealed: bool,
    ) -> Result<Self> {
        if schema.is_some() {
            spec.database.init_sql_from.clear();
        }
        let (objects, has_command) = (Objects(objects), !command.is_empty());
        fields::check(&spec, has_command)?;
        let own = &spec.consumer;
        let mut inherited = if has_command {
            shell::variables()
        } else {
            Variables::new()
        };
        let secrets = [
            objects.secret_values(&spec)?,
            shell::secrets(&inherited, command),
        ]
        .concat();
        let withheld = shell::withhold(&mut inherited);
        let companions = spec.companions.iter().enumerate();
        let mut plan = Self {
            notes: withheld.into_iter().collect(),
            is_sealed,
            record_limit: RecordLimit::default(),
            consumer: match has_command {
                true => Consumer::Command(command.to_vec()),
                false => Consumer::Image(own.image.clone().unwrap_or_default()),
            },
            companions: companions
                .map(|(index, companion)| companion_blueprint(index, companion, &objects))
                .collect::<Result<_>>()?,
            environment: Environment::read("spec.consumer", &own.env, &own.env_from, &objects)?,
            mounts: volumes::read(own, &objects)?,
            inherited,
            assignment: Assignment {
                authority: Authority::new(&spec)?,
                logins: Logins::of(&spec, |_| Uuid::new_v4().simple().to_string()),
                secrets,
                init_sql: init_scripts(&spec, &objects, schema.unwrap_or_default())?,
                spec,
            },
        };
        if !is_sealed {
            (plan.notes).push("the run is not sealed: the consumer can reach whatever you can, and what it does there is not seen".into());
        }
        let ignored = fields::ignored(plan.spec(), has_command);
        if !ignored.is_empty() {
            let note = format!("a local run does not apply {}", ignored.join(", "));
            plan.notes.push(note);
        }
        if has_command {
            plan.dry_run()?;
        }
        Ok(plan)
    }

    /// The same, with further values that no report may show.
    #[must_use]
    pub fn hiding(mut self, secrets: &[String]) -> Self {
        self.assignment.secrets.extend_from_slice(secrets);
        self
    }

    /// What to test.
    pub fn spec(&self) -> &ExperimentSpec {
        &self.assignment.spec
    }

    /// The image, or the command line, for people.
    pub fn subject(&self) -> String {
        match &self.consumer {
            Consumer::Image(image) => image.clone(),
            Consumer::Command(words) => {
                let line = [words, self.args_after(words)].concat().join(" ");
                let (mut line, own) = (
                    Redactor::new(&self.assignment).value(&line),
                    Variables::new(),
                );
                // A short one is hidden only here, where it cannot be anything else.
                for secret in shell::secrets(&own, words) {
                    line = line.replace(&secret, "***");
                }
                line
            }
        }
    }

    pub(crate) fn has_toxics(&self) -> bool {
        self.spec()
            .faults
            .iter()
            .any(|fault| !fault.toxics.is_empty())
    }

    /// Each link, and where a pod has it.
    pub(crate) fn links(&self) -> Vec<(Link, SocketAddr)> {
        Link::all(self.spec())
    }

    /// The container of a process called `name`, which has a pod's addresses.
    pub(crate) fn blueprint(&self, program: Program, name: &str, image: &str) -> Result<Blueprint> {
        let addresses = self.addresses(&self.links().into_iter().collect())?;
        let consumer = &self.spec().consumer;
        let variables = self.environment.resolve(&addresses, name);
        let (command, args) = match program {
            Program::Consumer => (&consumer.command, &consumer.args[..]),
            Program::Migration => (&consumer.migrate, &[][..]),
        };
        Ok(Blueprint {
            image: image.into(),
            command: expand_all(&addresses.stubs.fill_all(command), &variables),
            args: expand_all(&addresses.stubs.fill_all(args), &variables),
            env: variables.into_iter().collect(),
            files: self.files(&addresses, str::to_owned)?,
            user: user(&consumer.security_context, &consumer.pod_security_context),
            ..Blueprint::default()
        })
    }

    /// `consumer.args`, unless the command has them already.
    pub(super) fn args_after(&self, command: &[String]) -> &[String] {
        let args = &self.spec().consumer.args;
        if command.ends_with(args) { &[] } else { args }
    }

    pub(super) fn addresses(&self, at: &BTreeMap<Link, SocketAddr>) -> Result<Addresses> {
        let database = at
            .get(&Link::Database)
            .context("the database has no address")?;
        let (spec, logins) = (self.spec(), &self.assignment.logins);
        let stubs = spec.stubs.iter();
        let stubs = stubs.filter_map(|stub| Some((stub, *at.get(&Link::stub(stub))?)));
        let trust = trust_variables().into_iter().filter(|_| self.is_sealed);
        Ok(Addresses {
            servers: logins
                .variables(spec, at.get(&Link::Broker).copied(), *database)
                .into_iter()
                .chain(trust)
                .collect(),
            stubs: stubs.collect(),
        })
    }

    /// The volumes as they are, and `consumer.files`, expanded and then adapted.
    pub(super) fn files(
        &self,
        addresses: &Addresses,
        mut adapt: impl FnMut(&str) -> String,
    ) -> Result<Vec<Entry>> {
        let mounts = self.mounts.iter();
        let mut entries = Vec::from_iter(mounts.flat_map(|mount| mount.entries.clone()));
        for file in &self.spec().consumer.files {
            let text = expand_with(&addresses.stubs.fill(&file.content), &addresses.servers)?;
            entries.push(Entry::text(&file.path, &adapt(&text)));
        }
        let authority = self.assignment.authority.files();
        entries.extend(authority.map(|(path, bytes)| Entry::file(path, &bytes, None)));
        Ok(entries)
    }
}

fn user(own: &Option<SecurityContext>, pod: &Option<PodSecurityContext>) -> Option<String> {
    let own = own.clone().unwrap_or_default();
    let pod = pod.clone().unwrap_or_default();
    let user = own.run_as_user.or(pod.run_as_user)?;
    Some(match own.run_as_group.or(pod.run_as_group) {
        Some(group) => format!("{user}:{group}"),
        None => user.to_string(),
    })
}

fn companion_blueprint(
    index: usize,
    companion: &Companion,
    objects: &Objects<'_>,
) -> Result<Blueprint> {
    let owner = format!("spec.companions[{index}]");
    let environment = Environment::read(&owner, &companion.env, &companion.env_from, objects)?;
    let variables = environment.resolve(&Addresses::default(), &companion.name);
    Ok(Blueprint {
        image: companion.image.clone(),
        command: expand_all(&companion.command, &variables),
        args: expand_all(&companion.args, &variables),
        env: variables.into_iter().collect(),
        files: (companion.files.iter())
            .map(|file| Entry::text(&file.path, &file.content))
            .collect(),
        user: user(&companion.security_context, &None),
        ..Blueprint::default()
    })
}

fn init_scripts(
    spec: &ExperimentSpec,
    objects: &Objects<'_>,
    schema: &[SqlFile],
) -> Result<Vec<InitScript>> {
    let script = |field, sql| InitScript {
        field,
        source: ScriptSource::Inline(sql),
    };
    let mut scripts =
        Vec::from_iter((schema.iter().cloned()).map(|file| script(file.name, file.sql)));
    for (index, from) in spec.database.init_sql_from.iter().enumerate() {
        let files = files_of(from, objects);
        for file in files.with_context(|| format!("spec.{}", InitScript::field_of(index, None)))? {
            let field = InitScript::field_of(index, Some(&file.name));
            scripts.push(script(field, file.sql));
        }
    }
    let inline = spec.database.init_sql.clone();
    scripts.extend(inline.map(|sql| script("database.initSql".into(), sql)));
    Ok(scripts)
}

fn files_of(from: &ConfigMapKey, objects: &Objects<'_>) -> Result<Vec<SqlFile>> {
    let keys = objects.files(Kind::ConfigMap, &from.name, false)?;
    let Some(name) = from.key.clone() else {
        return sql::of_keys(&keys).with_context(|| format!("the ConfigMap {}", from.name));
    };
    let bytes =
        (keys.get(&name)).ok_or_else(|| no_key(Kind::ConfigMap, &from.name, &name, &keys))?;
    let sql = sql::decode(bytes).context(name.clone())?;
    Ok(vec![SqlFile { name, sql }])
}
