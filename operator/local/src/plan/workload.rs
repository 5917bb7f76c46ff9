//! An experiment with nothing left to look up, and what each of its processes is started with.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use collider_engine::{Assignment, Link, Program};
use collider_resources::placeholders::expand_with;
use collider_resources::sandbox::{InitScript, ScriptSource};
use collider_resources::{Companion, ExperimentSpec};
use collider_sandbox::{Logins, PodNetwork};
use k8s_openapi::api::core::v1::SecurityContext;
use serde_json::Value;
use uuid::Uuid;

use super::environment::{Environment, Variables, expand, expand_typed};
use super::fields;
use super::objects::{Kind, Objects};
use super::relocation::Relocation;
use crate::containers::Blueprint;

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
    pub(crate) assignment: Assignment,
    pub(crate) consumer: Consumer,
    /// In the order of `companions`.
    pub(crate) companions: Vec<Blueprint>,
    environment: Environment,
    /// The shell's variables, for a command.
    inherited: Variables,
}

/// All that a command is started with, beyond what it inherits.
pub struct Launch {
    pub words: Vec<String>,
    pub variables: Variables,
    /// Each file's place below the folder that was given, and its text.
    pub files: Vec<(String, String)>,
    relocation: Relocation,
}

impl Plan {
    /// `objects` are the other documents of the experiment's files. With an empty `command`, the
    /// replicas are containers of the spec's image.
    pub fn new(spec: ExperimentSpec, objects: &[Value], command: &[String]) -> Result<Self> {
        let (objects, has_command) = (Objects(objects), !command.is_empty());
        fields::check(&spec, has_command)?;
        let own = &spec.consumer;
        let inherited = std::env::vars_os().filter(|_| has_command);
        let inherited = inherited.filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        let companions = spec.companions.iter().enumerate();
        let mut plan = Self {
            notes: Vec::new(),
            consumer: match has_command {
                true => Consumer::Command(command.to_vec()),
                false => Consumer::Image(own.image.clone().unwrap_or_default()),
            },
            companions: companions
                .map(|(index, companion)| companion_blueprint(index, companion, &objects))
                .collect::<Result<_>>()?,
            environment: Environment::read("spec.consumer", &own.env, &own.env_from, &objects)?,
            inherited: inherited.collect(),
            assignment: Assignment {
                logins: Logins::of(&spec, |_| Uuid::new_v4().simple().to_string()),
                init_sql: init_scripts(&spec, &objects)?,
                spec,
            },
        };
        plan.notes.push(match has_command {
            true => "the command has no network sandbox, and inherits this shell's environment; \
                     the run's own variables win"
                .into(),
            false => "the containers have no network sandbox".into(),
        });
        let ignored = fields::ignored(plan.spec(), has_command);
        if !ignored.is_empty() {
            let fields = ignored.join(", ");
            plan.notes
                .push(format!("a local run does not apply {fields}"));
        }
        if has_command {
            plan.rehearse()?;
        }
        Ok(plan)
    }

    /// What to test.
    pub fn spec(&self) -> &ExperimentSpec {
        &self.assignment.spec
    }

    /// The image, or the command line, for people.
    pub fn subject(&self) -> String {
        match &self.consumer {
            Consumer::Image(image) => image.clone(),
            Consumer::Command(words) => [words, self.args_after(words)].concat().join(" "),
        }
    }

    /// Each link, and where a pod has it.
    pub(crate) fn links(&self) -> Vec<(Link, SocketAddr)> {
        let network = PodNetwork::of(self.spec());
        let companions = network.companions.into_iter().map(|companion| {
            let (name, port) = (companion.name, companion.listen.port());
            (Link::Companion { name, port }, companion.listen)
        });
        let servers = [
            (Link::Broker, network.broker),
            (Link::Database, network.database),
        ];
        servers.into_iter().chain(companions).collect()
    }

