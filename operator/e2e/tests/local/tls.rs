//! TLS on every kind of link, and Kafka's logins.

use anyhow::Result;
use collider_e2e::catalogue::*;
use collider_e2e::{Host, Local};
use serde_json::json;

/// Python's own client sends one mail after `STARTTLS` and one on port 465, before the consumer starts.
async fn mails(local: &Local) -> Result<()> {
    let script = r#"set -e
python3 -c '
import os, smtplib, ssl
trust = ssl.create_default_context(cafile=os.environ["CA_FILE"])
late = smtplib.SMTP("localhost", $(LATE_PORT))
late.starttls(context=trust)
for server in late, smtplib.SMTP_SSL("localhost", $(EARLY_PORT), context=trust):
    server.sendmail("a@shop.test", "b@shop.test", "Hi")
'"#;
    let stubs = json!([{"name": "late", "protocol": "SMTP", "tls": true}, {"name": "early", "protocol": "SMTP", "port": 465, "tls": true}]);
    local
        .run(
            &small(SOUND)
                .set("stubs", stubs)
                .set("consumer.command", scripted(script)),
        )
        .await?
        .verified()
}

/// libpq from 17 on can begin with the handshake, and then insists on ALPN. The shop's psycopg has one.
async fn direct(local: &Local) -> Result<()> {
    let url = json!([{"name": "DATABASE_URL", "value": "$(DATABASE_URL)&sslnegotiation=direct"}]);
    let case = Case::named("ulid")?.experiment()?;
    let experiment = case.set("database.tls", true).set("consumer.env", url);
    local.run(&experiment.hits(lost_ack(), 1)).await?.verified()
}

cases! {
    postgresql_with_the_handshake_first => direct();
    nats_and_postgresql => told_apart_over_tls(GO, &[]);
    sqs_and_mysql => told_apart_over_tls(BOTO3, &[]);
    mail_before_and_after_the_greeting => mails();
    a_client_that_does_not_trust_it_is_told_what_to => distrusts();
}

mod full {
    use super::*;

    cases! {
        rabbitmq_and_a_stub => told_apart_over_tls(NODE_CHARGE, HTTPS_PSP);
        kafka_with_plain => told_apart_with_sasl("PLAIN");
        kafka_with_scram_sha_256 => told_apart_with_sasl("SCRAM-SHA-256");
        kafka_with_scram_sha_512 => told_apart_with_sasl("SCRAM-SHA-512");
    }
}
