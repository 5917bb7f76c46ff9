//! `--from` and `--message`, on files as people write them.

use std::process::Command;

use serde_json::{Value, json};

use crate::{Ended, PLUGIN, scratch};

const SAMPLE: (&str, &str) = ("order.json", r#"{"orderId": 17, "cents": 5}"#);
const SERVERS: &str = "
  db:
    image: postgis/postgis:17-3.5
    environment: [POSTGRES_USER=shop, 'POSTGRES_PASSWORD=${DB_PASSWORD:-shop}']
    ports: ['${DB_PORT:-5433}:5432']
  mq:
    image: docker.io/bitnami/rabbitmq:4.1
";

/// Runs `init` in a new folder that has these files and the sample.
fn init(name: &str, files: &[(&str, &str)], flags: &str) -> Ended {
    let folder = scratch(&format!("draft-{name}"));
    let _ = std::fs::remove_dir_all(&folder);
    for (name, text) in [SAMPLE].iter().chain(files) {
        let path = folder.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let words = format!("init --from . --message order.json {flags}");
    let mut command = Command::new(PLUGIN);
    let command = command.args(words.split_whitespace()).env_clear();
    let output = command.current_dir(folder).output().unwrap();
    Ended {
        code: output.status.code().unwrap(),
        out: String::from_utf8(output.stdout).unwrap(),
        err: String::from_utf8(output.stderr).unwrap(),
    }
}

#[track_caller]
fn spec(ended: &Ended) -> Value {
    assert_eq!(ended.code, 0, "{}", ended.err);
    serde_saphyr::from_str::<Value>(&ended.out).unwrap()["spec"].take()
}

fn variable(spec: &Value, name: &str) -> Value {
    let all = spec["consumer"]["env"].as_array().unwrap();
    let own = all.iter().find(|one| one["name"] == name);
    own.map_or(Value::Null, |one| one["value"].clone())
}

#[track_caller]
fn assert_refused(ended: &Ended, parts: &[&str]) {
    assert_eq!((ended.code, &ended.out[..]), (3, ""), "{}", ended.err);
    for part in parts {
        assert!(ended.err.contains(part), "{part} is not in {}", ended.err);
    }
}

#[test]
fn anchors_overrides_profiles_and_a_windows_env_file_are_read() {
    let compose = format!(
        "x-app: &app\n  build: .\n  env_file: .env\nservices:
  worker:
    <<: *app
    environment: {{QUEUE: first}}
  kafka:
    image: confluentinc/cp-kafka:7.9.0
    profiles: [analytics]{SERVERS}"
    );
    let files = [
        ("compose.yaml", &compose[..]),
        (
            "compose.override.yaml",
            "services:\n  worker:\n    environment: [QUEUE=second]",
        ),
        (
            ".env",
            "\u{feff}export DB_PORT=6543\r\nSHOP=\"Corner shop\" # its name\r\n",
        ),
        ("db/migrations/V10__b.sql", "alter table a add b int;"),
        ("db/migrations/V9__a.sql", "create table a ();"),
    ];
    let spec = spec(&init("ordinary", &files, ""));
    assert_eq!(spec["broker"]["kind"], "RabbitMQ");
    assert_eq!(spec["database"]["user"], "shop");
    assert_eq!(spec["database"]["aliases"], json!(["db"]));
    assert_eq!(spec["ports"], json!([{"published": 6543, "target": 5432}]));
    assert_eq!(variable(&spec, "QUEUE"), "second");
    assert_eq!(variable(&spec, "SHOP"), "Corner shop");
    assert_eq!(spec["message"]["body"], r#"{"orderId": $(ID), "cents": 5}"#);
    let sql = spec["database"]["initSql"].as_str().unwrap();
    assert!(sql.find("create table").unwrap() < sql.find("alter table").unwrap());
}

#[test]
fn no_secret_of_an_env_file_is_written_or_said() {
    let compose = format!(
        "services:\n  worker:\n    build: .\n    env_file: .env\n    command: work --key ${{PSP_KEY}}{SERVERS}"
    );
    let env = "DB_PASSWORD=hush1hush\nDATABASE_URL=postgres://shop:hush1hush@db/shop
PSP_KEY=sk_live_hush2hush2hush2hush2\nSEARCH=https://bot:hush3hush@search.example/\nclientSecret=hush4
SENTRY_DSN=https://hush5hush5hush5@errors.example/1\nHOOK=https://chat.example/in?token=hush6hush";
    let ended = init("secrets", &[("compose.yml", &compose), (".env", env)], "");
    assert_eq!(
        variable(&spec(&ended), "PSP_KEY"),
        "sk_live_AAAAAAAAAAAAAAAAAAAA"
    );
    assert!(
        !(ended.out.clone() + &ended.err).contains("hush"),
        "{ended:?}"
    );
}

#[test]
fn a_choice_stops_the_draft_and_names_its_flag() {
    let compose = format!("services:\n  events:\n    image: nats:2{SERVERS}");
    let files = [("compose.yaml", &compose[..])];
    assert_refused(&init("choice", &files, ""), &["events", "mq", "--service"]);
    let chosen = spec(&init("chosen", &files, "--service events"));
    assert_eq!(chosen["broker"]["kind"], "NATS");
    assert_refused(&init("nothing", &[(".env", "A=1")], ""), &["--broker"]);
}

#[test]
fn a_file_that_cannot_be_used_is_named_with_its_line() {
    let compose = format!("services:{SERVERS}");
    for (file, parts) in [
        (
            ("compose.yaml", "services:\n\tdb: {}"),
            ["compose.yaml:2", "tab"],
        ),
        ((".env", "A=1\nB=\"open"), [".env:2", "quote"]),
        (("order.json", "{\n\"id\": 1,\n}"), ["order.json", "line 3"]),
    ] {
        let ended = init("unusable", &[("compose.yaml", &compose), file], "");
        assert_refused(&ended, &parts);
    }
}

#[test]
fn a_schema_encodes_the_sample_or_says_what_does_not_fit() {
    let compose = format!("services:{SERVERS}");
    let with = |fields: &str| {
        let proto = format!("syntax = \"proto3\"; message Order {{ {fields} }}");
        let files = [("compose.yaml", &compose[..]), ("order.proto", &proto)];
        init("protobuf", &files, "order.proto")
    };
    let spec = spec(&with("int64 order_id = 1; int32 cents = 2;"));
    assert!(spec["message"]["encode"]["protobuf"].is_string());
    assert_refused(&with("int64 order_id = 1;"), &["cents"]);
}

const WITH_REDIS: &str = "
  db:
    image: postgres:17
  cache:
    image: valkey/valkey:8
    command: valkey-server --requirepass ${CACHE_PASSWORD}
";

#[test]
fn redis_is_the_broker_where_there_is_no_other() {
    let compose = format!("services:\n  worker:\n    build: .\n    env_file: .env{WITH_REDIS}");
    let files = [
        ("compose.yaml", &compose[..]),
        (
            ".env",
            "CACHE_PASSWORD=tiger-lily-99\nCELERY_BROKER_URL=redis://:tiger-lily-99@cache:6379/2\n",
        ),
        ("requirements.txt", "celery[redis]==5.7.0"),
    ];
    let ended = init("redis-queue", &files, "");
    let spec = spec(&ended);
    let due =
        json!({"kind": "Redis", "library": "Celery", "user": "default", "aliases": ["cache"]});
    assert_eq!((&spec["broker"], &spec["companions"]), (&due, &Value::Null));
    assert_eq!(variable(&spec, "CELERY_BROKER_URL"), "$(BROKER_URL)/2");
    assert!(!ended.out.contains("tiger-lily"));
}

#[test]
fn a_web_service_gets_its_port_and_a_signature() {
    let compose = format!(
        "services:\n  web:\n    build: .\n    env_file: .env\n    ports: ['80:3000']{WITH_REDIS}"
    );
    let files = [
        ("compose.yaml", &compose[..]),
        (
            ".env",
            "CACHE_PASSWORD=x\nSTRIPE_WEBHOOK_SECRET=whsec_real0123456789\nREDIS_URL=redis://cache\n",
        ),
    ];
    assert_refused(
        &init("webhooks", &files, "--broker HTTP"),
        &["--destination"],
    );
    let ended = init("webhooks", &files, "--broker HTTP --destination /stripe");
    let spec = spec(&ended);
    let secret = variable(&spec, "STRIPE_WEBHOOK_SECRET");
    let due = json!({"kind": "HTTP", "signature": {"scheme": "Stripe", "secret": secret}});
    assert_eq!(
        (&spec["broker"], &spec["consumer"]["port"]),
        (&due, &json!(3000))
    );
    assert_eq!(spec["companions"][0]["name"], "cache");
    assert!(!ended.out.contains("real0123"));
}
