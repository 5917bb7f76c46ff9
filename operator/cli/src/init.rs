//! `init`: a commented experiment to start from.

mod form;
mod from_files;
mod guess;
mod variable;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use askama::Template;
use collider_api::{BrokerKind, DatabaseKind, validate_name};
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::Container;
use serde_json::Value;

use crate::cluster::{Target, explain};
use crate::text::{WIDTH, wrap};
use crate::{draft, output};
pub use form::Url;
use guess::guess;
pub use variable::{Variable, database_of, only_broker};

/// The flags of `init`.
#[derive(clap::Args)]
pub struct Options {
    /// The experiment's name [default: the Deployment's or the folder's, or payments]
    name: Option<String>,
    #[command(flatten)]
    draft: draft::Options,
    /// With --from: the output of pg_dump, or a folder of migrations, in place of those that it finds
    #[arg(long, value_name = "PATH", requires = "from")]
    schema: Option<PathBuf>,
    /// The consumer's image
    #[arg(long, conflicts_with = "deployment")]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    image: Option<String>,
    /// A Deployment to follow
    #[arg(
        long,
        visible_alias = "from-deployment",
        value_name = "NAME",
        conflicts_with = "from"
    )]
    deployment: Option<String>,
    /// The Deployment's container, if it has several
    #[arg(long, requires = "deployment", value_name = "NAME")]
    container: Option<String>,
    /// With --from: the command that you will run the consumer with
    #[arg(last = true, value_name = "COMMAND", requires = "from")]
    command: Vec<String>,
}

/// Every text in here is a YAML scalar already.
#[derive(Template)]
#[template(path = "experiment.yaml.txt", escape = "none")]
struct Draft {
    name: String,
    namespace: Option<String>,
    broker: BrokerKind,
    database: DatabaseKind,
    image: String,
    followed: Option<Followed>,
}

struct Followed {
    deployment: String,
    container: String,
    /// The lines of `env`, comments included.
    env: Vec<String>,
    has_entries: bool,
    others: Vec<String>,
}

/// Prints the experiment.
pub async fn execute(options: Options, target: &Target) -> Result<ExitCode> {
    let name = options.name.as_ref().or(options.deployment.as_ref());
    let name = name.map_or("payments", String::as_str);
    if let Some(problem) = validate_name(name) {
        bail!("the name {name:?} {}", problem.message);
    }
    if !options.draft.from.is_empty() {
        output::print(&from_files::render(&options, target.namespace.clone())?)?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut draft = Draft {
        name: scalar(name),
        namespace: target.namespace.as_deref().map(scalar),
        broker: options.draft.broker.unwrap_or_default(),
        database: options.draft.database.unwrap_or_default(),
        image: scalar(options.image.as_deref().unwrap_or("shop/payments:1.4")),
        followed: None,
    };
    if let Some(name) = &options.deployment {
        let cluster = target.connect().await?;
        let deployment = (cluster.api::<Deployment>().get(name).await).map_err(explain)?;
        let container = choose(deployment, options.container.as_deref())?;
        let env = container.env.as_deref().unwrap_or_default();
        draft.broker = (options.draft.broker.or_else(|| only_broker(env))).with_context(|| {
            format!("the variables of {name} do not tell which broker it uses: pass --broker")
        })?;
        draft.database = options.draft.database.unwrap_or_else(|| database_of(env));
        draft.namespace = Some(scalar(&cluster.namespace));
        draft.followed = Some(follow(name, &container, draft.broker, draft.database));
    }
    output::print(&(draft.render()? + "\n"))?;
    Ok(ExitCode::SUCCESS)
}

fn choose(deployment: Deployment, wanted: Option<&str>) -> Result<Container> {
    let pod = deployment.spec.and_then(|spec| spec.template.spec);
    let mut containers = pod.map(|pod| pod.containers).unwrap_or_default();
    let names: Vec<_> = containers.iter().map(|c| c.name.clone()).collect();
    containers.retain(|container| wanted.is_none_or(|name| name == container.name));
    match <[Container; 1]>::try_from(containers) {
        Ok([container]) => Ok(container),
        Err(_) => bail!("pass --container with one of {}", names.join(", ")),
    }
}

fn follow(
    deployment: &str,
    container: &Container,
    broker: BrokerKind,
    database: DatabaseKind,
) -> Followed {
    let guesses = guess(container, broker, database);
    let mut env = Vec::from_iter(guesses.caveats.iter().flat_map(|caveat| mark(caveat)));
    for (name, guess) in &guesses.variables {
        if !guess.caveats.is_empty() {
            env.extend(mark(&format!("{name}: {}", guess.caveats.join("; "))));
        }
        if let Some(value) = &guess.value {
            env.extend([
                format!("- name: {}", scalar(name)),
                format!("  value: {}", scalar(value)),
            ]);
        }
    }
    Followed {
        deployment: scalar(deployment),
        container: scalar(&container.name),
        has_entries: (guesses.variables.iter()).any(|(_, guess)| guess.value.is_some()),
        env,
        others: guesses.others.iter().map(|name| scalar(name)).collect(),
    }
}

/// A comment for the user to act on.
fn mark(caveat: &str) -> Vec<String> {
    let lines = wrap(&format!("CHECK {caveat}."), WIDTH - "      # ".len());
    lines.iter().map(|line| format!("# {line}")).collect()
}

/// `text` as YAML, in quotes unless it reads back as itself without.
fn scalar(text: &str) -> String {
    let is_simple = text
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "-_./:@$()+?=&%".contains(c));
    match serde_saphyr::from_str::<Value>(text) {
        Ok(read) if is_simple && read == text => text.to_owned(),
        _ => Value::from(text).to_string(),
    }
}

