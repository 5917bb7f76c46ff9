use collider_api::sandbox::{ROLE_LABEL, RUN_LABEL, RUN_UID_LABEL, ScriptSource};
use k8s_openapi::api::core::v1::{Container, PodSpec};

use super::*;
use crate::fixtures::{run, settings, spec_with};

fn build(yaml: &str) -> (Sandbox, RunnerConfig) {
    let sandbox = Sandbox::build(&run(spec_with(yaml)), &settings("").sandbox).unwrap();
    let json = sandbox.config.data.iter().flatten().next().unwrap().1;
    let config = serde_json::from_str(json).unwrap();
    (sandbox, config)
}

fn spec_of(pod: &Pod) -> &PodSpec {
    pod.spec.as_ref().unwrap()
}

/// The last entry of a name is the one that the container sees.
fn variable<'a>(container: &'a Container, name: &str) -> &'a str {
    let mut env = container.env.iter().flatten();
    env.rfind(|variable| variable.name == name)
        .unwrap()
        .value
        .as_ref()
        .unwrap()
}

#[test]
fn every_pod_is_owned_bounded_and_without_a_token() {
    let (sandbox, config) = build(
        "consumer: {image: app, migrate: [migrate]}
companions: [{name: cache, image: redis, ports: [6379]}]
pods: {labels: {team: shop}, imagePullSecrets: [{name: registry}]}",
    );
    let pods: Vec<_> = sandbox
        .pods
        .iter()
        .chain(&sandbox.companions)
        .chain([&config.consumer])
        .chain(&config.migrate)
        .collect();
    let roles: Vec<_> = pods.iter().map(|pod| &pod.labels()[ROLE_LABEL]).collect();
    assert_eq!(
        roles,
        ["broker", "database", "companion", "consumer", "migrate"]
    );
    for pod in pods {
        let spec = spec_of(pod);
        assert_eq!(pod.owner_references()[0].uid, "uid");
        assert_eq!(pod.labels()[RUN_LABEL], "payments-1");
        assert_eq!(pod.labels()["team"], "shop");
        assert_eq!(pod.labels()["sidecar.istio.io/inject"], "false");
        assert_eq!(pod.annotations()["karpenter.sh/do-not-disrupt"], "true");
        let nodes = spec.node_selector.as_ref().unwrap();
        assert_eq!(nodes["kubernetes.io/os"], "linux");
        assert_eq!(spec.automount_service_account_token, Some(false));
        assert_eq!(spec.active_deadline_seconds, Some(1860));
        assert_eq!(
            spec.image_pull_secrets.as_ref().unwrap()[0].name,
            "registry"
        );
        assert!(
            spec.containers[0]
                .resources
                .as_ref()
                .unwrap()
                .requests
                .is_some()
        );
    }
    assert_eq!(
        spec_of(&config.consumer).containers[0].security_context,
        None
    );
}

#[test]
fn user_ids_can_be_left_to_the_cluster() {
    let run = run(spec_with("faults: [{kind: BrokerRestart}]"));
    for (flags, is_fixed) in [("", true), ("--fixed-user-ids=false", false)] {
        let sandbox = Sandbox::build(&run, &settings(flags).sandbox).unwrap();
        let all = serde_json::json!([sandbox.pods, sandbox.job, sandbox.consumer]).to_string();
        for field in ["runAsUser", "runAsGroup"] {
            assert_eq!(all.contains(field), is_fixed, "{field}");
        }
    }
}

#[test]
fn credentials_are_escaped_for_where_they_go_and_the_users_variables_win() {
    let (sandbox, config) = build(
        "database: {name: shop, user: app, password: 'p@ss$(X)'}
consumer:
  image: app
  env: [{name: BROKER_HOST, value: mine}]
  files: [{path: /app.conf, content: 'password=$(DATABASE_PASSWORD) $$(HOME)'}]",
    );
    let consumer = &spec_of(&config.consumer).containers[0];
    assert_eq!(
        variable(consumer, "DATABASE_URL"),
        "postgresql://app:p%40ss%24%28X%29@127.0.0.1:5432/shop?sslmode=disable"
    );
    assert_eq!(variable(consumer, "DATABASE_PASSWORD"), "p@ss$$(X)");
    assert_eq!(variable(consumer, "BROKER_HOST"), "mine");
    assert_eq!(
        sandbox.files.data.unwrap()["consumer-0"],
        "password=p@ss$(X) $(HOME)"
    );
}

