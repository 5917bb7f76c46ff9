//! `spec.stubs`.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Guarantee, limits,
    schema::{HOST_NAME, is_default, names},
};

/// A DNS label that starts with a letter, as the name of a placeholder must.
const STUB_NAME: &str = "^[a-z]([-a-z0-9]*[a-z0-9])?$";

names! {
    /// What a stub speaks.
    #[derive(Default)]
    StubProtocol {
        /// HTTP/1.1.
        #[default]
        Http = "HTTP",
        /// SMTP. It takes any login and any mail.
        Smtp = "SMTP",
    }
}

/// A service that Collider plays itself, such as a payment provider or a mail server.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {"rule": "!has(self.responses) || self.protocol == 'HTTP'", "message": "only an HTTP stub has responses", "fieldPath": ".responses"},
]))]
pub struct Stub {
    /// Its host name. For `psp`, the consumer's `env`, `args` and `files` may also hold `$(PSP_HOST)` and `$(PSP_PORT)`.
    #[schemars(length(max = 63), regex(pattern = STUB_NAME))]
    pub name: String,
    /// `HTTP` or `SMTP`.
    #[serde(default)]
    pub protocol: StubProtocol,
    /// The port that the consumer dials. The default is 80 for HTTP, 443 with `tls`, and 25 for SMTP.
    #[schemars(range(min = 1, max = 65535))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<u16>,
    /// More host names that lead to it, for an image that hard-codes one.
    #[schemars(length(max = limits::SHORT_LIST), inner(length(max = 253), regex(pattern = HOST_NAME)))]
    #[serde(default, skip_serializing_if = "is_default")]
    pub aliases: Vec<String>,
    /// Whether consumers reach it over TLS. `$(CA_FILE)` is the authority to trust. SMTP uses STARTTLS, except on port 465.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tls: bool,
    /// The header, or the field of a JSON or form body, by which it recognizes a repeated call. The default is any well-known idempotency key.
    #[schemars(length(min = 1, max = limits::KEY))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// How often each call or mail to it may happen. Without this, they are held to the prediction for `consumer.mode`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guarantee: Option<Guarantee>,
    /// What it answers. The first match wins; with none, the answer is 200 and `{}`.
    #[schemars(length(max = limits::LIST))]
    #[serde(default, skip_serializing_if = "is_default")]
    pub responses: Vec<StubResponse>,
}

/// An answer of an HTTP stub. Its texts may hold the placeholders of the message that the call names, or else of the latest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StubResponse {
    /// The method that it answers. Without one, any.
    #[schemars(length(min = 1, max = limits::METHOD))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    /// The path that it answers, without a query. `*` stands for one segment. Without one, any.
    #[schemars(length(min = 1, max = limits::PATH))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The status. The default is 200.
    #[schemars(range(min = 200, max = 599))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// Headers. `Content-Type` is `application/json` unless it is set here.
    #[serde(default, skip_serializing_if = "is_default")]
    pub headers: BTreeMap<String, String>,
    /// The body. The default is `{}`.
    #[schemars(length(max = limits::BODY))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
}

impl Stub {
    /// The port that the consumer dials.
    pub fn port(&self) -> u16 {
        self.port.unwrap_or(match self.protocol {
            StubProtocol::Http if self.tls => 443,
            StubProtocol::Http => 80,
            StubProtocol::Smtp => 25,
        })
    }

    /// Whether it is a mail server that waits for the TLS handshake before it greets.
    pub fn is_smtps(&self) -> bool {
        self.tls && (self.protocol, self.port()) == (StubProtocol::Smtp, 465)
    }

    /// The names of the placeholders for its host and its port.
    pub fn placeholders(&self) -> [String; 2] {
        let stem = self.name.to_ascii_uppercase().replace('-', "_");
        [format!("{stem}_HOST"), format!("{stem}_PORT")]
    }
}

/// Whether a request's target has the `path` of a response or an effect, whose placeholders have been
/// expanded. The query, a last slash and percent-encoding make no difference.
pub fn path_matches(pattern: &str, target: &str) -> bool {
    let decoded = |segment| percent_decode_str(segment);
    let path = target.split('?').next().unwrap_or_default();
    let [wanted, found] = [pattern, path].map(|p| p.strip_suffix('/').unwrap_or(p).split('/'));
    wanted.clone().count() == found.clone().count()
        && wanted.zip(found).all(|(wanted, found)| match wanted {
            "*" => !found.is_empty(),
            _ => decoded(wanted).eq(decoded(found)),
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_one_whole_segment() {
        for (pattern, target, expected) in [
            ("/charges", "/charges?expand=a/b", true),
            ("/charges", "/charges/", true),
            ("/", "/?a", true),
            ("/users/a@b", "/users/a%40b", true),
            ("/charges/*/capture", "/charges/ch_1/capture", true),
            ("/charges/*/capture", "/charges//capture", false),
            ("/charges/*", "/charges/", false),
            ("/charges/*", "/charges/ch_1/capture", false),
            ("/charges", "/Charges", false),
            ("/", "/charges", false),
        ] {
            assert_eq!(
                path_matches(pattern, target),
                expected,
                "{pattern} {target}"
            );
        }
    }
}
