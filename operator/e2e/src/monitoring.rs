//! Prometheus and Alertmanager, run on the node with the chart's rules, and a webhook receiver.

use std::fs;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use http_body_util::BodyExt;
use hyper::{Request, Response, body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::process::{Child, Command};
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::{OPERATOR_NAMESPACE, command, node::Scratch, repository, until};

const LIMIT: Duration = Duration::from_secs(60);

/// The three servers, which end when this is dropped.
pub struct Monitoring {
    prometheus: SocketAddr,
    received: watch::Receiver<Vec<Value>>,
    _receiver: JoinSet<()>,
    _servers: [Child; 2],
    _folder: Scratch,
}

impl Monitoring {
    /// Starts them, and waits until the operator's Service has been scraped.
    pub async fn start() -> Result<Self> {
        let folder = Scratch::new("monitoring")?;
        let webhook = TcpListener::bind("127.0.0.1:0").await?;
        let (prometheus, alertmanager) = free_addresses()?;
        let service = format!(
            "kubectl -n {OPERATOR_NAMESPACE} get service collider -o jsonpath={{.spec.clusterIP}}"
        );
        let operator = format!("{}:8080", command(&service, "").await?);

        let routing = json!({
            "route": {
                "receiver": "test",
                "group_by": ["..."],
                "group_wait": "0s",
                "group_interval": "1s",
            },
            "receivers": [{"name": "test", "webhook_configs": [{
                "url": format!("http://{}/", webhook.local_addr()?),
                "send_resolved": true,
            }]}],
        });
        let scraping = json!({
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [repository().join("charts/collider/files/alerts.yaml")],
            "alerting": {"alertmanagers": [{"static_configs": [{"targets": [alertmanager]}]}]},
            // As the ServiceMonitor has it: the target's namespace yields to the experiment's.
            "scrape_configs": [{
                "job_name": "collider",
                "honor_labels": true,
                "static_configs": [{
                    "targets": [operator],
                    "labels": {"namespace": OPERATOR_NAMESPACE},
                }],
            }],
        });
        let serve = |mut command: Command, name, address, config: Value, options: [&str; 2]| {
            fs::write(folder.path().join(name), config.to_string())?;
            command
                .arg(format!("--config.file={name}"))
                .arg(format!("--web.listen-address={address}"))
                .arg("--log.level=error")
                .args(options)
                .current_dir(folder.path())
                .kill_on_drop(true)
                .spawn()
                .context("cannot start the monitoring: run `make setup`")
        };
        let scraper = Command::new("prometheus");
        let alone = ["--storage.path=alerts", "--cluster.listen-address="];
        let eager = ["--storage.tsdb.path=data", "--rules.alert.resend-delay=1s"];
        let (sender, received) = watch::channel(Vec::new());
        let monitoring = Self {
            prometheus,
            received,
            _receiver: JoinSet::from_iter([receive(webhook, sender)]),
            _servers: [
                serve(router(), "routing.yaml", alertmanager, routing, alone)?,
                serve(scraper, "scraping.yaml", prometheus, scraping, eager)?,
            ],
            _folder: folder,
        };
        monitoring.value("up == 1").await?;
        Ok(monitoring)
    }

    /// Waits until a query returns data, and returns its first value.
    pub async fn value(&self, query: &str) -> Result<f64> {
        let url = format!("http://{}", self.prometheus);
        until(LIMIT, async || {
            let output = Command::new("promtool")
                .args(["query", "instant", "--format=json", &url, query])
                .output()
                .await?;
            let complaint = String::from_utf8_lossy(&output.stderr);
            ensure!(output.status.success(), "`{query}` failed: {complaint}");
            let samples: Value = serde_json::from_slice(&output.stdout)?;
            let value = samples[0]["value"][1].as_str();
            (value.and_then(|value| value.parse().ok()))
                .filter(|value: &f64| value.is_finite())
                .with_context(|| format!("`{query}` returns no data"))
        })
        .await
    }

    /// What the webhook has been told of one alert in one namespace, in order.
    pub fn notifications(&self, alert: &str, namespace: &str) -> Vec<Value> {
        let mut all = self.received.borrow().clone();
        all.retain(|one| {
            one["labels"]["alertname"] == alert && one["labels"]["namespace"] == namespace
        });
        all
    }
}

/// Debian's Alertmanager reads its templates from /usr/share, and is only unpacked, not installed.
fn router() -> Command {
    let script = r#"program=$(realpath "$(command -v alertmanager)") &&
        mount --bind "${program%/*}/../share" /usr/share && exec "$program" "$@""#;
    let mut command = Command::new("unshare");
    command.args(["--mount", "sh", "-c", script, "alertmanager"]);
    command
}

fn free_addresses() -> Result<(SocketAddr, SocketAddr)> {
    let bind = || std::net::TcpListener::bind("127.0.0.1:0");
    let (first, second) = (bind()?, bind()?);
    Ok((first.local_addr()?, second.local_addr()?))
}

async fn receive(listener: TcpListener, alerts: watch::Sender<Vec<Value>>) {
    let alerts = Arc::new(alerts);
    while let Ok((stream, _)) = listener.accept().await {
        let alerts = Arc::clone(&alerts);
        let service = service_fn(move |request| record(request, Arc::clone(&alerts)));
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

async fn record(
    request: Request<Incoming>,
    alerts: Arc<watch::Sender<Vec<Value>>>,
) -> Result<Response<String>> {
    let body = request.into_body().collect().await?.to_bytes();
    let mut notification: Value = serde_json::from_slice(&body)?;
    let news: Vec<Value> = serde_json::from_value(notification["alerts"].take())?;
    alerts.send_modify(|all| all.extend(news));
    Ok(Response::default())
}
