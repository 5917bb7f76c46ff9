//! The cases of the reference consumer `shop`, whose file says what each must show.

use anyhow::{Context, Result, ensure};
use collider_api::{Allowance, Cause, Verdict};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::SHORT_TIMEOUT;
use crate::{Experiment, Host, Run, has};

/// An entry of `consumers/shop/cases.yaml`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    pub verdict: Verdict,
    args: Option<Vec<String>>,
    #[serde(default)]
    spec: Map<String, Value>,
    #[serde(default)]
    sql: String,
    reason: Option<String>,
    cause: Option<Cause>,
    #[serde(default)]
    names: Vec<String>,
    allowance: Option<Allowance>,
    faults: Value,
}

impl Case {
    /// In the order of the file.
    pub fn all() -> Result<Vec<Self>> {
        Ok(serde_saphyr::from_str(include_str!(
            "../../../../consumers/shop/cases.yaml"
        ))?)
    }

    /// The one of this name.
    pub fn named(name: &str) -> Result<Self> {
        let case = Self::all()?.into_iter().find(|one| one.name == name);
        case.with_context(|| format!("the shop has no case {name}"))
    }

    /// Its default sweep.
    pub fn experiment(&self) -> Result<Experiment> {
        let mut experiment = Experiment::load("consumers/shop/base.yaml")?;
        for (field, value) in &self.spec {
            experiment = match value
                .as_object()
                .filter(|_| ["consumer", "database"].contains(&&field[..]))
            {
                Some(parts) => parts.iter().fold(experiment, |all, (part, value)| {
                    all.set(&format!("{field}.{part}"), value.clone())
                }),
                None => experiment.set(field, value.clone()),
            };
        }
        let schema = match experiment.document()["spec"]["database"]["kind"] == "MySQL" {
            true => include_str!("../../../../consumers/shop/schema-mysql.sql"),
            false => include_str!("../../../../consumers/shop/schema.sql"),
        };
        let args = self.args.clone().unwrap_or(vec![self.name.clone()]);
        Ok(experiment
            .set("database.initSql", format!("{schema}{}", self.sql))
            .set(
                "consumer.command",
                [vec!["consumer-shop".into()], args].concat(),
            )
            .set("timeouts.scenario", SHORT_TIMEOUT))
    }

    /// Checks that a run has the result that is right for it.
    pub fn check(&self, run: &Run) -> Result<()> {
        let reason = self.reason.as_ref().or(run.status.reason.as_ref());
        run.ended(self.verdict, reason.context("the run has no reason")?)?;
        let cause = run.status.cause;
        ensure!(
            cause == self.cause,
            "its cause is {cause:?}, not {:?}",
            self.cause
        );
        has(
            &run.said(),
            &Vec::from_iter(self.names.iter().map(String::as_str)),
        )?;
        let mut used = run.status.warnings.iter().map(|one| one.allowance);
        ensure!(
            self.allowance.is_none() || used.any(|one| one == self.allowance),
            "{:?} was not used",
            self.allowance
        );
        Ok(())
    }
}

/// Checks a case under its own faults.
pub async fn shop(host: &impl Host, name: &str) -> Result<()> {
    let case = Case::named(name)?;
    case.check(
        &host
            .run(&case.experiment()?.set("faults", case.faults.clone()))
            .await?,
    )
}
