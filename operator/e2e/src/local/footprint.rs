//! Finds the processes, sockets and files of one local run, without asking the plugin.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use tokio::process::Command;

use crate::command;

const MARK: &str = "COLLIDER_E2E_MARK";

/// All that descends from a program that was given [`Self::variables`].
pub struct Footprint {
    temporary: PathBuf,
}

impl Footprint {
    /// `temporary` is an empty folder that nothing else uses.
    pub fn new(temporary: PathBuf) -> Self {
        Self { temporary }
    }

    /// A mark that every descendant inherits, and the folder for their temporary files.
    pub fn variables(&self) -> [(String, String); 2] {
        [MARK, "TMPDIR"].map(|name| (name.into(), self.temporary.to_string_lossy().into()))
    }

    /// The id and the name of each live process. The kernel keeps 15 bytes of a name.
    pub fn processes(&self) -> Result<BTreeMap<u32, String>> {
        let mark = format!("{MARK}={}", self.temporary.display());
        let named = |entry: &Path| {
            let id = entry.file_name()?.to_str()?.parse().ok()?;
            let variables = std::fs::read(entry.join("environ")).ok()?;
            let marked = variables
                .split(|byte| *byte == 0)
                .any(|variable| variable == mark.as_bytes());
            // PostgreSQL's children write their titles over their variables, but work in its folder.
            let inside = entry
                .join("cwd")
                .read_link()
                .is_ok_and(|cwd| cwd.starts_with(&self.temporary));
            let name = std::fs::read_to_string(entry.join("comm")).ok()?;
            (marked || inside).then(|| (id, name.trim_end().to_owned()))
        };
        let entries = std::fs::read_dir("/proc")?.flatten();
        Ok(entries.filter_map(|entry| named(&entry.path())).collect())
    }

    /// How many processes have a name that begins so.
    pub fn count(&self, name: &str) -> Result<usize> {
        Ok(self
            .processes()?
            .values()
            .filter(|found| found.starts_with(name))
            .count())
    }

    /// The names in the folder for temporary files.
    pub fn files(&self) -> Result<Vec<String>> {
        let entries = self.temporary.read_dir()?;
        entries
            .map(|entry| Ok(entry?.file_name().to_string_lossy().into()))
            .collect()
    }

    /// Each TCP and UDP address on which a process listens, after that process's name.
    pub async fn listeners(&self) -> Result<Vec<(String, String)>> {
        let sockets = command(
            "ss --no-header --listening --numeric --tcp --udp --processes",
            "",
        )
        .await?;
        let mut found = Vec::new();
        for (id, name) in self.processes()? {
            let owner = format!(",pid={id},");
            let own = sockets.lines().filter(|line| line.contains(&owner));
            let addresses = own.filter_map(|line| line.split_whitespace().nth(4));
            found.extend(addresses.map(|address| (name.clone(), address.to_owned())));
        }
        Ok(found)
    }

    /// The processes and the files, in words.
    pub fn remains(&self) -> Result<Vec<String>> {
        let processes = self.processes()?.into_iter();
        let processes = processes.map(|(id, name)| format!("the process {id} ({name})"));
        let files = self
            .files()?
            .into_iter()
            .map(|name| format!("$TMPDIR/{name}"));
        Ok(processes.chain(files).collect())
    }

    /// Kills the processes.
    pub async fn kill(&self) -> Result<()> {
        let ids = self.processes()?.into_keys().map(|id| id.to_string());
        // Its status tells nothing: any of them may have ended meanwhile.
        Command::new("kill")
            .args(["-s", "KILL"])
            .args(ids)
            .output()
            .await?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use anyhow::ensure;

    use super::*;
    use crate::until;

    #[tokio::test]
    async fn finds_its_own_orphans_by_their_mark_or_their_folder() -> Result<()> {
        let folders = [tempfile::tempdir()?, tempfile::tempdir()?];
        let own = Footprint::new(folders[0].path().canonicalize()?);
        let other = Footprint::new(folders[1].path().canonicalize()?);
        let script = r#"setsid sleep 60 & cd "$TMPDIR"; touch data; env -i sleep 60 &"#;
        Command::new("sh")
            .args(["-c", script])
            .envs(own.variables())
            .status()
            .await?;
        let sleepers = async |wanted| {
            until(Duration::from_secs(30), async || {
                let found = (own.count("sleep")?, own.processes()?.len());
                ensure!(found == (wanted, wanted), "found {:?}", own.remains()?);
                Ok(())
            })
            .await
        };
        sleepers(2).await?;
        assert_eq!(other.remains()?, [""; 0]);
        own.kill().await?;
        sleepers(0).await?;
        assert_eq!(own.remains()?, ["$TMPDIR/data"]);
        Ok(())
    }
}
