//! How a consumer logs in, and the variables that tell it.

use std::net::SocketAddr;

use collider_api::placeholders::{
    ADDRESS_NAMES, AWS_ACCOUNT, AWS_VARIABLES, CA_FILE, PORT, QUEUE_URL,
};
use collider_api::sandbox::{AUTHORITY_PATH, Login};
use collider_api::{Broker, BrokerKind, Database, DatabaseKind, ExperimentSpec};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const DEFAULT_NAME: &str = "collider";
/// All but the characters that mean nothing in any part of a URL.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// The ways into a sandbox's servers.
#[derive(Clone, Debug)]
pub struct Logins {
    /// To the broker.
    pub broker: Login,
    /// To the database.
    pub database: Login,
    /// The database to connect to.
    pub database_name: String,
}

impl Logins {
    /// Those of the spec. `invent` gives a password for `broker` or `database` where it has none.
    pub fn of(spec: &ExperimentSpec, invent: impl Fn(&str) -> String) -> Self {
        let (broker, database) = (&spec.broker, &spec.database);
        let or_default = |name: &Option<String>| name.as_deref().unwrap_or(DEFAULT_NAME).into();
        let login = |part, user, password: &Option<String>| Login {
            user: or_default(user),
            password: password.clone().unwrap_or_else(|| invent(part)),
        };
        Self {
            broker: login("broker", &broker.user, &broker.password),
            database: login("database", &database.user, &database.password),
            database_name: or_default(&database.name),
        }
    }

    /// `BROKER_URL` and the others, for a consumer that finds its servers at these addresses.
    pub fn variables(
        &self,
        spec: &ExperimentSpec,
        broker: impl Into<Option<SocketAddr>>,
        database: SocketAddr,
    ) -> Vec<(&'static str, String)> {
        let broker = broker
            .into()
            .unwrap_or(([127, 0, 0, 1], spec.broker.kind.port()).into());
        let url = self.broker_url(&spec.broker, broker);
        let values: [String; ADDRESS_NAMES.len()] = [
            url.clone(),
            broker.ip().to_string(),
            broker.port().to_string(),
            self.broker.user.clone(),
            self.broker.password.clone(),
            self.database_url(&spec.database, database),
            database.ip().to_string(),
            database.port().to_string(),
            self.database_name.clone(),
            self.database.user.clone(),
            self.database.password.clone(),
        ];
        let mut variables = Vec::from_iter(ADDRESS_NAMES.into_iter().zip(values));
        if let Some(port) = spec.consumer.port {
            variables.retain(|(name, _)| !name.starts_with("BROKER_"));
            variables.push((PORT, port.to_string()));
        }
        if spec.broker.kind == BrokerKind::Sqs {
            let given = Some(&spec.story()[0].destination[..]).filter(|name| !name.is_empty());
            let queue = given.unwrap_or(DEFAULT_NAME);
            variables.push((QUEUE_URL, format!("{url}/{AWS_ACCOUNT}/{queue}")));
            variables
                .extend(AWS_VARIABLES.map(|(name, value)| (name, value.unwrap_or(&url).into())));
        }
        if spec.wants_ca_file() {
            variables.push((CA_FILE, AUTHORITY_PATH.into()));
        }
        if spec.database.kind == DatabaseKind::MySql && !spec.database.tls {
            // MariaDB Connector/C 3.4 otherwise refuses a server that offers no TLS.
            variables.push(("MARIADB_TLS_DISABLE_PEER_VERIFICATION", "1".into()));
        }
        variables
    }

    fn broker_url(&self, broker: &Broker, address: SocketAddr) -> String {
        let scheme = broker.kind.server().schemes[usize::from(broker.tls)];
        let login = credentials(&self.broker);
        match broker.kind {
            // Clients disagree on what an empty path means, and agree on this.
            BrokerKind::RabbitMq => format!("{scheme}{login}@{address}/%2F"),
            BrokerKind::Redis if broker.has_login() => format!("{scheme}{login}@{address}"),
            _ => format!("{scheme}{address}"),
        }
    }

    fn database_url(&self, database: &Database, address: SocketAddr) -> String {
        let scheme = database.kind.server().schemes[usize::from(database.tls)];
        let (login, name) = (credentials(&self.database), encode(&self.database_name));
        let query = match database.kind {
            DatabaseKind::PostgreSql if database.tls => {
                format!("?sslmode=verify-full&sslrootcert={AUTHORITY_PATH}")
            }
            DatabaseKind::PostgreSql => "?sslmode=disable".into(),
            DatabaseKind::MySql => String::new(),
        };
        format!("{scheme}{login}@{address}/{name}{query}")
    }
}

fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

fn credentials(login: &Login) -> String {
    format!("{}:{}", encode(&login.user), encode(&login.password))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ca_file_is_set_only_for_tls_or_on_request() {
        let has_it = |spec: &ExperimentSpec| {
            let address = ([127, 0, 0, 1], 1).into();
            let variables =
                Logins::of(spec, |_| "PASSWORD".into()).variables(spec, address, address);
            variables.iter().any(|(name, _)| *name == CA_FILE)
        };
        let [plain, mut secure, mut asking] = [(); 3].map(|()| ExperimentSpec::default());
        secure.database.tls = true;
        asking.consumer.args = vec!["--ca=$(CA_FILE)".into()];
        assert_eq!([&plain, &secure, &asking].map(has_it), [false, true, true]);
    }

    #[test]
    fn the_manual_gives_each_urls_form() {
        let manual = include_str!("../../../docs/reference/experiments.md");
        let mut spec = ExperimentSpec::default();
        (spec.broker.user, spec.database.user) = (Some("USER".into()), Some("USER".into()));
        spec.database.name = Some("NAME".into());
        let (logins, address) = (
            Logins::of(&spec, |_| "PASSWORD".into()),
            ([127, 0, 0, 1], 1).into(),
        );
        for (kind, database) in BrokerKind::ALL
            .into_iter()
            .filter(|kind| kind.is_dialled())
            .zip(DatabaseKind::ALL.into_iter().cycle())
        {
            (spec.broker.kind, spec.database.kind) = (kind, database);
            let variables = logins
                .variables(&spec, address, address)
                .into_iter()
                .take(ADDRESS_NAMES.len());
            for (name, url) in variables.filter(|(name, _)| name.ends_with("_URL")) {
                let form = format!("| `{}` |", url.replace("127.0.0.1:1", "HOST:PORT"));
                let is_its_row = |line: &str| line.contains(name) && line.contains(&form);
                assert!(manual.lines().any(is_its_row), "{name} {form}");
            }
        }
    }
}
