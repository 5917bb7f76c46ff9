//! Finds the port on which a service takes webhooks, and how it expects them to be signed.

use anyhow::{Context, Result};
use collider_api::{ExperimentSpec, Signature, SignatureScheme};

use super::Options;
use super::interpolation::Variables;
use super::project::Project;
use super::service::Service;

/// It has the form that every scheme takes.
const SECRET: &str = "whsec_Y29sbGlkZXItc2FuZGJveC1zZWNyZXQh";

/// Sets `consumer.port`.
pub fn add_port(
    spec: &mut ExperimentSpec,
    options: &Options,
    service: Option<&Service>,
    env: &Variables,
) -> Result<String> {
    let published = service.and_then(|service| match &service.ports[..] {
        [only] => Some(only.target),
        _ => None,
    });
    let port = (options
        .port
        .or_else(|| env.get("PORT")?.parse().ok())
        .or(published))
    .context("the files do not tell on which port the consumer takes webhooks: pass --port")?;
    spec.consumer.port = Some(port);
    Ok(format!(
        "Webhooks go to port {port}; choose another with --port."
    ))
}

/// Sets `broker.signature`, and gives the consumer the same secret.
pub fn add_signature(spec: &mut ExperimentSpec, project: &Project) -> String {
    let is_secret = |name: &str| {
        name.contains("SECRET")
            && ["HOOK", "SIGNING", "ENDPOINT"]
                .iter()
                .any(|word| name.contains(word))
    };
    let signs = [
        ("stripe", SignatureScheme::Stripe),
        ("github", SignatureScheme::GitHub),
        ("octokit", SignatureScheme::GitHub),
        ("svix", SignatureScheme::StandardWebhooks),
        ("standardwebhooks", SignatureScheme::StandardWebhooks),
    ];
    let named_in = |text: &str, skipped| {
        let text = text.to_lowercase();
        let mut found = signs
            .iter()
            .filter(|(sign, _)| *sign != skipped && text.contains(sign));
        found.next().map(|(_, scheme)| *scheme)
    };
    let mut secrets = Vec::from_iter(
        spec.consumer
            .env
            .iter_mut()
            .filter(|one| is_secret(&one.name)),
    );
    // Most lists of libraries name GitHub, as their host.
    let scheme = (secrets.iter().find_map(|one| named_in(&one.name, "")))
        .or_else(|| named_in(&project.libraries, "github"));
    let Some(scheme) = scheme.filter(|_| !secrets.is_empty()) else {
        return "Webhooks are not signed. If the consumer checks signatures, use `collider init` and set broker.signature.".into();
    };
    for variable in &mut secrets {
        variable.value = Some(SECRET.into());
    }
    let names = crate::text::listed(secrets.iter().map(|one| one.name.clone()));
    spec.broker.signature = Some(Signature {
        scheme,
        secret: SECRET.into(),
    });
    format!("Webhooks are signed as {scheme} signs them, with a secret that {names} gets too.")
}
