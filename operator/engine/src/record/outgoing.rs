//! The content of calls, mail and publishes.

use collider_history::Collection;
use collider_wire::Headers;
use collider_wire::http::mask_path;
use serde_json::{Value, json};

use super::body;
use super::content::{object, text};
use super::recorder::Item;

/// They frame a call or a mail, and have been undone.
const FRAMING: [&str; 5] = [
    "host",
    "content-length",
    "transfer-encoding",
    "content-transfer-encoding",
    "expect",
];

pub fn call(
    to: String,
    (method, target): (&str, &str),
    headers: &[(String, String)],
    body: &[u8],
) -> Item {
    let form = |bytes| object(form_urlencoded::parse(bytes).into_owned());
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let is_form = |(name, value): &(String, String)| {
        name == "content-type" && value.contains("x-www-form-urlencoded")
    };
    // Some clients label any body as a form.
    let body = match headers.iter().any(is_form) && !body.trim_ascii_start().starts_with(b"{") {
        true => form(body),
        false => body::read(body),
    };
    let collection = Collection::Call {
        to,
        method: method.into(),
        path: mask_path(target),
    };
    let headers = fields(headers.iter().map(|(name, value)| (name, value.as_bytes())));
    let query = form(query.as_bytes());
    let content = json!({"path": path, "query": query, "headers": headers, "body": body});
    sent(collection, content)
}

pub fn mail(
    to: String,
    recipients: &[String],
    subject: &str,
    headers: &Headers,
    parts: &[Vec<u8>],
) -> Item {
    let parts = Vec::from_iter(parts.iter().map(|part| text(part)));
    let headers = fields(headers.iter().map(|(name, value)| (name, &value[..])));
    let content =
        json!({"to": recipients.join(", "), "subject": subject, "headers": headers, "body": parts});
    sent(Collection::Mail { to }, content)
}

pub fn publish(route: String, headers: &Headers, body: &[u8]) -> Item {
    let headers = fields(headers.iter().map(|(name, value)| (name, &value[..])));
    let content = json!({"headers": headers, "body": body::read(body)});
    sent(Collection::Publish { route }, content)
}

fn fields<'a>(headers: impl Iterator<Item = (&'a String, &'a [u8])>) -> Value {
    let telling =
        headers.filter(|(name, value)| !value.is_empty() && !FRAMING.contains(&name.as_str()));
    object(telling.map(|(name, value)| (name.clone(), text(value))))
}

fn sent(collection: Collection, content: Value) -> Item {
    Item {
        new: Some(content),
        ..Item::new(collection)
    }
}