    /// The container of a process called `name`, which has a pod's addresses.
    pub(crate) fn blueprint(&self, program: Program, name: &str, image: &str) -> Result<Blueprint> {
        let addresses = self.addresses(&self.links().into_iter().collect())?;
        let (consumer, variables) = (
            &self.spec().consumer,
            self.environment.resolve(&addresses, name),
        );
        let (command, args) = match program {
            Program::Consumer => (&consumer.command, &consumer.args[..]),
            Program::Migration => (&consumer.migrate, &[][..]),
        };
        Ok(Blueprint {
            image: image.into(),
            command: expand_all(command, &variables),
            args: expand_all(args, &variables),
            env: variables.into_iter().collect(),
            files: self.files(&addresses)?,
            user: user(&consumer.security_context),
        })
    }

    /// The command of a process called `name`, which has its links at `doors`, and its files and
    /// its `tmp` below `root`.
    pub(crate) fn launch(
        &self,
        program: Program,
        name: &str,
        doors: &BTreeMap<Link, SocketAddr>,
        root: &Path,
    ) -> Result<Launch> {
        let addresses = self.addresses(doors)?;
        let mut own = self.environment.resolve(&addresses, name);
        own.entry("HOSTNAME".into()).or_insert_with(|| name.into());
        let words = match (program, &self.consumer) {
            (Program::Consumer, Consumer::Command(words)) => {
                let typed = words.iter().map(|word| expand_typed(word, &own));
                typed
                    .chain(expand_all(self.args_after(words), &own))
                    .collect()
            }
            _ => expand_all(&self.spec().consumer.migrate, &own),
        };
        let mut variables = self.inherited.clone();
        // What a process leaves there goes with it, as in a container.
        variables.insert("TMPDIR".into(), root.join("tmp").display().to_string());
        variables.extend(own);
        let mut relocation = self.relocation(doors, root);
        let files = self.files(&addresses)?.into_iter();
        let files =
            files.map(|(path, text)| (path.trim_start_matches('/').into(), relocation.text(&text)));
        Ok(Launch {
            files: files.collect(),
            words: words.iter().map(|word| relocation.text(word)).collect(),
            variables: relocation.variables(&variables),
            relocation,
        })
    }

    /// `consumer.args`, unless the command has them already.
    fn args_after(&self, command: &[String]) -> &[String] {
        let args = &self.spec().consumer.args;
        if command.ends_with(args) { &[] } else { args }
    }

    fn addresses(&self, at: &BTreeMap<Link, SocketAddr>) -> Result<Vec<(&'static str, String)>> {
        let (broker, database) = (at.get(&Link::Broker).zip(at.get(&Link::Database)))
            .context("a server has no address")?;
        let logins = &self.assignment.logins;
        Ok(logins.variables(self.spec().broker.kind, *broker, *database))
    }

    fn files(&self, addresses: &[(&str, String)]) -> Result<Vec<(String, String)>> {
        let files = self.spec().consumer.files.iter();
        files
            .map(|file| Ok((file.path.clone(), expand_with(&file.content, addresses)?)))
            .collect()
    }

    fn relocation(&self, doors: &BTreeMap<Link, SocketAddr>, root: &Path) -> Relocation {
        let (spec, mut relocation) = (self.spec(), Relocation::default());
        let hosts = PodNetwork::of(spec).hosts;
        for (link, there) in self.links() {
            let field = match &link {
                Link::Broker => "broker".to_owned(),
                Link::Database => "database".to_owned(),
                Link::Companion { name, .. } => format!("companion {name}"),
            };
            let mut names = Vec::from_iter(hosts.get(&there.ip()).into_iter().flatten().cloned());
            names.push(there.ip().to_string());
            names.extend((there.ip() == std::net::Ipv4Addr::LOCALHOST).then(|| "localhost".into()));
            for (name, here) in names
                .iter()
                .flat_map(|name| Some(name).zip(doors.get(&link)))
            {
                relocation.address(&field, name, there.port(), *here);
            }
        }
        for file in &spec.consumer.files {
            // A folder that exists here, such as /etc or /tmp, is named for other reasons too.
            let folder = Path::new(&file.path)
                .parent()
                .filter(|folder| !folder.exists());
            for path in [Some(file.path.as_str()), folder.and_then(Path::to_str)]
                .into_iter()
                .flatten()
            {
                relocation.path(&file.path, path, &format!("{}{path}", root.display()));
            }
        }
        relocation
    }

