//! Checks one experiment as the API server would, and then as the operator would.

use anyhow::{Result, ensure};
use collider_api::{CollisionExperiment, ExperimentSpec, Problem, validate, validate_name};
use collider_engine::encode::encoders;
use kube::core::cel::Validator;
use kube::{CustomResourceExt, Resource};
use serde::Deserialize;
use serde_json::{Value, json};

use super::schema;

/// The CRD's schema, ready for use.
pub struct Checker {
    schema: Value,
    rules: Validator,
}

impl Checker {
    /// Takes the schema from the types that the CRD is generated from.
    pub fn new() -> Result<Self> {
        let mut crd = serde_json::to_value(CollisionExperiment::crd())?;
        let mut schema = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"].take();
        ensure!(
            schema["properties"]["spec"].is_object(),
            "the CRD has no schema"
        );

        // The API server knows these fields by itself, so a CRD leaves them out.
        let text = json!({"type": "string"});
        let texts = json!({"type": "object", "additionalProperties": text});
        let fields = &mut schema["properties"];
        fields["apiVersion"] =
            json!({"type": "string", "enum": [CollisionExperiment::api_version(&())]});
        fields["kind"] = json!({"type": "string", "enum": [CollisionExperiment::kind(&())]});
        fields["metadata"] = json!({"type": "object", "required": ["name"], "properties": {
            "name": text, "namespace": text, "labels": texts, "annotations": texts,
            "creationTimestamp": {}, "deletionGracePeriodSeconds": {}, "deletionTimestamp": {},
            "finalizers": {}, "generateName": {}, "generation": {}, "managedFields": {},
            "ownerReferences": {}, "resourceVersion": {}, "selfLink": {}, "uid": {},
        }});
        fields["status"] = json!({});
        schema["required"] = json!(["apiVersion", "kind", "metadata", "spec"]);
        Ok(Self {
            schema,
            rules: Validator::new(),
        })
    }

    /// Everything that is wrong with `object`. The three checks overlap, so of several problems
    /// with one field only those of the check with the best words are kept.
    pub fn check(&self, object: &Value) -> Vec<Problem> {
        let spec = ExperimentSpec::deserialize(&object["spec"]);
        let mut problems = spec.as_ref().map(validate).unwrap_or_default();
        if let Some(spec) = spec.as_ref().ok().filter(|_| problems.is_empty()) {
            problems.extend(encoders(spec.story()).err());
        }
        let bad_name = object["metadata"]["name"].as_str().and_then(validate_name);
        let is_misnamed = bad_name.is_some();
        problems.extend(bad_name);
        let mut add = |problem: Problem| {
            if problems.iter().all(|known| known.field != problem.field) {
                problems.push(problem);
            }
        };

        let departures = schema::check(&self.schema, object);
        departures.problems.into_iter().for_each(&mut add);
        if !departures.malformed
            && let Err(broken) = self
                .rules
                .validate_with_defaults(&self.schema, object, None)
        {
            // The one rule on the root is about the name.
            let broken = broken.into_vec().into_iter();
            (broken.filter(|rule| !(is_misnamed && rule.field_path.is_empty())))
                .for_each(|rule| add(Problem::new(rule.field_path, rule.message)));
        }
        // A map that seems to lack one of its alternatives may only have misspelt it.
        problems.retain(|problem| !departures.with_mistakes.contains(&problem.field));
        if let (Err(error), true) = (spec, problems.is_empty()) {
            problems.push(Problem::new("spec", error.to_string()));
        }
        problems
    }
}
