//! `--schema`: a dump or a folder of migrations, in place of `database.initSqlFrom`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use collider_api::{ExperimentSpec, validate, validate_size};
use collider_engine::sql::{self, SqlFile};
use serde::Deserialize;
use serde_json::Value;

use crate::lint::name_of;
use crate::text::count;

/// What the API server allows in one ConfigMap.
const CONFIG_MAP: usize = 1 << 20;

/// The files that run.
pub struct Schema {
    path: PathBuf,
    /// In their order, each named by its whole path.
    pub files: Vec<SqlFile>,
}

impl Schema {
    pub fn read(path: &Path) -> Result<Self> {
        let named = |path: &Path, sql| SqlFile {
            name: path.display().to_string(),
            sql,
        };
        let within = |file: SqlFile| named(&path.join(file.name), file.sql);
        let files = match path.is_dir() {
            true => sql::read_folder(path).map(|files| files.into_iter().map(within).collect()),
            false => sql::read_file(path).map(|sql| vec![named(path, sql)]),
        };
        let schema = Self {
            files: files.with_context(|| format!("cannot load --schema {}", path.display()))?,
            path: path.into(),
        };
        if schema.files.iter().all(|file| file.sql.trim().is_empty()) {
            bail!("--schema {} is empty", path.display());
        }
        Ok(schema)
    }

    /// What was taken from a folder.
    pub fn note(&self) -> Option<String> {
        let (first, last) = self.files.first().zip(self.files.last())?;
        let files = count(self.files.len(), "file");
        (self.path.is_dir()).then(|| match self.files.len() {
            1 => format!("--schema runs only {}", first.name),
            _ => format!(
                "--schema runs {files}, from {} to {}",
                first.name, last.name
            ),
        })
    }

    /// Puts the files into an experiment's `initSql`, since a cluster cannot read this machine's.
    pub fn embed(&self, experiment: &mut Value) -> Result<()> {
        let database = &mut experiment["spec"]["database"];
        let own = database["initSql"].as_str().map(|sql| SqlFile {
            name: "database.initSql".into(),
            sql: sql.into(),
        });
        database["initSql"] = (sql::bundle(&self.files) + &sql::bundle(own.as_slice())).into();
        if let Some(fields) = database.as_object_mut() {
            fields.remove("initSqlFrom");
        }
        // It was sound before, so only its size can be wrong now.
        let spec = ExperimentSpec::deserialize(&experiment["spec"])?;
        let is_sql = |problem: collider_api::Problem| problem.field == "spec.database.initSql";
        if !validate(&spec).is_empty() || validate_size(&spec).is_some_and(is_sql) {
            bail!(self.too_large(name_of(experiment)));
        }
        Ok(())
    }

    fn too_large(&self, experiment: &str) -> String {
        let size: usize = self.files.iter().map(|file| file.sql.len()).sum();
        let path = self.path.display().to_string();
        let is_nested = |file: &SqlFile| Path::new(&file.name).parent() != Some(&self.path);
        let quoted = format!("'{}'", path.replace('\'', "'\\''"));
        let create = |source: &str| {
            format!(
                "run `kubectl create configmap {experiment}-schema --from-file={source}`, and in \
                 place of --schema set database.initSqlFrom to [{{name: {experiment}-schema}}]"
            )
        };
        let advice = match self.path.is_dir() {
            _ if size > CONFIG_MAP => "a ConfigMap cannot hold it either, so give the output of \
                                       `pg_dump --schema-only`, or use consumer.migrate"
                .into(),
            true if self.files.iter().any(is_nested) => format!(
                "a ConfigMap has no folders, so write schema.sql with `pg_dump --schema-only`, {}",
                create("schema.sql")
            ),
            true => create(&quoted),
            false => create(&format!("schema.sql={quoted}")),
        };
        let size = size.div_ceil(1024);
        format!("--schema {path} has {size} KiB, too much to store in an experiment: {advice}")
    }
}

#[cfg(test)]
mod tests {
    use collider_api::limits;
    use serde_json::json;

    use super::*;

    fn embedded(sql: String, database: Value) -> Result<Value> {
        let mut experiment = json!({"metadata": {"name": "payments"}, "spec": {
            "broker": {"kind": "NATS"},
            "database": database,
            "consumer": {"image": "app"},
            "message": {"destination": "payments", "body": "$(UUID)"},
        }});
        let name = "Jo's.dump".to_owned();
        let schema = Schema {
            path: name.clone().into(),
            files: vec![SqlFile { name, sql }],
        };
        schema.embed(&mut experiment)?;
        Ok(experiment["spec"]["database"].take())
    }

    #[test]
    fn it_takes_the_place_of_the_config_maps_and_runs_before_the_inline_script() {
        let database = json!({"initSql": "b;", "initSqlFrom": [{"name": "schema"}]});
        let both = "-- collider:file Jo's.dump\na;\n-- collider:file database.initSql\nb;\n";
        assert_eq!(
            embedded("a;".into(), database).unwrap(),
            json!({"initSql": both})
        );
    }

    #[test]
    fn one_that_does_not_fit_gets_the_command_that_stores_it() {
        let refusal = |size| {
            embedded("a".repeat(size), Value::Null)
                .unwrap_err()
                .to_string()
        };
        let command =
            r"`kubectl create configmap payments-schema --from-file=schema.sql='Jo'\''s.dump'`";
        assert!(
            refusal(limits::TEXT).contains(command),
            "{}",
            refusal(limits::TEXT)
        );
        assert!(refusal(CONFIG_MAP + 1).contains("cannot hold it either"));
    }
}
