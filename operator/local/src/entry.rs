//! A file or a folder that a process or a container is given.

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// Absolute, as in a pod.
    pub path: String,
    /// `None` for a folder.
    bytes: Option<Vec<u8>>,
    mode: u32,
}

impl Entry {
    /// Of `mode`, only the right to execute counts. Nothing here gives a file to a pod's `fsGroup`,
    /// so anyone may read it.
    pub fn file(path: &str, bytes: &[u8], mode: Option<i32>) -> Self {
        let runs = mode.is_some_and(|mode| mode & 0o111 != 0);
        Self {
            path: path.into(),
            bytes: Some(bytes.into()),
            mode: if runs { 0o755 } else { 0o644 },
        }
    }

    pub fn text(path: &str, text: &str) -> Self {
        Self::file(path, text.as_bytes(), None)
    }

    /// One that any user of a container may write to.
    pub fn folder(path: &str) -> Self {
        Self {
            path: path.into(),
            bytes: None,
            mode: 0o777,
        }
    }

    pub fn is_folder(&self) -> bool {
        self.bytes.is_none()
    }

    fn relative(&self) -> &str {
        self.path.trim_start_matches('/')
    }

    /// Makes it below `root`, with the folders above it.
    pub fn write(&self, root: &Path) -> io::Result<()> {
        let path = root.join(self.relative());
        let Some(bytes) = &self.bytes else {
            return std::fs::create_dir_all(path);
        };
        std::fs::create_dir_all(path.parent().unwrap_or(root))?;
        std::fs::write(&path, bytes)?;
        std::fs::set_permissions(path, Permissions::from_mode(self.mode))
    }

    pub fn append_to(&self, archive: &mut tar::Builder<Vec<u8>>) -> io::Result<()> {
        let (mut header, bytes) = (tar::Header::new_gnu(), self.bytes.as_deref());
        header.set_entry_type(bytes.map_or(tar::EntryType::Directory, |_| tar::EntryType::Regular));
        header.set_size(bytes.unwrap_or_default().len() as u64);
        header.set_mode(self.mode);
        archive.append_data(&mut header, self.relative(), bytes.unwrap_or_default())
    }
}
