//! Finds how a project's database gets its schema.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use collider_api::ExperimentSpec;
use collider_engine::sql;

use super::project::{Project, read_text};
use super::service::Service;
use crate::run::Schema;
use crate::text::listed;

/// The usual folders of SQL migrations.
const FOLDERS: [&str; 14] = [
    "migrations",
    "db/migrations",
    "db/migration",
    "database/migrations",
    "sql/migrations",
    "sql/schema",
    "src/migrations",
    "internal/db/migrations",
    "prisma/migrations",
    "supabase/migrations",
    "drizzle",
    "src/main/resources/db/migration",
    "db/schema",
    "schema",
];
/// The usual files that hold a whole schema.
const FILES: [&str; 8] = [
    "schema.sql",
    "db/schema.sql",
    "db/structure.sql",
    "sql/schema.sql",
    "database/schema.sql",
    "init.sql",
    "db/init.sql",
    "sql/init.sql",
];
/// Libraries that migrate whenever the service starts.
const AT_START: [&str; 4] = [
    "flyway-core",
    "starter-flyway",
    "liquibase-core",
    "starter-liquibase",
];
/// Those that may, and the call that does it.
const CALLS: [(&str, &[&str]); 2] = [
    ("golang-migrate", &[".Up()"]),
    ("pressly/goose", &["goose.Up"]),
];
/// The file that gives a tool away, and its command.
const TOOLS: [(&str, &str); 7] = [
    ("manage.py", "python3 manage.py migrate --noinput"),
    ("alembic.ini", "python3 -m alembic upgrade head"),
    ("knexfile.js", "npx --no knex migrate:latest"),
    ("knexfile.ts", "npx --no knex migrate:latest"),
    (".sequelizerc", "npx --no sequelize-cli db:migrate"),
    ("bin/rails", "bin/rails db:migrate"),
    ("artisan", "php artisan migrate --force"),
];
const INIT_FOLDER: &str = "/docker-entrypoint-initdb.d";

/// Returns the SQL to run first, and sets `consumer.migrate` if a tool is to follow.
pub fn find(
    spec: &mut ExperimentSpec,
    project: &Project,
    (consumer, database): (Option<&Service>, Option<&Service>),
    command: &[String],
    notes: &mut Vec<String>,
) -> Result<Option<Schema>> {
    let mut paths = init_scripts(database);
    let is_mounted = |path: &PathBuf| paths.iter().any(|mounted| mounted.starts_with(path));
    let mut folders = Vec::from_iter(
        FOLDERS
            .map(|name| project.path(name))
            .into_iter()
            .filter(|path| sql::read_folder(path).is_ok()),
    );
    let is_covered = folders.iter().any(is_mounted);
    let own_words = Vec::from_iter(
        consumer
            .iter()
            .flat_map(|one| one.words())
            .map(String::from),
    );
    if let Some(why) = migrates_itself(
        project,
        if command.is_empty() {
            &own_words
        } else {
            command
        },
    ) {
        notes.push(format!(
            "The consumer makes its own tables, since it {why}; if not, pass --schema."
        ));
    } else if is_covered {
    } else if let [first, _, ..] = &folders[..] {
        let names = listed(folders.iter().map(|path| path.display().to_string()));
        bail!(
            "{names} each hold SQL; choose one, as in --schema {}",
            first.display()
        );
    } else if let Some(folder) = folders.pop() {
        paths.push(folder);
    } else if let Some(words) = tool(project, command) {
        notes.push(format!("`{}` makes the tables.", words.join(" ")));
        spec.consumer.migrate = words;
    } else if paths.is_empty() {
        paths.extend(
            FILES
                .map(|name| project.path(name))
                .into_iter()
                .find(|path| path.is_file()),
        );
        notes.extend(paths.is_empty().then(|| "There are no migrations in the usual places. Unless the consumer makes its own tables, pass --schema.".into()));
    }
    let mut schemas = paths.iter().map(|path| Schema::read(path));
    let Some(mut schema) = schemas.next().transpose()? else {
        return Ok(None);
    };
    for other in schemas {
        schema.files.extend(other?.files);
    }
    notes.push(format!(
        "The schema is that of {}.",
        listed(paths.iter().map(|path| path.display().to_string()))
    ));
    Ok(Some(schema))
}

