//! `predict`, `init`, completion, and how commands fail.

use std::process::Command;

use crate::{PLUGIN, plugin, repository, scratch};

#[test]
fn a_check_holds_for_one_worker_and_fails_for_two() {
    let ask = "predict --broker nats --mode CheckThenStore --messages 1 --workers";
    let alone = plugin(&format!("{ask} 1 -o json"), "").json();
    assert_eq!(alone["holds"], true);
    assert_eq!(alone["counterexample"], serde_json::json!([]));

    let pair = plugin(&format!("{ask} 2 -o json"), "").json();
    assert_eq!(pair["holds"], false);
    let text = plugin(&format!("{ask} 2"), "");
    assert_eq!(text.code, 0);
    assert!(text.out.contains(&format!(
        "{} states, depth {}",
        pair["states"], pair["depth"]
    )));
    let last = pair["counterexample"].as_array().unwrap().last().unwrap();
    assert!(text.out.trim_end().ends_with(last.as_str().unwrap()));
}

#[test]
fn a_call_is_made_exactly_once_only_with_a_key() {
    let plain = plugin("predict -o json", "").json();
    assert_eq!((&plain["holds"], plain.get("call")), (&true.into(), None));

    let keyed = plugin("predict --call --key -o json", "").json();
    assert_eq!(keyed["holds"], true);
    assert_eq!(
        keyed["call"],
        serde_json::json!({"order": "BeforeCommit", "keyed": true})
    );

    let manual = std::fs::read_to_string(repository().join("docs/internals/model.md")).unwrap();
    let bare = plugin("predict --call", "").out;
    let (_, ending) = bare.split_once("Exactly once does not hold.").unwrap();
    assert!(ending.contains("2 times") && ending.contains("add --key"));
    assert!(
        manual.contains(ending),
        "docs/internals/model.md should show:{ending}"
    );

    let late = plugin("predict --call aftercommit", "").out;
    assert!(
        late.contains("2 times") && late.contains("never made, though"),
        "{late}"
    );
    let late = plugin("predict --call aftercommit --key", "").out;
    assert!(
        late.contains("outbox") && !late.contains("add --key"),
        "{late}"
    );
}

#[test]
fn what_init_writes_passes_lint_with_its_options_switched_on_too() {
    for broker in ["RabbitMQ", "NATS", "Kafka"] {
        let draft = plugin(&format!("init 123 -n no --image a:1 --broker {broker}"), "").out;
        assert!(draft.contains(&format!("kind: {broker}\n")));
        let is_setting = |text: &str| {
            let key = text.trim_start_matches([' ', '-']).split_once(':');
            key.is_some_and(|(key, _)| key.chars().all(|c| c.is_ascii_alphabetic()))
        };
        let switch_on = |line: &str| match line.split_once("# ") {
            Some((indent, text)) if is_setting(text) => format!("{indent}{text}\n"),
            _ => format!("{line}\n"),
        };
        let full: String = draft.lines().map(switch_on).collect();
        assert!(!full.contains("\n  effects:") && full.contains("\n  ignore:"));
        assert!(full.contains("\n  faults:\n") && full.contains("\n    topology:\n"));
        for text in [draft, full] {
            assert_eq!(
                plugin("lint -", &text).out,
                "1 experiment, 0 problems\n",
                "{text}"
            );
        }
    }
}

#[test]
fn an_error_never_exits_like_a_verdict() {
    for (arguments, cause) in [
        ("", "Usage"),
        ("run", "required"),
        ("run payments -f a.yaml", "cannot be used with"),
        ("run payments --timeout soon", "not a duration"),
        ("run payments", "kubeconfig"),
        (
            "run payments --junit missing/junit.xml",
            "cannot write missing/junit.xml",
        ),
        ("run -f missing.yaml", "cannot read missing.yaml"),
        ("run -f -", "no CollisionExperiment"),
        ("report payments --kubeconfig missing", "missing"),
        ("report -f Cargo.toml", "JSON of a report"),
        ("lint missing.yaml", "cannot read missing.yaml"),
        ("predict --workers 4", "workers must be from 1 to 3"),
        ("predict --broker Pulsar", "RabbitMQ, NATS, Kafka"),
        ("predict --key", "--call"),
        ("init Payments", "lower-case"),
    ] {
        let ended = plugin(arguments, "");
        assert_eq!((ended.code, ended.out.as_str()), (3, ""), "{arguments}");
        assert!(ended.err.contains(cause), "{arguments}: {}", ended.err);
    }
}

#[test]
fn an_error_replaces_an_earlier_junit_file() {
    let path = scratch("junit.xml");
    std::fs::write(&path, "an earlier pass").unwrap();
    assert_eq!(
        plugin(
            &format!("run -f missing.yaml --junit {}", path.display()),
            ""
        )
        .code,
        3
    );
    let xml = std::fs::read_to_string(path).unwrap();
    assert!(
        xml.contains("<error message=\"cannot read missing.yaml"),
        "{xml}"
    );
}

#[test]
fn bash_completes_a_flags_values() {
    let script = r#"
        source <("$0" completion bash)
        read -r _ _ _ _ _ _ _ _ function _ < <(complete -p kubectl-collider)
        COMP_WORDS=(kubectl-collider predict --broker K) COMP_CWORD=3
        "$function" kubectl-collider K --broker
        echo "${COMPREPLY[*]}"
    "#;
    let output = Command::new("bash")
        .args(["-c", script, PLUGIN])
        .output()
        .unwrap();
    assert_eq!(
        String::from_utf8_lossy(&output.stdout),
        "Kafka\n",
        "{output:?}"
    );
}

#[cfg(unix)]
#[test]
fn kubectl_can_ask_for_completions() {
    use std::os::unix::process::CommandExt;
    let ask = |words: &[&str]| {
        let output = Command::new(PLUGIN)
            .arg0("kubectl_complete-collider")
            .args(words)
            .output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    assert_eq!(ask(&["r"]), "run\nreport\n");
    assert_eq!(ask(&["run", "--j"]), "--junit\n");
    assert_eq!(
        ask(&["predict", "--mode", "At"]),
        "AtLeastOnce\nAtMostOnce\n"
    );
}

#[test]
fn installing_the_plugin_builds_no_librdkafka() {
    let lock = std::fs::read_to_string(repository().join("Cargo.lock")).unwrap();
    let mut needed = vec!["kubectl-collider"];
    let mut next = 0;
    while let Some(name) = needed.get(next) {
        let heading = format!("name = \"{name}\"\n");
        let packages = lock
            .split("[[package]]\n")
            .filter(|text| text.starts_with(&heading));
        for line in packages.flat_map(str::lines) {
            let dependency = line
                .strip_prefix(" \"")
                .and_then(|rest| rest.split(['"', ' ']).next());
            needed.extend(dependency.filter(|name| !needed.contains(name)));
        }
        next += 1;
    }
    assert!(
        needed.contains(&"stateright"),
        "the walk should reach indirect dependencies"
    );
    assert!(!needed.iter().any(|name| name.contains("rdkafka")));
}
