//! Which files a migration tool would run on an empty database, and in what order.

use anyhow::{Result, bail};

/// A compressed file is taken so that it is refused, and not passed over.
const SQL: [&str; 4] = [".sql", ".psql", ".pgsql", ".sql.gz"];
const CODE: [&str; 8] = [".go", ".java", ".kt", ".py", ".js", ".ts", ".rb", ".sh"];

/// `paths` are those of all files in a folder, at any depth, or the keys of a ConfigMap.
pub fn order<'a>(paths: &[&'a str]) -> Result<Vec<&'a str>> {
    let visible = || (paths.iter().copied()).filter(|path| !file_name(path).starts_with('.'));
    let files = Vec::from_iter(visible().filter_map(|path| File::new(path, &SQL)));
    let is_flyway = (files.iter()).any(|file| file.stem.contains("__") && file.role().is_some());
    let is_migration = |file: &File| match is_flyway {
        true => file.role().is_some(),
        false => !file.path.contains('/') && file.stem.starts_with(|c: char| c.is_ascii_digit()),
    };
    if let Some(code) = (visible().filter_map(|path| File::new(path, &CODE))).find(is_migration) {
        bail!(
            "{} is a migration that is not SQL: run your tool with consumer.migrate, or give a pg_dump",
            code.path
        );
    }
    let ordered = match is_flyway {
        true => flyway(&files)?,
        false => by_name(&files),
    };
    if ordered.is_empty() {
        match files.iter().find_map(|file| file.path.rsplit_once('/')) {
            Some((folder, _)) => bail!("its SQL is in folders such as {folder}: name one of those"),
            None => bail!("it has no migration whose name ends in .sql"),
        }
    }
    Ok(ordered)
}

struct File<'a> {
    path: &'a str,
    /// Its own name, in lower case and with no extension.
    stem: String,
}

/// What a file is to Flyway, in the order in which they run.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    BeforeMigrate,
    Baseline(Version),
    Versioned(Version),
    Repeatable,
    AfterMigrate,
    /// An undo, or a callback for some other event.
    Unused,
}

/// With no zeros at its end, since 1.0 is 1.
type Version = Vec<u128>;

impl<'a> File<'a> {
    fn new(path: &'a str, extensions: &[&str]) -> Option<Self> {
        let name = file_name(path).to_lowercase();
        let stem = extensions.iter().find_map(|end| name.strip_suffix(end))?;
        let stem = stem.to_owned();
        Some(Self { path, stem })
    }

    /// The role of a migration. `None` for a callback, and for a name that is not Flyway's.
    fn role(&self) -> Option<Role> {
        let (letter, rest) = self.prefix().split_at_checked(1)?;
        let version = || {
            let parts = rest.split(['.', '_']).map(|part| part.parse().ok());
            let mut version: Version = parts.collect::<Option<_>>()?;
            while version.pop_if(|last| *last == 0).is_some() {}
            Some(version)
        };
        match letter {
            "b" => version().map(Role::Baseline),
            "v" => version().map(Role::Versioned),
            "u" => version().map(|_| Role::Unused),
            "r" if rest.is_empty() => Some(Role::Repeatable),
            _ => None,
        }
    }

    fn callback(&self) -> Option<Role> {
        let is_other = |name: &str| name.starts_with("before") || name.starts_with("after");
        match self.prefix() {
            "beforemigrate" => Some(Role::BeforeMigrate),
            "aftermigrate" | "aftermigrateapplied" => Some(Role::AfterMigrate),
            name => is_other(name).then_some(Role::Unused),
        }
    }

    fn prefix(&self) -> &str {
        self.stem.split("__").next().unwrap_or_default()
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Flyway looks in every subfolder, and goes by the files' own names.
fn flyway<'a>(files: &[File<'a>]) -> Result<Vec<&'a str>> {
    let mut ranked = Vec::new();
    for file in files {
        let Some(role) = file.role().or_else(|| file.callback()) else {
            bail!(
                "{} is among Flyway's migrations and is not named like one, so it has no place in \
                 their order: name it as in V1__name.sql, or move it",
                file.path
            );
        };
        // Its description, which is what orders the repeatable ones.
        let description = file_name(file.path)
            .rsplit_once('.')
            .map(|name| name.0.replace('_', " "));
        ranked.push((role, description, file.path));
    }
    ranked.sort();
    for pair in ranked.windows(2) {
        if matches!(pair[0].0, Role::Versioned(_) | Role::Baseline(_)) && pair[0].0 == pair[1].0 {
            bail!(
                "{} and {} have the same version: give each migration a version of its own",
                pair[0].2,
                pair[1].2
            );
        }
    }
    let baseline = ranked.iter().rev().find_map(|(role, ..)| match role {
        Role::Baseline(version) => Some(version),
        _ => None,
    });
    let runs = ranked.iter().filter(|(role, ..)| match role {
        Role::Baseline(version) => Some(version) == baseline,
        Role::Versioned(version) => Some(version) > baseline,
        role => *role != Role::Unused,
    });
    Ok(runs.map(|(.., path)| *path).collect())
}

