//! Tells the secrets among a project's variables, and puts stand-ins in their place.

use collider_api::ExperimentSpec;

use super::interpolation::Variables;
use super::project::Project;

/// Words that make a secret of a variable, beyond those that do so in any shell.
const SECRET: [&str; 12] = [
    "CERT",
    "CREDENTIAL",
    "CREDENTIALS",
    "JAAS",
    "KEY",
    "KEYS",
    "PASSPHRASE",
    "PEPPER",
    "PIN",
    "PW",
    "PWD",
    "SALT",
];
/// Words for a key that is none, and for a setting that is only about a secret.
const OPEN: [&str; 20] = [
    "ALGORITHM",
    "BINDING",
    "CACHE",
    "DESERIALIZER",
    "ENABLED",
    "ENDPOINT",
    "FIELD",
    "FILE",
    "HEADER",
    "HOST",
    "IDEMPOTENCY",
    "PARTITION",
    "PATH",
    "PREFIX",
    "QUEUE",
    "ROUTING",
    "SERIALIZER",
    "TOPIC",
    "TTL",
    "URL",
];
/// A shorter secret is replaced only where it stands as a word.
const DISTINCT: usize = 8;

/// The longest first. The logins that the spec has are none.
pub fn find(project: &Project, env: &Variables, spec: &ExperimentSpec) -> Vec<String> {
    let services = project.services.iter().flat_map(|service| &service.env);
    let mut all = Vec::new();
    for (name, value) in project.dotenv.iter().chain(env).chain(services) {
        let words = Vec::from_iter(name.split(['_', '.', '-']).map(str::to_uppercase));
        let has = |signs: &[&str]| words.iter().any(|word| signs.contains(&&word[..]));
        let is_closed = words
            .last()
            .is_some_and(|last| ["PASSWORD", "SECRET", "TOKEN"].contains(&&last[..]));
        let name = if has(&OPEN) && !is_closed {
            ""
        } else if has(&SECRET) {
            "secret"
        } else {
            name
        };
        let parts = value
            .contains("://")
            .then(|| value.split(['?', '&', ';', '/']).skip(3))
            .into_iter()
            .flatten();
        let pairs = parts.chain(
            value
                .split([';', ' '])
                .filter(|pair| pair.contains('=') && !pair.contains("://")),
        );
        let pairs = pairs.map(|pair| {
            pair.split_once('=')
                .filter(|(_, value)| !value.trim_matches('=').is_empty())
                .unwrap_or(("", pair))
        });
        let whole = (name, &value[..]);
        for (name, value) in pairs.chain([whole]) {
            let is_key = ["key", "sig", "signature"].contains(&name);
            let found = collider_local::secret_in(if is_key { "secret" } else { name }, value);
            // The rest of a URL is still of use.
            all.extend(found.filter(|secret| {
                !secret.contains("://")
                    || !name.is_empty() && collider_local::secret_in(name, "-").is_some()
            }));
        }
    }
    let mut all = Vec::from_iter(all.into_iter().map(String::from));
    let passwords = spec.companions.iter().filter_map(|one| one.args.last());
    all.extend(passwords.cloned());
    let is_setting = |value: &str| {
        ["true", "false", "none", "null"].contains(&&value.to_lowercase()[..])
            || (value.len() < 4 && value.parse::<u32>().is_ok())
    };
    let (broker, database) = (&spec.broker, &spec.database);
    let logins = [
        &broker.user,
        &broker.password,
        &database.user,
        &database.password,
        &database.name,
    ];
    all.retain(|one| !is_setting(one) && logins.iter().all(|login| login.as_ref() != Some(one)));
    all.sort_by_key(|one| (std::cmp::Reverse(one.len()), one.clone()));
    all.dedup();
    all
}

/// A value of the same length and form, so that a consumer which checks those still starts. It keeps a prefix such as `sk_test_`.
fn stand_in(secret: &str) -> String {
    let is_word = |word: &str| {
        word.len() <= 6
            && word.ends_with('_')
            && word.chars().all(|c| c.is_ascii_lowercase() || c == '_')
    };
    let prefix: usize = secret
        .split_inclusive('_')
        .take(2)
        .take_while(|word| is_word(word))
        .map(str::len)
        .sum();
    let prefix = if secret.len() - prefix >= 2 * DISTINCT {
        prefix
    } else {
        0
    };
    let filler = if secret.chars().all(|c| c.is_ascii_digit()) {
        '1'
    } else {
        'A'
    };
    let rest = secret[prefix..]
        .chars()
        .map(|c| if "-.=".contains(c) { c } else { filler });
    secret[..prefix].chars().chain(rest).collect()
}

/// The text with a stand-in for each secret.
pub fn replace(text: &str, secrets: &[String]) -> String {
    secrets.iter().fold(text.to_owned(), |text, secret| {
        match secret.len() >= DISTINCT || text == *secret {
            true => text.replace(secret, &stand_in(secret)),
            false => [(":", "@"), ("=", "")]
                .iter()
                .fold(text, |text, (before, after)| {
                    text.replace(
                        &format!("{before}{secret}{after}"),
                        &format!("{before}{}{after}", stand_in(secret)),
                    )
                }),
        }
    })
}

/// A compose file may put a variable into a command line.
pub fn replace_in_commands(spec: &mut ExperimentSpec, secrets: &[String]) {
    let consumer = &mut spec.consumer;
    let companions = spec.companions.iter_mut().map(|one| &mut one.args);
    for word in companions
        .chain([
            &mut consumer.command,
            &mut consumer.args,
            &mut consumer.migrate,
        ])
        .flatten()
    {
        *word = replace(word, secrets);
    }
}
