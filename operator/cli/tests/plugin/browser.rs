//! A headless Chromium, driven over the DevTools protocol on a pipe.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

use crate::scratch;

const LIMIT: Duration = Duration::from_secs(120);
/// Chromium reads descriptor 3 and writes 4. As root it starts only without its sandbox.
const LAUNCH: &str = r#"
    [ "$(id -u)" = 0 ] && set -- "$@" --no-sandbox
    exec "${COLLIDER_CHROMIUM:-chromium}" "$@" --remote-debugging-pipe 3<&0 4>&1 </dev/null >&2
"#;
const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
                     --disable-background-networking --disable-component-update";

/// One tab.
pub struct Browser {
    child: Child,
    folder: PathBuf,
    messages: Receiver<Value>,
    session: Option<Value>,
    calls: u64,
    /// Every event so far.
    pub events: Vec<Value>,
}

impl Browser {
    /// Starts Chromium with an empty profile.
    pub fn start(name: &str) -> Self {
        let folder = scratch(&format!("{name}-{}", std::process::id()));
        std::fs::create_dir_all(&folder).unwrap();
        let mut child = Command::new("sh")
            .args(["-c", LAUNCH, "sh"])
            .args(FLAGS.split_whitespace())
            .arg(format!(
                "--user-data-dir={}",
                folder.join("profile").display()
            ))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(std::fs::File::create(folder.join("log")).unwrap())
            .spawn()
            .unwrap();
        let (sender, messages) = channel();
        let frames = BufReader::new(child.stdout.take().unwrap()).split(0);
        std::thread::spawn(move || {
            (frames.map_while(Result::ok))
                .try_for_each(|frame| sender.send(serde_json::from_slice(&frame).unwrap()))
        });
        let mut browser = Self {
            child,
            folder,
            messages,
            session: None,
            calls: 0,
            events: Vec::new(),
        };
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": target["targetId"], "flatten": true});
        browser.session = Some(browser.call("Target.attachToTarget", attach)["sessionId"].take());
        browser.call("Page.enable", json!({}));
        browser.call("Network.enable", json!({}));
        browser
    }

    /// Opens `html` from a file, as the reader of a report would.
    pub fn open(&mut self, html: &str) {
        let path = self.folder.join(format!("{}.html", self.calls));
        std::fs::write(&path, html).unwrap();
        self.events.clear();
        self.call(
            "Page.navigate",
            json!({"url": format!("file://{}", path.display())}),
        );
        self.evaluate(
            "new Promise(done => document.readyState == 'complete' ? done() : onload = () => done())",
        );
    }

    /// The value of a JavaScript expression, or of the promise that it gives.
    pub fn evaluate(&mut self, expression: &str) -> Value {
        let params = json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let mut answer = self.call("Runtime.evaluate", params);
        assert!(
            answer.get("exceptionDetails").is_none(),
            "{expression}: {answer}"
        );
        answer["result"]["value"].take()
    }

    /// Sends a command and waits for its result.
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut command = json!({"id": self.calls, "method": method, "params": params});
        if let Some(session) = &self.session {
            command["sessionId"] = session.clone();
        }
        // If this fails Chromium is gone, which the wait below reports with its log.
        let _ = write!(self.child.stdin.as_ref().unwrap(), "{command}\0");
        loop {
            let mut message = self.messages.recv_timeout(LIMIT).unwrap_or_else(|error| {
                let log = std::fs::read_to_string(self.folder.join("log")).unwrap();
                panic!(
                    "Chromium did not answer {method} ({error}). Run `make setup`, put chromium on \
                     PATH, or set COLLIDER_CHROMIUM.\n{log}"
                )
            });
            if message["id"] == self.calls {
                assert!(message.get("error").is_none(), "{method}: {message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        let _ = std::fs::remove_dir_all(&self.folder);
    }
}
