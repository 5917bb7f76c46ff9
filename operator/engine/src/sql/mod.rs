//! SQL files as people keep them: which of a folder's run, in what order, and as what text.

mod bundle;
mod disk;
mod encoding;
mod order;
mod text;

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use collider_api::sandbox::{InitScript, ScriptSource};

use crate::migration::without_down;
pub use bundle::bundle;
pub use disk::{read_file, read_folder};
pub use text::decode;

/// A script, and what to call it in a message.
#[derive(Clone, Debug, PartialEq)]
pub struct SqlFile {
    /// Its name, or its path within a folder.
    pub name: String,
    /// Its text.
    pub sql: String,
}

/// The keys of a ConfigMap that run, in their order.
pub fn of_keys(keys: &BTreeMap<String, Vec<u8>>) -> Result<Vec<SqlFile>> {
    let names = Vec::from_iter(keys.keys().map(String::as_str));
    let file = |name: &str| {
        let sql = decode(&keys[name]).context(name.to_owned())?;
        let name = name.to_owned();
        Ok(SqlFile { name, sql })
    };
    order::order(&names)?.into_iter().map(file).collect()
}

/// All that a script stands for, ready to run.
pub(crate) fn expand(InitScript { field, source }: &InitScript) -> Result<Vec<SqlFile>> {
    let whole = |sql: &str| bundle::unbundle(field, &text::with_plain_lines(sql));
    let mut files = match source {
        // It is UTF-8 by now, whatever encoding it names.
        ScriptSource::Inline(sql) => whole(&crate::text::decode(sql.as_bytes())?),
        ScriptSource::File(path) => whole(&read_file(path)?),
        ScriptSource::Folder(path) => (read_folder(path)?.into_iter())
            .map(|SqlFile { name, sql }| SqlFile {
                name: format!("{field} ({name})"),
                sql: text::with_plain_lines(&sql),
            })
            .collect(),
    };
    for file in &mut files {
        file.sql = without_down(&file.sql);
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    fn expanded(source: ScriptSource) -> Vec<(String, String)> {
        let field = "field".into();
        let files = expand(&InitScript { field, source }).unwrap().into_iter();
        files.map(|file| (file.name, file.sql)).collect()
    }

    /// A kubelet keeps the files in a hidden folder, and links each key to it.
    #[test]
    fn a_mounted_config_map_gives_each_key_once() {
        let mount = tempfile::tempdir().unwrap();
        let at = |name: &str| mount.path().join(name);
        std::fs::create_dir(at("..2026_01_01")).unwrap();
        symlink("..2026_01_01", at("..data")).unwrap();
        for (key, sql) in [("V10__b.sql", "b;\r\n"), ("V2__a.sql", "\u{feff}a;")] {
            std::fs::write(at("..data").join(key), sql).unwrap();
            symlink(format!("..data/{key}"), at(key)).unwrap();
        }
        let expected = [("field (V2__a.sql)", "a;"), ("field (V10__b.sql)", "b;\n")];
        assert_eq!(
            expanded(ScriptSource::Folder(mount.path().into())),
            expected.map(|(name, sql)| (name.into(), sql.into()))
        );
    }

    #[test]
    fn a_dump_that_is_stored_in_an_experiment_is_not_decoded_again() {
        let sql = decode(b"SET client_encoding = 'LATIN1';\nselect '\xe9';").unwrap();
        let files = expanded(ScriptSource::Inline(sql));
        assert_eq!(files[0].1, "SET client_encoding = 'LATIN1';\nselect 'é';");
    }

    #[test]
    fn a_bundle_gives_its_files_back_and_a_down_section_ends_with_its_file() {
        let file = |name: &str, sql: &str| SqlFile {
            name: name.into(),
            sql: sql.into(),
        };
        let files = [
            file("1\n.sql", "a;\n-- migrate:down\nb;"),
            file("2.sql", "\nc;\n"),
        ];
        let expected = [("1 .sql", "a;\n\n\n"), ("2.sql", "\nc;\n\n")];
        assert_eq!(
            expanded(ScriptSource::Inline(bundle(&files))),
            expected.map(|(name, sql)| (name.into(), sql.into()))
        );
    }
}
