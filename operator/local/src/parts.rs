//! Finds a program or a container engine for each part of a run.

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use collider_api::server::TOXIPROXY;

use crate::containers::Engine;
use crate::plan::{Consumer, Plan};
use crate::servers::{self, Found};

/// A server with no programs is a container, if the run has that server.
pub struct Parts {
    pub broker: Option<Found>,
    pub database: Option<Found>,
    /// In the order of `companions`.
    pub companions: Vec<Option<Found>>,
    /// For a run with toxics, if it is on `PATH`.
    pub toxiproxy: Option<PathBuf>,
    pub engine: Option<Engine>,
}

impl Parts {
    pub async fn find(plan: &Plan) -> Result<Self> {
        let spec = plan.spec();
        // Why an engine is needed, with what else would do.
        let (mut needs, mut missing) = (Vec::new(), Vec::new());
        let mut program = |server, field: &str, image: &Option<String>| match image {
            Some(_) => {
                needs.push(format!(
                    "spec.{field}.image names an image: take it out to use the program on PATH"
                ));
                None
            }
            None => servers::find(server).map_err(|one| missing.push(one)).ok(),
        };
        let is_dialled = spec.broker.kind.is_dialled();
        if !is_dialled && !plan.is_sealed {
            bail!(
                "webhooks need a sealed run, in which the replicas do not share a port: run on Linux without --unsealed, or on a cluster"
            );
        }
        let broker = is_dialled
            .then(|| program(spec.broker.kind.server(), "broker", &spec.broker.image))
            .flatten();
        let database = program(
            spec.database.kind.server(),
            "database",
            &spec.database.image,
        );
        let has_command = matches!(plan.consumer, Consumer::Command(_));
        let mut companions = Vec::new();
        for companion in &spec.companions {
            let found = servers::find_companion(companion).filter(|_| has_command);
            if found.is_none() {
                needs.push(format!("the companion {} is a container", companion.name));
            }
            companions.push(found.and_then(|found| found.map_err(|one| missing.push(one)).ok()));
        }
        needs.extend(servers::advice(&missing));
        let toxiproxy = plan
            .has_toxics()
            .then(|| servers::find(&TOXIPROXY).map_err(|one| servers::advice(&[one]).concat()));
        match &plan.consumer {
            Consumer::Image(_) => needs.push(
                "spec.consumer.image is a container: to run the consumer as a command, give the \
                 command after --"
                    .into(),
            ),
            Consumer::Command(words) => {
                check_command(words, "the consumer's command")?;
                check_command(&spec.consumer.migrate, "spec.consumer.migrate")?;
                if let Some(Err(why)) = &toxiproxy {
                    bail!("toxics need Toxiproxy, and {why}");
                }
            }
        }
        let engine = match needs.is_empty() {
            true => None,
            false => Some(Engine::find().await.map_err(|error| {
                let needs = needs.join("\n");
                anyhow!("{needs}\nA container engine would do instead, but {error}")
            })?),
        };
        Ok(Self {
            broker,
            database,
            companions,
            toxiproxy: toxiproxy.and_then(Result::ok).map(|found| found.server),
            engine,
        })
    }
}

/// Spares the user the servers' start when the command is mistyped.
fn check_command(words: &[String], what: &str) -> Result<()> {
    match words.first() {
        Some(name) if !name.contains("$(") && which::which(name).is_err() => {
            bail!("{what}: there is no program {name} on this machine, or it may not be run")
        }
        _ => Ok(()),
    }
}
