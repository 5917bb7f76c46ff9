//! Every version must read what earlier ones stored.
//!
//! Each folder in `fixtures` is named for a version, and holds an experiment, its runs and their
//! histories as that version left them in a cluster. Add a folder for a release; never edit one.

use std::{error::Error, fs, path::PathBuf};

use collider_api::{CollisionExperiment, CollisionRun, RunStatus, ScenarioStatus, validate};
use collider_judge::{Event, History, Learned, judge, learn, plan};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const RUNS: [&str; 3] = ["verified", "violated", "inconclusive"];

fn versions() -> Result<Vec<PathBuf>> {
    let folders = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures"))?;
    let versions = folders
        .map(|folder| Ok(folder?.path()))
        .collect::<Result<Vec<_>>>()?;
    assert!(!versions.is_empty());
    Ok(versions)
}

/// Reads an object, and checks that it has dropped no field and changed no value.
fn read<T: Serialize + DeserializeOwned>(path: PathBuf) -> Result<T> {
    let stored: Value = serde_json::from_slice(&fs::read(&path)?)?;
    let object = T::deserialize(&stored)?;
    let place = path.display().to_string();
    assert_kept(&stored, &serde_json::to_value(&object)?, &place);
    Ok(object)
}

fn assert_kept(stored: &Value, read: &Value, place: &str) {
    match stored {
        Value::Object(fields) => {
            for (name, value) in fields {
                assert_kept(value, &read[name], &format!("{place}.{name}"));
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                assert_kept(item, &read[index], &format!("{place}[{index}]"));
            }
        }
        _ => assert_eq!(stored, read, "{place}"),
    }
}

/// A later version may word a diagnosis differently, and lists the kinds that a name already tells.
fn unworded(mut scenarios: Vec<ScenarioStatus>) -> Vec<ScenarioStatus> {
    for scenario in &mut scenarios {
        scenario.message = None;
        scenario.at.clear();
        scenario.faults.clear();
    }
    scenarios
}

#[test]
fn stored_objects_are_read_whole_and_are_still_valid() -> Result {
    for version in versions()? {
        let experiment: CollisionExperiment = read(version.join("experiment.json"))?;
        assert_eq!(validate(&experiment.spec), []);
        assert!(experiment.status.is_some_and(|status| status.regressed));
        for name in RUNS {
            let run: CollisionRun = read(version.join(format!("{name}.json")))?;
            assert_eq!(validate(&run.spec.template), []);
        }
    }
    Ok(())
}

#[test]
fn stored_histories_get_the_verdicts_that_their_runs_have() -> Result {
    for version in versions()? {
        for name in RUNS {
            let run: CollisionRun = read(version.join(format!("{name}.json")))?;
            let status = run.status.ok_or("the run has no status")?;
            let stored = fs::read(version.join(format!("{name}.history.json.gz")))?;
            let judgement = judge(&History::decode(&stored)?);
            assert_eq!(judgement.verdict.as_str().to_lowercase(), name);
            let concluded = judgement.conclude(RunStatus::default());
            assert_eq!(concluded.reason, status.reason);
            assert_eq!(concluded.predicted, status.predicted);
            assert_eq!(concluded.observed, status.observed);
            let about = |status: &RunStatus| -> Vec<_> {
                let all = status.warnings.iter();
                all.map(|w| (w.effect.clone(), w.scenario.clone()))
                    .collect()
            };
            assert_eq!(about(&concluded), about(&status));
            assert_eq!(unworded(concluded.scenarios), unworded(status.scenarios));
        }
    }
    Ok(())
}

#[test]
fn stored_traffic_gives_the_same_steps_and_scenario_names() -> Result {
    for version in versions()? {
        for name in ["verified", "violated"] {
            let run: CollisionRun = read(version.join(format!("{name}.json")))?;
            let stored = fs::read(version.join(format!("{name}.history.json.gz")))?;
            let history = History::decode(&stored)?;
            let then = history.learned().ok_or("nothing was learned")?;
            let mut parts = history
                .entries
                .split(|entry| matches!(entry.event, Event::Learned(_)));
            let now = learn(parts.next().unwrap_or_default(), then.baselines.clone())?;
            assert_eq!(now.steps, then.steps);

            let now = Learned {
                commits: then.commits.clone(),
                traceable: then.traceable,
                ..now
            };
            let planned = plan(&run.spec.template.faults, &history.setup, &now);
            for (played, _) in history.scenarios() {
                let same = planned.iter().find(|scenario| scenario.name == played.name);
                assert_eq!(
                    same.map(|scenario| &scenario.trigger),
                    Some(&played.trigger)
                );
            }
        }
    }
    Ok(())
}