/// The SQL files that the database's image would run on its first start, in their order.
fn init_scripts(database: Option<&Service>) -> Vec<PathBuf> {
    let mounts = database.iter().flat_map(|service| &service.mounts);
    let mut files = Vec::new();
    for (source, target) in mounts.filter(|(_, target)| target.starts_with(INIT_FOLDER)) {
        let entries = source.read_dir().into_iter().flatten().flatten();
        files
            .extend(entries.map(|entry| (Path::new(target).join(entry.file_name()), entry.path())));
        files.push((target.into(), source.clone()));
    }
    // The image would run a migration's undoing too, which nobody means it to.
    files.retain(|(target, source)| {
        let name = target.to_string_lossy();
        name.ends_with(".sql")
            && !name.ends_with("down.sql")
            && source
                .metadata()
                .is_ok_and(|file| file.is_file() && file.len() > 0)
    });
    files.sort();
    files.into_iter().map(|(_, source)| source).collect()
}

/// A clause that says why, if it does.
fn migrates_itself(project: &Project, command: &[String]) -> Option<String> {
    let has_job = project.services.iter().any(Service::only_migrates);
    let scripts = scripts(project);
    let names = command
        .iter()
        .flat_map(|word| [word.clone(), format!("pre{word}")]);
    let lines = names.filter_map(|name| scripts[name].as_str());
    if command
        .iter()
        .map(String::as_str)
        .chain(lines)
        .any(|line| line.contains("migrat"))
    {
        return Some("migrates as a part of its command".into());
    }
    let library = AT_START
        .into_iter()
        .find(|name| project.libraries.contains(name));
    let calls = CALLS
        .into_iter()
        .filter(|(name, _)| !has_job && project.libraries.contains(name));
    let called = calls
        .filter(|(_, calls)| is_called(&project.folder, calls, 3))
        .map(|(name, _)| name)
        .next();
    library.or(called).map(|name| format!("uses {name}"))
}

/// Whether a Go file has one of these calls, other than in a test or in a program of its own for migrations.
fn is_called(folder: &Path, calls: &[&str], depth: usize) -> bool {
    let mut paths = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    paths.any(
        |path| match path.file_name().unwrap_or_default().to_string_lossy() {
            name if name.starts_with('.') || name == "vendor" || name.ends_with("_test.go") => {
                false
            }
            name if name.ends_with(".go") => {
                read_text(&path).is_ok_and(|text| calls.iter().any(|call| text.contains(call)))
            }
            name => {
                depth > 0
                    && !(name.contains("migrat") && folder.ends_with("cmd"))
                    && is_called(&path, calls, depth - 1)
            }
        },
    )
}

fn scripts(project: &Project) -> serde_json::Value {
    let text = read_text(&project.path("package.json")).unwrap_or_default();
    serde_json::from_str::<serde_json::Value>(&text).unwrap_or_default()["scripts"].clone()
}

/// The command of a tool whose migrations are code. Python's runs in the environment of the consumer's `command`.
fn tool(project: &Project, command: &[String]) -> Option<Vec<String>> {
    let script = ["migrate", "db:migrate", "migration:run"]
        .into_iter()
        .find(|name| scripts(project)[name].is_string());
    let known = TOOLS
        .into_iter()
        .find(|(file, _)| project.path(file).is_file());
    let line = script
        .map(|name| format!("npm run {name}"))
        .or(known.map(|(_, line)| line.into()))?;
    let own = |word: &str| match known {
        Some((file, _)) if file == word => project.path(file).display().to_string(),
        _ => word.into(),
    };
    let mut words = Vec::from_iter(line.split(' ').map(own));
    match command {
        _ if words[0] != "python3" => {}
        [runner, verb, ..]
            if verb == "run" && ["uv", "poetry", "pipenv", "pdm"].contains(&&runner[..]) =>
        {
            words.splice(..0, [runner.clone(), verb.clone()]);
        }
        [program, ..]
            if program.contains('/') && Path::new(program).with_file_name("python3").exists() =>
        {
            words[0] = Path::new(program)
                .with_file_name("python3")
                .display()
                .to_string();
        }
        _ => {}
    }
    Some(words)
}