#[test]
fn a_companion_whose_port_is_taken_gets_the_next_address() {
    let (_, config) = build(
        "broker: {kind: RabbitMQ, aliases: [rabbitmq]}
companions:
  - {name: a, image: stub, ports: [80]}
  - {name: b, image: stub, ports: [81, 80]}
  - {name: c, image: stub, ports: [5432]}",
    );
    let listens: Vec<_> = collider_sandbox::PodNetwork::of(&config.spec)
        .companions
        .iter()
        .map(|link| link.listen.to_string())
        .collect();
    assert_eq!(
        listens,
        [
            "127.0.0.1:80",
            "127.0.0.2:81",
            "127.0.0.2:80",
            "127.0.0.2:5432"
        ]
    );
    let spec = spec_of(&config.consumer);
    let hosts = spec.host_aliases.iter().flatten();
    let hosts: Vec<_> = hosts
        .map(|host| format!("{} {}", host.ip, host.hostnames.as_ref().unwrap().join(" ")))
        .collect();
    assert_eq!(hosts, ["127.0.0.1 a rabbitmq", "127.0.0.2 b c"]);
    assert!(spec.security_context.as_ref().unwrap().sysctls.is_some());
}

#[test]
fn a_stub_has_names_a_low_port_and_placeholders_but_no_pod_and_no_variables() {
    let (sandbox, config) = build(
        "stubs: [{name: psp}, {name: tax, aliases: [api.tax.test]}]
consumer:
  image: app
  args: ['--tax=$(TAX_HOST):$(TAX_PORT)', $(BROKER_URL)]
  migrate: [migrate, $(PSP_PORT)]
  env: [{name: URL, value: 'http://$(PSP_HOST)/v1 $$(PSP_HOST)'}]
  files: [{path: /app.conf, content: '$(TAX_HOST) $$(TAX_HOST)'}]",
    );
    assert_eq!(sandbox.pods.len(), 2);
    let spec = spec_of(&config.consumer);
    let hosts = spec.host_aliases.iter().flatten();
    let hosts: Vec<_> = hosts
        .map(|host| format!("{} {}", host.ip, host.hostnames.as_ref().unwrap().join(" ")))
        .collect();
    assert_eq!(hosts, ["127.0.0.1 psp", "127.0.0.2 api.tax.test tax"]);
    assert!(spec.security_context.as_ref().unwrap().sysctls.is_some());
    let consumer = &spec.containers[0];
    let args = consumer.args.as_deref().unwrap();
    assert_eq!(args, ["--tax=127.0.0.2:80", "$(BROKER_URL)"]);
    assert_eq!(
        variable(consumer, "URL"),
        "http://127.0.0.1:80/v1 $$(PSP_HOST)"
    );
    assert!(consumer.env.iter().flatten().all(|v| v.name != "PSP_HOST"));
    let migration = &spec_of(config.migrate.as_ref().unwrap()).containers[0];
    assert_eq!(migration.command.as_deref().unwrap(), ["migrate", "80"]);
    let files = sandbox.files.data.unwrap();
    assert_eq!(files["consumer-0"], "127.0.0.2 $(TAX_HOST)");
}

#[test]
fn broker_config_overrides_the_sandboxs_own() {
    let (sandbox, _) =
        build("broker: {kind: Kafka, config: {group.consumer.session.timeout.ms: '45000'}}");
    let kafka = &spec_of(&sandbox.pods[0]).containers[0];
    assert_eq!(
        variable(kafka, "KAFKA_GROUP_CONSUMER_SESSION_TIMEOUT_MS"),
        "45000"
    );
    let (sandbox, _) = build("broker: {kind: RabbitMQ, config: {heartbeat: '5'}}");
    assert!(sandbox.files.data.unwrap()["broker.conf"].contains("heartbeat = 5\n"));
}

