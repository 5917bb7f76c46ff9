//! YAML documents that remember their lines.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_saphyr::Spanned;

use super::schema::list;
use super::source::Unreadable;

/// A value, and the line of its key or, with no key, of its start.
pub struct Node {
    /// Counted from 1.
    pub line: u64,
    content: Content,
}

enum Content {
    Scalar(Value),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

/// The documents of a file, less the empty ones.
pub fn parse(text: &str) -> Result<Vec<Node>, Unreadable> {
    serde_saphyr::from_multiple(text).map_err(|error| {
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
    })
}

impl Node {
    /// The plain value. A key with nothing after it is left out, as the API server leaves it out.
    pub fn to_value(&self) -> Value {
        match &self.content {
            Content::Scalar(value) => value.clone(),
            Content::List(items) => items.iter().map(Self::to_value).collect(),
            Content::Map(entries) => (entries.iter())
                .map(|(key, node)| (key.clone(), node.to_value()))
                .filter(|(_, value)| !value.is_null())
                .collect(),
        }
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
            (None, Content::Scalar(_)) => None,
            (None, _) => Some(format!("'{}'", self.to_json().replace('\'', "''"))),
        }
    }

    /// Unlike a `Value`, it keeps the order of keys, and those with a null.
    fn to_json(&self) -> String {
        let entry = |(key, node): &(String, Self)| {
            format!("{}: {}", Value::from(key.as_str()), node.to_json())
        };
        match &self.content {
            Content::Scalar(value) => value.to_string(),
            Content::List(items) => format!("[{}]", list(items.iter().map(Self::to_json))),
            Content::Map(entries) => format!("{{{}}}", list(entries.iter().map(entry))),
        }
    }

    fn step<'a>(&self, path: &'a str) -> Option<(&Self, &'a str)> {
        match &self.content {
            Content::Scalar(_) => None,
            Content::List(items) => {
                let (index, rest) = path.strip_prefix('[')?.split_once(']')?;
                Some((items.get(index.parse::<usize>().ok()?)?, rest))
            }
            // A key may hold dots, so the longest that fits is the one.
            Content::Map(entries) => (entries.iter())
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
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_unit<E>(self) -> Result<Content, E> {
        Ok(Content::Scalar(Value::Null))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Content, A::Error> {
        let items = std::iter::from_fn(|| list.next_element().transpose());
        items.collect::<Result<_, _>>().map(Content::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Content, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, content)) = map.next_entry::<Spanned<String>, Content>()? {
            let line = key.referenced.line();
            entries.push((key.value, Node { line, content }));
        }
        Ok(Content::Map(entries))
    }
}
