//! Gives the consumer its variables, with the sandbox's addresses and with no secret.

use collider_api::placeholders::{AWS_ACCOUNT, address_names};
use collider_api::{BrokerKind, DatabaseKind, ExperimentSpec};
use k8s_openapi::api::core::v1::EnvVar;

use super::interpolation::Variables;
use super::secrets;
use crate::init::{Url, Variable};
use crate::text::listed;

pub fn entries(env: &Variables) -> Vec<EnvVar> {
    env.iter().map(|(name, value)| entry(name, value)).collect()
}

fn entry(name: &str, value: &str) -> EnvVar {
    EnvVar {
        name: name.into(),
        value: Some(value.into()),
        value_from: None,
    }
}

/// Returns notes on what has been changed.
pub fn add(spec: &mut ExperimentSpec, env: &Variables, hidden: &[String]) -> Vec<String> {
    let (mut moved, mut masked) = (Vec::new(), Vec::new());
    for (name, value) in env {
        let (address, is_provided) = (
            address(spec, name, value),
            address_names(spec).contains(&&name[..]),
        );
        let copy = secrets::replace(value, hidden);
        let new = match address {
            Some(address) if address == format!("$({name})") => continue,
            None if is_provided && name.starts_with("AWS_") => continue,
            Some(address) => {
                moved.push(name.clone());
                secrets::replace(&address, hidden)
            }
            None => {
                masked.extend((copy != *value).then(|| name.clone()));
                copy.replace('$', "$$")
            }
        };
        spec.consumer.env.push(entry(name, &new));
    }
    // A consumer whose own database trusts it has no password to give.
    let database = &spec.database;
    if database.kind == DatabaseKind::PostgreSql
        && database.password.is_none()
        && !env.contains_key("PGPASSWORD")
    {
        spec.consumer
            .env
            .push(entry("PGPASSWORD", "$(DATABASE_PASSWORD)"));
    }
    let notes = [
        ("These variables lead to the sandbox's servers", moved),
        ("These have a stand-in in place of their secret", masked),
    ];
    let notes = notes.into_iter().filter(|(_, names)| !names.is_empty());
    notes
        .map(|(lead, names)| format!("{lead}: {}.", listed(names.into_iter())))
        .collect()
}

/// What a variable must be in the sandbox, if it is a part of the broker's or the database's address.
fn address(spec: &ExperimentSpec, name: &str, value: &str) -> Option<String> {
    let broker = spec.broker.kind;
    let queue = Url::read(value).filter(|url| {
        broker == BrokerKind::Sqs
            && url.scheme.starts_with("http")
            && (name.contains("QUEUE") || url.host().starts_with("sqs."))
    });
    if let Some(queue) = queue.and_then(|url| Some(url.path.rsplit_once('/')?.1)) {
        return Some(format!("$(BROKER_URL)/{AWS_ACCOUNT}/{queue}"));
    } else if broker == BrokerKind::Kafka && name.ends_with("SECURITY_PROTOCOL") {
        return Some("PLAINTEXT".into());
    }
    let variable = entry(name, value);
    let guess = Variable::read(&variable, spec.database.kind).guess(broker)?;
    let (address, is_sure) = (guess.value?, guess.caveats.is_empty());
    // `DB_TABLE_NAME` and `MESSAGE_BROKER=kafka` only look like parts of an address.
    let is_other = match &address[..] {
        "$(DATABASE_NAME)" => !is_sure && spec.database.name.as_deref() != Some(value),
        "$(BROKER_URL)" => !is_sure && name.ends_with("BROKER") && !value.contains(':'),
        _ => false,
    };
    (!is_other).then_some(address)
}
