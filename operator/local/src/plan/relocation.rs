//! Moves what a spec says of a pod's addresses and paths to where they are on this machine.

use std::collections::BTreeSet;
use std::net::SocketAddr;

use super::environment::Variables;

/// The ports that a URL need not spell out.
const SCHEMES: [(&str, u16); 5] = [
    ("http", 80),
    ("https", 443),
    ("smtp", 25),
    ("smtps", 465),
    ("redis", 6379),
];

/// Replacements, each under the field that it serves.
#[derive(Default)]
pub struct Relocation {
    addresses: Vec<Address>,
    paths: Vec<(String, String, String)>,
    /// The fields of those that have been made.
    used: BTreeSet<String>,
}

struct Address {
    field: String,
    host: String,
    port: u16,
    here: SocketAddr,
}

impl Relocation {
    /// `host:port` is at `here`.
    pub fn address(&mut self, field: &str, host: &str, port: u16, here: SocketAddr) {
        self.addresses.push(Address {
            field: field.into(),
            host: host.into(),
            port,
            here,
        });
    }

    /// The file or folder `path` is at `here`.
    pub fn path(&mut self, field: &str, path: &str, here: &str) {
        self.paths.push((field.into(), path.into(), here.into()));
    }

    /// Whether any text has named something of this field.
    pub fn has_served(&self, field: &str) -> bool {
        self.used.contains(field)
    }

    /// The text with each whole address and path replaced.
    pub fn text(&mut self, text: &str) -> String {
        let addresses = self.addresses.iter().map(|address| {
            let there = format!("{}:{}", address.host, address.port);
            (address.field.clone(), there, address.here.to_string())
        });
        let pairs: Vec<_> = addresses.chain(self.paths.iter().cloned()).collect();
        let text = &self.with_ports(text);
        let (mut moved, mut rest) = (String::new(), text.as_str());
        while let Some(next) = rest.chars().next() {
            let before = &text[..text.len() - rest.len()];
            let fits = |there: &String| {
                rest.strip_prefix(there)
                    .is_some_and(|after| is_whole(before, there, after))
            };
            // A file comes before the folder that it is in.
            let fitting = pairs.iter().filter(|(_, there, _)| fits(there));
            match fitting.clone().max_by_key(|(_, there, _)| there.len()) {
                Some((_, there, here)) => {
                    let same = fitting.filter(|(_, other, _)| other == there);
                    self.used.extend(same.map(|(field, ..)| field.clone()));
                    moved += here;
                    rest = &rest[there.len()..];
                }
                None => {
                    moved.push(next);
                    rest = &rest[next.len_utf8()..];
                }
            }
        }
        moved
    }

    fn find(&self, host: &str, port: u16) -> Option<&Address> {
        let mut addresses = self.addresses.iter();
        addresses.find(|address| address.host == host && address.port == port)
    }

    /// The text with the scheme's port spelled out in each URL that leads to one of the addresses.
    fn with_ports(&self, text: &str) -> String {
        let mut pieces = text.split("://");
        let mut spelled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let is_scheme = |scheme: &str| {
                (spelled.strip_suffix(scheme)).is_some_and(|before| is_whole(before, scheme, ""))
            };
            let port = SCHEMES.iter().find(|s| is_scheme(s.0)).map(|s| s.1);
            let inside = |c: char| c.is_alphanumeric() || "._-:@%~+=!*".contains(c);
            let (authority, rest) =
                piece.split_at(piece.find(|c| !inside(c)).unwrap_or(piece.len()));
            let host = authority.rsplit('@').next().unwrap_or_default();
            let known = |port: &u16| self.find(host, *port).is_some();
            let port = port.filter(known).map(|port| format!(":{port}"));
            spelled.extend(["://", authority, &port.unwrap_or_default(), rest]);
        }
        spelled
    }

    /// As [`Self::text`] for each value, and for an address that stands in a pair such as `DB_HOST` and
    /// `DB_PORT`.
    pub fn variables(&mut self, variables: &Variables) -> Variables {
        let mut moved = variables.clone();
        for value in moved.values_mut() {
            *value = self.text(value);
        }
        for (host_name, host) in variables {
            let Some(stem) = host_name.strip_suffix("HOST") else {
                continue;
            };
            let port_name = format!("{stem}PORT");
            let port = variables.get(&port_name).and_then(|port| port.parse().ok());
            if let Some(address) = port.and_then(|port| self.find(host, port)) {
                moved.insert(host_name.clone(), address.here.ip().to_string());
                moved.insert(port_name, address.here.port().to_string());
                self.used.insert(address.field.clone());
            }
        }
        moved
    }
}