/// The other tools have a file for each migration, or a folder with a file of a fixed name.
fn by_name<'a>(files: &[File<'a>]) -> Vec<&'a str> {
    let has = |stem: String| files.iter().any(|file| file.stem == stem);
    let is_down = |file: &File| match file.stem.strip_suffix("down") {
        // `3_scale_down.sql` undoes nothing, unless there is a `3_scale_up.sql`.
        Some(start) => start.is_empty() || start.ends_with('.') || has(format!("{start}up")),
        None => false,
    };
    let runs = files.iter().filter(|file| match file.path.contains('/') {
        true => ["migration", "up"].contains(&file.stem.as_str()),
        false => !is_down(file),
    });
    let mut paths = Vec::from_iter(runs.map(|file| file.path));
    paths.sort_by_cached_key(|path| with_padded_numbers(path));
    paths
}

/// Text that sorts 2 before 10.
fn with_padded_numbers(path: &str) -> Vec<u8> {
    let runs = (path.as_bytes()).chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let padded = runs.flat_map(|run| {
        let width = if run[0].is_ascii_digit() { 40usize } else { 0 };
        std::iter::repeat_n(b'0', width.saturating_sub(run.len())).chain(run.iter().copied())
    });
    padded.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(paths: &str) -> Result<String> {
        Ok(order(&Vec::from_iter(paths.split(' ')))?.join(" "))
    }

    #[test]
    fn each_tool_has_its_order() {
        for (paths, expected) in [
            (
                "R__b.sql R__a_b.sql R__a.sql U2__a.sql V10__a.sql V1.10__a.sql V1_2__a.sql V1__a.sql x/V2__a.SQL",
                "V1__a.sql V1_2__a.sql V1.10__a.sql x/V2__a.SQL V10__a.sql R__a.sql R__a_b.sql R__b.sql",
            ),
            (
                "afterClean.sql afterMigrate.sql B1__a.sql B2__a.sql V1__a.sql V2.0__a.sql V3.sql beforeMigrate__a.sql",
                "beforeMigrate__a.sql B2__a.sql V3.sql afterMigrate.sql",
            ),
            (
                "10_b.down.sql 10_b.up.sql 2_a.down.sql 2_a.up.sql README.md embed.go ._2_a.up.sql",
                "2_a.up.sql 10_b.up.sql",
            ),
            (
                "20240102_b.sql 00003_scale_down.sql 4_a_down.sql 4_a_up.sql old/1_a.sql",
                "00003_scale_down.sql 4_a_up.sql 20240102_b.sql",
            ),
            (
                "20240102_b/migration.sql 20240102_b/down.sql 0_init/migration.sql migration_lock.toml",
                "0_init/migration.sql 20240102_b/migration.sql",
            ),
            (
                "seed.sql schema.sql é.sql v2.sql",
                "schema.sql seed.sql v2.sql é.sql",
            ),
        ] {
            assert_eq!(of(paths).unwrap(), expected);
        }
    }

    #[test]
    fn a_folder_that_would_give_a_wrong_schema_is_refused() {
        for (paths, cause) in [
            ("V1__a.sql V2_b.sql", "V2_b.sql is among Flyway's"),
            ("h2/V1__a.sql pg/V1.0__a.sql", "have the same version"),
            ("1_a.sql 2_b.go", "2_b.go is a migration that is not SQL"),
            ("V1__a.sql V2__b.java", "V2__b.java is a migration"),
            ("migrations/1_a.sql", "such as migrations"),
            ("README.md 1_a.down.sql", "ends in .sql"),
        ] {
            assert!(
                of(paths).unwrap_err().to_string().contains(cause),
                "{paths}"
            );
        }
    }
}
