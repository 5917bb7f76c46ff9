//! Makes the spec's messages of samples.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use base64::{Engine, engine::general_purpose::STANDARD};
use collider_api::placeholders::identifies;
use collider_api::{Broker, BrokerKind, ExperimentSpec, Message, RedisLibrary, limits};
use collider_engine::text::decode;
use serde_json::{Value, json};

use super::ids::{self, Change};
use super::{Options, schemas};
use crate::input;
use crate::text::listed;

const NIL_UUID: &[u8] = b"00000000-0000-0000-0000-000000000000";

/// `sql` is the database's schema, with any rows that it has.
pub fn add(
    spec: &mut ExperimentSpec,
    options: &Options,
    sql: &str,
    notes: &mut Vec<String>,
) -> Result<()> {
    let (schemas, paths): (Vec<_>, Vec<_>) = options
        .message
        .iter()
        .partition(|path| schemas::is_schema(path));
    ensure!(
        !paths.is_empty(),
        "--message has only a schema; add a sample in JSON"
    );
    for (flag, count) in [
        ("schemas", schemas.len()),
        ("destinations", options.destination.len()),
    ] {
        ensure!(
            count < 2 || count == paths.len(),
            "there are {count} {flag}: give one for all samples, or one for each"
        );
    }
    let mut story = Vec::new();
    for (index, path) in paths.iter().enumerate() {
        let mut message =
            read(path, spec.broker.kind).with_context(|| path.display().to_string())?;
        if let Some(name) = options
            .destination
            .get(index)
            .or(options.destination.first())
        {
            message.destination = name.clone();
        }
        for header in &options.header {
            let (name, value) = header
                .split_once('=')
                .context("write --header as NAME=VALUE")?;
            message.headers.insert(name.into(), value.into());
        }
        message.key = options.key.clone().or(message.key);
        let schema = schemas.get(index).or(schemas.first());
        message.encode = schema.map(|path| schemas::read(path, spec)).transpose()?;
        story.push(message);
    }
    let (changes, seeded) = ids::changes(&Vec::from_iter(story.iter().map(fields)), sql);
    for ((message, changes), path) in story.iter_mut().zip(&changes).zip(&paths) {
        fill(message, changes);
        let made = BTreeMap::from_iter(changes.iter().map(|(field, new)| (&field.name, new)));
        let made = made
            .iter()
            .map(|(name, new)| format!("{name} becomes {new}"));
        notes.push(match (changes.is_empty(), &message.body) {
            (_, None) => format!("In {}, each UUID is new for each message.", path.display()),
            (true, _) => format!(
                "No id was found in {}. If it has one, write $(UUID) or $(ID) in its place.",
                path.display()
            ),
            (false, _) => format!("In {}, {}.", path.display(), listed(made)),
        });
        notes.extend(complete(message, &spec.broker, changes));
    }
    notes.extend((!seeded.is_empty()).then(|| {
        format!(
            "The schema has rows for {}, so every message keeps what the sample has there.",
            listed(seeded.into_iter())
        )
    }));
    notes.dedup();
    match <[Message; 1]>::try_from(story) {
        Ok([only]) => spec.message = only,
        Err(several) => spec.messages = several,
    }
    Ok(())
}

fn read(path: &Path, broker: BrokerKind) -> Result<Message> {
    let mut bytes = input::read(path).context("it cannot be read")?;
    ensure!(
        bytes.len() <= limits::BODY,
        "it has more than {} MiB; use a smaller message",
        limits::BODY >> 20
    );
    let is_json = path
        .extension()
        .is_some_and(|end| end.eq_ignore_ascii_case("json"));
    let mut message = Message::default();
    let text = match decode(&bytes) {
        Ok(text) if is_json || !text.contains(|c: char| c.is_control() && !c.is_whitespace()) => {
            text
        }
        Err(error) if is_json => return Err(error.into()),
        _ => {
            for at in Vec::from_iter(ids::uuids(&bytes)) {
                bytes[at].copy_from_slice(NIL_UUID);
            }
            message.body_base64 = Some(STANDARD.encode(bytes));
            return Ok(message);
        }
    };
    let text = text.trim().replace("\r\n", "\n");
    ensure!(!text.is_empty(), "it is empty; save one real message in it");
    // A sample may have its placeholders already, and a number's stands outside any quotes.
    let plain = ["$(ID)", "$(ENTITY_ID)", "$(NOW_MS)", "$(SEQ)"]
        .iter()
        .fold(text.clone(), |text, name| text.replace(name, "0"));
    message.body = Some(text);
    match serde_json::from_str::<Value>(&plain) {
        Ok(json) => Ok(unwrapped(&json, broker)?.unwrap_or(message)),
        Err(error) if is_json || plain.starts_with('{') => {
            bail!("this is not JSON: {error}; save exactly one message, as its producer sends it")
        }
        Err(_) => Ok(message),
    }
}

