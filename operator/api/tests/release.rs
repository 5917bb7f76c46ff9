//! What a cluster with an earlier release holds must stay valid, and be read whole.

#![allow(clippy::unwrap_used, reason = "test helpers")]

use collider_api::{CollisionExperiment, CollisionRun, ExperimentSpec, validate};
use kube::CustomResourceExt;
use serde::Deserialize;
use serde_json::{Value, json, to_value};

/// Fields whose insides are Kubernetes's, and the template, which is an experiment's spec again.
const BORROWED: [&str; 9] = [
    "env",
    "envFrom",
    "resources",
    "securityContext",
    "livenessProbe",
    "tolerations",
    "imagePullSecrets",
    "conditions",
    "template",
];

/// The experiment's and the run's, without their descriptions.
fn released_crds() -> [Value; 2] {
    serde_json::from_str(include_str!("fixtures/0.1.0/crds.json")).unwrap()
}

fn specs() -> Vec<Value> {
    let cases: Vec<Value> =
        serde_saphyr::from_str(include_str!("fixtures/0.1.0/specs.yaml")).unwrap();
    cases.into_iter().map(|mut c| c["spec"].take()).collect()
}

fn objects() -> Vec<Value> {
    serde_saphyr::from_str(include_str!("fixtures/0.1.0/objects.yaml")).unwrap()
}

fn schema(crd: &Value) -> &Value {
    &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
}

fn items(list: &Value) -> impl Iterator<Item = &Value> + Clone {
    list.as_array().into_iter().flatten()
}

fn fields(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}

/// The ways in which the schema `new` refuses or changes an object that `old` took.
fn losses(path: &str, old: &Value, new: &Value) -> Vec<String> {
    if old.is_null() {
        return Vec::new();
    }
    if new.is_null() {
        return vec![format!("{path} is gone")];
    }
    let keywords = [old, new]
        .into_iter()
        .flat_map(|s| s.as_object().unwrap().keys());
    let mut found = Vec::new();
    for keyword in keywords.collect::<std::collections::BTreeSet<_>>() {
        let (was, is) = (&old[keyword], &new[keyword]);
        let within = |a, b| items(a).all(|item| items(b).any(|other| other == item));
        let bounds = was.as_f64().zip(is.as_f64());
        let kept = match keyword.as_str() {
            "description" | "properties" | "items" | "additionalProperties" => true,
            // A new rule may be about a new field. The cluster's tests apply specs of 0.1.
            "x-kubernetes-validations" => true,
            "required" => within(is, was),
            "enum" => is.is_null() || (!was.is_null() && within(was, is)),
            "nullable" => was.is_null() || was == is,
            most if most.starts_with("max") => is.is_null() || bounds.is_some_and(|(a, b)| a <= b),
            least if least.starts_with("min") => {
                is.is_null() || bounds.is_some_and(|(a, b)| a >= b)
            }
            _ => was == is,
        };
        found.extend((!kept).then(|| format!("{path}: {keyword} was {was}, and is {is}")));
    }
    for (name, field) in fields(old) {
        found.extend(losses(
            &format!("{path}.{name}"),
            field,
            &new["properties"][name],
        ));
    }
    for inner in ["items", "additionalProperties"] {
        found.extend(losses(&format!("{path}[]"), &old[inner], &new[inner]));
    }
    found
}

/// The fields and enum values of `schema` that none of `values` has.
fn unused(path: &str, schema: &Value, values: &[&Value]) -> Vec<String> {
    if values.iter().all(|value| value.is_null()) {
        return vec![path.to_owned()];
    }
    let missing = items(&schema["enum"]).filter(|word| !word.is_null() && !values.contains(word));
    let mut found: Vec<_> = missing.map(|word| format!("{path} = {word}")).collect();
    if !schema["items"].is_null() {
        let inner: Vec<_> = values.iter().flat_map(|list| items(list)).collect();
        found.extend(unused(path, &schema["items"], &inner));
    }
    for (name, field) in fields(schema) {
        let field = if BORROWED.contains(&name.as_str()) {
            &Value::Null
        } else {
            field
        };
        let inner: Vec<_> = values.iter().map(|value| &value[name]).collect();
        found.extend(unused(&format!("{path}.{name}"), field, &inner));
    }
    found
}

#[test]
fn the_crds_only_gain() {
    let current = [CollisionExperiment::crd(), CollisionRun::crd()].map(|crd| json!(crd));
    let later: [Value; 2] = serde_json::from_str(include_str!("fixtures/0.2.0/crds.json")).unwrap();
    for (old, new) in released_crds()
        .iter()
        .chain(&later)
        .zip(current.iter().cycle())
    {
        for part in ["group", "names", "scope"] {
            assert_eq!(new["spec"][part], old["spec"][part]);
        }
        let [was, is] = [old, new].map(|crd| &crd["spec"]["versions"][0]);
        for part in ["name", "served", "storage", "subresources"] {
            assert_eq!(is[part], was[part]);
        }
        for column in items(&was["additionalPrinterColumns"]) {
            let kept = items(&is["additionalPrinterColumns"]).any(|other| other == column);
            assert!(kept, "the column {column} is gone");
        }
        assert_eq!(losses("", schema(old), schema(new)), [""; 0]);
    }
}

#[test]
fn the_fixtures_use_every_field() {
    let specs = specs()
        .into_iter()
        .map(|spec| json!({"kind": "CollisionExperiment", "spec": spec}));
    let all: Vec<_> = specs.chain(objects()).collect();
    for crd in released_crds() {
        let kind = &crd["spec"]["names"]["kind"];
        let own: Vec<_> = all
            .iter()
            .filter(|object| object["kind"] == *kind)
            .collect();
        let mut unused = unused("", schema(&crd), &own);
        // The runs' scenarios have every verdict and every kind of fault.
        unused.retain(|place| !place.starts_with(".status.verdict = "));
        unused.retain(|place| !place.starts_with(".status.faults.fault = "));
        assert_eq!(unused, [""; 0]);
    }
}

#[test]
fn the_specs_are_still_valid() {
    for spec in specs() {
        assert_eq!(validate(&ExperimentSpec::deserialize(spec).unwrap()), []);
    }
}

#[test]
fn the_objects_are_written_back_as_they_were() {
    for object in objects() {
        let written = match object["kind"].as_str() {
            Some("CollisionRun") => to_value(CollisionRun::deserialize(&object).unwrap()),
            _ => to_value(CollisionExperiment::deserialize(&object).unwrap()),
        };
        assert_eq!(written.unwrap(), object);
    }
}
