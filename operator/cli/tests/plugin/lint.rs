//! `lint`.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::{bad_specs, plugin, repository};

pub const SOUND: &str = "\
apiVersion: collider.dev/v1alpha1
kind: CollisionExperiment
metadata:
  name: payments
spec:
  broker:
    kind: NATS
  consumer:
    image: shop/payments:1.4
    env:
      - name: PORT
        value: '8080'
  message:
    destination: payments
    body: $(UUID)
  effects:
    - name: payments
      query: select count(*) from payments
";
pub const CLEAN: &str = "1 experiment, 0 problems\n";

#[test]
fn every_bad_spec_is_refused_by_field() {
    let (base, cases) = bad_specs::load().unwrap();
    assert_eq!(plugin("lint -", base.to_string()).out, CLEAN);
    assert!(cases.iter().filter(|case| case.server.is_some()).count() >= 40);
    for case in cases {
        let consumer = &case.document["spec"]["consumer"];
        if consumer["image"].is_null() && consumer["deployment"].is_null() {
            // Only a run can tell that nothing takes the image's place.
            let ended = plugin("run -f -", case.document.to_string());
            let names_it = ended.err.contains(&format!(" {}: ", case.field));
            assert!(ended.code == 3 && names_it, "{ended:?}");
            continue;
        }
        let ended = plugin("lint - -o json", case.document.to_string());
        let problems = ended.json()["problems"].take();
        let names_it = |problem: &Value| {
            // The API server puts a duplicate key on the entry, and lint on the entry's name.
            problem["field"] == case.field || problem["field"] == format!("{}.name", case.field)
        };
        let all = problems.as_array().unwrap();
        assert!(
            !all.is_empty() && all.iter().all(names_it),
            "{}: {problems}",
            case.field
        );
        assert_eq!(ended.code, 1);
    }
}

#[test]
fn a_consumer_with_no_image_is_sound_until_a_run_needs_one() {
    let with_env = SOUND.replace("    image: shop/payments:1.4\n", "");
    let consumer = SOUND.find("  consumer:").unwrap()..SOUND.find("  message:").unwrap();
    let complaint = "spec.consumer: has no image or deployment: set one, or else run it with \
                     `-- COMMAND` or with `--image`\n";
    for (text, line) in [(&with_env, 8), (&SOUND.replace(&SOUND[consumer], ""), 5)] {
        let ended = plugin("lint -", text);
        let warned =
            format!("<stdin>:{line}: warning: {complaint}1 experiment, 0 problems, 1 warning\n");
        assert_eq!((ended.code, ended.out), (0, warned));
        for run in ["run -f -", "run --local -f -"] {
            let ended = plugin(run, text);
            let refusal = format!("<stdin>:{line}: {complaint}");
            assert!(
                ended.code == 3 && ended.err.starts_with(&refusal),
                "{ended:?}"
            );
        }
    }
    let misspelt = plugin("lint -", SOUND.replace("image:", "imgae:")).out;
    assert!(misspelt.ends_with("did you mean image?\n1 experiment, 1 problem\n"));
}

#[test]
fn files_as_people_save_them_read_like_clean_ones() {
    let savings: [fn(&str) -> Vec<u8>; 5] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| text.trim_end().into(),
        |text| format!("{text}---\n# nothing\n---\nkind: ConfigMap\n---\n").into(),
        |text| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
    ];
    let unquoted = SOUND.replace("'8080'", "8080");
    let complaint = "<stdin>:12: spec.consumer.env[0].value: must be a string, not a number: \
                     put it in quotes\n1 experiment, 1 problem\n";
    for save in savings {
        assert_eq!(plugin("lint -", save(SOUND)).out, CLEAN);
        assert_eq!(plugin("lint -", save(&unquoted)).out, complaint);
    }
    for text in [
        SOUND.replace("from payments", "from payments;"),
        SOUND.replace(
            "name: payments\nspec",
            &format!("name: {}\nspec", "a".repeat(63)),
        ),
        SOUND.replace("  broker:\n", "  faults:\n  broker:\n"),
        SOUND.replace("kind: NATS", "<<: {kind: NATS}"),
        SOUND
            .replace("name: PORT", "name: &port PORT")
            .replace("'8080'", "*port"),
    ] {
        assert_eq!(plugin("lint -", &text).out, CLEAN, "{text}");
    }
}

#[test]
fn effects_may_be_left_out_or_be_of_any_form() {
    let (start, _) = SOUND.split_once("  effects:").unwrap();
    let services =
        "  stubs: [{name: psp, protocol: HTTP, port: 80}, {name: smtp, protocol: SMTP, port: 25}]";
    let effects = "  effects:
    - {name: charge, http: {to: psp, method: POST, path: /charges, key: Idempotency-Key}}
    - {name: receipt, mail: {to: smtp}, guarantee: AtLeastOnce}
    - {name: paid, publish: {destination: paid}}";
    for rest in [
        "",
        "  effects:",
        "  effects: []",
        "  ignore: [delivery_log, jobs.worker]",
        &format!("{services}\n{effects}"),
    ] {
        assert_eq!(
            plugin("lint -", format!("{start}{rest}")).out,
            CLEAN,
            "{rest}"
        );
    }
}

