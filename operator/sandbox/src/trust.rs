//! How a consumer comes to trust the run's authority with no setting of its own.

use collider_api::sandbox::{AUTHORITY_PATH, JAVA_STORE_PASSWORD, JAVA_STORE_PATH};

/// Where Debian, Red Hat and Alpine keep the authorities that they trust.
pub const TRUST_STORES: [&str; 3] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/cert.pem",
];

/// The variables that name a file of authorities to the usual clients.
pub fn trust_variables() -> Vec<(&'static str, String)> {
    let names = [
        "SSL_CERT_FILE",
        "REQUESTS_CA_BUNDLE",
        "HTTPLIB2_CA_CERTS",
        "CURL_CA_BUNDLE",
        "NODE_EXTRA_CA_CERTS",
        "DENO_CERT",
        "AWS_CA_BUNDLE",
    ];
    let mut variables = Vec::from(names.map(|name| (name, AUTHORITY_PATH.into())));
    let store = "-Djavax.net.ssl.trustStore";
    // Images often set `JAVA_TOOL_OPTIONS` themselves, and seldom this.
    let options = format!(
        "{store}=\"{JAVA_STORE_PATH}\" {store}Type=JKS {store}Password={JAVA_STORE_PASSWORD}"
    );
    variables.push(("_JAVA_OPTIONS", options));
    variables
}
