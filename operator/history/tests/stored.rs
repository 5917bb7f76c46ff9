//! Every version must read what earlier ones stored.
//!
//! Each folder in `fixtures` is named for a version, and holds an experiment, its runs and their
//! histories as that version left them in a cluster. Add a folder for a release; never edit one.

use std::{collections::BTreeSet, error::Error, fs, path::PathBuf};

use collider_api::{CollisionExperiment, CollisionRun, validate};
use collider_history::{History, Workload};
use flate2::read::GzDecoder;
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

/// Every text and number in a tree.
fn leaves(tree: &Value, with_names: bool) -> BTreeSet<String> {
    let inner = |one| leaves(one, with_names);
    match tree {
        // It marked a wait of the engine's, and said nothing of the consumer.
        _ if tree["event"] == "Surveyed" => BTreeSet::new(),
        // A scenario's prelude has become its workload.
        Value::Object(fields) if fields.contains_key("prelude") => {
            let others = fields.iter().filter(|(name, _)| *name != "prelude");
            others.flat_map(|(_, value)| inner(value)).collect()
        }
        Value::Object(fields) if with_names => (fields.values().flat_map(inner))
            .chain(fields.keys().cloned())
            .collect(),
        Value::Object(fields) => fields.values().flat_map(inner).collect(),
        Value::Array(items) => items.iter().flat_map(inner).collect(),
        Value::String(text) => [text.clone()].into(),
        Value::Number(number) => [number.as_f64().unwrap_or_default().to_string()].into(),
        _ => BTreeSet::new(),
    }
}

#[test]
fn stored_histories_keep_every_value_and_the_scenarios_of_their_runs() -> Result {
    for version in versions()? {
        for name in RUNS {
            let bytes = fs::read(version.join(format!("{name}.history.json.gz")))?;
            let stored: Value = serde_json::from_reader(GzDecoder::new(&bytes[..]))?;
            let history = History::decode(&bytes)?;
            let kept = leaves(&serde_json::to_value(&history.entries)?, true);
            let lost = Vec::from_iter(leaves(&stored["entries"], false).difference(&kept).cloned());
            assert_eq!(lost, [""; 0], "{} {name}", version.display());

            let run: CollisionRun = read(version.join(format!("{name}.json")))?;
            for status in run.status.ok_or("the run has no status")?.scenarios {
                let (plan, _) = history
                    .scenarios()
                    .find(|(one, _)| one.name == status.name)
                    .ok_or("no such scenario")?;
                assert_eq!(plan.kind(), status.fault);
                assert_eq!(
                    plan.workload == Workload::Crowd,
                    plan.name.ends_with("-crowded")
                );
                assert_eq!(
                    plan.workload == Workload::Held,
                    plan.name.ends_with("-held")
                );
            }
            assert_eq!(History::decode(&history.encode()?)?, history);
        }
    }
    Ok(())
}
