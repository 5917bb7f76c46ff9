//! What follows from the consumer's attempts to reach addresses that the spec does not list.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use collider_api::Reason;
use collider_history::{Dial, DialResult, Event, Finding, History, Setup};

use super::names::{is_metadata_host, is_telemetry_host};
use super::oracle::Oracle;

/// How many addresses a message names.
const NAMED: usize = 8;

/// All attempts at one address that ended alike.
struct Attempts<'a>(Vec<&'a Dial>);

/// The addresses that handling a message has tried in vain, so that an effect may be missing.
pub fn unreached(history: &History, oracle: &Oracle) -> Option<Finding> {
    let fault_free = oracle.fault_free();
    let all = attempts(history).into_iter().filter(|one| {
        let messages = BTreeSet::from_iter(one.0.iter().filter_map(|dial| dial.message));
        // What it tries with no message too, it may try again at any time.
        let is_background = one.0.iter().any(|dial| dial.message.is_none())
            && 2 * messages.intersection(&fault_free).count() < fault_free.len();
        one.has_failed()
            && !one.is_harmless(&history.setup)
            && !messages.is_empty()
            && !is_background
    });
    let clauses = Vec::from_iter(all.take(NAMED).map(|one| one.describe(&history.setup)));
    let text = format!(
        "while it handled a message, the consumer {}",
        clauses.join(". It also ")
    );
    (!clauses.is_empty()).then(|| Finding::new(Reason::UnlistedAddress, text))
}

/// A clause for each address that the consumer has tried in vain, at any time.
pub fn unreached_addresses(history: &History) -> Vec<String> {
    let all = attempts(history).into_iter();
    let failed = all.filter(|one| one.has_failed() && !one.is_harmless(&history.setup));
    failed
        .take(NAMED)
        .map(|one| format!("it {}", one.describe(&history.setup)))
        .collect()
}

/// Each address, with a sentence on what came of it.
pub(crate) fn remarks(history: &History) -> Vec<(String, String)> {
    let remark = |one: Attempts| {
        (
            one.0[0].address(),
            format!("the consumer {}", one.describe(&history.setup)),
        )
    };
    attempts(history).into_iter().map(remark).collect()
}

fn attempts(history: &History) -> Vec<Attempts<'_>> {
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for event in history.events() {
        if let Event::Dialled(dial) = event {
            all.entry((&dial.host[..], dial.port, dial.result))
                .or_default()
                .push(&**dial);
        }
    }
    let called = BTreeSet::from_iter(history.events().filter_map(Event::called));
    let dialled = BTreeSet::from_iter(
        all.keys()
            .filter_map(|(host, port, _)| port.and(Some(*host))),
    );
    let stubbed = all
        .keys()
        .filter(|(.., result)| matches!(result, DialResult::Http | DialResult::Https));
    let stubbed = BTreeSet::from_iter(stubbed.map(|(host, port, _)| (*host, *port)));
    // A lookup says nothing beside its connection. Nor does a connection that came to nothing beside one that worked.
    all.retain(|(host, port, result), dials| match result {
        DialResult::LookedUp => !dialled.contains(host),
        DialResult::Unused => !stubbed.contains(&(*host, *port)),
        DialResult::Distrusted => {
            !called.contains(*host) && !called.contains(&*dials[0].stub_name())
        }
        _ => true,
    });
    all.into_values().map(Attempts).collect()
}

