//! YAML documents that remember their lines.

use std::collections::BTreeSet;
use std::fmt;

use collider_engine::text::decode;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_saphyr::{DuplicateKeyPolicy, NonFiniteFloatPolicy, Options, Span, Spanned};

use super::schema::list;

/// A line, and why the file cannot be read past it.
pub type Unreadable = (u64, String);

/// A value, and the line of its key or, with no key, of its start.
pub struct Node {
    /// Counted from 1.
    pub line: u64,
    /// Where the value is written, which for an alias is at its anchor.
    span: Span,
    content: Content,
}

enum Content {
    Scalar(Value),
    /// What looks like a number that no float can hold, such as the commit `845e912`.
    Overflow,
    List(Vec<Node>),
    /// A key may be there more than once, and then the last counts.
    Map(Vec<(String, Node)>),
}

/// The documents of a file as kubectl reads them, less the empty ones.
pub fn parse(bytes: &[u8]) -> Result<Vec<Node>, Unreadable> {
    let text = decode(bytes).map_err(|error| {
        let message = format!("this is not {}: save it as UTF-8", error.encoding);
        (error.line, message)
    })?;
    documents(&text, |content| matches!(content, Content::Overflow))
}

/// The same, where a number or a boolean is the text that the file has for it.
pub fn parse_as_text(text: &str) -> Result<Vec<Node>, Unreadable> {
    documents(text, |content| {
        !matches!(content, Content::Scalar(Value::String(_) | Value::Null))
    })
}

fn documents(text: &str, is_spelt: fn(&Content) -> bool) -> Result<Vec<Node>, Unreadable> {
    let mut documents: Vec<Node> = serde_saphyr::from_multiple_with_options(text, options())
        .map_err(|error| explain(&error, text))?;
    (documents.iter_mut()).for_each(|node| node.spell(text, is_spelt));
    Ok(documents)
}

/// A file may be of any length. What is bounded is its depth, and how far aliases multiply it.
fn options() -> Options {
    serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_documents: usize::MAX,
            max_events: usize::MAX,
            max_nodes: usize::MAX,
            max_anchors: usize::MAX,
            max_aliases: usize::MAX,
            max_merge_keys: usize::MAX,
            enforce_alias_anchor_ratio: false,
            max_total_scalar_bytes: 512 << 20,
            max_depth: 128,
        },
        emit_comments: false,
        duplicate_keys: DuplicateKeyPolicy::PassThrough,
        non_finite_float_policy: NonFiniteFloatPolicy::PassThrough,
        legacy_octal_numbers: true,
    }
}

fn explain(error: &serde_saphyr::Error, text: &str) -> Unreadable {
    let line = error.location().map_or(1, |location| location.line());
    let cause = error
        .without_snippet()
        .render_with_formatter(&serde_saphyr::UserMessageFormatter);
    let so_far = text.lines().take(line as usize);
    let near: String = so_far.skip((line as usize).saturating_sub(2)).collect();
    let hint = if near.contains('\u{a0}') {
        "; replace the no-break space on this line or the one above"
    } else if near.contains("```") {
        "; take out the lines of backticks, which are Markdown's"
    } else if near.contains("{{") {
        "; if this is a template, lint what it renders, and write a placeholder as $(NAME)"
    } else {
        ""
    };
    (line, format!("not valid YAML: {cause}{hint}"))
}

impl Node {
    /// The plain value. A key with nothing after it is left out, as the API server leaves it out.
    pub fn to_value(&self) -> Value {
        match &self.content {
            Content::Scalar(value) => value.clone(),
            Content::Overflow => Value::Null,
            Content::List(items) => items.iter().map(Self::to_value).collect(),
            Content::Map(entries) => {
                let entries = (entries.iter()).map(|(key, node)| (key.clone(), node.to_value()));
                let mut map = serde_json::Map::from_iter(entries);
                map.retain(|_, value| !value.is_null());
                map.into()
            }
        }
    }

    /// Each text that a key is given.
    pub fn texts(&self, key: &str) -> Vec<&str> {
        let Content::Map(entries) = &self.content else {
            return Vec::new();
        };
        let given = entries.iter().filter(|(name, _)| name == key);
        let texts = given.filter_map(|(_, node)| match &node.content {
            Content::Scalar(value) => value.as_str(),
            _ => None,
        });
        texts.collect()
    }

    /// The line and the field of each key that its map has already. `path` leads to this node.
    pub fn duplicates(&self, path: &str) -> Vec<(u64, String)> {
        let mut found = Vec::new();
        match &self.content {
            Content::Scalar(_) | Content::Overflow => {}
            Content::List(items) => {
                for (index, item) in items.iter().enumerate() {
                    found.extend(item.duplicates(&format!("{path}[{index}]")));
                }
            }
            Content::Map(entries) => {
                let (mut seen, dot) = (BTreeSet::new(), if path.is_empty() { "" } else { "." });
                for (key, node) in entries {
                    let field = format!("{path}{dot}{key}");
                    found.extend((!seen.insert(key)).then(|| (node.line, field.clone())));
                    found.extend(node.duplicates(&field));
                }
            }
        }
        found
    }

