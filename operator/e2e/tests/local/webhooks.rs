//! HTTP as a broker.

use anyhow::Result;
use collider_api::BrokerKind::Http;
use collider_e2e::catalogue::*;
use collider_e2e::{Experiment, Host, Local};

fn signed(scheme: &str, path: &str) -> Result<Experiment> {
    let experiment = example("node/stripe", "fixed")?.alone().hits(lost_ack(), 1);
    Ok(experiment
        .set("broker.signature.scheme", scheme)
        .set("message.destination", path))
}

/// The provider's own library takes the signature.
async fn signs(local: &Local, scheme: &str, path: &str) -> Result<()> {
    local.run(&signed(scheme, path)?).await?.verified()
}

/// It refuses one that is made with another secret.
async fn is_refused(local: &Local, scheme: &str, path: &str) -> Result<()> {
    let experiment = signed(scheme, path)?.set("broker.signature.secret", "whsec_b3RoZXI=");
    let run = local.run(&experiment).await?;
    run.inconclusive(
        "NotSettled",
        &format!("answered POST {path} with 400: check broker.signature"),
    )
}

async fn names_the_port(local: &Local) -> Result<()> {
    let experiment =
        Experiment::reference(Http, "idempotent --port 8081").set("timeouts.startup", "20s");
    let run = local.run(&experiment).await?;
    run.inconclusive(
        "ConsumerNotReady",
        "does not listen on consumer.port, which is 8080",
    )
}

cases! {
    finds_check_then_store => exposes(CHECK_THEN_STORE.found(), Http);
    node_stripe => told_apart(NODE_STRIPE);
    signs_as_standard_webhooks => signs("StandardWebhooks", "/standard");
    signs_as_github => signs("GitHub", "/github");
}

mod full {
    use super::*;
    use collider_api::Mode;

    macro_rules! on_http {
        ($($name:ident => $check:ident($($argument:expr),*);)+) => { cases! { $($name => $check($($argument,)* Http);)+ } };
    }

    collider_e2e::with_webhooks_too!(on_http, found);

    on_http! {
        finds_guard_in_statement => finds(GUARD_IN_STATEMENT);
        finds_working_mark => finds(WORKING_MARK);
        finds_mail_before_guard => finds(MAIL_BEFORE_GUARD);
        finds_call_before_guard => finds(CALL_BEFORE_GUARD);
        finds_fresh_key => finds(FRESH_KEY.found());
        finds_retry_without_key => finds(RETRY_WITHOUT_KEY.found());
        finds_redis_claim => finds(REDIS_CLAIM.found());
        predicts_idempotent => as_predicted(Mode::Idempotent);
        predicts_at_least_once => as_predicted(Mode::AtLeastOnce);
        predicts_async_ack => as_predicted(Mode::AsyncAck);
        predicts_check_then_store => as_predicted(Mode::CheckThenStore);
        predicts_at_most_once => as_predicted(Mode::AtMostOnce);
        survives_the_default_run => survives(UNIQUE_KEY.found());
    }

    cases! {
        another_secret_for_stripe => is_refused("Stripe", "/stripe");
        another_secret_for_standard_webhooks => is_refused("StandardWebhooks", "/standard");
        another_secret_for_github => is_refused("GitHub", "/github");
        another_port_is_named => names_the_port();
        node_wrong => wrong(NODE_STRIPE);
        node_fixed => fixed_survives(NODE_STRIPE);
        flask_wrong => wrong(FLASK);
        flask_fixed => fixed_survives(FLASK);
    }
}
