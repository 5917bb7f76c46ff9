//! What the operator writes: an experiment's status, and its runs.

use collider_resources::schema::{number, optional_number};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};

use crate::bridge::{names, records};
use crate::spec::{ExperimentSpec, FaultKind};

names! {
    /// What a run or a scenario showed. They are ordered from best to worst.
    Verdict { Verified, Inconclusive, Violated }
    /// What became of a message.
    Outcome { ExactlyOnce, Duplicated, Lost, Partial, Stuck, DeadLettered }
    /// How far a run has come.
    #[derive(Default)]
    RunPhase { #[default] Pending, Provisioning, Running, Finished }
    /// Why a run was started.
    #[derive(Default)]
    Trigger { #[default] Created, Changed, Requested, Scheduled, Retry }
}

records! {
    /// What the runs have shown.
    #[derive(Default)]
    ExperimentStatus {
        verdict?: Option<Verdict>, reason?: Option<String>, message?: Option<String>,
        predicted?: Option<String>,
        #[serde(serialize_with = "optional_number")] observed?: Option<f64>,
        image?: Option<String>, image_id?: Option<String>, verdict_run?: Option<String>,
        last_run?: Option<String>, active_run?: Option<String>,
        last_handled_run_request?: Option<String>,
        #[serde(default)] regressed: bool,
        last_verified?: Option<LastVerified>, last_conclusive_time?: Option<Time>,
        next_run_time?: Option<Time>, faults?: Vec<FaultSummary>, ledger?: Ledger,
        observed_generation?: Option<i64>, conditions?: Vec<Condition>,
    }
    /// A run that made the experiment `Verified`.
    LastVerified { run: String, image: String, time: Time, claim?: String, }
    /// The worst scenario of one kind of fault.
    FaultSummary {
        fault: FaultKind, predicted?: Vec<u32>, #[serde(serialize_with = "number")] observed: f64,
    }
    /// What the operator remembers between runs, so that old runs can be deleted.
    #[derive(Default)]
    Ledger {
        started?: u64, started_fingerprint?: String, started_time?: Option<Time>, folded?: u64,
        verdict_fingerprint?: String, failed_starts?: u32, retry_time?: Option<Time>,
    }
    /// What one run tests. It cannot be changed.
    #[derive(Default)]
    RunSpec {
        experiment: String, number: u64, trigger: Trigger, request?: Option<String>,
        fingerprint: String, template: ExperimentSpec,
    }
    /// What a run has shown so far.
    #[derive(Default)]
    RunStatus {
        #[serde(default)] phase: RunPhase,
        verdict?: Option<Verdict>, reason?: Option<String>, message?: Option<String>,
        scenarios?: Vec<ScenarioStatus>, planned?: Option<u32>, predicted?: Option<String>,
        #[serde(serialize_with = "optional_number")] observed?: Option<f64>,
        model?: Option<ModelSummary>, image?: Option<String>, image_id?: Option<String>,
        logs?: Vec<String>, start_time?: Option<Time>, finish_time?: Option<Time>,
        sandbox_removed?: bool,
    }
    /// One fault at one point, on a fresh message.
    ScenarioStatus {
        name: String, fault: FaultKind, at: String,
        #[serde(default)] predicted: Vec<u32>,
        #[serde(serialize_with = "number")] observed: f64,
        effects?: Vec<EffectStatus>, outcome?: Option<Outcome>, verdict: Verdict,
        reason?: Option<String>, message?: Option<String>,
        #[serde(default)] deliveries: u32,
        #[serde(default)] hits: u32,
        #[serde(default)] duration_ms: u64,
    }
    /// How one effect changed in a scenario.
    #[derive(Default)]
    EffectStatus {
        name: String,
        #[serde(serialize_with = "number")] baseline: f64,
        #[serde(serialize_with = "number")] delta: f64,
    }
    /// The model checker's result.
    #[derive(Default)]
    ModelSummary { holds: bool, states: u64, depth: u64, counterexample?: Vec<String>, }
}
