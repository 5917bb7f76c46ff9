//! The plugin as a user runs it, with no cluster.
//!
//! The fixtures are what `report -o json` of release 0.1 printed for real runs of the reference consumer.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    reason = "tests fail by panicking"
)]

mod bad_specs;
mod browser;
mod commands;
mod diagram;
mod draft;
mod findings;
mod lint;
mod mistakes;
mod page;
mod proxy;
mod release;
mod rendered;
mod report;

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

const PLUGIN: &str = env!("CARGO_BIN_EXE_kubectl-collider");
/// A lost ack on NATS, with no guard.
const LOST_ACK: &str = include_str!("../fixtures/0.1.0/lost-ack.json");
/// The whole sweep on RabbitMQ, of a consumer that checks and then stores.
const SWEEP: &str = include_str!("../fixtures/0.1.0/sweep.json");
const VERIFIED: &str = include_str!("../fixtures/0.1.0/verified.json");
const MARKUP: &str = "\"'></title></pre><img src=x id=injected><b>&amp;\x1b[2J\u{9b}\u{202e}";
const MARKUP_SHOWN: &str = r#""'></title></pre><img src=x id=injected><b>&amp;\x1b[2J\x9b\u{202e}"#;

#[derive(Debug, PartialEq)]
struct Ended {
    code: i32,
    out: String,
    err: String,
}

impl Ended {
    fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

/// Runs the plugin with `arguments`, split at spaces, and with a kubeconfig that does not exist.
fn plugin(arguments: &str, input: impl AsRef<[u8]>) -> Ended {
    let mut child = Command::new(PLUGIN)
        .args(arguments.split_whitespace())
        .current_dir(repository())
        .env_clear()
        .env("KUBECONFIG", scratch("no-kubeconfig"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(input.as_ref())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    Ended {
        code: output.status.code().unwrap(),
        out: String::from_utf8(output.stdout).unwrap(),
        err: String::from_utf8(output.stderr).unwrap(),
    }
}

fn repository() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn scratch(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("plugin-{name}"))
}

/// The lost ack, with [`MARKUP`] in every text that a consumer or its author controls.
fn marked_up() -> String {
    let mut saved: Value = serde_json::from_str(LOST_ACK).unwrap();
    let status = &mut saved["run"]["status"];
    for field in ["message", "image", "imageId"] {
        status[field] = json!(MARKUP);
    }
    status["logs"] = json!([MARKUP]);
    status["scenarios"][0]["name"] = json!(MARKUP);
    status["scenarios"][0]["message"] = json!(format!("`{MARKUP}`"));
    status["scenarios"][0]["effects"][0]["name"] = json!(MARKUP);
    status["warnings"] = json!([{"message": MARKUP}]);
    saved["runs"][0]["image"] = json!(MARKUP);
    for entry in saved["history"]["entries"].as_array_mut().unwrap() {
        let fields: &[&str] = match entry["event"].as_str().unwrap() {
            "Requested" => &["text", "label", "companion"],
            "Replied" => &["error"],
            "ScenarioStarted" => &["name"],
            _ => &[],
        };
        fields.iter().for_each(|field| entry[field] = json!(MARKUP));
    }
    saved.to_string()
}
