//! Protobuf, from the text of its schema.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, bail};
use collider_api::Encoding;
use prost::Message;
use prost_reflect::{DynamicMessage, MessageDescriptor};
use protox::Compiler;
use protox::file::{File, FileResolver, GoogleFileResolver};
use serde_json::Value;

/// What messages call the text of `encode.protobuf`.
const MAIN: &str = "schema.proto";

/// One message of a schema.
pub struct Schema(MessageDescriptor);

struct Texts(BTreeMap<String, String>);

impl FileResolver for Texts {
    fn open_file(&self, name: &str) -> Result<File, protox::Error> {
        match self.0.get(name) {
            Some(text) => File::from_source(name, text),
            None => GoogleFileResolver::new().open_file(name),
        }
    }
}

/// The files that a schema imports, less the well-known ones.
pub fn imports_of(name: &str, text: &str) -> Result<Vec<String>> {
    let file = File::from_source(name, text).map_err(with_line)?;
    let all = file.file_descriptor_proto().dependency.iter();
    let is_own = |name: &&String| GoogleFileResolver::new().open_file(name).is_err();
    Ok(all.filter(is_own).cloned().collect())
}

fn with_line(error: protox::Error) -> anyhow::Error {
    anyhow!("{error:?}")
}

impl Schema {
    /// The message that `type` names, or else the only one that `body` fits.
    pub fn choose(how: &Encoding, body: &Value) -> Result<Self> {
        let mut texts = how.imports.clone();
        texts.insert(MAIN.into(), how.protobuf.clone().unwrap_or_default());
        let mut compiler = Compiler::with_file_resolver(Texts(texts));
        compiler.open_file(MAIN).map_err(with_line)?;
        let pool = compiler.descriptor_pool();
        let own = pool
            .all_messages()
            .filter(|one| one.parent_file().name() == MAIN);
        let mut all = Vec::from_iter(own.map(Self));
        let names = |all: &[Self]| Vec::from_iter(all.iter().map(|one| one.0.name())).join(" and ");
        if let Some(name) = &how.r#type {
            let known = names(&all);
            let mut named = all
                .into_iter()
                .filter(|one| [one.0.name(), one.0.full_name()].contains(&&name[..]));
            return (named.next())
                .with_context(|| format!("the schema has no message {name}, only {known}"));
        }
        all.retain(|one| one.0.parent_message().is_none());
        let (mut fitting, mut others): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|one| one.encode(body).is_ok());
        // The nearest one has the most to say about a body that fits none.
        let keys = || {
            body.as_object()
                .into_iter()
                .flat_map(|fields| fields.keys())
        };
        others.sort_by_key(|one| keys().filter(|key| one.has_field(key)).count());
        if fitting.len() > 1 {
            bail!(
                "the body fits the messages {}; name one in `type`, or as in --message FILE.proto:NAME",
                names(&fitting)
            );
        }
        (fitting.pop().or(others.pop())).context("the schema has no message")
    }

    fn has_field(&self, key: &str) -> bool {
        (self.0.fields()).any(|field| [field.name(), field.json_name()].contains(&key))
    }

    pub fn encode(&self, body: &Value) -> Result<Vec<u8>> {
        Ok(DynamicMessage::deserialize(self.0.clone(), body)?.encode_to_vec())
    }

    /// Where the message is in its file, as Confluent's framing says it.
    pub fn message_indexes(&self) -> Vec<u8> {
        let indexes = Vec::from_iter(
            self.0
                .path()
                .iter()
                .skip(1)
                .step_by(2)
                .map(|one| *one as u64),
        );
        if indexes == [0] {
            return vec![0];
        }
        let mut bytes = Vec::new();
        for number in [indexes.len() as u64].iter().chain(&indexes) {
            prost::encoding::encode_varint(number << 1, &mut bytes);
        }
        bytes
    }
}
