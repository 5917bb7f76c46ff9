//! Points an address at the sandbox, and keeps its form.
//!
//! A client may depend on the scheme, on where the login stands and on a parameter. Hosts, logins
//! and any parameter that could be a secret are never copied.

use collider_api::BrokerKind;

/// Parameters that say where in a database the tables are.
const SCHEMAS: [&str; 3] = ["schema", "currentschema", "search_path"];

/// A value for the sandbox, and what its user should check.
#[derive(Debug, Default, PartialEq)]
pub struct Guess {
    pub value: Option<String>,
    pub caveats: Vec<String>,
}

impl Guess {
    pub fn of(value: impl Into<String>) -> Self {
        Self {
            value: Some(value.into()),
            caveats: Vec::new(),
        }
    }

    pub fn unknown(caveat: impl Into<String>) -> Self {
        Self::default().with_caveat(true, caveat)
    }

    pub fn with_caveat(mut self, applies: bool, caveat: impl Into<String>) -> Self {
        self.caveats.extend(applies.then(|| caveat.into()));
        self
    }
}

/// The parts of a URL. It may hold `$(NAME)` anywhere, and several hosts, so no URL parser takes it.
pub struct Url<'a> {
    /// With any prefix, as in `jdbc:postgresql`.
    pub scheme: &'a str,
    has_login: bool,
    /// Its first host, with any port.
    authority: &'a str,
    pub path: &'a str,
    query: &'a str,
}

impl<'a> Url<'a> {
    pub fn read(text: &'a str) -> Option<Self> {
        let (scheme, rest) = text.trim().split_once("://")?;
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "+:_-".contains(c);
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let login = rest.rsplit_once('@');
        let place = login.map_or(rest, |(_, place)| place);
        scheme.chars().all(is_plain).then_some(Self {
            scheme,
            has_login: login.is_some(),
            authority: place.split(['/', ',']).next().unwrap_or_default(),
            path: place.split_once('/').map_or("", |(_, path)| path),
            query,
        })
    }

    pub fn host(&self) -> &'a str {
        self.authority.split(':').next().unwrap_or_default()
    }

    pub fn port(&self) -> Option<u16> {
        self.authority.split_once(':')?.1.parse().ok()
    }

    pub fn database(&self) -> Guess {
        let login = match self.has_login {
            true => "$(DATABASE_USER):$(DATABASE_PASSWORD)@",
            false => "",
        };
        let scheme = self.scheme;
        self.with_query(&format!(
            "{scheme}://{login}$(DATABASE_HOST):$(DATABASE_PORT)/$(DATABASE_NAME)"
        ))
    }

    pub fn broker(&self, kind: BrokerKind) -> Guess {
        let scheme = self.scheme;
        let (start, is_secure) = match (kind, scheme.to_lowercase().as_str()) {
            (BrokerKind::RabbitMq, "amqp") | (BrokerKind::Nats, "nats") => (None, false),
            (BrokerKind::RabbitMq, "amqps") | (BrokerKind::Nats, "tls") => (None, true),
            (BrokerKind::Kafka, "ssl" | "sasl_ssl" | "sasl_plaintext") => (Some("PLAINTEXT"), true),
            (BrokerKind::Redis, other) => (None, other == "rediss"),
            (_, other) => (Some(scheme), other.ends_with('s') || other.ends_with("ssl")),
        };
        let address = "$(BROKER_HOST):$(BROKER_PORT)";
        let start = match (start, kind) {
            // The path is the number of a database.
            (None, BrokerKind::Redis) if !self.path.is_empty() => {
                format!("$(BROKER_URL)/{}", self.path)
            }
            (None, _) => "$(BROKER_URL)".to_owned(),
            (Some(scheme), BrokerKind::RabbitMq) => {
                format!("{scheme}://$(BROKER_USER):$(BROKER_PASSWORD)@{address}/%2F")
            }
            (Some(scheme), _) => format!("{scheme}://{address}"),
        };
        let has_own_host = !["", "/", "%2f"].contains(&self.path.to_lowercase().as_str());
        self.with_query(&start)
            .with_caveat(
                is_secure,
                "it asks for TLS or SASL, which the sandbox has only with broker.tls or broker.user",
            )
            .with_caveat(
                has_own_host && kind == BrokerKind::RabbitMq,
                "it names a virtual host, and the sandbox has only /",
            )
    }

    fn with_query(&self, start: &str) -> Guess {
        let mut guess = settings(self.query.split('&'), "&");
        guess.value = guess.value.map(|query| match query.is_empty() {
            true => start.to_owned(),
            false => format!("{start}?{query}"),
        });
        guess
    }
}

/// A connection string such as `host=db dbname=shop` or `Host=db;Database=shop`, if `text` is one.
pub fn connection_string(text: &str) -> Option<Guess> {
    let separator = if text.contains(';') { ";" } else { " " };
    let guess = settings(text.split(separator), separator);
    let value = guess.value.as_ref()?;
    (value.contains("$(DATABASE_HOST)") && value.contains("$(DATABASE_NAME)")).then_some(guess)
}

fn settings<'a>(pairs: impl Iterator<Item = &'a str>, separator: &str) -> Guess {
    let (mut kept, mut dropped) = (Vec::new(), 0);
    for pair in pairs.map(str::trim).filter(|pair| !pair.is_empty()) {
        let parts = pair.split_once('=');
        match parts.and_then(|(key, value)| Some((key, setting(key, value)?))) {
            Some((key, value)) => kept.push(format!("{key}={value}")),
            None => dropped += 1,
        }
    }
    let caveat = format!("left out {dropped} of its parameters, which may hold secrets or paths");
    Guess::of(kept.join(separator)).with_caveat(dropped > 0, caveat)
}

fn setting<'a>(key: &str, value: &'a str) -> Option<&'a str> {
    let key = key.to_lowercase().replace(' ', "");
    let is_flag = ["true", "false"].contains(&value.to_lowercase().as_str());
    let is_secret = ["pass", "secret", "token", "key"]
        .iter()
        .any(|word| key.contains(word));
    Some(match key.as_str() {
        "host" | "server" => "$(DATABASE_HOST)",
        "port" => "$(DATABASE_PORT)",
        "dbname" | "database" => "$(DATABASE_NAME)",
        "user" | "username" | "userid" => "$(DATABASE_USER)",
        "password" => "$(DATABASE_PASSWORD)",
        "ssl" if is_flag => "false",
        "ssl" | "sslmode" => "disable",
        name if SCHEMAS.contains(&name) => value,
        _ if !is_secret && (is_flag || value.parse::<u32>().is_ok()) => value,
        _ => return None,
    })
}
