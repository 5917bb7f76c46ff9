//! The ConfigMaps and Secrets that stand in the same files as an experiment.

use std::collections::BTreeMap;

use anyhow::{Context, Error, Result, anyhow, bail};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use collider_api::ExperimentSpec;
use collider_api::secrecy::secrets_of;
use serde_json::Value;

use super::environment::Variables;

/// The kinds of object that hold keys and values.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    ConfigMap,
    Secret,
}

pub struct Objects<'a>(pub &'a [Value]);

impl Objects<'_> {
    /// All of an object's keys. One that is missing is an error unless it is `optional`.
    pub fn entries(&self, kind: Kind, name: &str, optional: bool) -> Result<Variables> {
        let text = |(key, bytes): (String, Vec<u8>)| {
            let text = String::from_utf8(bytes).ok();
            let text =
                text.with_context(|| format!("{key} of the {kind:?} {name} is not UTF-8 text"))?;
            Ok((key, text))
        };
        let files = self.files(kind, name, optional)?;
        files.into_iter().map(text).collect()
    }

    /// The same, as the files that a pod would find.
    pub fn files(
        &self,
        kind: Kind,
        name: &str,
        optional: bool,
    ) -> Result<BTreeMap<String, Vec<u8>>> {
        // As when they are applied in turn, the last of a name wins.
        let is_it = |object: &&Value| {
            object["kind"] == format!("{kind:?}") && object["metadata"]["name"] == name
        };
        let object = match self.0.iter().rfind(is_it) {
            Some(object) => object,
            None if optional => return Ok(BTreeMap::new()),
            None => bail!(
                "a local run has no cluster to read the {kind:?} {name} from: put it in the same \
                 file, or add its file with another -f"
            ),
        };
        let (encoded, plain) = match kind {
            Kind::ConfigMap => ("binaryData", "data"),
            Kind::Secret => ("data", "stringData"),
        };
        let mut entries = BTreeMap::new();
        for field in [encoded, plain] {
            for (key, value) in object[field].as_object().into_iter().flatten() {
                let place = || format!("{field}.{key} of the {kind:?} {name}");
                let text = (value.as_str())
                    .with_context(|| format!("{} is not a string: put it in quotes", place()))?;
                let bytes = match field == encoded {
                    true => decode(text).with_context(|| format!("{} is not base64", place()))?,
                    false => text.into(),
                };
                entries.insert(key.clone(), bytes);
            }
        }
        Ok(entries)
    }

    /// The values that the user's containers get from Secrets.
    pub fn secret_values(&self, spec: &ExperimentSpec) -> Result<Vec<String>> {
        let mut values = Vec::new();
        for (name, wanted) in secrets_of(spec) {
            let mut files = self.files(Kind::Secret, name, true)?;
            files.retain(|key, _| wanted.is_none_or(|wanted| wanted == key));
            let texts = files.values().map(|bytes| String::from_utf8_lossy(bytes));
            values.extend(texts.map(String::from));
        }
        Ok(values)
    }

    /// One key, or `None` if it is missing and `optional`.
    pub fn value(
        &self,
        kind: Kind,
        name: &str,
        key: &str,
        optional: bool,
    ) -> Result<Option<String>> {
        let mut entries = self.entries(kind, name, optional)?;
        match entries.remove(key) {
            None if !optional => Err(no_key(kind, name, key, &entries)),
            found => Ok(found),
        }
    }
}

/// The error for a key that is not among an object's `entries`.
pub fn no_key<T>(kind: Kind, name: &str, key: &str, entries: &BTreeMap<String, T>) -> Error {
    let keys = Vec::from_iter(entries.keys().map(String::as_str)).join(", ");
    anyhow!("the {kind:?} {name} has no key {key}; it has: {keys}")
}

fn decode(text: &str) -> Option<Vec<u8>> {
    let compact: String = text.split_ascii_whitespace().collect();
    STANDARD.decode(compact).ok()
}