#[test]
fn the_broker_can_restart_only_if_the_run_may_play_that() {
    for (yaml, policy) in [
        ("", "Always"),
        ("broker: {kind: SQS}", "Never"),
        ("faults: [{kind: Crash}]", "Never"),
        ("faults: [{kind: BrokerRestart}]", "Always"),
    ] {
        let (sandbox, _) = build(yaml);
        let broker = spec_of(&sandbox.pods[0]);
        assert_eq!(broker.restart_policy.as_deref(), Some(policy));
        assert_eq!(
            broker.containers[0].liveness_probe.is_some(),
            policy == "Always"
        );
    }
}

#[test]
fn scripts_from_config_maps_run_before_the_inline_one() {
    let (_, config) =
        build("database: {initSql: seed, initSqlFrom: [{name: schema, key: up.sql}]}");
    let sources: Vec<_> = config
        .init_sql
        .into_iter()
        .map(|script| script.source)
        .collect();
    assert_eq!(
        sources,
        [
            ScriptSource::File("/etc/collider/sql/0/init.sql".into()),
            ScriptSource::Inline("seed".into())
        ]
    );
}

#[test]
fn a_consumer_may_talk_only_to_its_own_runner() {
    let (sandbox, _) = build("");
    let labels =
        serde_json::json!({RUN_LABEL: "payments-1", RUN_UID_LABEL: "uid", ROLE_LABEL: "runner"});
    let runner = serde_json::json!([{"podSelector": {"matchLabels": labels}}]);
    let expected = serde_json::json!({
        "podSelector": {"matchLabels": {RUN_LABEL: "payments-1", RUN_UID_LABEL: "uid"}},
        "policyTypes": ["Ingress", "Egress"],
        "ingress": [{"from": runner}],
        "egress": [{"to": runner}],
    });
    assert_eq!(
        serde_json::to_value(&sandbox.policies[0].spec).unwrap(),
        expected
    );
}

#[test]
fn a_consumers_lookup_of_a_name_fails_within_a_second() {
    let (_, config) = build("");
    let expected = serde_json::json!({
        "nameservers": ["127.0.0.1"],
        "options": [{"name": "timeout", "value": "1"}, {"name": "attempts", "value": "1"}],
    });
    assert_eq!(
        serde_json::json!(spec_of(&config.consumer).dns_config),
        expected
    );
}

#[test]
fn each_shard_has_a_runner_and_the_servers_that_it_looks_for() {
    let (sandbox, config) = build("parallelism: 3");
    let job = sandbox.job.spec.unwrap();
    let shape = (
        job.completion_mode.as_deref(),
        job.completions,
        job.parallelism,
    );
    assert_eq!(shape, (Some("Indexed"), Some(3), Some(3)));
    let (mut servers, mut consumers) = (Vec::new(), std::collections::BTreeSet::new());
    for shard in 0..3 {
        let mut own = config.clone();
        own.move_to_shard(shard);
        servers.extend([own.broker_pod, own.database_pod]);
        assert!(consumers.insert(own.consumer.metadata.generate_name));
    }
    assert_eq!(
        Vec::from_iter(sandbox.pods.iter().map(Pod::name_any)),
        servers
    );
    assert_eq!(servers[4], "payments-1-s2-broker");
}

#[test]
fn a_run_that_is_kept_has_one_sandbox() {
    let mut kept = run(spec_with("parallelism: 3"));
    kept.spec.keep = "1h".parse().ok();
    let sandbox = Sandbox::build(&kept, &settings("").sandbox).unwrap();
    assert_eq!(sandbox.pods.len(), 2);
    assert_eq!(sandbox.job.spec.unwrap().completion_mode, None);
}

#[test]
fn kafka_can_write_its_settings_and_logs_as_any_user() {
    let (sandbox, _) = build("broker: {kind: Kafka}");
    let pod = spec_of(&sandbox.pods[0]);
    for path in ["/opt/kafka/config", "/opt/kafka/logs"] {
        let mut mounts = pod.containers[0].volume_mounts.iter().flatten();
        let name = &mounts.find(|one| one.mount_path == path).unwrap().name;
        let mut volumes = pod.volumes.iter().flatten();
        assert!(volumes.any(|one| one.name == *name && one.empty_dir.is_some()));
    }
}
