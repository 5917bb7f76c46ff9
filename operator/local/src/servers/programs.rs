//! Servers as programs of this machine. Each keeps all its files in the run's folder, reads none of
//! the machine's settings, and listens only on loopback.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use collider_api::{BrokerKind, Companion, DatabaseKind};
use collider_engine::Link;
use collider_sandbox::servers::{Settings, elasticmq, kafka, nats, postgres, rabbitmq, redis};

use super::search::Found;
use super::server::Server;
use super::site::Site;
use crate::plan::Plan;
use crate::process::{Program, Shared, Stop};

/// PostgreSQL refuses to run as root. It becomes `nobody`, and keeps the one right that lets it
/// reach programs and folders below root's home.
const AS_NOBODY: [&str; 7] = [
    "setpriv",
    "--reuid=65534",
    "--regid=65534",
    "--clear-groups",
    "--securebits=+no_setuid_fixup",
    "--inh-caps=+dac_override",
    "--ambient-caps=+dac_override",
];

pub fn broker(plan: &Plan, found: &Found, shared: &Arc<Shared>) -> Result<Server> {
    let mut site = Site::new("broker", shared)?;
    let port = site.port.address();
    let broker = &plan.spec().broker;
    let mut control = None;
    let stages = match broker.kind {
        BrokerKind::RabbitMq => vec![rabbitmq_server(plan, found, &mut site)?],
        BrokerKind::Nats => {
            let (host, port) = (format!("\"{}\"", port.ip()), port.port().to_string());
            let config = nats::config(broker, &[("host", &host), ("port", &port)]);
            let mut server = site.program(&found.server, ["-js", "-sd", "data", "-c"]);
            server.words.push(site.write("nats.conf", &config)?.into());
            vec![server]
        }
        BrokerKind::Http => Vec::new(),
        BrokerKind::Redis => {
            let (host, port) = (port.ip().to_string(), port.port().to_string());
            let place = [("bind", &host[..]), ("port", &port)];
            let config = redis::config(broker, &plan.assignment.logins.broker, &place);
            vec![site.program(&found.server, [site.write("redis.conf", &config)?])]
        }
        BrokerKind::Sqs => {
            let config = elasticmq::config(broker, &port.ip().to_string(), port.port());
            site.write("elasticmq.conf", &config)?;
            // Every JVM reads this, whatever script starts it.
            let options = ("JAVA_TOOL_OPTIONS", "-Dconfig.file=elasticmq.conf");
            vec![site.program(&found.server, [""; 0]).with([options])]
        }
        BrokerKind::Kafka => {
            let own = site.another_port()?;
            control = Some(own);
            let place = kafka::Place {
                consumer: (port.to_string(), port.to_string()),
                engine: (own.to_string(), own.to_string()),
                controller: site.another_port()?.to_string(),
                data: "data".into(),
            };
            let settings = kafka::settings(broker, &plan.assignment.logins.broker, &place);
            kafka_programs(&settings, found, &site)?
        }
    };
    Ok(Server {
        control,
        ..site.serve(Link::Broker, stages)
    })
}

pub fn database(plan: &Plan, found: &Found, shared: &Arc<Shared>) -> Result<Server> {
    let site = Site::new("database", shared)?;
    let stages = match plan.spec().database.kind {
        DatabaseKind::PostgreSql => postgres_programs(plan, found, &site)?,
        DatabaseKind::MySql => super::mysql::programs(plan, found, &site)?,
    };
    Ok(site.serve(Link::Database, stages))
}

/// `args` are the companion's, expanded.
pub fn redis(
    companion: &Companion,
    args: &[String],
    found: &Found,
    shared: &Arc<Shared>,
) -> Result<Server> {
    let site = Site::new(&format!("companion-{}", companion.name), shared)?;
    let address = site.port.address();
    let (ip, port) = (address.ip().to_string(), address.port().to_string());
    let own = ["--bind", &ip, "--port", &port, "--dir", "."].map(String::from);
    // The image takes the program's name before the options, or none.
    let options = args.iter().skip_while(|word| word.ends_with("-server"));
    let server = site.program(&found.server, options.chain(&own));
    let link = Link::Companion {
        name: companion.name.clone(),
        port: companion.ports.first().copied().unwrap_or_default(),
    };
    Ok(Server {
        part: format!("the companion {}", companion.name),
        ..site.serve(link, vec![server])
    })
}

