//! A whole sandbox in memory, for tests of the scenario logic on paused time.
//!
//! The relay, the interpreter and the judge are the real ones. The broker, the database and the
//! consumers are small programs that speak in lines.

mod children;
mod consumer;
mod dialect;
mod found;
mod host;
mod log;
mod patience;
mod peers;
mod pending;
mod program;
mod search;
mod servers;
mod shards;
mod stories;
mod subscriptions;
mod tests;

use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use collider_api::{ExperimentSpec, FaultKind, RunStatus, ScenarioStatus, Verdict};
use collider_history::{Event, History};
use collider_sandbox::Logins;
use futures::future::join_all;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout};

use crate::database::Database;
use crate::parts::{Parts, measures};
use crate::{Assignment, Finished, Line, Run, Shard};
use consumer::Script;
use host::ScriptedHost;
use servers::Servers;

/// A finished run, and all that its host was asked to do.
struct Outcome {
    status: RunStatus,
    history: History,
    calls: Vec<String>,
    /// On the paused clock.
    took: Duration,
}

/// Plays an experiment whose spec has these fields beyond the usual. Those name the kinds of the sweep,
/// unless there is a `search`; `"faults": []` makes it a default run.
async fn play(script: Script, fields: Value) -> Outcome {
    play_with(script, fields, |run| run).await
}

/// The same with a run that has been `adjusted`. The calls are those of the first shard.
async fn play_with(script: Script, fields: Value, adjusted: impl FnOnce(Run) -> Run) -> Outcome {
    let mut spec = json!({
        "broker": {"kind": "RabbitMQ"},
        "consumer": {"image": "scripted"},
        "message": {"destination": "payments", "body": "$(UUID)"},
        "effects": [{"name": "payments", "query": "$(UUID)"}],
    });
    if fields.get("search").is_none() {
        let has_rival = fields["consumer"]["replicas"] != 1;
        let kinds = FaultKind::SWEEP
            .into_iter()
            .filter(|kind| has_rival || *kind != FaultKind::Overlap);
        spec["faults"] = kinds.map(|kind| json!({"kind": kind})).collect();
    }
    (spec.as_object_mut().unwrap()).extend(fields.as_object().unwrap().clone());
    spec.as_object_mut()
        .unwrap()
        .retain(|_, value| !value.is_null());
    let spec: ExperimentSpec = serde_json::from_value(spec).unwrap();
    let assignment = Assignment {
        authority: crate::Authority::new(&spec).unwrap(),
        logins: Logins::of(&spec, |part| format!("the-secret-of-the-{part}")),
        spec,
        secrets: Vec::new(),
        init_sql: Vec::new(),
    };
    let sandbox = || {
        let servers = Arc::new(Servers::new(script.database_logs));
        let database: Arc<dyn Database> = servers.clone();
        let parts = Parts {
            broker: servers.clone(),
            measures: measures(&assignment.spec, &database),
            database,
        };
        (servers, parts)
    };
    let (servers, parts) = sandbox();
    let mut run = adjusted(Run::with_parts(assignment.clone(), parts));
    let asked = run
        .take_lines()
        .into_iter()
        .map(|line| (line, (Duration::ZERO, script.clone())));
    let spares = run
        .spare_lines(script.spares.len())
        .into_iter()
        .zip(script.spares.clone());
    let others = join_all(asked.chain(spares).map(async |(line, (delay, script))| {
        sleep(delay).await;
        let (near, far) = tokio::io::duplex(1 << 16);
        line.offer(near);
        let (servers, parts) = sandbox();
        let shard = Shard::with_parts(assignment.clone(), parts);
        let script = Script {
            handled: Arc::default(),
            ..script
        };
        let lifetime = script.shard_lifetime.unwrap_or(Duration::MAX);
        let mut host = ScriptedHost::new(script, shard.relay(), servers);
        let _ = timeout(lifetime, shard.play(Line::over(far), &mut host, pending())).await;
    }));
    let mut host = ScriptedHost::new(script.clone(), run.relay(), servers);
    let began = Instant::now();
    let (Finished { status, history }, _) = tokio::join!(run.play(&mut host, pending()), others);
    Outcome {
        status,
        history,
        calls: host.calls,
        took: began.elapsed(),
    }
}

impl Outcome {
    #[track_caller]
    fn assert(&self, verdict: Verdict, reason: &str) {
        let found = (self.status.verdict, self.status.reason.as_deref());
        assert_eq!(found, (Some(verdict), Some(reason)), "{:#?}", self.status);
    }

    fn message(&self) -> &str {
        self.status.message.as_deref().unwrap()
    }

    #[track_caller]
    fn only(&self) -> &ScenarioStatus {
        assert_eq!(self.status.scenarios.len(), 1, "{:#?}", self.status);
        &self.status.scenarios[0]
    }

    fn violations(&self) -> Vec<&str> {
        let all = self.status.scenarios.iter();
        let violated = all.filter(|scenario| scenario.verdict == Verdict::Violated);
        violated.map(|scenario| scenario.name.as_str()).collect()
    }

    fn count(&self, wanted: impl Fn(&Event) -> bool) -> usize {
        self.history.events().filter(|event| wanted(event)).count()
    }

    /// The calls after learning that start with one of these words, without their process.
    fn calls_of(&self, verbs: &[&str]) -> Vec<&str> {
        // Learning starts both replicas twice.
        let starts = self
            .calls
            .iter()
            .enumerate()
            .filter(|(_, call)| call.starts_with("start"));
        let learning = starts.map(|(at, _)| at + 1).nth(3).unwrap_or_default();
        let calls = self.calls[learning..]
            .iter()
            .map(|call| call.split(" #").next().unwrap());
        calls
            .filter(|call| verbs.iter().any(|verb| call.starts_with(verb)))
            .collect()
    }
}
