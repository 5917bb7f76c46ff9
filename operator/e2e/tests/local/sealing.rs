//! Nothing gets out of a run, and built-in addresses work. Each test is in a network namespace that
//! has only loopback, beside mock neighbours.

use anyhow::{Result, ensure};
use collider_api::BrokerKind::{self, Nats, RabbitMq};
use collider_e2e::catalogue::*;
use collider_e2e::{Experiment, Host, Local, Run, has};
use serde_json::json;

/// The same, for checks that take any host.
struct Beside<'a>(&'a Local, &'a str);

impl Host for Beside<'_> {
    async fn run_within(&self, experiment: &Experiment, _: std::time::Duration) -> Result<Run> {
        let run = self
            .0
            .invoke(experiment)
            .beside_neighbours(self.1)
            .run()
            .await?;
        let reached = self.0.read("reached")?;
        ensure!(reached.is_empty(), "it has reached {reached}");
        Ok(run)
    }
}

async fn unsealed(local: &Local) -> Result<()> {
    let script = "dial-go http://localhost:8080 udp://10.9.9.9:9999 unix://neighbour.sock";
    let experiment = small(SOUND).set("consumer.command", scripted(script));
    let invocation = local.invoke(&experiment).beside_neighbours("");
    let run = invocation.flags("--unsealed").run().await?;
    has(&local.read("reached")?, &["8080", "9999", "neighbour.sock"])?;
    has(
        run.message(),
        &["Not covered", "outside the run, which was not sealed"],
    )
}

/// The neighbours have all of these ports too.
async fn built_in(local: &Local, broker: BrokerKind, how: &str) -> Result<()> {
    let health = "import os, socket, sys
server = socket.create_server(('', 8080))
socket.create_connection(('localhost', 8080)).send(b'!')
assert server.accept()[0].recv(1) == b'!'
socket.create_connection(socket.create_connection(('localhost', 5432)).getpeername())
server.set_inheritable(True)
os.execvp('reference-consumer', sys.argv[1:])";
    let url = match broker {
        RabbitMq => "amqp://guest:guest@rabbitmq:5672/%2F",
        _ => "nats://localhost:4222",
    };
    let database = "postgresql://collider:secret@localhost:5432/collider";
    let words = [
        "python3",
        "-c",
        health,
        "shop",
        FAULTY,
        "--broker-url",
        url,
        "--database-url",
        database,
    ];
    let mut experiment = Experiment::reference(broker, "")
        .set("consumer.command", json!(words))
        .set("consumer.replicas", 2)
        .set("database.password", "secret")
        .set("parallelism", 2)
        .hits(lost_ack(), 4);
    if broker == RabbitMq {
        experiment = experiment.set("broker.aliases", json!(["rabbitmq"]));
        experiment = experiment
            .set("broker.user", "guest")
            .set("broker.password", "guest");
    }
    let run = Beside(local, how).run(&experiment).await?;
    duplicated(&run)?;
    ensure!(run.violations().count() == 4);
    run.unwarned()
}

async fn charges(local: &Local, how: &str, exports_traces: bool) -> Result<()> {
    judges_unlisted_charges(&Beside(local, how), exports_traces).await
}

/// It would pass, as it takes the refusal for an empty cache.
async fn needs_what_is_refused(local: &Local) -> Result<()> {
    let experiment = Case::named("optional-cache")?
        .experiment()?
        .hits(lost_ack(), 1);
    let host = Beside(local, "");
    let run = host.run(&experiment).await?;
    run.inconclusive("UnlistedAddress", r#"`ignore: ["cache.internal:6379"]`"#)?;
    let listed = experiment.set("ignore", json!(["cache.internal:6379"]));
    host.run(&listed).await?.verified()
}

async fn mails(local: &Local) -> Result<()> {
    let script = r#"set -e
python3 -c '
import smtplib, ssl
late = smtplib.SMTP("smtp.mail.test", 587)
late.starttls(context=ssl.create_default_context())
for server in late, smtplib.SMTP_SSL("smtp.mail.test", context=ssl.create_default_context()):
    server.sendmail("a@shop.test", "b@shop.test", "Hi")
'
curl --fail https://curl.test
env -i curl --fail https://curl.test"#;
    let experiment = small(SOUND).set("consumer.command", scripted(script));
    let experiment = experiment.set("stubs", json!([{"name": "unused"}]));
    let run = Beside(local, "").run(&experiment).await?;
    run.verified()?;
    has(
        &run.said(),
        &["smtp.mail.test:587", "smtp.mail.test:465", "curl.test"],
    )?;
    has(run.message(), &["the stub unused (no message called it)"])
}

async fn secrets(local: &Local) -> Result<()> {
    let script =
        format!("echo $PSP_TOKEN $1; test -z $AWS_PROFILE && exec reference-consumer {FAULTY}");
    let invocation = (local
        .invoke(&small(FAULTY))
        .flags("--junit junit.xml --html page.html"))
    .command(&["sh", "-c", &script, "sh", "--token=tangerine"])
    .variable("AWS_PROFILE", "production")
    .variable("PSP_TOKEN", "clementine");
    let ended = invocation.ended().await?;
    let run = ended.run()?;
    duplicated(&run)?;
    has(&run.status.logs.join("\n"), &["*** --token=***"])?;
    let saved = std::fs::read_to_string(ended.saved())?;
    for text in [
        saved,
        local.read("junit.xml")?,
        local.read("page.html")?,
        ended.progress(),
    ] {
        ensure!(!text.contains("tangerine") && !text.contains("clementine"));
    }
    Ok(())
}

cases! {
    root_spares_its_neighbours => spares_its_neighbours("");
    a_user_spares_its_neighbours => spares_its_neighbours("--user");
    so_does_a_user_with_no_namespaces => spares_its_neighbours("--user --forbid namespaces");
    so_does_root_in_a_container => spares_its_neighbours("--forbid container");
    an_unsealed_run_reaches_them_and_says_so => unsealed();
    built_in_addresses_work_in_two_shards => built_in(RabbitMq, "--user");
    they_work_with_no_namespaces_too => built_in(Nats, "--forbid container");
    an_unlisted_host_is_judged => charges("", false);
    it_is_judged_beside_traces_and_with_no_namespaces => charges("--user --forbid namespaces", true);
    a_refusal_while_handling_is_no_pass => needs_what_is_refused();
    mail_and_curl_trust_the_run => mails();
    the_shells_secrets_stay_out_of_reports => secrets();
}
