//! Guesses what a Deployment's variables must be in a sandbox, and says where it is unsure.

use collider_api::placeholders::ADDRESS_NAMES;
use collider_api::{BrokerKind, DatabaseKind};
use k8s_openapi::api::core::v1::{Container, EnvVar};

use super::form::Guess;
use super::variable::Variable;
use crate::lint::TO_CHANGE;

/// What is known of a container's environment.
#[derive(Debug, Default)]
pub struct Guesses {
    /// The variables that need a value, or a look.
    pub variables: Vec<(String, Guess)>,
    /// The names of the rest.
    pub others: Vec<String>,
    /// What to check that is about no one variable.
    pub caveats: Vec<String>,
}

/// No value is copied: it may be a secret, and it points at production.
pub fn guess(container: &Container, broker: BrokerKind, database: DatabaseKind) -> Guesses {
    let words = container.command.iter().chain(&container.args).flatten();
    let words: Vec<_> = words.map(String::as_str).collect();
    let mut wanted = references(&words);
    let mut guesses = Guesses::default();
    for variable in container.env.iter().flatten() {
        let is_wanted = wanted.contains(&variable.name.as_str());
        wanted.retain(|name| *name != variable.name);
        match (Variable::read(variable, database).guess(broker), is_wanted) {
            (None, false) => guesses.others.push(variable.name.clone()),
            (guess, _) => {
                let guess = guess.unwrap_or_default();
                let guess = if is_wanted { filled(guess) } else { guess };
                guesses.variables.push((variable.name.clone(), guess));
            }
        }
    }
    // These come from envFrom, unless they are a shell's commands.
    wanted.retain(|name| !ADDRESS_NAMES.contains(name) && *name == name.to_uppercase());
    for name in wanted {
        let unseen = EnvVar {
            name: name.to_owned(),
            ..EnvVar::default()
        };
        let guess = Variable::read(&unseen, database).guess(broker);
        let guess = filled(guess.unwrap_or_default());
        guesses.variables.push((unseen.name, guess));
    }
    for source in container.env_from.iter().flatten() {
        let maps = source.config_map_ref.iter().map(|r| ("ConfigMap", &r.name));
        let secrets = source.secret_ref.iter().map(|r| ("Secret", &r.name));
        for (kind, name) in maps.chain(secrets) {
            guesses.caveats.push(format!(
                "envFrom takes variables from the {kind} {name}, which was not read; add those \
                 that the consumer needs"
            ));
        }
    }
    if words.iter().any(|word| has_fixed_address(word)) {
        let caveat = "the command or the args hold an address, which the sandbox would get as it \
                     is; set consumer.args, with placeholders";
        guesses.caveats.push(caveat.to_owned());
    }
    guesses
}

/// For a variable that the lent command refers to, and that so must be set.
fn filled(guess: Guess) -> Guess {
    let is_unset = guess.value.is_none();
    let value = guess.value.clone().or(Some(TO_CHANGE.to_owned()));
    Guess { value, ..guess }
        .with_caveat(is_unset, "the command or the args use it; give it a value")
}

/// The names in `$(NAME)`, each once.
fn references<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let pieces = words.iter().flat_map(|word| word.split("$$"));
    let starts = pieces.flat_map(|piece| piece.split("$(").skip(1));
    let mut names: Vec<_> = starts
        .filter_map(|rest| Some(rest.split_once(')')?.0))
        .collect();
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
    names.retain(|name| !name.is_empty() && name.chars().all(is_plain));
    names.sort_unstable();
    names.dedup();
    names
}

fn has_fixed_address(word: &str) -> bool {
    let brokers = BrokerKind::ALL.map(BrokerKind::port).into_iter();
    let mut ports = brokers.chain(DatabaseKind::ALL.map(DatabaseKind::port));
    (word.contains("://") && !word.contains("://$"))
        || ports.any(|port| port != 0 && word.contains(&format!(":{port}")))
}

#[cfg(test)]
mod tests {
    use collider_api::BrokerKind::RabbitMq;
    use serde_json::{Value, json};

    use super::*;

    fn of(container: Value) -> Guesses {
        guess(
            &serde_json::from_value(container).unwrap(),
            RabbitMq,
            DatabaseKind::PostgreSql,
        )
    }

    #[test]
    fn a_variable_that_the_args_use_must_be_set() {
        let guesses = of(json!({
            "name": "app",
            "args": ["--queue=$(QUEUE)", "$(AMQP_URL) $(DATABASE_URL) $(REGION) $(date) $$(OTHER)"],
            "env": [{"name": "QUEUE", "value": "prod"}, {"name": "OTHER", "value": "prod"}],
        }));
        let set = (guesses.variables.iter()).map(|(name, guess)| {
            (
                name.as_str(),
                guess.value.as_deref().unwrap(),
                guess.caveats.len(),
            )
        });
        let expected = [
            ("QUEUE", TO_CHANGE, 1),
            ("AMQP_URL", "$(BROKER_URL)", 1),
            ("REGION", TO_CHANGE, 1),
        ];
        assert_eq!(Vec::from_iter(set), expected);
        assert_eq!(
            (guesses.others, guesses.caveats),
            (vec!["OTHER".to_owned()], vec![])
        );
    }

    #[test]
    fn env_from_and_an_address_in_the_args_are_marked() {
        let guesses = of(json!({
            "name": "app",
            "args": ["--brokers", "prod:9092"],
            "envFrom": [{"configMapRef": {"name": "shop"}}, {"secretRef": {"name": "keys"}}],
        }));
        assert_eq!(guesses.caveats.len(), 3);
        for (caveat, part) in
            guesses
                .caveats
                .iter()
                .zip(["ConfigMap shop", "Secret keys", "consumer.args"])
        {
            assert!(caveat.contains(part), "{caveat}");
        }
    }
}