#[cfg(test)]
mod tests {
    use collider_api::{CollisionExperiment, validate};
    use serde_json::json;

    use super::*;

    fn draft(container: Value) -> (String, Vec<(String, String)>) {
        let container = serde_json::from_value(container).unwrap();
        let draft = Draft {
            name: "orders".into(),
            namespace: None,
            broker: BrokerKind::RabbitMq,
            image: String::new(),
            database: DatabaseKind::PostgreSql,
            followed: Some(follow(
                "orders",
                &container,
                BrokerKind::RabbitMq,
                DatabaseKind::PostgreSql,
            )),
        };
        let text = draft.render().unwrap();
        let spec = serde_saphyr::from_str::<CollisionExperiment>(&text)
            .unwrap()
            .spec;
        assert_eq!(validate(&spec), []);
        let env = spec.consumer.env.into_iter();
        (
            text,
            env.map(|one| (one.name, one.value.unwrap())).collect(),
        )
    }

    #[test]
    fn guesses_are_entries_and_caveats_are_comments() {
        let (text, env) = draft(json!({
            "name": "app",
            "args": ["$(QUEUE)"],
            "env": [
                {"name": "BUS", "value": "amqp://production"},
                {"name": "DB", "value": "host=production dbname=production"},
                {"name": "REDIS_DB", "value": "0"},
                {"name": "QUEUE", "value": "production"},
                {"name": "API_KEY", "value": "production"},
            ],
        }));
        let expected = [
            ("BUS", "$(BROKER_URL)"),
            ("DB", "host=$(DATABASE_HOST) dbname=$(DATABASE_NAME)"),
            ("QUEUE", "CHANGE-ME"),
        ];
        assert_eq!(
            env,
            expected.map(|(name, value)| (name.to_owned(), value.to_owned()))
        );
        for part in [
            "name: BUS\n        value: $(BROKER_URL)",
            "# CHECK REDIS_DB: ",
            "# CHECK QUEUE: ",
            "#   API_KEY",
        ] {
            assert!(
                text.contains(part) && !text.contains("production"),
                "{text}"
            );
        }
    }

    #[test]
    fn a_draft_with_only_caveats_is_sound_whatever_the_names() {
        let env = json!([{"name": "A\n- name: REDIS_URL", "value": "redis://a"}]);
        let env_from = json!([{"secretRef": {"name": "keys"}}]);
        let (text, env) = draft(json!({"name": "app", "env": env, "envFrom": env_from}));
        assert!(env.is_empty() && text.contains("# CHECK envFrom"), "{text}");
    }
}
