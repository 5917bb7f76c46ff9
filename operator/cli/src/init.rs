//! `init`: a commented experiment to start from.

use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use askama::Template;
use collider_resources::{BrokerKind, validate_name};
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::{Container, EnvVar};
use serde_json::Value;

use crate::cluster::{Target, explain};
use crate::output::{self, one_of};

/// The flags of `init`.
#[derive(clap::Args)]
pub struct Options {
    /// The experiment's name [default: the Deployment's, or payments]
    name: Option<String>,
    /// The broker [default: the one that the Deployment's variables name, or RabbitMQ]
    #[arg(long, ignore_case = true, value_parser = one_of(&BrokerKind::ALL))]
    broker: Option<BrokerKind>,
    /// The consumer's image
    #[arg(long, default_value = "shop/payments:1.4", conflicts_with = "deployment", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    image: String,
    /// A Deployment to follow
    #[arg(long, visible_alias = "from-deployment", value_name = "NAME")]
    deployment: Option<String>,
    /// The Deployment's container, if it has several
    #[arg(long, requires = "deployment", value_name = "NAME")]
    container: Option<String>,
}

/// Every text in here is a YAML scalar already.
#[derive(Template)]
#[template(path = "experiment.yaml.txt", escape = "none")]
struct Draft {
    name: String,
    namespace: Option<String>,
    broker: BrokerKind,
    image: String,
    followed: Option<Followed>,
}

struct Followed {
    deployment: String,
    container: String,
    /// Variables that look like addresses, each with the placeholder that it likely needs.
    addresses: Vec<(String, String)>,
    others: Vec<String>,
}

/// Prints the experiment.
pub async fn execute(options: Options, target: &Target) -> Result<ExitCode> {
    let name = options.name.as_ref().or(options.deployment.as_ref());
    let name = name.map_or("payments", String::as_str);
    if let Some(problem) = validate_name(name) {
        bail!("the name {name:?} {}", problem.message);
    }
    let mut draft = Draft {
        name: scalar(name),
        namespace: target.namespace.as_deref().map(scalar),
        broker: options.broker.unwrap_or_default(),
        image: scalar(&options.image),
        followed: None,
    };
    if let Some(name) = &options.deployment {
        let cluster = target.connect().await?;
        let deployment = cluster
            .api::<Deployment>()
            .get(name)
            .await
            .map_err(explain)?;
        let container = choose(deployment, options.container.as_deref())?;
        let env = container.env.as_deref().unwrap_or_default();
        draft.broker = (options.broker.or_else(|| only_broker(env))).with_context(|| {
            format!("the variables of {name} do not tell which broker it uses: pass --broker")
        })?;
        draft.namespace = Some(scalar(&cluster.namespace));
        draft.followed = Some(follow(name, &container, draft.broker));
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

/// Takes only the variables' names: their values may be secrets, and they point at production.
fn follow(deployment: &str, container: &Container, broker: BrokerKind) -> Followed {
    let mut followed = Followed {
        deployment: scalar(deployment),
        container: scalar(&container.name),
        addresses: Vec::new(),
        others: Vec::new(),
    };
    for variable in container.env.iter().flatten() {
        let name = scalar(&variable.name);
        match placeholder(variable, broker) {
            Some(value) => followed.addresses.push((name, value)),
            None => followed.others.push(name),
        }
    }
    followed
}

fn placeholder(variable: &EnvVar, broker: BrokerKind) -> Option<String> {
    let database = ["DATABASE", "DATASOURCE", "POSTGRES", "PG", "DB"];
    let server = if mentions(variable, signs(broker)) || mentions(variable, &["BROKER"]) {
        "BROKER"
    } else if mentions(variable, &database) {
        "DATABASE"
    } else {
        return None;
    };
    let value = variable.value.as_deref().unwrap_or_default();
    if value.starts_with("jdbc:postgresql:") {
        return Some("jdbc:postgresql://$(DATABASE_HOST):$(DATABASE_PORT)/$(DATABASE_NAME)".into());
    }
    let name = variable.name.to_uppercase();
    let ends = |ends: &[&str]| ends.iter().any(|end| name.ends_with(end));
    let part = match () {
        () if value.contains("://") => "URL",
        () if ends(&["URL", "URI", "DSN", "SERVERS", "BROKERS"]) => "URL",
        () if ends(&["HOST"]) => "HOST",
        () if ends(&["PORT"]) => "PORT",
        () if ends(&["USER", "USERNAME"]) => "USER",
        () if ends(&["PASS", "PASSWORD"]) => "PASSWORD",
        () if server == "DATABASE" && ends(&["_NAME", "DB", "DATABASE"]) => "NAME",
        () => return None,
    };
    // A virtual host is no address, though its name ends like one.
    (!ends(&["VHOST", "VIRTUAL_HOST"])).then(|| format!("$({server}_{part})"))
}

fn signs(broker: BrokerKind) -> &'static [&'static str] {
    match broker {
        BrokerKind::RabbitMq => &["AMQP", "RABBIT"],
        BrokerKind::Nats => &["NATS"],
        BrokerKind::Kafka => &["KAFKA"],
    }
}

/// Whether a word of the variable's name, or its value's scheme, starts with one of `signs`.
fn mentions(variable: &EnvVar, signs: &[&str]) -> bool {
    let url = variable
        .value
        .as_deref()
        .and_then(|value| value.split_once("://"));
    let scheme = url.map_or("", |(scheme, _)| scheme);
    let words = format!("{} {scheme}", variable.name).to_uppercase();
    (words.split(|c: char| !c.is_ascii_alphanumeric()))
        .any(|word| signs.iter().any(|sign| word.starts_with(sign)))
}

fn only_broker(env: &[EnvVar]) -> Option<BrokerKind> {
    let is_named = |kind: &BrokerKind| env.iter().any(|variable| mentions(variable, signs(*kind)));
    let mut named = BrokerKind::ALL.into_iter().filter(is_named);
    named.next().filter(|_| named.next().is_none())
}

/// `text` as YAML, in quotes unless it reads back as itself without.
fn scalar(text: &str) -> String {
    let is_simple = text
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "-_./:@".contains(c));
    match serde_saphyr::from_str::<Value>(text) {
        Ok(read) if is_simple && read == text => text.to_owned(),
        _ => Value::from(text).to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn variable(name: &str, value: &str) -> EnvVar {
        EnvVar {
            name: name.into(),
            value: Some(value.into()),
            value_from: None,
        }
    }

    #[test]
    fn addresses_become_placeholders() {
        for (name, value, expected) in [
            ("QUEUE", "amqps://u:p@mq", Some("$(BROKER_URL)")),
            ("SPRING_RABBITMQ_HOST", "mq", Some("$(BROKER_HOST)")),
            ("RABBITMQ_VHOST", "shop", None),
            ("PGPASSWORD", "p", Some("$(DATABASE_PASSWORD)")),
            ("DB_NAME", "shop", Some("$(DATABASE_NAME)")),
            ("DB_POOL_SIZE", "4", None),
            ("REDIS_URL", "redis://cache", None),
        ] {
            let found = placeholder(&variable(name, value), BrokerKind::RabbitMq);
            assert_eq!(found.as_deref(), expected, "{name}");
        }
    }

    #[test]
    fn the_broker_is_guessed_only_if_one_is_named() {
        let env = [
            variable("KAFKA_BROKERS", "k:9092"),
            variable("BUS", "nats://n"),
        ];
        assert_eq!(only_broker(&env[..1]), Some(BrokerKind::Kafka));
        assert_eq!(only_broker(&env), None);
        assert_eq!(only_broker(&[]), None);
    }
}