/// The message in what RabbitMQ's management API or `kcat -J` prints, or in the form of a spec's `message`.
fn unwrapped(json: &Value, broker: BrokerKind) -> Result<Option<Message>> {
    let json = json
        .as_array()
        .filter(|all| all.len() == 1)
        .map_or(json, |all| &all[0]);
    let has = |keys: &[&str]| keys.iter().all(|key| json.get(key).is_some());
    let text = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), String::from)
    };
    let texts = |map: &Value| {
        BTreeMap::from_iter(
            map.as_object()
                .into_iter()
                .flatten()
                .filter(|(_, one)| !one.is_null())
                .map(|(name, one)| (name.clone(), text(one))),
        )
    };
    let properties = &json["properties"];
    let message = if has(&["payload", "payload_encoding", "routing_key"]) {
        ensure!(
            json["payload_encoding"] == "string",
            "its payload is in base64; save the body itself, or give it as JSON with its schema"
        );
        json!({
            "body": json["payload"], "destination": json["routing_key"], "headers": texts(&properties["headers"]),
            "exchange": json["exchange"].as_str().filter(|name| !name.is_empty()),
            "properties": {
                "contentType": properties["content_type"], "contentEncoding": properties["content_encoding"], "type": properties["type"],
                "messageId": properties["message_id"], "correlationId": properties["correlation_id"],
            },
        })
    } else if has(&["payload", "topic", "partition", "offset"]) && broker == BrokerKind::Kafka {
        let pairs = json["headers"]
            .as_array()
            .into_iter()
            .flat_map(|all| all.chunks_exact(2));
        let mut headers = texts(&json["headers"]);
        headers.extend(pairs.map(|pair| (text(&pair[0]), text(&pair[1]))));
        json!({"body": text(&json["payload"]), "destination": json["topic"], "key": json["key"], "headers": headers})
    } else if has(&["body"])
        && json.as_object().is_some_and(|all| {
            all.len() > 1
                && all.keys().all(|key| {
                    [
                        "body",
                        "headers",
                        "properties",
                        "key",
                        "destination",
                        "exchange",
                        "given",
                    ]
                    .contains(&&key[..])
                })
        })
    {
        let mut own = json.clone();
        (own["body"], own["headers"]) =
            (text(&json["body"]).into(), json!(texts(&json["headers"])));
        own
    } else {
        return Ok(None);
    };
    serde_json::from_value(message).context("its envelope cannot be read")
}

fn fields(message: &Message) -> Vec<ids::Field> {
    let outer = message
        .headers
        .clone()
        .into_iter()
        .chain(message.properties.to_map());
    let outer = outer.map(|(name, value)| ids::field(&name, &value));
    // A class or a tracing id is no id of the message's.
    let outer = outer.filter(|field| !field.name.starts_with("__") && field.name != "appId");
    ids::fields(message.body.as_deref().unwrap_or_default())
        .into_iter()
        .chain(outer)
        .collect()
}

/// A text that has a placeholder already is the user's own, and stays as it is.
fn fill(message: &mut Message, changes: &[Change]) {
    let properties = &mut message.properties;
    let single = [
        &mut message.body,
        &mut message.key,
        &mut properties.message_id,
        &mut properties.correlation_id,
    ];
    for text in single
        .into_iter()
        .flatten()
        .chain(message.headers.values_mut())
    {
        let is_own = identifies(text);
        *text = ids::apply(text, changes);
        if is_own {
            *text = text.replace("$$(", "$(");
        }
    }
}

/// Adds what nearly every producer sets and a sample's body does not show. Returns a note of it.
fn complete(message: &mut Message, broker: &Broker, changes: &[Change]) -> Option<String> {
    let body = message.body.as_deref().unwrap_or_default();
    let own_id = changes
        .iter()
        .map(|(_, new)| new)
        .find(|new| identifies(new));
    match (broker.kind, broker.library) {
        (BrokerKind::RabbitMq, _) | (_, Some(RedisLibrary::Celery))
            if message.properties == Default::default() =>
        {
            if body.starts_with(['{', '[']) && message.encode.is_none() {
                message.properties.content_type = Some("application/json".into());
                message.properties.content_encoding = Some("utf-8".into());
            }
            // Celery reads a task from the body if the headers have none, and needs its id there.
            let is_task = |name: &str| ids::fields(body).iter().any(|field| field.name == name);
            if body.contains("\"task\"")
                && (body.contains("\"args\"") || body.contains("\"kwargs\""))
                && !is_task("id")
            {
                message.body = Some(body.replacen('{', "{\"id\": \"$(UUID)\", ", 1));
            }
            message.properties.message_id = Some("$(UUID)".into());
            Some("Each message gets a message id of its own.".into())
        }
        (BrokerKind::Kafka, _) if message.key.is_none() => {
            message.key = Some(own_id?.clone());
            Some("Each message gets its own id as its key. If the producer keys by account or the like, pass that value with --key.".into())
        }
        _ => None,
    }
}
