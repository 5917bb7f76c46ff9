//! The commands of the guide, run in a shell as its reader runs them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::process::Command;

use crate::local::locate;

/// The whole page.
pub const TEXT: &str = include_str!("../../../docs/guide.md");
const LIMIT: Duration = Duration::from_secs(20 * 60);

/// Its blocks in one language.
pub fn blocks(language: &str) -> Vec<&'static str> {
    let fenced = TEXT.split("```").skip(1).step_by(2);
    fenced
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
        .collect()
}

/// Each block of commands, in the guide's order. One more in the guide is an error, so that none goes untested.
pub struct Commands {
    pub install: &'static str,
    pub copy: &'static str,
    pub first_run: &'static str,
    pub replay: &'static str,
    pub fix: &'static str,
    pub gate: &'static str,
    pub cluster: &'static str,
    pub report: &'static str,
}

impl Commands {
    pub fn read() -> Result<Self> {
        let all = blocks("sh").try_into().ok();
        let [install, copy, first_run, replay, fix, gate, cluster, report] =
            all.context("the guide has other blocks of commands than the tests run")?;
        Ok(Self {
            install,
            copy,
            first_run,
            replay,
            fix,
            gate,
            cluster,
            report,
        })
    }
}

/// A user with a home of their own, whose `bin` comes first on the `PATH`.
pub struct Reader {
    pub home: PathBuf,
    pub variables: Vec<(&'static str, OsString)>,
}

impl Reader {
    pub fn new(home: &Path) -> Result<Self> {
        let mut path = home.join("bin").into_os_string();
        path.push(":");
        path.push(std::env::var_os("PATH").context("there is no PATH")?);
        Ok(Self {
            home: home.into(),
            variables: vec![
                ("HOME", home.into()),
                ("PATH", path),
                ("npm_config_offline", "true".into()),
            ],
        })
    }

    /// Copies the compiled command there.
    pub fn with_command(self) -> Result<Self> {
        std::fs::create_dir(self.home.join("bin"))?;
        std::fs::copy(locate("collider".as_ref())?, self.home.join("bin/collider"))?;
        Ok(self)
    }

    /// Runs commands in a folder, and checks the exit code. Returns all that they print, with single spaces.
    pub async fn types(&self, folder: impl AsRef<Path>, script: &str, code: i32) -> Result<String> {
        let folder = self.home.join(folder);
        std::fs::create_dir_all(&folder)?;
        let ended = Command::new("bash")
            .args(["-ec", &format!("exec 2>&1\n{script}")])
            .envs(self.variables.iter().cloned())
            .current_dir(folder)
            .stdin(Stdio::null())
            .kill_on_drop(true)
            .output();
        let ended = tokio::time::timeout(LIMIT, ended).await??;
        let (status, said) = (ended.status, String::from_utf8_lossy(&ended.stdout));
        ensure!(
            status.code() == Some(code),
            "`{script}` ended with {status}:\n{said}"
        );
        Ok(Vec::from_iter(said.split_whitespace()).join(" "))
    }
}
