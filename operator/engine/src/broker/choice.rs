//! Chooses where a message goes, among all that a consumer reads. Nothing here does I/O.

use std::collections::BTreeSet;

use collider_api::Message;
use collider_wire::amqp::topic_matches;

use super::routes::Route;

/// Words in the names of what holds retries, dead letters and a framework's own traffic.
const ASIDE: [&str; 11] = [
    "celeryev",
    "dead",
    "deadletter",
    "dlq",
    "dlt",
    "dlx",
    "parking",
    "pidbox",
    "reply",
    "retries",
    "retry",
];
/// What a wildcard becomes if the message has no word for it.
const ANY: &str = "created";

/// Whether a queue, an exchange, a subject or a topic is not for a producer's messages.
pub fn is_aside(name: &str) -> bool {
    let name = name.to_lowercase();
    let mut words = name.split(|c: char| !c.is_ascii_alphabetic());
    name.starts_with("__") || words.any(|word| ASIDE.contains(&word))
}

/// The route of a message with no destination, or else those that it might take.
pub fn choose(message: &Message, read: &BTreeSet<Route>) -> Result<Route, Vec<Route>> {
    let texts = message.texts();
    let words = texts
        .iter()
        .flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c)));
    let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
    let on_its_exchange =
        |route: &&Route| message.exchange.iter().all(|name| *name == route.exchange);
    let each = read.iter().filter(on_its_exchange).map(|route| {
        let is_it = |word: &&&str| match has_wildcard(&route.destination) {
            true => {
                word.contains('.') && !word.starts_with(char::is_numeric) && matches(route, word)
            }
            false => letters(word) == letters(&route.destination),
        };
        let named = words.iter().find(is_it);
        let destination = match named.filter(|_| has_wildcard(&route.destination)) {
            Some(word) => (*word).to_owned(),
            None => route.destination.replace(['*', '#', '>'], ANY),
        };
        let exchange = route.exchange.clone();
        (
            named.is_some(),
            Route {
                exchange,
                destination,
            },
        )
    });
    let all = BTreeSet::from_iter(each);
    let has_named = all.iter().any(|(is_named, _)| *is_named);
    let best = all
        .into_iter()
        .filter(|(is_named, _)| *is_named == has_named);
    <[Route; 1]>::try_from(Vec::from_iter(best.map(|(_, route)| route))).map(|[only]| only)
}

/// The route of a message whose destination is no queue, if that is a routing key or an exchange that the consumer reads.
pub fn through_exchange(given: &Route, read: &BTreeSet<Route>) -> Option<Route> {
    let bound = read
        .iter()
        .filter(|route| given.exchange.is_empty() && !route.exchange.is_empty());
    let mut fitting = BTreeSet::from_iter(bound.filter_map(|route| {
        let destination = match matches(route, &given.destination) {
            true => given.destination.clone(),
            false if route.exchange == given.destination => {
                route.destination.replace(['*', '#'], ANY)
            }
            false => return None,
        };
        let exchange = route.exchange.clone();
        Some(Route {
            exchange,
            destination,
        })
    }));
    fitting.pop_first().filter(|_| fitting.is_empty())
}

fn has_wildcard(pattern: &str) -> bool {
    pattern.contains(['*', '#', '>'])
}

fn matches(route: &Route, destination: &str) -> bool {
    topic_matches(&route.destination.replace('>', "*.#"), destination)
}

/// `OrderPlaced` and `order.placed` have the same.
fn letters(word: &str) -> String {
    word.to_lowercase().replace(['.', '_', '-'], "")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(body: &str, read: &[&str]) -> Result<String, usize> {
        let message = Message {
            body: Some(body.into()),
            ..Message::default()
        };
        let read = read.iter().map(|name| Route::to(name)).collect();
        (choose(&message, &read).map(|route| route.destination)).map_err(|all| all.len())
    }

    #[test]
    fn the_message_decides_among_several_and_fills_a_wildcard() {
        let both = ["order.paid", "order.placed"];
        assert_eq!(chosen("{}", &both[..1]), Ok("order.paid".into()));
        assert_eq!(chosen("{}", &both), Err(2));
        assert_eq!(
            chosen(r#"{"type": "OrderPlaced"}"#, &both),
            Ok("order.placed".into())
        );
        assert_eq!(
            chosen(r#"{"type": "order.paid"}"#, &["order.>", "refunds"]),
            Ok("order.paid".into())
        );
        assert_eq!(
            chosen(r#"{"total": 1.5}"#, &["*.*"]),
            Ok("created.created".into())
        );
    }

    #[test]
    fn a_routing_key_finds_its_exchange_and_a_misspelt_queue_does_not() {
        let bound = |key: &str| Route {
            exchange: "shop".into(),
            destination: key.into(),
        };
        let found = |given| through_exchange(&Route::to(given), &[bound("order.*")].into());
        assert_eq!(found("order.paid"), Some(bound("order.paid")));
        assert_eq!(found("shop"), Some(bound("order.created")));
        assert_eq!(found("ordres"), None);
    }
}