    /// The list under a key.
    pub fn items(&self, key: &str) -> Option<&[Self]> {
        match &self.step(key)?.0.content {
            Content::List(items) => Some(items),
            _ => None,
        }
    }

    /// The line of a field such as `spec.faults[0].at`, or of the nearest parent that is there.
    pub fn line_of(&self, path: &str) -> u64 {
        self.step(path)
            .map_or(self.line, |(child, rest)| child.line_of(rest))
    }

    /// The map or the list at a field, as one quoted line of JSON.
    pub fn quoted(&self, path: &str) -> Option<String> {
        match (self.step(path), &self.content) {
            (Some((child, rest)), _) => child.quoted(rest),
            (None, Content::Scalar(_) | Content::Overflow) => None,
            (None, _) => Some(format!("'{}'", self.to_json().replace('\'', "''"))),
        }
    }

    /// Unlike a `Value`, it keeps the order of keys, and those with a null.
    fn to_json(&self) -> String {
        let entry = |(key, node): &(String, Self)| {
            format!("{}: {}", Value::from(key.as_str()), node.to_json())
        };
        match &self.content {
            Content::Scalar(_) | Content::Overflow => self.to_value().to_string(),
            Content::List(items) => format!("[{}]", list(items.iter().map(Self::to_json))),
            Content::Map(entries) => format!("{{{}}}", list(entries.iter().map(entry))),
        }
    }

    /// Makes strings of some scalars, as kubectl does of an overflow. The parser does not hand those over, so they come from `text`.
    fn spell(&mut self, text: &str, is_spelt: fn(&Content) -> bool) {
        match &mut self.content {
            Content::List(items) => items.iter_mut().for_each(|it| it.spell(text, is_spelt)),
            Content::Map(entries) => (entries.iter_mut()).for_each(|it| it.1.spell(text, is_spelt)),
            scalar if is_spelt(scalar) => {
                let place = self.span.byte_offset().zip(self.span.byte_len());
                let written =
                    place.and_then(|(start, len)| text.get(start as usize..(start + len) as usize));
                *scalar = Content::Scalar(written.into());
            }
            _ => {}
        }
    }

    fn step<'a>(&self, path: &'a str) -> Option<(&Self, &'a str)> {
        match &self.content {
            Content::Scalar(_) | Content::Overflow => None,
            Content::List(items) => {
                let (index, rest) = path.strip_prefix('[')?.split_once(']')?;
                Some((items.get(index.parse::<usize>().ok()?)?, rest))
            }
            // A key may hold dots, so the longest that fits is the one.
            Content::Map(entries) => (entries.iter().rev())
                .filter_map(|(key, node)| {
                    let rest = path.trim_start_matches('.').strip_prefix(key.as_str())?;
                    (rest.is_empty() || rest.starts_with(['.', '['])).then_some((node, rest))
                })
                .min_by_key(|(_, rest)| rest.len()),
        }
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let spanned = Spanned::<Content>::deserialize(deserializer)?;
        Ok(Self {
            line: spanned.referenced.line(),
            span: spanned.defined.span(),
            content: spanned.value,
        })
    }
}

impl<'de> Deserialize<'de> for Content {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ContentVisitor)
    }
}

struct ContentVisitor;

macro_rules! scalars {
    ($($method:ident($type:ty)),+) => {$(
        fn $method<E>(self, value: $type) -> Result<Content, E> {
            Ok(Content::Scalar(value.into()))
        }
    )+};
}

impl<'de> Visitor<'de> for ContentVisitor {
    type Value = Content;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    scalars!(
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_str(&str)
    );

    /// A whole number is an integer however it is written, and Helm writes a million as `1e+06`.
    fn visit_f64<E>(self, value: f64) -> Result<Content, E> {
        Ok(match value {
            _ if !value.is_finite() => Content::Overflow,
            _ if value.fract() == 0.0 && value.abs() < i64::MAX as f64 => {
                Content::Scalar((value as i64).into())
            }
            _ => Content::Scalar(value.into()),
        })
    }

    fn visit_unit<E>(self) -> Result<Content, E> {
        Ok(Content::Scalar(Value::Null))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Content, A::Error> {
        let items = std::iter::from_fn(|| list.next_element().transpose());
        items.collect::<Result<_, _>>().map(Content::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Content, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, node)) = map.next_entry::<Spanned<String>, Node>()? {
            let line = key.referenced.line();
            entries.push((key.value, Node { line, ..node }));
        }
        Ok(Content::Map(entries))
    }
}
