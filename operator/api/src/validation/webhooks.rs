//! What HTTP as a broker needs, and what it does not take.

use super::{Check, http};
use crate::schema::is_default;
use crate::{Broker, BrokerKind, ExperimentSpec, Link, Message};

/// Collider frames each call itself.
const FRAMING: [&str; 4] = [
    "connection",
    "content-length",
    "expect",
    "transfer-encoding",
];

pub(super) fn webhooks(check: &mut Check, spec: &ExperimentSpec) {
    let (broker, port) = (&spec.broker, spec.consumer.port);
    if broker.kind != BrokerKind::Http {
        let why = "only webhooks have this; take it out, or set broker.kind: HTTP";
        check.that(port.is_none(), "consumer.port", why);
        return check.that(broker.signature.is_none(), "broker.signature", why);
    }
    let mut taken = (spec
        .companions
        .iter()
        .flat_map(|one| one.ports.iter().copied()))
    .chain(spec.stubs.iter().map(crate::Stub::port))
    .chain(spec.ports.iter().map(|one| one.published))
    .chain([spec.database.kind.port()]);
    match port {
        None | Some(0) => check.refuse("consumer.port", "set it to the port on which the consumer takes webhooks"),
        Some(port) => check.that(
            taken.all(|other| other != port),
            "consumer.port",
            "the database, a stub or a companion has this port on localhost; give one of the two another",
        ),
    }
    if let Some(signature) = &broker.signature {
        check.filled("broker.signature.secret", &signature.secret);
        let why = "for StandardWebhooks it must be whsec_ and then base64";
        check.that(signature.key().is_some(), "broker.signature.secret", why);
    }
    let rest = Broker {
        kind: BrokerKind::default(),
        signature: None,
        ..broker.clone()
    };
    check.that(
        is_default(&rest),
        "broker",
        "HTTP has no server, so it takes only kind and signature",
    );
    for (i, fault) in spec.faults.iter().enumerate() {
        check.that(
            fault.toxics.iter().all(|toxic| toxic.link != Link::Broker),
            format_args!("faults[{i}].toxics"),
            "webhooks do not pass through Toxiproxy; set link: Database",
        );
    }
}

pub(super) fn message(check: &mut Check, owner: &str, message: &Message) {
    let path = &message.destination;
    check.that(
        path.starts_with('/')
            && path
                .bytes()
                .all(|byte| byte.is_ascii_graphic() && !b"\"#<>".contains(&byte)),
        format_args!("{owner}.destination"),
        "must be the path that takes the webhook, such as /webhooks/stripe, with no host or space",
    );
    for (name, value) in &message.headers {
        let field = format!("{owner}.headers.{name}");
        http::header_name(check, &field, name);
        check.that(
            !value.contains(char::is_control),
            &field,
            "must be one line",
        );
        let is_framing = FRAMING.contains(&&name.to_lowercase()[..]);
        check.that(
            !is_framing,
            &field,
            "Collider sets this header itself; take it out",
        );
    }
}
