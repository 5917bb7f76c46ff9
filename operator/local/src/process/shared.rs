//! What all of one run's processes and containers share.

use std::io::{self, PipeWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::life::Life;

/// What the janitor is told, as one byte each.
#[derive(Clone, Copy)]
pub enum Notice {
    /// The engine is about to be asked for a container.
    Creating = 1,
    /// It has answered.
    Created = 2,
}

pub struct Shared {
    /// This program's own file, which is also the keeper's.
    pub helper: PathBuf,
    /// Signals the end of any [`Life`], and whatever else the engine should look at.
    pub changed: watch::Sender<()>,
    folder: PathBuf,
    /// The janitor waits while anyone holds this.
    pipe: Mutex<Option<PipeWriter>>,
}

impl Shared {
    pub fn new(helper: PathBuf, folder: PathBuf, pipe: PipeWriter) -> Self {
        Self {
            helper,
            changed: watch::Sender::new(()),
            folder,
            pipe: Mutex::new(Some(pipe)),
        }
    }

    pub fn life(&self) -> Life {
        Life::new(&self.changed)
    }

    /// The place of a file or folder of the run's.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.join(name)
    }

    /// Writes a file of the run's, and the folders above it.
    pub fn write(&self, name: impl AsRef<Path>, text: &str) -> Result<PathBuf> {
        let path = self.path(name);
        let write = || {
            std::fs::create_dir_all(path.parent().unwrap_or(&self.folder))?;
            std::fs::write(&path, text)
        };
        write().with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }

    /// Something for a keeper to hold while it lives.
    pub fn key(&self) -> io::Result<PipeWriter> {
        let pipe = self.pipe.lock();
        let pipe = pipe.as_ref().ok_or(io::Error::other("the run is over"))?;
        pipe.try_clone()
    }

    pub fn tell_janitor(&self, notice: Notice) -> io::Result<()> {
        self.key()?.write_all(&[notice as u8])
    }

    /// Nothing more can be started, and the janitor goes to work when the last keeper has ended.
    pub fn leave(&self) {
        self.pipe.lock().take();
    }
}
