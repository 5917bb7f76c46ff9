//! What `lint` says of texts that the operator would accept.

use serde_json::{Value, json};

use crate::{Ended, plugin};

fn experiment(changes: &[(&str, Value)]) -> String {
    let mut document = json!({
        "apiVersion": "collider.dev/v1alpha1",
        "kind": "CollisionExperiment",
        "metadata": {"name": "payments"},
        "spec": {
            "broker": {"kind": "NATS"},
            "consumer": {"image": "shop/payments:1.4"},
            "message": {"destination": "payments", "body": "$(UUID)"},
        },
    });
    for (path, value) in changes {
        let keys = path.split('.');
        *keys.fold(&mut document["spec"], |parent, key| &mut parent[key]) = value.clone();
    }
    document.to_string()
}

fn lint(changes: &[(&str, Value)]) -> Ended {
    plugin("lint -", experiment(changes))
}

#[track_caller]
fn assert_problem(changes: &[(&str, Value)], part: &str) {
    let Ended { code, out, .. } = lint(changes);
    assert!(
        code == 1 && out.contains(part) && out.ends_with(", 1 problem\n"),
        "{part}: {out}"
    );
}

#[track_caller]
fn assert_warning(changes: &[(&str, Value)], part: &str) {
    let Ended { code, out, .. } = lint(changes);
    let is_counted = out.ends_with("0 problems, 1 warning\n");
    assert!(
        code == 0 && is_counted && out.contains(": warning: ") && out.contains(part),
        "{part}: {out}"
    );
}

#[track_caller]
fn assert_clean(changes: &[(&str, Value)]) {
    assert_eq!(
        lint(changes).out,
        "1 experiment, 0 problems\n",
        "{changes:?}"
    );
}

fn env(value: &str) -> (&'static str, Value) {
    (
        "consumer.env",
        json!([{"name": "AMQP_URL", "value": value}]),
    )
}

