//! A container's variables, worked out as the kubelet would.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use collider_sandbox::StubAddresses;
use k8s_openapi::api::core::v1::{EnvFromSource, EnvVar, EnvVarSource};

use super::objects::{Kind, Objects};

pub type Variables = BTreeMap<String, String>;

/// Where one process finds everything.
#[derive(Default)]
pub struct Addresses {
    /// `BROKER_URL` and the others.
    pub servers: Vec<(&'static str, String)>,
    pub stubs: StubAddresses,
}

/// `env` and `envFrom`, with all that they take from other objects looked up.
#[derive(Clone, Default)]
pub struct Environment {
    imported: Variables,
    listed: Vec<(String, Source)>,
}

#[derive(Clone)]
enum Source {
    /// It may refer to earlier variables.
    Template(String),
    Literal(String),
    /// The name that the process's pod would have.
    PodName,
}

impl Environment {
    /// `owner` is the field that the two lists belong to.
    pub fn read(
        owner: &str,
        env: &[EnvVar],
        env_from: &[EnvFromSource],
        objects: &Objects<'_>,
    ) -> Result<Self> {
        let mut environment = Self::default();
        for (index, from) in env_from.iter().enumerate() {
            let maps = (from.config_map_ref.iter()).map(|r| (Kind::ConfigMap, &r.name, r.optional));
            let secrets = (from.secret_ref.iter()).map(|r| (Kind::Secret, &r.name, r.optional));
            for (kind, name, optional) in maps.chain(secrets) {
                let entries = objects.entries(kind, name, optional == Some(true));
                let entries = entries.with_context(|| format!("{owner}.envFrom[{index}]"))?;
                let prefix = from.prefix.as_deref().unwrap_or_default();
                let named =
                    (entries.into_iter()).map(|(key, value)| (format!("{prefix}{key}"), value));
                environment.imported.extend(named);
            }
        }
        for (index, variable) in env.iter().enumerate() {
            let source = match &variable.value_from {
                None => Some(Source::Template(variable.value.clone().unwrap_or_default())),
                Some(from) => (look_up(from, objects))
                    .with_context(|| format!("{owner}.env[{index}].valueFrom"))?,
            };
            (environment.listed).extend(source.map(|source| (variable.name.clone(), source)));
        }
        Ok(environment)
    }

    /// The servers' variables override `envFrom`, and `env` overrides both.
    pub fn resolve(&self, addresses: &Addresses, pod: &str) -> Variables {
        let mut variables = self.imported.clone();
        let servers = addresses.servers.iter();
        variables.extend(servers.map(|(name, value)| ((*name).into(), value.clone())));
        for (name, source) in &self.listed {
            let value = match source {
                Source::Template(text) => expand(&addresses.stubs.fill(text), &variables),
                Source::Literal(text) => text.clone(),
                Source::PodName => pod.to_owned(),
            };
            variables.insert(name.clone(), value);
        }
        variables
    }
}

fn look_up(from: &EnvVarSource, objects: &Objects<'_>) -> Result<Option<Source>> {
    let map =
        (from.config_map_key_ref.as_ref()).map(|r| (Kind::ConfigMap, &r.name, &r.key, r.optional));
    let secret =
        (from.secret_key_ref.as_ref()).map(|r| (Kind::Secret, &r.name, &r.key, r.optional));
    if let Some((kind, name, key, optional)) = map.or(secret) {
        let value = objects.value(kind, name, key, optional == Some(true))?;
        return Ok(value.map(Source::Literal));
    }
    let field = from.field_ref.as_ref().map(|r| r.field_path.as_str());
    Ok(Some(match field {
        Some("metadata.name") => Source::PodName,
        Some("metadata.namespace") => Source::Literal("default".into()),
        Some("status.podIP" | "status.hostIP") => Source::Literal("127.0.0.1".into()),
        _ => bail!(
            "only a pod has this value, and a local run has no pods; give the variable a value"
        ),
    }))
}

/// Kubernetes' rule for a spec's texts: `$(NAME)` is a variable's value if there is one of that
/// name, and `$$` is `$`.
fn expand(text: &str, variables: &Variables) -> String {
    let pieces = text.split("$$").map(|piece| substitute(piece, variables));
    pieces.collect::<Vec<_>>().join("$")
}

/// The same for each word.
pub fn expand_all(words: &[String], variables: &Variables) -> Vec<String> {
    words.iter().map(|word| expand(word, variables)).collect()
}

/// The same for a word that was typed in a shell, where `$$` means something of its own. It is
/// special only in `$$(`.
pub fn expand_typed(text: &str, variables: &Variables) -> String {
    let pieces = text.split("$$(").map(|piece| substitute(piece, variables));
    pieces.collect::<Vec<_>>().join("$(")
}

fn substitute(text: &str, variables: &Variables) -> String {
    let mut pieces = text.split("$(");
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let named = piece.split_once(')');
        match named.and_then(|(name, rest)| Some((variables.get(name)?, rest))) {
            Some((value, rest)) => expanded.extend([value, rest]),
            None => expanded.extend(["$(", piece]),
        }
    }
    expanded
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_known_names_are_expanded_and_values_stay_text() {
        let variables = Variables::from([("A".into(), "$(A)$$".into())]);
        for (text, in_spec, typed) in [
            ("$(A)/$(B)", "$(A)$$/$(B)", "$(A)$$/$(B)"),
            ("$$(A) $(A", "$(A) $(A", "$(A) $(A"),
            ("kill $$; echo $1", "kill $; echo $1", "kill $$; echo $1"),
        ] {
            assert_eq!(expand(text, &variables), in_spec);
            assert_eq!(expand_typed(text, &variables), typed);
        }
    }
}