impl Attempts<'_> {
    fn has_failed(&self) -> bool {
        self.0[0].result >= DialResult::Refused
    }

    fn is_harmless(&self, setup: &Setup) -> bool {
        let (address, host) = (self.0[0].address(), &self.0[0].host);
        let lists = |entry: &String| {
            [&address, host]
                .iter()
                .any(|name| entry.eq_ignore_ascii_case(name))
        };
        is_telemetry_host(&address) || is_metadata_host(host) || setup.ignore.iter().any(lists)
    }

    /// What the consumer did, and what to do about it.
    fn describe(&self, setup: &Setup) -> String {
        let dial = self.0[0];
        let address = dial.address();
        let (what, fix) = match dial.result {
            DialResult::Http | DialResult::Https => {
                let stub = stub_entry(dial, r#", responses: [{body: "{}"}]"#);
                return format!(
                    "called {address}, which the spec does not list, so a stub answered with 200 and \
                     {{}}. To give it real answers, add `stubs: [{stub}]`"
                );
            }
            DialResult::Smtp => {
                let stub = stub_entry(dial, ", protocol: SMTP");
                return format!(
                    "sent mail to {address}, which the spec does not list, so a stub took it. To list \
                     it, add `stubs: [{stub}]`"
                );
            }
            DialResult::Proxy => {
                return format!("used {address} as a proxy, and the run answered in its place");
            }
            DialResult::Distrusted => (
                format!("gave up TLS with {address}"),
                "Have it trust the authority in $(CA_FILE)".to_owned(),
            ),
            DialResult::Dropped if dial.port == Some(53) => (
                format!(
                    "asked {address} for a name, and its resolver can be answered only in a network of its own"
                ),
                "Allow user namespaces, or run its image".into(),
            ),
            DialResult::Dropped => (
                format!("sent a datagram to {address}, which was dropped"),
                "Turn that off for the test".into(),
            ),
            DialResult::LookedUp => (
                format!("looked {address} up, and no connection to it was seen"),
                "List it in stubs or companions".into(),
            ),
            DialResult::Unused => (
                format!("dialled {address}, and sent nothing there"),
                listing(dial, setup),
            ),
            DialResult::Refused if dial.port.is_none() && is_ip_or_localhost(&address) => (
                format!("dialled a port of {address}, which was refused"),
                "Run its image with `run --local` to see which port, and list that in stubs or companions".into(),
            ),
            DialResult::Refused => (
                format!("dialled {address}, which was refused"),
                listing(dial, setup),
            ),
        };
        match self.is_harmless(setup) {
            true => what,
            false => {
                format!("{what}. {fix}, or if that is no effect, add `ignore: [\"{address}\"]`")
            }
        }
    }
}

/// Whether it is no path of a Unix socket. A pod cannot always tell the port of such a host.
fn is_ip_or_localhost(host: &str) -> bool {
    host == "localhost" || host.parse::<IpAddr>().is_ok()
}

/// How to give the consumer what it has dialled.
fn listing(Dial { host, port, .. }: &Dial, setup: &Setup) -> String {
    match *port {
        Some(port) if port == setup.broker.port() => {
            format!("If that is its broker, add {host} to broker.aliases")
        }
        Some(port) if port == setup.database.port() => {
            format!("If that is its database, add {host} to database.aliases")
        }
        Some(_) => "Point it at the run's own servers, or list it in companions".into(),
        None => "Point it at the run's own servers, such as $(DATABASE_URL)".into(),
    }
}

fn stub_entry(dial: &Dial, rest: &str) -> String {
    let label = dial
        .stub_name()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let start = if label.starts_with(|c: char| c.is_ascii_lowercase()) {
        ""
    } else {
        "at-"
    };
    let name = format!("{start}{label:.60}");
    let mut entry = format!("{{name: {}", name.trim_end_matches('-'));
    if ![&name[..], "localhost"].contains(&&dial.host[..]) {
        entry += &format!(", aliases: [{}]", dial.host);
    }
    let port = dial.port.unwrap_or_default();
    let usual = match dial.result {
        DialResult::Http => 80,
        DialResult::Https => 443,
        _ => 25,
    };
    entry.extend((port != usual).then(|| format!(", port: {port}")));
    entry.extend(
        (dial.result == DialResult::Https || [465, 587].contains(&port)).then_some(", tls: true"),
    );
    entry + rest + "}"
}