#[test]
fn lines_count_through_documents_and_lists() {
    let second = SOUND
        .replacen("payments", "other", 1)
        .replace("query", "qeury");
    let item = second.replace('\n', "\n  ");
    let ended = plugin(
        "lint - -o json",
        format!("{SOUND}---\nkind: List\nitems:\n- {item}"),
    );
    let problem = json!({
        "file": "<stdin>",
        "line": 39,
        "field": "spec.effects[0].qeury",
        "message": "unknown field; did you mean query?",
    });
    let expected =
        json!({"experiments": ["payments", "other"], "problems": [problem], "skipped": []});
    assert_eq!(ended.json(), expected);
}

#[test]
fn what_cannot_be_read_is_named() {
    for (text, line, cause) in [
        (Vec::new(), 1, "no CollisionExperiment"),
        (
            SOUND.replace("$(UUID)", "{\"id\": 1}").into(),
            15,
            "spec.message.body: must be a string, not a map",
        ),
        (format!("```yaml\n{SOUND}```\n").into(), 1, "Markdown"),
        (SOUND.replace("NATS", "ＮＡＴＳ").into(), 7, "beyond ASCII"),
        (
            format!("{SOUND}  historyLimit: '2'").into(),
            19,
            "take the quotes off",
        ),
        (
            format!("{SOUND}  suspend: \"True\"").into(),
            19,
            "take the quotes off",
        ),
        (b"a: 1\nb: caf\xe9\n".into(), 2, "UTF-8"),
        (SOUND.replace("    kind", "\tkind").into(), 7, "tabs"),
        (
            SOUND.replace("  message:", "  broker:").into(),
            13,
            "duplicate",
        ),
        (
            format!("{SOUND}apiVersion: v1\nkind: ConfigMap\n").into(),
            20,
            "kind: duplicate key: put a line of ---",
        ),
        (
            SOUND.replace("'8080'", "a\n        value: b").into(),
            13,
            "spec.consumer.env[0].value: duplicate",
        ),
        (
            SOUND.replace("apiVersion: ", "apiVersion:\u{a0}").into(),
            2,
            "no-break space",
        ),
        (
            SOUND.replace("NATS", "{{ .Values.kind }}").into(),
            7,
            "template",
        ),
        (
            SOUND.replace("Experiment", "Experimnet").into(),
            2,
            "did you mean CollisionExperiment",
        ),
        (
            SOUND.replace("v1alpha1", "v1").into(),
            1,
            "collider.dev/v1alpha1",
        ),
        (
            SOUND.replace("kind: CollisionExperiment\n", "").into(),
            1,
            "kind: is required",
        ),
        (
            format!("{SOUND}---\n{SOUND}").into(),
            23,
            "an earlier experiment has this name",
        ),
        (SOUND.replace("image:", "\"\\e[2J\":").into(), 9, r"\x1b[2J"),
    ] {
        let ended = plugin("lint -", text);
        let place = format!("<stdin>:{line}: ");
        let names_it = |found: &str| found.starts_with(&place) && found.contains(cause);
        assert!(
            ended.code == 1 && ended.out.lines().any(names_it),
            "{cause}: {ended:?}"
        );
    }
}

fn listing(folder: &str) -> impl Iterator<Item = PathBuf> {
    let entries = repository().join(folder).read_dir().unwrap();
    entries.map(|entry| entry.unwrap().path())
}

#[test]
fn every_experiment_in_the_repository_is_sound() {
    let examples = plugin("lint manifests/examples", "");
    assert_eq!(examples.code, 0, "{examples:?}");

    let manifests = listing("consumers").map(|folder| folder.join("experiment.yaml"));
    let manifests: Vec<_> = manifests.filter(|path| path.exists()).collect();
    assert!(!manifests.is_empty());
    for path in manifests {
        let ended = plugin("lint -", std::fs::read(&path).unwrap());
        assert_eq!(ended.code, 0, "{}: {}", path.display(), ended.out);
    }
}

/// The lines of a page's code block, from an experiment's start to the block's or heredoc's end.
fn experiment_in(block: &str) -> Option<String> {
    let lines: Vec<_> = block.lines().collect();
    let kind = lines
        .iter()
        .position(|line| line.trim() == "kind: CollisionExperiment")?;
    let start = kind.checked_sub(1)?;
    let indent = lines[start].find("apiVersion: collider.dev")?;
    let own = lines[start..]
        .iter()
        .take_while(|line| !["EOF", "END"].contains(&line.trim()));
    Some(
        own.map(|line| format!("{}\n", line.get(indent..).unwrap_or_default()))
            .collect(),
    )
}

#[test]
fn every_experiment_in_the_manual_is_sound() {
    let pages = ["docs", "docs/reference", "docs/internals"]
        .into_iter()
        .flat_map(listing)
        .filter(|path| path.extension().is_some_and(|end| end == "md"));
    let mut checked = 0;
    for path in pages.chain([repository().join("README.md")]) {
        let page = std::fs::read_to_string(&path).unwrap();
        for experiment in page
            .split("```")
            .skip(1)
            .step_by(2)
            .filter_map(experiment_in)
        {
            let ended = plugin("lint -", experiment);
            assert_eq!(ended.code, 0, "{}: {}", path.display(), ended.out);
            checked += 1;
        }
    }
    assert!(checked > 0);
}
