//! Real clients that verify the sandbox's certificate get the verdicts that they get in the clear.

use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::Framework;
use super::frameworks::{example, told_apart};
use crate::{Experiment, Host, Run, has};

/// A host that turns TLS on for every link, and gives the consumer these variables.
struct Secured<'a, H>(&'a H, &'a [(&'a str, &'a str)]);

impl<H: Host> Host for Secured<'_, H> {
    async fn run_within(&self, experiment: &Experiment, limit: Duration) -> Result<Run> {
        let mut secured = experiment
            .clone()
            .set("broker.tls", true)
            .set("database.tls", true);
        if let Some(mut stubs) = experiment.document()["spec"]["stubs"].as_array().cloned() {
            stubs.iter_mut().for_each(|stub| stub["tls"] = true.into());
            secured = secured.set("stubs", stubs);
        }
        let variables = self
            .1
            .iter()
            .map(|(name, value)| json!({"name": name, "value": value}));
        let secured = variables.fold(secured, |all, one| all.push("consumer.env", one));
        self.0.run_within(&secured, limit).await
    }
}

/// No client is told which authority to trust.
pub const HTTPS_PSP: &[(&str, &str)] = &[("PSP_URL", "https://$(PSP_HOST):$(PSP_PORT)")];

/// Checks that the wrong form is caught and the fixed one passed, with TLS on every link.
pub async fn told_apart_over_tls(
    host: &impl Host,
    framework: Framework,
    trust: &[(&str, &str)],
) -> Result<()> {
    told_apart(&Secured(host, trust), framework).await
}

/// The same for Kafka, with a login by this SASL mechanism.
pub async fn told_apart_with_sasl(host: &impl Host, mechanism: &str) -> Result<()> {
    let module = if mechanism == "PLAIN" {
        "plain.Plain"
    } else {
        "scram.Scram"
    };
    let jaas = format!(
        r#"org.apache.kafka.common.security.{module}LoginModule required username="$(BROKER_USER)" password="$(BROKER_PASSWORD)";"#
    );
    let variables = [
        ("SPRING_KAFKA_SECURITY_PROTOCOL", "SASL_SSL"),
        ("SPRING_KAFKA_PROPERTIES_SASL_MECHANISM", mechanism),
        ("SPRING_KAFKA_PROPERTIES_SASL_JAAS_CONFIG", &jaas),
        ("SPRING_KAFKA_PROPERTIES_SSL_TRUSTSTORE_TYPE", "PEM"),
        (
            "SPRING_KAFKA_PROPERTIES_SSL_TRUSTSTORE_LOCATION",
            "$(CA_FILE)",
        ),
        (
            "SPRING_DATASOURCE_URL",
            "jdbc:postgresql://$(DATABASE_HOST):$(DATABASE_PORT)/$(DATABASE_NAME)?sslmode=verify-full&sslrootcert=$(CA_FILE)",
        ),
    ];
    let (host, crash) = (
        Secured(host, &variables),
        json!({"kind": "Crash", "scenario": "crash-after-insert-payments"}),
    );
    let form = |form| {
        example("spring/experiment", form)
            .map(|one| one.set("broker.user", "shop").hits(crash.clone(), 1))
    };
    host.run(&form("wrong")?).await?.violated()?;
    host.run(&form("fixed")?).await?.verified()
}

/// Checks that a client with authorities of its own is told which one to trust.
pub async fn distrusts(host: &impl Host) -> Result<()> {
    let experiment = example("go/experiment", "fixed")?;
    let run = Secured(
        host,
        &[("SSL_CERT_FILE", "/dev/null"), ("SSL_CERT_DIR", "/none")],
    )
    .run(&experiment)
    .await?;
    run.inconclusive("ConsumerExited", "$(CA_FILE)")?;
    has(run.message(), &["TLS with the broker"])
}
