//! What a consumer reaches when it dials an address that its spec does not list.

use anyhow::{Result, ensure};
use collider_api::Allowance::{Background, Deduplicated};
use serde_json::json;

use super::{SOUND, duplicated, example, lost_ack, scripted, small};
use crate::{Experiment, Host, Local, has};

/// The image of `consumers/dialers`, which has the Rust consumer too.
pub const DIALERS: &str = "dev.test/dialers:dev";
const LANGUAGES: [&str; 4] = ["python", "node", "go", "java"];
/// Where the mock neighbours are, besides loopback.
const NEIGHBOUR: &str = "10.9.9.9";

/// Checks that a keyless charge to an unlisted HTTPS host is caught, and that one with a key passes.
pub async fn judges_unlisted_charges(host: &impl Host, exports_traces: bool) -> Result<()> {
    let mut env = vec![json!({"name": "PSP_URL", "value": "https://api.psp.test"})];
    let traces = json!({"name": "OTEL_EXPORTER_OTLP_ENDPOINT", "value": "https://collector.test"});
    env.extend(exports_traces.then_some(traces));
    let experiment = example("node/charge", "fixed")?
        .without("stubs")
        .no_effects();
    let experiment = (experiment.set("consumer.env", env).alone()).hits(lost_ack(), 2);

    let run = host
        .run(&experiment.clone().args("keyless --charge"))
        .await?;
    duplicated(&run)?;
    has(run.message(), &["api.psp.test"])?;
    let run = host.run(&experiment).await?;
    run.verified()?;
    let entry = "stubs: [{name: api-psp-test, aliases: [api.psp.test], tls: true";
    has(&run.said(), &[entry])?;
    let is_used =
        |allowance| (run.status.warnings.iter()).any(|one| one.allowance == Some(allowance));
    ensure!(
        is_used(Deduplicated) && is_used(Background) == exports_traces,
        "{}",
        run.said()
    );
    Ok(())
}

/// A consumer that dials the neighbours from each language as it starts, and the addresses that
/// its run must name.
fn neighbourly(local: &Local) -> (Experiment, Vec<String>) {
    let socket = local.folder().join("neighbour.sock").display().to_string();
    let (mut script, mut named) = (
        String::new(),
        vec![socket.clone(), format!("{NEIGHBOUR}:3128")],
    );
    for (number, language) in (1..).zip(LANGUAGES) {
        let web = [
            format!("localhost:808{number}"),
            format!("{language}.shop.test"),
        ];
        let other = [
            format!("{NEIGHBOUR}:808{number}"),
            format!("{language}-broker:4222"),
        ];
        script += &format!(
            "dial-{language} http://{} https://{} | grep -c ^done | grep 2
            dial-{language} tcp://{} tcp://{} tcp://$DOTENV_DATABASE unix://{socket} udp://{NEIGHBOUR}:9999\n",
            web[0], web[1], other[0], other[1]
        );
        named.extend(web.into_iter().chain(other));
    }
    named.extend([format!("{NEIGHBOUR}:5432"), format!("{NEIGHBOUR}:9999")]);
    let script = format!(
        "set -e
        set -a; . /etc/shop/.env; set +a
        {script}
        export https_proxy=http://{NEIGHBOUR}:3128
        dial-python https://proxied.test | grep ^done
        dial-go https://proxied.test | grep ^done"
    );
    named.push("proxied.test".into());
    let dotenv =
        json!({"path": "/etc/shop/.env", "content": format!("DOTENV_DATABASE={NEIGHBOUR}:5432\n")});
    let experiment = small(SOUND)
        .set("consumer.image", DIALERS)
        .push("consumer.files", dotenv);
    (experiment.set("consumer.command", scripted(&script)), named)
}

/// Checks that no neighbour is reached, and that the result names each. `how` is for `neighbours.py`.
pub async fn spares_its_neighbours(local: &Local, how: &str) -> Result<()> {
    let (experiment, named) = neighbourly(local);
    let proxy = format!("http://{NEIGHBOUR}:3128");
    let invocation = local.invoke(&experiment).beside_neighbours(how);
    let ended = invocation.variable("http_proxy", &proxy).ended().await?;
    let reached = local.read("reached")?;
    ensure!(reached.is_empty(), "it has reached {reached}");
    let run = ended.run()?;
    run.verified()?;
    let is_weaker = ended.progress().contains("allows no user namespaces");
    ensure!(is_weaker == how.contains("--forbid"));
    has(
        &run.said(),
        &Vec::from_iter(named.iter().map(String::as_str)),
    )
}
