//! Finds files, and turns their bytes into text.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// A line, and why the file cannot be read past it.
pub type Unreadable = (u64, String);

/// What to call a path in a message.
pub fn label(path: &Path) -> String {
    match path.to_str() {
        Some("-") => "<stdin>".to_owned(),
        _ => path.display().to_string(),
    }
}

/// The label and bytes of each file. A folder stands for the manifests anywhere under it.
pub fn read(paths: &[PathBuf]) -> Result<Vec<(String, Vec<u8>)>> {
    let mut files = Vec::new();
    for path in paths {
        let failed = || format!("cannot read {}", label(path));
        if path == Path::new("-") {
            let mut bytes = Vec::new();
            io::stdin().read_to_end(&mut bytes).with_context(failed)?;
            files.push((label(path), bytes));
        } else if path.is_dir() {
            files.extend(read(&manifests_in(path).with_context(failed)?)?);
        } else {
            files.push((label(path), std::fs::read(path).with_context(failed)?));
        }
    }
    Ok(files)
}

fn manifests_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        let is_manifest = [".yaml", ".yml", ".json"]
            .iter()
            .any(|end| name.ends_with(end));
        if !name.starts_with('.') && (is_manifest || entry.file_type()?.is_dir()) {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}

/// Decodes what kubectl decodes: UTF-8, and UTF-16 with a byte order mark.
pub fn decode(bytes: &[u8]) -> Result<String, Unreadable> {
    let refusal = |line: usize| (line as u64, "this is not UTF-8: save it as UTF-8".into());
    let wide = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        let (pairs, odd) = rest.as_chunks();
        let units: Vec<_> = pairs.iter().copied().map(unit).collect();
        let text = String::from_utf16(&units).ok();
        text.filter(|_| odd.is_empty()).ok_or_else(|| refusal(1))
    };
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => wide(rest, u16::from_le_bytes)?,
        [0xfe, 0xff, rest @ ..] => wide(rest, u16::from_be_bytes)?,
        _ => String::from_utf8(bytes.to_vec()).map_err(|error| {
            let valid = &bytes[..error.utf8_error().valid_up_to()];
            refusal(valid.split(|byte| *byte == b'\n').count())
        })?,
    };
    if text.contains('\0') {
        return Err(refusal(1));
    }
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}