#[test]
fn a_placeholder_of_another_syntax_is_named() {
    for written in [
        "${UUID}",
        "$(uuid)",
        "{{UUID}}",
        "{{ .uuid }}",
        "{{$guid}}",
        "$UUID",
        "$( UUID )",
        "$(uuidgen)",
    ] {
        let advice = format!(": {written} is not replaced: write $(UUID)");
        let body = (
            "message.body",
            json!(format!(r#"{{"é":{{"id":"{written}"}}}}"#)),
        );
        assert_problem(
            std::slice::from_ref(&body),
            &format!("spec.message.body{advice}"),
        );
        let query = json!([{"name": "a", "query": format!("select count(*) from a where b = '{written}'")}]);
        assert_problem(
            &[("effects", query)],
            &format!("spec.effects[0].query{advice}"),
        );

        // A consumer with no guard takes equal messages, and a text may be a template for it.
        assert_warning(&[body, ("consumer.mode", json!("AtLeastOnce"))], &advice);
        assert_warning(&[("message.headers.trace", json!(written))], &advice);
    }
    assert_warning(
        &[("message.body", json!("$(ID) ${now_ms}"))],
        "write $(NOW_MS)",
    );
    let own = r#"$(ID) {"$id": "$$(uuid) $1 ${price} {{name}} $(date) $IDENTITY"} $"#;
    assert_clean(&[("message.body", json!(own))]);
}

#[test]
fn a_variable_that_nothing_sets_is_named() {
    let meant = "did you mean $(BROKER_URL)?";
    assert_problem(&[env("$(BROKER_ULR)")], meant);
    assert_problem(&[("consumer.args", json!(["--url=$(broker_url)"]))], meant);
    assert_problem(
        &[("consumer.migrate", json!(["up $(DATABASE_URI)"]))],
        "spec.consumer.migrate[0]",
    );

    let imports = (
        "consumer.envFrom",
        json!([{"configMapRef": {"name": "shop"}}]),
    );
    assert_warning(&[env("$(BROKER_ULR)"), imports.clone()], meant);
    assert_warning(&[env("${BROKER_URL}")], "write $(BROKER_URL)");
    let args = ("consumer.args", json!(["$(QUEUE)"]));
    assert_warning(std::slice::from_ref(&args), "add QUEUE to consumer.env");
    assert_clean(&[args, imports]);
    let late = json!([{"name": "A", "value": "$(B)"}, {"name": "B", "value": "b"}]);
    assert_warning(&[("consumer.env", late)], "move that entry up");
    let file = json!([{"path": "/a", "content": "url: {{ BROKER_URL }}"}]);
    assert_warning(&[("consumer.files", file)], "write $(BROKER_URL)");
    assert_warning(&[env("CHANGE-ME")], "give AMQP_URL a value");
}

#[test]
fn shell_text_and_known_names_pass() {
    let script = r#"cd ${HOME} && exec app "${BROKER_URL}" $DATABASE_URL $(date) $(cat /a) $((1+2)) $$(BROKER_ULR)"#;
    assert_clean(&[
        env("$(BROKER_URL)?psp=$(PSP_HOST)"),
        (
            "stubs",
            json!([{"name": "psp", "protocol": "HTTP", "port": 80}]),
        ),
        (
            "consumer.args",
            json!([script, "${HOME}", "$(date)", "$(AMQP_URL)"]),
        ),
        (
            "consumer.files",
            json!([{"path": "/a", "content": "url: ${DATABASE_URL}"}]),
        ),
    ]);
}

#[test]
fn resources_that_no_pod_can_have_are_named() {
    for owner in ["consumer", "broker", "database"] {
        assert_problem(
            &[(
                format!("{owner}.resources.limits.memory").as_str(),
                json!("512MB"),
            )],
            &format!(
                "spec.{owner}.resources.limits.memory: \"512MB\" is not a quantity that Kubernetes takes: write 512Mi"
            ),
        );
    }
    let with = |resources: Value| {
        [(
            "companions",
            json!([{"name": "a", "image": "a", "ports": [1], "resources": resources}]),
        )]
    };
    for (resources, part) in [
        (json!({"limits": {"memory": "1.5 GiB"}}), "write 1.5Gi"),
        (json!({"limits": {"memory": "2g"}}), "write 2Gi"),
        (json!({"limits": {"memory": "-1"}}), "as in 512Mi"),
        (json!({"requests": {"cpu": "1 core"}}), "as in 500m"),
        (json!({"requests": {"mem": "1Gi"}}), "not a resource"),
        (
            json!({"requests": {"memory": "1Gi"}, "limits": {"memory": "1G"}}),
            "more than its limit",
        ),
    ] {
        assert_problem(&with(resources), part);
    }
    assert_warning(&with(json!({"limits": {"memory": "512m"}})), "write 512Mi");
    assert_clean(&with(json!({
        "requests": {"cpu": "700m", "memory": "129e6", "example.com/gpu": 1},
        "limits": {"cpu": "0.7", "memory": "1Ei", "hugepages-2Mi": "+.5Gi"},
    })));
}

#[test]
fn a_spec_that_is_too_large_for_kubectl_apply_is_named() {
    let sql =
        |line: &str, size: usize| [("database.initSql", json!(line.repeat(size / line.len())))];
    let advice = "the 256 KiB that a plain kubectl apply can store";
    assert_warning(
        &sql("create table \"a\" (\"b\" int);\n", 225_000),
        &format!("more than {advice}"),
    );
    assert_warning(
        &sql("create table a (b int);\n", 225_000),
        "spec.database.initSql: makes",
    );
    assert_warning(
        &sql("select 1 <> 2;\n", 160_000),
        &format!("more than {advice}"),
    );
    assert_clean(&sql("create table a (b int);\n", 160_000));
}

#[test]
fn a_body_that_is_a_map_is_shown_in_quotes() {
    let file = |body: &str| experiment(&[]).replace("\"$(UUID)\"", body);
    let ended = plugin(
        "lint -",
        file("{order: $(UUID), cents: 500, for: [\"Jo's\", null]}"),
    );
    let quoted = r#"'{"order": "$(UUID)", "cents": 500, "for": ["Jo''s", null]}'"#;
    assert!(
        ended.code == 1 && ended.out.contains(&format!("as in {quoted}\n")),
        "{ended:?}"
    );
    assert_eq!(plugin("lint -", file(quoted)).code, 0);
}

#[test]
fn warnings_are_in_the_json_and_no_mistake_stops_a_run() {
    let file = experiment(&[env("$(BROKER_ULR)"), ("consumer.args", json!(["$(QUEUE)"]))]);
    let found = plugin("lint - -o json", &file).json();
    assert_eq!(found["problems"][0]["field"], "spec.consumer.env[0].value");
    assert_eq!(found["warnings"][0]["field"], "spec.consumer.args[0]");

    let run = plugin("run -f -", &file).err;
    assert!(run.contains("warning: spec.consumer.env[0].value"), "{run}");
    assert!(
        run.contains("kubeconfig") && !run.contains("nothing was run"),
        "{run}"
    );
}
