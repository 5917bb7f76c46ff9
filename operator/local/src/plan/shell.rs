//! What a command takes over from its owner's shell, and which of that is secret.

use collider_engine::is_secret;

use super::environment::Variables;

/// A proxy would be asked for the run's own hosts, and an SDK prefers a profile to the run's keys.
pub const NOT_INHERITED: [&str; 9] = [
    "http_proxy",
    "https_proxy",
    "all_proxy",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "AWS_PROFILE",
    "AWS_DEFAULT_PROFILE",
    "AWS_SESSION_TOKEN",
];
/// A shorter run of letters and digits may well be a name.
const TOKEN: usize = 20;

pub fn variables() -> Variables {
    let all = std::env::vars_os();
    all.filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect()
}

/// Takes out the variables that are not inherited, and returns a note if any was set.
pub fn withhold(variables: &mut Variables) -> Option<String> {
    let set = NOT_INHERITED.iter().filter_map(|name| {
        let value = variables.remove(*name).filter(|value| !value.is_empty())?;
        let address = value
            .rsplit('@')
            .next()
            .filter(|_| name.to_lowercase().ends_with("proxy"));
        Some(address.map_or(name.to_string(), |address| format!("{name} ({address})")))
    });
    let set = Vec::from_iter(set).join(", ");
    (!set.is_empty()).then(|| format!("the command does not get this shell's {set}"))
}

/// The credentials among the variables and the words of a command.
pub fn secrets(variables: &Variables, words: &[String]) -> Vec<String> {
    let settings = variables
        .iter()
        .map(|(name, value)| (&name[..], &value[..]));
    let joined = words.iter().flat_map(|word| word.split_whitespace());
    let joined = joined.map(|word| word.split_once('=').unwrap_or(("", word)));
    let options = words
        .windows(2)
        .filter(|two| two[0].starts_with('-') && !two[0].contains('=') && !two[1].starts_with('-'));
    let all = settings
        .chain(joined)
        .chain(options.map(|two| (&two[0][..], &two[1][..])));
    let secrets = all.filter_map(|(name, value)| secret_in(name, value));
    secrets.map(String::from).collect()
}

/// The password in a setting's URL, or else its whole value if its name or its look is a secret's.
pub fn secret_in<'a>(name: &str, value: &'a str) -> Option<&'a str> {
    let login = value
        .split_once("://")
        .and_then(|(_, rest)| rest.rsplit_once('@'));
    let password = login.map(|(login, _)| {
        login
            .split_once(':')
            .map_or(login, |(_, password)| password)
    });
    let secret = password.or((names_a_secret(name) || is_token(value)).then_some(value));
    secret.filter(|one| !one.is_empty() && !one.contains("$("))
}

fn names_a_secret(name: &str) -> bool {
    let name = name.to_lowercase().replace('-', "_");
    let ends = [
        "password",
        "passwd",
        "pass",
        "token",
        "secret",
        "private_key",
        "credentials",
    ];
    is_secret(&name) || ends.iter().any(|end| name.ends_with(end))
}

fn is_token(value: &str) -> bool {
    let mut runs = value.split(|c: char| !c.is_ascii_alphanumeric());
    let is_mixed = |run: &str| run.contains(char::is_numeric) && run.contains(char::is_alphabetic);
    !value.starts_with(['/', '.']) && runs.any(|run| run.len() >= TOKEN && is_mixed(run))
}

#[test]
fn a_credential_is_known_by_its_name_its_place_or_its_look() {
    let variables = [
        ("PGPASSWORD", "hunter2"),
        ("PSP", "sk_live_4eC39HqLyjWDarjtT1zdp7dc"),
        ("QUEUE", "orders.created.v2"),
        ("URL", "amqp://shop:s3cret@mq/"),
    ];
    let variables = variables
        .map(|(name, value)| (name.into(), value.into()))
        .into();
    let words = [
        "shop",
        "--token=abc",
        "--api-key",
        "def",
        "--queue",
        "orders",
        "--password",
        "$(BROKER_PASSWORD)",
    ];
    assert_eq!(
        secrets(&variables, &words.map(String::from)),
        [
            "hunter2",
            "sk_live_4eC39HqLyjWDarjtT1zdp7dc",
            "s3cret",
            "abc",
            "def"
        ]
    );
}
