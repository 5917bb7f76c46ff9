//! Writes the run's progress, history and verdict to the API server.

use std::time::Duration;

use anyhow::{Context, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use collider_judge::{History, judge};
use collider_resources::sandbox::{Brief, HISTORY_KEY, history_name};
use collider_resources::{CollisionRun, RunPhase, RunStatus, Verdict};
use k8s_openapi::api::core::v1::ConfigMap;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::api::{Patch, PatchParams};
use kube::{Api, Client};
use serde_json::json;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::persist;

const MAX_MESSAGE: usize = 1500;
const MAX_LOG_LINE: usize = 300;
/// The least time between two writes of progress. A write costs the API server more than a
/// scenario costs the sandbox.
const PACE: Duration = Duration::from_millis(500);

pub struct Report {
    status: watch::Sender<RunStatus>,
    writer: JoinHandle<()>,
    destination: Destination,
}

#[derive(Clone)]
struct Destination {
    client: Client,
    namespace: String,
    run: String,
    passwords: Vec<String>,
}

impl Report {
    pub fn new(client: Client, brief: &Brief) -> Self {
        let destination = Destination {
            client,
            namespace: brief.namespace.clone(),
            run: brief.run.clone(),
            passwords: passwords(brief),
        };
        let first = RunStatus {
            phase: RunPhase::Provisioning,
            ..RunStatus::default()
        };
        let (status, mut changes) = watch::channel(first);
        let target = destination.clone();
        // Scenarios never wait for the API server; of several changes only the last is written.
        let writer = tokio::spawn(async move {
            let mut lookout = changes.clone();
            while changes.changed().await.is_ok() {
                let status = changes.borrow_and_update().clone();
                let written = urgent(&status);
                if let Err(error) = target.write_status(status).await {
                    tracing::warn!(%error, "cannot report progress");
                }
                let _ = timeout(PACE, lookout.wait_for(|now| urgent(now) != written)).await;
            }
        });
        Self {
            status,
            writer,
            destination,
        }
    }

    pub fn update(&self, change: impl FnOnce(&mut RunStatus)) {
        self.status.send_modify(change);
    }

    /// Judges the history, and stores both. The verdict goes last, as it ends the sandbox.
    pub async fn finish(self, history: &History) -> Result<()> {
        self.writer.abort();
        let _ = self.writer.await;
        let judgement = judge(history);
        tracing::info!(verdict = %judgement.verdict, reason = judgement.reason, "the run is over");
        let worst = judgement
            .worst
            .and_then(|index| judgement.scenarios.get(index));
        let counted = worst.filter(|scenario| scenario.outcome.is_some());
        let status = RunStatus {
            phase: RunPhase::Finished,
            verdict: Some(judgement.verdict),
            predicted: counted.map(|scenario| {
                scenario
                    .predicted
                    .iter()
                    .map(u32::to_string)
                    .collect::<Vec<_>>()
                    .join(",")
            }),
            observed: counted.map(|scenario| scenario.observed),
            reason: Some(judgement.reason),
            message: Some(judgement.message),
            scenarios: judgement.scenarios,
            finish_time: Some(Time(jiff::Timestamp::now())),
            ..self.status.borrow().clone()
        };
        if let Err(error) = self.destination.write_history(history).await {
            tracing::error!(%error, "cannot store the history");
        }
        self.destination
            .write_status(status)
            .await
            .context("cannot store the verdict")
    }
}

/// What is written without waiting: a violation must be stored before the runner can die.
fn urgent(status: &RunStatus) -> (RunPhase, bool) {
    let mut verdicts = status.scenarios.iter().map(|scenario| scenario.verdict);
    (status.phase, verdicts.any(|v| v == Verdict::Violated))
}

impl Destination {
    async fn write_history(&self, history: &History) -> Result<()> {
        let mut history = history.clone();
        for entry in &mut history.entries {
            if let collider_judge::Event::Aborted(doubt) = &mut entry.event {
                doubt.message = presentable(&doubt.message, &self.passwords, MAX_MESSAGE);
            }
        }
        let api: Api<ConfigMap> = Api::namespaced(self.client.clone(), &self.namespace);
        let patch = json!({"binaryData": {HISTORY_KEY: STANDARD.encode(history.encode()?)}});
        let (name, params, patch) = (
            history_name(&self.run),
            PatchParams::default(),
            Patch::Merge(patch),
        );
        persist(|| api.patch_metadata(&name, &params, &patch)).await?;
        Ok(())
    }

    async fn write_status(&self, mut status: RunStatus) -> Result<()> {
        let messages = status
            .scenarios
            .iter_mut()
            .filter_map(|s| s.message.as_mut());
        for message in messages.chain(&mut status.message) {
            *message = presentable(message, &self.passwords, MAX_MESSAGE);
        }
        for line in &mut status.logs {
            *line = presentable(line, &self.passwords, MAX_LOG_LINE);
        }
        let api: Api<CollisionRun> = Api::namespaced(self.client.clone(), &self.namespace);
        let (params, patch) = (
            PatchParams::default(),
            Patch::Merge(json!({"status": status})),
        );
        persist(|| api.patch_status(&self.run, &params, &patch)).await?;
        Ok(())
    }
}

pub fn passwords(brief: &Brief) -> Vec<String> {
    vec![
        brief.broker_login.password.clone(),
        brief.database_login.password.clone(),
    ]
}

/// The end of a log, as a clause to append. It quotes several lines, because the container runtime
/// keeps no order between standard output and standard error, so the error need not be the last.
pub fn quote_end(lines: &[String], passwords: &[String]) -> String {
    let end: Vec<_> = lines[lines.len().saturating_sub(3)..]
        .iter()
        .map(|line| presentable(line, passwords, MAX_LOG_LINE))
        .collect();
    match end.is_empty() {
        true => String::new(),
        false => format!(": {}", end.join(" | ")),
    }
}

/// The text without the sandbox's passwords, and cut to a length. A short password may be an
/// ordinary word as well, such as `postgres`, so it is hidden only where it reads as a password.
fn presentable(text: &str, passwords: &[String], limit: usize) -> String {
    let mut text = text.to_owned();
    for password in passwords.iter().filter(|password| !password.is_empty()) {
        let settings: &[(&str, &str)] = match password.len() {
            12.. => &[("", "")],
            _ => &[
                (":", "@"),
                ("=", ""),
                ("'", "'"),
                ("assword: ", ""),
                ("assword\":\"", ""),
            ],
        };
        for (before, after) in settings {
            text = text.replace(
                &format!("{before}{password}{after}"),
                &format!("{before}***{after}"),
            );
        }
    }
    if let Some((end, _)) = text.char_indices().nth(limit) {
        text.replace_range(end.., " [cut]");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quoted_line_is_not_cut_through_a_password() {
        let (filler, password) = ("x".repeat(MAX_LOG_LINE - 8), "kR8fq2LmZx71Tt");
        let lines = ["a", "b", "c", &format!("{filler}{password}")].map(str::to_owned);
        let quoted = quote_end(&lines, &[password.to_owned()]);
        assert_eq!(quoted, format!(": b | c | {filler}***"));
        assert_eq!(quote_end(&[], &[]), "");
    }

    #[test]
    fn passwords_are_hidden_and_long_text_is_cut() {
        let passwords = ["postgres".to_owned(), "kR8fq2LmZx71Tt".to_owned()];
        let shown = |text, limit| presentable(text, &passwords, limit);
        assert_eq!(
            shown("postgres://app:postgres@db", 99),
            "postgres://app:***@db"
        );
        assert_eq!(shown("login kR8fq2LmZx71Tt failed", 99), "login *** failed");
        assert_eq!(shown("éééé", 2), "éé [cut]");
    }
}
