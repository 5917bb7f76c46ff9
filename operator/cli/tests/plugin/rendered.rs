//! What the real Helm and kustomize write is read as the real kubectl reads it.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::lint::{CLEAN, SOUND};
use crate::{plugin, scratch};

const CONFIG_MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\n";

/// A new folder with these files.
fn folder(name: &str, files: &[(&str, &str)]) -> PathBuf {
    let folder = scratch(name);
    drop(std::fs::remove_dir_all(&folder));
    for (name, text) in files {
        let path = folder.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}

/// What a command line prints in a folder, with no cluster.
fn tool(folder: &Path, line: &str) -> String {
    let mut words = line.split_whitespace();
    let output = Command::new(words.next().unwrap())
        .args(words)
        .current_dir(folder)
        .env("KUBECONFIG", scratch("no-kubeconfig"))
        .output()
        .expect("`make quick` puts helm and kubectl on the PATH");
    let error = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{line}: {error}");
    String::from_utf8(output.stdout).unwrap()
}

fn helm_template(name: &str, values: &str, template: &str) -> String {
    let files = [
        ("Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n"),
        ("values.yaml", values),
        ("templates/all.yaml", template),
    ];
    tool(&folder(name, &files), "helm template shop .")
}

fn objects_of_kubectl(name: &str, text: &str) -> Vec<Value> {
    let folder = folder(&format!("{name}-read"), &[("all.yaml", text)]);
    let json = tool(&folder, "kubectl annotate --local -f all.yaml a- -o json");
    let objects = serde_json::Deserializer::from_str(&json).into_iter();
    objects.map(Result::unwrap).collect()
}

/// `lint` must find no fault in `text`, and find the same `count` objects in it as kubectl.
fn agree(name: &str, text: &str, count: usize) {
    let (mut experiments, mut skipped) = (Vec::new(), Vec::new());
    for object in objects_of_kubectl(name, text) {
        let name = object["metadata"]["name"].as_str().unwrap();
        match object["kind"].as_str().unwrap() {
            "CollisionExperiment" => experiments.push(name.to_owned()),
            kind => skipped.push(format!("{kind}/{name}")),
        }
    }
    assert_eq!(experiments.len() + skipped.len(), count);
    let expected = json!({"experiments": experiments, "skipped": skipped, "problems": []});
    assert_eq!(plugin("lint - -o json", text).json(), expected);
}

#[test]
fn a_commit_that_looks_like_a_number_is_text() {
    let named = "name: {{ .Values.commit }}\n  labels:\n    version: {{ .Values.commit }}";
    let template = format!("{SOUND}---\n{CONFIG_MAP}")
        .replacen("name: payments", named, 1)
        .replace("name: settings", named);
    let rendered = helm_template("commit", "commit: 845e912", &template);
    assert!(rendered.contains("version: 845e912\n"));
    agree("commit", &rendered, 2);

    let kustomization = "resources: [a.yaml]\nlabels: [{pairs: {version: '845e912'}}]";
    let files = [("a.yaml", SOUND), ("kustomization.yaml", kustomization)];
    let built = tool(&folder("labels", &files), "kubectl kustomize .");
    assert!(built.contains("version: 845e912\n"));
    agree("labels", &built, 1);
}

#[test]
fn values_are_those_that_kubectl_reads() {
    let values = "[é, 845e912, -1E999, &commit 12e3456, *commit, {<<: {a: 9e999}}, {{ .Values.large }}, \
                  2.0, 0.5, 0755, 0789, 0x1F, 1_000, yes, Off, 1:30, 2024-01-01, inf, {80: a}, !own a]";
    let template = SOUND.replace("$(UUID)", values);
    let rendered = helm_template("values", "large: 1000000", &template);
    assert!(rendered.contains("1e+06"));
    // The refusal of a body that is no string spells out what was read.
    let problems = plugin("lint - -o json", &rendered).json()["problems"].take();
    let message = problems[0]["message"].as_str().unwrap();
    let read = message.split('\'').nth(1).expect(message);
    assert_eq!(
        serde_json::from_str::<Value>(read).unwrap(),
        objects_of_kubectl("values", &rendered)[0]["spec"]["message"]["body"]
    );
}

#[test]
fn the_last_of_a_duplicate_key_counts_in_an_object_of_another_kind() {
    let template = format!("{CONFIG_MAP}  name: last\n  labels: {{a: b, a: c}}\n---\n{SOUND}");
    agree("duplicate", &helm_template("duplicate", "", &template), 2);
}

#[test]
fn an_anchor_may_be_used_many_times() {
    let uses = "data:\n  first: &it a\n{{- range until 120 }}\n  key{{ . }}: *it\n{{- end }}";
    let template = format!("{CONFIG_MAP}{uses}\n---\n{SOUND}");
    agree("anchor", &helm_template("anchor", "", &template), 2);
}

#[test]
fn a_release_may_be_large() {
    let one = CONFIG_MAP.replace("settings", "settings-{{ . }}")
        + "data:\n{{- range until 130 }}\n  key{{ . }}: a\n{{- end }}";
    let template = format!("{{{{ range until 1099 }}}}\n{one}\n---\n{{{{ end }}}}\n{SOUND}");
    agree("large", &helm_template("large", "", &template), 1100);
}

#[test]
fn a_definition_may_be_deep_and_a_comment_long() {
    let deep = format!("{}a{}", "{properties: ".repeat(100), "}".repeat(100));
    let comment = "  # A note.\n".repeat(100);
    let template = format!("{CONFIG_MAP}deep: {deep}\nlist:\n-\n{comment}  a: b\n---\n{SOUND}");
    agree("deep", &helm_template("deep", "", &template), 2);
}

#[test]
fn joined_files_may_each_have_a_byte_order_mark() {
    let joined = format!("\u{feff}{CONFIG_MAP}---\n\u{feff}{SOUND}");
    agree("joined", &joined, 2);
    // Helm starts its output with `---`, so there the mark comes before that.
    let saved = |name, text| format!("\u{feff}{}", helm_template(name, "", text));
    let joined = saved("first", CONFIG_MAP) + &saved("second", SOUND);
    assert_eq!(plugin("lint -", joined).out, CLEAN);
}

#[test]
fn a_kustomization_in_a_folder_is_skipped_with_a_warning() {
    for start in ["", "kind: Kustomization\n"] {
        let kustomization = format!("{start}resources: [a.yaml]\nnamePrefix: test-\n");
        let files = [("a.yaml", SOUND), ("kustomization.yaml", &kustomization)];
        let folder = folder("kustomization", &files);
        agree("built", &tool(&folder, "kubectl kustomize ."), 1);

        let ended = plugin(&format!("lint -f {}", folder.display()), "");
        let end = "`kubectl kustomize`\n1 experiment, 0 problems, 1 warning\n";
        assert!(ended.code == 0 && ended.out.ends_with(end), "{ended:?}");
    }
}

#[test]
fn what_would_take_all_the_memory_or_the_stack_is_refused() {
    let level = |n: usize| format!("a{}: &a{0} [{}]\n", n + 1, format!("*a{n},").repeat(10));
    let multiplied = format!("a0: &a0 a\n{}", String::from_iter((0..12).map(level)));
    for text in [multiplied, "- ".repeat(100_000), "[".repeat(100_000)] {
        let ended = plugin("lint -", text);
        assert!(ended.code == 1 && ended.out.contains("YAML"), "{ended:?}");
    }
}