    /// Checks that a command can be led to each of its files and companions.
    fn rehearse(&mut self) -> Result<()> {
        let nowhere = SocketAddr::from(([127, 0, 0, 1], 0));
        let doors = self
            .links()
            .into_iter()
            .map(|(link, _)| (link, nowhere))
            .collect();
        let launch = |program| self.launch(program, "rehearsal", &doors, Path::new("/rehearsal"));
        let launches = [launch(Program::Consumer)?, launch(Program::Migration)?];
        let is_named = |field: &str| launches.iter().any(|l| l.relocation.has_served(field));
        let spec = &self.assignment.spec;
        for (index, file) in spec.consumer.files.iter().enumerate() {
            ensure!(
                is_named(&file.path),
                "spec.consumer.files[{index}]: a command cannot be given a file at {}; name that \
                 path in an argument or a variable, where the file's real place is then put, or run \
                 the image",
                file.path
            );
        }
        for (index, Companion { name, ports, .. }) in spec.companions.iter().enumerate() {
            ensure!(
                is_named(&format!("companion {name}")),
                "spec.companions[{index}]: a command cannot look the name {name} up; write {name}:{} \
                 in an argument or a variable, where the real address is then put, or run the image",
                ports.first().unwrap_or(&0)
            );
        }
        for (part, aliases) in [
            ("broker", &spec.broker.aliases),
            ("database", &spec.database.aliases),
        ] {
            if !aliases.is_empty() {
                self.notes.push(format!(
                    "a command cannot look {part}.aliases up; they work only where an argument, a \
                     variable or a file has one with its port"
                ));
            }
        }
        Ok(())
    }
}

fn expand_all(words: &[String], variables: &Variables) -> Vec<String> {
    words.iter().map(|word| expand(word, variables)).collect()
}

fn user(context: &Option<SecurityContext>) -> Option<String> {
    let context = context.as_ref()?;
    let group = context.run_as_group.map(|group| format!(":{group}"));
    Some(format!(
        "{}{}",
        context.run_as_user?,
        group.unwrap_or_default()
    ))
}

fn companion_blueprint(
    index: usize,
    companion: &Companion,
    objects: &Objects<'_>,
) -> Result<Blueprint> {
    let owner = format!("spec.companions[{index}]");
    let environment = Environment::read(&owner, &companion.env, &companion.env_from, objects)?;
    let variables = environment.resolve(&[], &companion.name);
    Ok(Blueprint {
        image: companion.image.clone(),
        command: expand_all(&companion.command, &variables),
        args: expand_all(&companion.args, &variables),
        env: variables.into_iter().collect(),
        files: Vec::new(),
        user: user(&companion.security_context),
    })
}

fn init_scripts(spec: &ExperimentSpec, objects: &Objects<'_>) -> Result<Vec<InitScript>> {
    let mut scripts = Vec::new();
    for (index, from) in spec.database.init_sql_from.iter().enumerate() {
        let field = format!("database.initSqlFrom[{index}]");
        let sql = objects.value(Kind::ConfigMap, &from.name, &from.key, false);
        let sql = sql.with_context(|| format!("spec.{field}"))?;
        scripts.extend(sql.map(|sql| (field, sql)));
    }
    scripts.extend((spec.database.init_sql.clone()).map(|sql| ("database.initSql".into(), sql)));
    let scripts = scripts.into_iter().map(|(field, sql)| InitScript {
        field,
        source: ScriptSource::Inline(sql),
    });
    Ok(scripts.collect())
}
