//! `$(PSP_HOST)` and `$(PSP_PORT)`, for a stub named `psp`.
//!
//! They are no variables, so that a stub's name cannot change a setting of the consumer by chance.
//! So they are filled in first, before Kubernetes or a host expands the rest.

use std::net::SocketAddr;

use collider_api::Stub;

/// Where one process finds each stub.
#[derive(Clone, Debug, Default)]
pub struct StubAddresses(Vec<([String; 2], SocketAddr)>);

impl<'a> FromIterator<(&'a Stub, SocketAddr)> for StubAddresses {
    fn from_iter<I: IntoIterator<Item = (&'a Stub, SocketAddr)>>(stubs: I) -> Self {
        let named = stubs.into_iter().map(|(s, at)| (s.placeholders(), at));
        Self(named.collect())
    }
}

impl StubAddresses {
    /// The text with the stubs' placeholders expanded. All others, and every `$$`, stay.
    pub fn fill(&self, text: &str) -> String {
        let pieces = text.split("$$").map(|piece| self.fill_piece(piece));
        pieces.collect::<Vec<_>>().join("$$")
    }

    /// The same for each word.
    pub fn fill_all(&self, words: &[String]) -> Vec<String> {
        words.iter().map(|word| self.fill(word)).collect()
    }

    fn fill_piece(&self, text: &str) -> String {
        let mut pieces = text.split("$(");
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let value = piece.split_once(')').and_then(|(name, rest)| {
                // A URL with no port would lead to the scheme's, where a local run has nothing.
                let needs_port = filled.ends_with("://") && !rest.starts_with(':');
                Some((self.value(name, needs_port)?, rest))
            });
            match value {
                Some((value, rest)) => filled.extend([value.as_str(), rest]),
                None => filled.extend(["$(", piece]),
            }
        }
        filled
    }

    fn value(&self, name: &str, needs_port: bool) -> Option<String> {
        self.0
            .iter()
            .find_map(|([host, port], address)| match name {
                _ if name == host && needs_port => Some(address.to_string()),
                _ if name == host => Some(address.ip().to_string()),
                _ => (name == port).then(|| address.port().to_string()),
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_stubs_own_placeholders_are_filled() {
        let stub = Stub {
            name: "my-psp".into(),
            ..Stub::default()
        };
        let addresses = StubAddresses::from_iter([(&stub, ([127, 0, 0, 2], 81).into())]);
        for (text, filled) in [
            ("$(MY_PSP_HOST) $(MY_PSP_PORT)", "127.0.0.2 81"),
            (
                "http://$(MY_PSP_HOST):$(MY_PSP_PORT)",
                "http://127.0.0.2:81",
            ),
            ("http://$(MY_PSP_HOST)/v1", "http://127.0.0.2:81/v1"),
            ("$$$(MY_PSP_PORT)", "$$81"),
        ] {
            assert_eq!(addresses.fill(text), filled);
        }
        for text in ["$$(MY_PSP_HOST)", "$(BROKER_URL) $$ $(MY_PSP_HOST"] {
            assert_eq!(addresses.fill(text), text);
        }
    }
}
