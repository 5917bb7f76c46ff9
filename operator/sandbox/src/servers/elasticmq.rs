//! ElasticMQ, which speaks SQS.

use collider_api::Broker;
use collider_api::placeholders::{AWS_ACCOUNT, AWS_REGION};

use super::recipe::{Recipe, overridden};

/// The configuration file of a server that listens there.
pub fn config(broker: &Broker, host: &str, port: u16) -> String {
    let [host, region, account] = [host, AWS_REGION, AWS_ACCOUNT].map(|text| format!("\"{text}\""));
    let protocol = if broker.tls { "https" } else { "http" };
    let own = [
        // A queue's URL then has the address that the caller dialled, which leads through the relay.
        ("node-address.host", "\"*\""),
        ("node-address.protocol", protocol),
        ("rest-sqs.bind-hostname", &host),
        ("rest-sqs.bind-port", &port.to_string()),
        ("rest-stats.enabled", "false"),
        ("aws.region", &region),
        ("aws.accountId", &account),
    ];
    let settings = overridden(&own, broker).into_iter();
    let lines = String::from_iter(settings.map(|(key, value)| format!("{key} = {value}\n")));
    format!("include classpath(\"application.conf\")\n{lines}")
}

/// The image's own configuration is replaced.
pub fn recipe(broker: &Broker) -> Recipe {
    let text = config(broker, "0.0.0.0", broker.kind.port());
    Recipe {
        config: Some(("/opt/elasticmq.conf", text)),
        ..Recipe::default()
    }
}
