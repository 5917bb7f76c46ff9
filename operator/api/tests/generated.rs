//! The CRDs, the API reference and the list of reasons follow from the types. `COLLIDER_BLESS=1` rewrites them.

use std::{error::Error, fmt::Write, fs, path::Path};

use collider_api::{CollisionExperiment, CollisionRun, Reason};
use kube::CustomResourceExt;
use serde_json::Value;

type Outcome = Result<(), Box<dyn Error>>;

fn check(path: &str, expected: &str) -> Outcome {
    let file = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(path);
    if std::env::var_os("COLLIDER_BLESS").is_some_and(|value| value == "1") {
        fs::write(&file, expected)?;
    }
    assert!(
        fs::read_to_string(file)? == expected,
        "{path} is out of date: run COLLIDER_BLESS=1 cargo test -p collider-api"
    );
    Ok(())
}

#[test]
fn the_crds_match_the_types() -> Outcome {
    for crd in [CollisionExperiment::crd(), CollisionRun::crd()] {
        let yaml = format!(
            "# Generated from operator/api. Do not edit.\n{}",
            serde_saphyr::to_string(&crd)?
        );
        // Helm packages only what is inside the chart.
        for folder in ["crds", "charts/collider/files/crds"] {
            check(&format!("{folder}/{}.yaml", crd.spec.names.plural), &yaml)?;
        }
    }
    Ok(())
}

/// Fields whose type is described elsewhere.
const BORROWED: [(&str, &str); 13] = [
    ("env", "list of Kubernetes EnvVar"),
    ("envFrom", "list of Kubernetes EnvFromSource"),
    ("resources", "Kubernetes ResourceRequirements"),
    ("securityContext", "Kubernetes SecurityContext"),
    ("podSecurityContext", "Kubernetes PodSecurityContext"),
    ("emptyDir", "Kubernetes EmptyDirVolumeSource"),
    ("configMap", "Kubernetes ConfigMapVolumeSource"),
    ("secret", "Kubernetes SecretVolumeSource"),
    ("livenessProbe", "Kubernetes Probe"),
    ("tolerations", "list of Kubernetes Toleration"),
    (
        "imagePullSecrets",
        "list of Kubernetes LocalObjectReference",
    ),
    ("conditions", "list of Kubernetes Condition"),
    ("template", "an experiment's `spec`"),
];

fn type_of(schema: &Value) -> String {
    if let Some(values) = schema["enum"].as_array() {
        let names = values
            .iter()
            .filter_map(Value::as_str)
            .map(|name| format!("`{name}`"));
        return names.collect::<Vec<_>>().join(", ");
    }
    match schema["type"].as_str().unwrap_or_default() {
        "array" => format!("list of {}", type_of(&schema["items"])),
        "object" if schema["additionalProperties"].is_object() => {
            format!("map of {}", type_of(&schema["additionalProperties"]))
        }
        "string" if schema["format"] == "date-time" => "time".into(),
        plain => plain.into(),
    }
}

fn notes(schema: &Value, required: bool) -> String {
    let mut notes = Vec::from_iter(required.then(|| "required".to_owned()));
    let default = &schema["default"];
    if !default.is_null() && !default.is_array() {
        notes.push(format!(
            "default `{}`",
            default.to_string().trim_matches('"')
        ));
    }
    for (keyword, unit) in [
        ("maximum", ""),
        ("maxItems", " entries"),
        ("maxProperties", " entries"),
        ("maxLength", " characters"),
    ] {
        notes.extend(
            schema[keyword]
                .as_f64()
                .map(|limit| format!("at most {limit}{unit}")),
        );
    }
    notes.join("; ")
}

/// Writes a table for the object at `path`, and then one for each object inside it.
fn describe(page: &mut String, path: &str, schema: &Value) -> Outcome {
    let Some(fields) = schema["properties"].as_object() else {
        return Ok(());
    };
    writeln!(
        page,
        "\n### `{path}`\n\n| Field | Type | Notes | Meaning |\n| --- | --- | --- | --- |"
    )?;
    let borrowed = |name: &str| {
        BORROWED
            .iter()
            .find(|(field, _)| *field == name)
            .map(|(_, kind)| kind.to_string())
    };
    for (name, field) in fields {
        let required = schema["required"]
            .as_array()
            .is_some_and(|names| names.iter().any(|required| required == name));
        let meaning = field["description"]
            .as_str()
            .ok_or(format!("{path}.{name} has no description"))?;
        let kind = borrowed(name).unwrap_or_else(|| type_of(field));
        writeln!(
            page,
            "| `{name}` | {kind} | {} | {} |",
            notes(field, required),
            meaning.replace('\n', " ")
        )?;
    }
    for (name, field) in fields.iter().filter(|(name, _)| borrowed(name).is_none()) {
        describe(page, &format!("{path}.{name}"), field)?;
        describe(page, &format!("{path}.{name}[]"), &field["items"])?;
    }
    Ok(())
}

#[test]
fn the_reference_matches_the_types() -> Outcome {
    let mut page = include_str!("reference-introduction.md").to_owned();
    for crd in [CollisionExperiment::crd(), CollisionRun::crd()] {
        let crd = serde_json::to_value(crd)?;
        let (names, schema) = (
            &crd["spec"]["names"],
            &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"],
        );
        let [kind, short, meaning] = [
            &names["kind"],
            &names["shortNames"][0],
            &schema["description"],
        ]
        .map(|text| text.as_str().unwrap_or_default());
        writeln!(
            page,
            "\n## {kind}\n\n{meaning} Its short name is `{short}`."
        )?;
        for part in ["spec", "status"] {
            describe(&mut page, part, &schema["properties"][part])?;
        }
    }
    check("docs/reference/api.md", &page)
}

#[test]
fn the_list_of_reasons_matches_the_code() -> Outcome {
    let mut page = include_str!("reasons-introduction.md").to_owned();
    for (title, reasons) in Reason::GROUPS {
        writeln!(page, "\n## {title}\n\n| Reason | Meaning |\n| --- | --- |")?;
        for (reason, meaning) in *reasons {
            writeln!(page, "| `{reason}` |{meaning} |")?;
        }
    }
    check("docs/reference/reasons.md", &page)
}
