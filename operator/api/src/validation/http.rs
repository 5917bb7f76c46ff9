//! The parts of HTTP that stubs and effects name.

use super::{Check, is_plain};
use crate::limits;

/// `owner` is a response or an effect.
pub(super) fn call(check: &mut Check, owner: &str, method: &Option<String>, path: &Option<String>) {
    if let Some(method) = method {
        check.that(
            is_token(method) && method.len() <= limits::METHOD && method != "*",
            format_args!("{owner}.method"),
            "must be one method, such as POST; leave it out to mean any",
        );
    }
    let Some(path) = path else {
        return;
    };
    let field = format!("{owner}.path");
    check.template(&field, path, limits::PATH);
    if !path.starts_with('/') {
        check.refuse(field, "must start with /, and have no scheme or host");
    } else if path.contains(['?', '#']) {
        check.refuse(field, "must have no query: only the path is compared");
    } else if path.split('/').any(|s| s.contains('*') && s != "*") {
        check.refuse(field, "* stands for one whole segment, as in /charges/*");
    } else if path.contains(['{', '}']) {
        check.refuse(field, "write * for a segment that varies, as in /charges/*");
    }
}

pub(super) fn header_name(check: &mut Check, field: &str, name: &str) {
    check.that(
        is_token(name) && name.len() <= limits::HEADER_NAME,
        field,
        "must be the name of a header, such as Idempotency-Key",
    );
}

fn is_token(text: &str) -> bool {
    !text.is_empty() && is_plain(text, "!#$%&'*+-.^_`|~")
}
