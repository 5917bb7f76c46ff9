//! The call that carries an event, signed as its provider signs. Nothing here does I/O.

use anyhow::{Context, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use collider_api::{Signature, SignatureScheme};
use http::{HeaderName, Request};
use http_body_util::Full;
use ring::{digest, hmac};

use crate::broker::Outgoing;

/// `now` is in seconds since 1970. A provider signs each try anew.
pub fn build(
    message: &Outgoing,
    port: u16,
    signature: Option<&Signature>,
    now: i64,
) -> Result<Request<Full<Bytes>>> {
    let body = Full::new(Bytes::copy_from_slice(&message.body));
    let mut request = (Request::post(&message.destination).body(body))
        .context("message.destination is no path")?;
    let usual = [
        ("host", format!("localhost:{port}")),
        ("content-type", "application/json".into()),
        ("user-agent", "Collider".into()),
    ];
    let signed = signature
        .map(|signature| sign(message, signature, now))
        .transpose()?;
    let own = (message.headers.iter()).map(|(name, value)| (&name[..], value.clone()));
    for (name, value) in usual
        .into_iter()
        .chain(own)
        .chain(signed.into_iter().flatten())
    {
        let invalid = || format!("message.headers: HTTP cannot carry the header {name:?}");
        let name = HeaderName::try_from(name).with_context(invalid)?;
        request
            .headers_mut()
            .insert(name, value.try_into().with_context(invalid)?);
    }
    Ok(request)
}

fn sign(
    message: &Outgoing,
    signature: &Signature,
    now: i64,
) -> Result<Vec<(&'static str, String)>> {
    let key = hmac::Key::new(
        hmac::HMAC_SHA256,
        &signature
            .key()
            .context("broker.signature.secret is not in base64")?,
    );
    let tag = |prefix: &str| hmac::sign(&key, &[prefix.as_bytes(), &message.body].concat());
    Ok(match signature.scheme {
        SignatureScheme::Stripe => {
            let tag = hex::encode(tag(&format!("{now}.")));
            vec![("stripe-signature", format!("t={now},v1={tag}"))]
        }
        SignatureScheme::StandardWebhooks => {
            let id = event_id(message, "webhook-id");
            let tag = STANDARD.encode(tag(&format!("{id}.{now}.")));
            vec![
                ("webhook-id", id),
                ("webhook-timestamp", now.to_string()),
                ("webhook-signature", format!("v1,{tag}")),
            ]
        }
        SignatureScheme::GitHub => vec![
            ("x-github-delivery", event_id(message, "x-github-delivery")),
            (
                "x-hub-signature-256",
                format!("sha256={}", hex::encode(tag(""))),
            ),
        ],
    })
}

/// That of the message's own `header`, or else one that all copies of the message share.
fn event_id(message: &Outgoing, header: &str) -> String {
    let mut headers = message.headers.iter();
    if let Some((_, id)) = headers.find(|(name, _)| name.eq_ignore_ascii_case(header)) {
        return id.clone();
    }
    let outside = format!("{}{:?}", message.destination, message.headers);
    let hash = digest::digest(
        &digest::SHA256,
        &[outside.as_bytes(), &message.body].concat(),
    );
    let bytes = hash.as_ref().first_chunk().copied().unwrap_or_default();
    uuid::Builder::from_random_bytes(bytes)
        .into_uuid()
        .to_string()
}