fn postgres_programs(plan: &Plan, found: &Found, site: &Site) -> Result<Vec<Program>> {
    let logins = &plan.assignment.logins;
    site.write("password", &logins.database.password)?;
    let user = format!("--username={}", logins.database.user);
    let options = [
        "--pwfile=password",
        "--auth=scram-sha-256",
        "--encoding=UTF8",
        "--locale=C",
    ];
    let mut stages =
        vec![site.program(&found.setup, [&["--no-sync", &user][..], &options].concat())];
    if logins.database_name != "postgres" {
        let single = ["--single", "-F", "-j", "-c", "exit_on_error=on", "postgres"];
        let mut create = site.program(&found.server, single);
        let name = logins.database_name.replace('"', "\"\"");
        create.input = site.write("create.sql", &format!("create database \"{name}\""))?;
        stages.push(create);
    }
    let address = site.port.address();
    let place = [
        format!("--listen-addresses={}", address.ip()),
        format!("--port={}", address.port()),
        "--unix-socket-directories=".into(),
    ];
    stages.push(site.program(&found.server, postgres::options().chain(place)));

    let is_root = rustix::process::geteuid().is_root();
    let stages = stages.into_iter().map(|mut program| {
        // Killed outright, it would leave its shared memory behind.
        program.stop = Stop::Quit;
        if is_root {
            program.words.splice(..0, AS_NOBODY.map(OsString::from));
        }
        program
            .with([("PGDATA", site.folder.join("data"))])
            .with([("LC_ALL", "C"), ("TZ", "UTC")])
    });
    Ok(stages.collect())
}

fn rabbitmq_server(plan: &Plan, found: &Found, site: &mut Site) -> Result<Program> {
    let listen = site.port.address().to_string();
    let own = [
        ("listeners.tcp.1", listen.as_str()),
        ("log.console", "true"),
        ("log.file", "false"),
    ];
    let config = rabbitmq::config(&plan.spec().broker, &own);
    let (distribution, epmd) = (site.another_port()?, site.another_port()?);
    let flags = rabbitmq::erlang_flags();
    let flags = format!("{flags} -kernel inet_dist_use_interface {{127,0,0,1}}");
    let config = site.write("rabbitmq.conf", &config)?;
    let advanced = site.write("advanced.config", "[].\n")?;
    let plugins = site.write("enabled_plugins", "[].\n")?;
    // Erlang would else ask the machine's name server for the names of its interfaces.
    let lookups = site.write(
        "inetrc",
        "{lookup, [file]}.\n{host, {127,0,0,1}, [\"localhost\"]}.\n",
    )?;
    let paths = [
        ("HOME", site.folder.clone()),
        ("ERL_INETRC", lookups),
        ("RABBITMQ_CONFIG_FILE", config),
        ("RABBITMQ_ADVANCED_CONFIG_FILE", advanced),
        ("RABBITMQ_CONF_ENV_FILE", site.folder.join("none")),
        ("RABBITMQ_ENABLED_PLUGINS_FILE", plugins),
        ("RABBITMQ_MNESIA_BASE", site.folder.join("data")),
        ("RABBITMQ_LOG_BASE", site.folder.join("logs")),
    ];
    let network = [
        ("RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS", flags),
        ("RABBITMQ_DIST_PORT", distribution.port().to_string()),
        // Its own port mapper, so that runs do not see each other and none outlives its run.
        ("ERL_EPMD_PORT", epmd.port().to_string()),
        ("ERL_EPMD_ADDRESS", epmd.ip().to_string()),
    ];
    // Its script looks for Erlang on PATH, and a package may have put that beside it.
    let usual = std::env::var_os("PATH").unwrap_or_default();
    let beside = found.server.parent().map(PathBuf::from);
    let search = std::env::join_paths(beside.into_iter().chain(std::env::split_paths(&usual)))?;
    let server = site
        .program(&found.server, [""; 0])
        .with([("PATH", search)]);
    let server = server.with(rabbitmq::variables(&plan.assignment.logins.broker));
    Ok(server.with(paths).with(network))
}

fn kafka_programs(settings: &Settings, found: &Found, site: &Site) -> Result<Vec<Program>> {
    const CONFIG: &str = "server.properties";
    let lines = settings
        .iter()
        .map(|(key, value)| format!("{key}={value}\n"));
    site.write(CONFIG, &lines.collect::<String>())?;
    let id = URL_SAFE_NO_PAD.encode("collider sandbox");
    let id = format!("--cluster-id={id}");
    let stages = [
        site.program(&found.setup, ["format", &id, "--config", CONFIG]),
        site.program(&found.server, [CONFIG]),
    ];
    // The scripts would else open a JMX port to the whole network.
    let jmx = [("KAFKA_JMX_OPTS", "-Dcollider.jmx=off")];
    let logs = site.folder.join("logs");
    let set_up = |program: Program| {
        let program = program.with(kafka::JAVA_OPTIONS).with(jmx);
        program.with([("LOG_DIR", &logs)])
    };
    Ok(stages.map(set_up).into())
}
