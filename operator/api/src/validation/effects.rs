//! Checks of `effects` and `ignore`.

use super::{Check, http};
use crate::{Effect, ExperimentSpec, RedisEffect, StubProtocol, limits};

pub(super) fn effects(check: &mut Check, spec: &ExperimentSpec) {
    check.entries("effects", spec.effects.len(), limits::EFFECTS);
    let names = spec.effects.iter().map(|effect| &effect.name);
    check.unique("effects", "name", names);
    for (i, one) in spec.effects.iter().enumerate() {
        effect(check, &format!("effects[{i}]"), one, spec);
    }
    for (i, stub) in spec.stubs.iter().enumerate() {
        if let Some(key) = &stub.key {
            let field = format!("stubs[{i}].key");
            key_name(check, &field, key);
            let fix = "mail has no key: take this out, or set guarantee";
            check.that(stub.protocol == StubProtocol::Http, &field, fix);
        }
    }
    check.entries("ignore", spec.ignore.len(), limits::LIST);
    for (i, name) in spec.ignore.iter().enumerate() {
        text(check, &format!("ignore[{i}]"), name, 255);
    }
}

fn effect(check: &mut Check, field: &str, effect: &Effect, spec: &ExperimentSpec) {
    text(check, &format!("{field}.name"), &effect.name, 63);
    let forms = [
        effect.query.is_some(),
        effect.http.is_some(),
        effect.mail.is_some(),
        effect.publish.is_some(),
        effect.redis.is_some(),
    ];
    check.that(
        forms.into_iter().filter(|set| *set).count() == 1,
        field,
        "set exactly one of query, http, mail, publish and redis",
    );
    if let Some(query) = &effect.query {
        let field = format!("{field}.query");
        check.filled(&field, query);
        check.template(&field, query, limits::QUERY);
    }
    if let Some(call) = &effect.http {
        let field = format!("{field}.http");
        far_side(check, &field, &call.to, StubProtocol::Http, spec);
        http::call(check, &field, &call.method, &call.path);
        if let Some(key) = &call.key {
            key_name(check, &format!("{field}.key"), key);
        }
    }
    if let Some(mail) = &effect.mail {
        let field = format!("{field}.mail");
        far_side(check, &field, &mail.to, StubProtocol::Smtp, spec);
    }
    if let Some(read) = &effect.redis {
        redis(check, &format!("{field}.redis"), read, spec);
    }
    if let Some(publish) = &effect.publish {
        let destination = format!("{field}.publish.destination");
        text(check, &destination, &publish.destination, 255);
        if let Some(key) = &publish.key {
            key_name(check, &format!("{field}.publish.key"), key);
        }
    }
}

fn redis(check: &mut Check, field: &str, read: &RedisEffect, spec: &ExperimentSpec) {
    let to = &read.to;
    check.that(
        spec.companions.iter().any(|one| one.name == *to),
        format_args!("{field}.to"),
        format_args!("{to:?} is not the name of a companion: add Redis to companions"),
    );
    let field = format!("{field}.command");
    check.entries(&field, read.command.len(), limits::SHORT_LIST);
    let is_word = |verb: &String| !verb.is_empty() && !verb.contains(char::is_whitespace);
    check.that(
        read.command.first().is_some_and(is_word),
        &field,
        "write each word as an entry of the list, as in [GET, total]",
    );
    for (i, word) in read.command.iter().enumerate() {
        check.template(format_args!("{field}[{i}]"), word, limits::QUERY);
    }
}

fn far_side(check: &mut Check, owner: &str, to: &str, wanted: StubProtocol, spec: &ExperimentSpec) {
    let stubs = spec.stubs.iter().filter(|stub| stub.protocol == wanted);
    let companions = spec.companions.iter().map(|c| c.name.as_str());
    let names: Vec<_> = stubs.map(|s| s.name.as_str()).chain(companions).collect();
    let fix = match names.is_empty() {
        true => "add one to stubs".to_owned(),
        false => format!("use one of {}", names.join(", ")),
    };
    check.that(
        names.contains(&to),
        format_args!("{owner}.to"),
        format_args!("{to:?} is not the name of an {wanted} stub or of a companion: {fix}"),
    );
}

fn text(check: &mut Check, field: &str, text: &str, limit: usize) {
    check.filled(field, text);
    check.bytes(field, text, limit);
}

fn key_name(check: &mut Check, field: &str, key: &str) {
    text(check, field, key, limits::KEY);
    let fix = "give only the name of the header or of the body's field, with no value";
    check.that(!key.contains([' ', '=', '$']), field, fix);
}
