//! Checks of `stubs`. Their host names are checked with all others.

use super::{Check, http};
use crate::placeholders::{ADDRESS_NAMES, MESSAGE_NAMES};
use crate::{Stub, StubProtocol, StubResponse, limits};

pub(super) fn stubs(check: &mut Check, stubs: &[Stub]) {
    check.entries("stubs", stubs.len(), limits::STUBS);
    for (i, stub) in stubs.iter().enumerate() {
        let [host, _] = stub.placeholders();
        check.that(
            !ADDRESS_NAMES.contains(&host.as_str()),
            format_args!("stubs[{i}].name"),
            format_args!("$({host}) is taken: choose another name, and put this one in aliases"),
        );
        let field = format!("stubs[{i}].responses");
        check.entries(&field, stub.responses.len(), limits::LIST);
        check.that(
            stub.responses.is_empty() || stub.protocol == StubProtocol::Http,
            &field,
            "only an HTTP stub has responses",
        );
        for (j, one) in stub.responses.iter().enumerate() {
            response(check, &format!("{field}[{j}]"), one);
        }
    }
}

fn response(check: &mut Check, field: &str, response: &StubResponse) {
    http::call(check, field, &response.method, &response.path);
    check.that(
        (response.status).is_none_or(|status| (200..=599).contains(&status)),
        format_args!("{field}.status"),
        "must be between 200 and 599",
    );
    if let Some(body) = &response.body {
        check.template(format!("{field}.body"), body, limits::BODY);
    }
    let field = format!("{field}.headers");
    check.entries(&field, response.headers.len(), limits::LIST);
    let size: usize = (response.headers.iter())
        .map(|(name, value)| name.len() + value.len())
        .sum();
    check.at_most(&field, size, "bytes", limits::HEADERS);
    for (name, value) in &response.headers {
        let field = format!("{field}.{name}");
        http::header_name(check, &field, name);
        let framing = ["content-length", "transfer-encoding"];
        check.that(
            !framing.iter().any(|own| own.eq_ignore_ascii_case(name)),
            &field,
            "the stub sets the body's length itself: take this header out",
        );
        check.that(
            !value.contains(|c: char| c.is_ascii_control() && c != '\t'),
            &field,
            "must be one line of text",
        );
        check.placeholders(&field, value, &MESSAGE_NAMES);
    }
}