/// Whether `name` is not merely a part of a longer one.
fn is_whole(before: &str, name: &str, after: &str) -> bool {
    let continues = |c: char| c.is_alphanumeric() || "._-".contains(c);
    let is_option = |word: &str| word.len() == 2 && word.starts_with('-');
    // As in `-c/etc/app.conf`.
    let follows_option = name.starts_with('/') && is_option(before);
    (follows_option || !before.ends_with(continues)) && !after.starts_with(continues)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn relocation() -> Relocation {
        let mut relocation = Relocation::default();
        relocation.address("cache", "redis", 6379, ([127, 0, 0, 1], 40001).into());
        relocation.address("psp", "psp", 80, ([127, 0, 0, 1], 40002).into());
        relocation.path("a", "/etc/shop/a.conf", "/run/etc/shop/a.conf");
        relocation.path("a", "/etc/shop", "/run/etc/shop");
        relocation.path("b", "/etc/shop", "/run/etc/shop");
        relocation
    }

    #[test]
    fn whole_names_move_and_parts_of_others_stay() {
        for (text, moved) in [
            ("redis://:é@redis:6379/0", "redis://:é@127.0.0.1:40001/0"),
            ("http://psp", "http://127.0.0.1:40002"),
            ("http://psp:80/a", "http://127.0.0.1:40002/a"),
            (
                r#"["http://psp/a", "http://key:1@psp?b"]"#,
                r#"["http://127.0.0.1:40002/a", "http://key:1@127.0.0.1:40002?b"]"#,
            ),
            ("--config=/etc/shop/a.conf", "--config=/run/etc/shop/a.conf"),
            ("-c/etc/shop/a.conf", "-c/run/etc/shop/a.conf"),
            ("file:///etc/shop/", "file:///run/etc/shop/"),
        ] {
            assert_eq!(relocation().text(text), moved);
        }
        for text in [
            "my-redis:6379",
            "https://psp/",
            "http://psp:8080/",
            "http://psp.test/psp",
            "http://psp@other/",
            "http://redis/",
            "redis:63790",
            "/opt/etc/shop",
            "/etc/shops",
        ] {
            let mut relocation = relocation();
            assert_eq!(relocation.text(text), text);
            assert!(relocation.used.is_empty());
        }
    }

    #[test]
    fn a_folder_names_its_files_and_a_file_only_itself() {
        for (text, both) in [("/etc/shop", true), ("/etc/shop/a.conf", false)] {
            let mut relocation = relocation();
            relocation.text(text);
            assert!(relocation.has_served("a"));
            assert_eq!(relocation.has_served("b"), both);
        }
    }

    #[test]
    fn a_host_moves_only_together_with_its_port() {
        let of = |pairs: &[(&str, &str)]| -> Variables {
            pairs
                .iter()
                .map(|(a, b)| ((*a).into(), (*b).into()))
                .collect()
        };
        let pair = of(&[("CACHE_HOST", "redis"), ("CACHE_PORT", "6379")]);
        let moved = of(&[("CACHE_HOST", "127.0.0.1"), ("CACHE_PORT", "40001")]);
        assert_eq!(relocation().variables(&pair), moved);
        let alone = of(&[("CACHE_HOST", "redis"), ("BACKEND", "redis")]);
        assert_eq!(relocation().variables(&alone), alone);
    }
}
