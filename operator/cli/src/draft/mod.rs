//! Drafts an experiment from a service's own files and a sample of its messages.
//!
//! Every choice that the files leave open either stops the draft, or is told in a note.

mod compose;
mod ids;
mod interpolation;
mod kubernetes;
mod migrations;
mod others;
mod project;
mod sample;
mod schemas;
mod secrets;
mod servers;
mod service;
mod variables;
mod webhooks;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use collider_api::{BrokerKind, CollisionExperiment, DatabaseKind, ExperimentSpec, RedisLibrary};
use serde_json::Value;

use crate::output::one_of;
use crate::run::Schema;
use project::Project;

/// The flags that `run` and `init` share.
#[derive(clap::Args)]
#[group(id = "draft")]
pub struct Options {
    /// The service's folder, or its compose files, .env files and Kubernetes workloads
    #[arg(long, value_name = "PATH", num_args = 1.., requires = "message")]
    pub from: Vec<PathBuf>,
    /// A sample message, or several for a story, and any .proto or .avsc file to encode them with
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "from")]
    pub message: Vec<PathBuf>,
    /// The queue, routing key, subject, topic or webhook's path [default: what the consumer subscribes to]
    #[arg(long, value_name = "NAME", requires = "from")]
    destination: Vec<String>,
    /// A header of the message
    #[arg(long, value_name = "NAME=VALUE", requires = "from")]
    header: Vec<String>,
    /// The Kafka key or SQS group of the sample, as its producer would set it
    #[arg(long, value_name = "TEXT", requires = "from")]
    key: Option<String>,
    /// The service to use, where the files have several consumers, brokers or databases
    #[arg(long, value_name = "NAME", requires = "from")]
    service: Vec<String>,
    /// The broker [default: the one that the files or the Deployment name]
    #[arg(long, ignore_case = true, value_parser = one_of(&BrokerKind::ALL))]
    pub broker: Option<BrokerKind>,
    /// How the queues are kept in Redis [default: by the library that the service uses, or Streams]
    #[arg(long, ignore_case = true, value_parser = one_of(&RedisLibrary::ALL))]
    pub library: Option<RedisLibrary>,
    /// With --broker HTTP: the port on which the consumer takes webhooks [default: its PORT, or the one that it publishes]
    #[arg(long, requires = "from")]
    port: Option<u16>,
    /// The database [default: the one that they name, or PostgreSQL]
    #[arg(long, ignore_case = true, value_parser = one_of(&DatabaseKind::ALL))]
    pub database: Option<DatabaseKind>,
}

/// An experiment, and what goes with it.
pub struct Draft {
    pub name: String,
    /// It lacks the schema.
    pub spec: ExperimentSpec,
    pub schema: Option<Schema>,
    /// What was taken from where, in sentences that hold no secret.
    pub notes: Vec<String>,
    /// The values that were left out. The consumer may still read them from its own files.
    pub secrets: Vec<String>,
}

impl Draft {
    /// `command` is the consumer's, if it is known. A `schema` takes the place of the service's migrations.
    pub fn new(options: &Options, command: &[String], schema: Option<Schema>) -> Result<Self> {
        let mut notes = Vec::new();
        let project = Project::read(&options.from, &mut notes)?;
        let consumer = project.consumer(&options.service, command, &mut notes)?;
        let env = project.variables_of(consumer, !command.is_empty());
        let mut spec = ExperimentSpec::default();
        let database = servers::add(&mut spec, &project, &env, options, &mut notes)?;
        let env = others::add(&mut spec, &project, consumer, env, &mut notes);
        let secrets = secrets::find(&project, &env, &spec);
        notes.extend(variables::add(&mut spec, &env, &secrets));
        let kind = spec.broker.kind;
        ensure!(
            options.library.is_none() || kind == BrokerKind::Redis,
            "--library is for Redis, and the broker is {kind}; add --broker Redis"
        );
        ensure!(
            options.port.is_none() || !kind.is_dialled(),
            "--port is for webhooks, and the broker is {kind}; add --broker HTTP"
        );
        if !kind.is_dialled() {
            ensure!(
                !options.destination.is_empty(),
                "say which path takes the webhook, as in --destination /webhooks/stripe"
            );
            notes.push(webhooks::add_port(&mut spec, options, consumer, &env)?);
            notes.push(webhooks::add_signature(&mut spec, &project));
        }
        if let Some(service) = consumer {
            service.lend_to(&mut spec.consumer, command.is_empty());
        }
        let schema = match schema {
            Some(given) => Some(given),
            None => migrations::find(
                &mut spec,
                &project,
                (consumer, database),
                command,
                &mut notes,
            )?,
        };
        let sql = schema.iter().flat_map(|schema| &schema.files);
        let sql = String::from_iter(sql.map(|file| &file.sql[..]));
        notes.extend(database.and_then(|service| servers::lend_image(&mut spec, service, &sql)));
        sample::add(&mut spec, options, &sql, &mut notes)?;
        secrets::replace_in_commands(&mut spec, &secrets);
        Ok(Self {
            name: project.name(),
            spec,
            schema,
            notes: Vec::from_iter(notes.iter().map(|note| secrets::replace(note, &secrets))),
            secrets,
        })
    }

    /// The experiment as an object, without the schema.
    pub fn object(&self) -> Result<Value> {
        Ok(serde_json::to_value(CollisionExperiment::new(
            &self.name,
            self.spec.clone(),
        ))?)
    }
}
