//! psql's backslash commands. None is ever run: each is passed over, refused, or a `\connect`.

use tokio_postgres::Config;

use super::lexer::{Class, Lexer};

/// They only print, or change how psql prints, reads or guards itself.
const IDLE: &[&str] = &[
    "restrict",
    "unrestrict",
    "encoding",
    "echo",
    "qecho",
    "warn",
    "timing",
    "pset",
    "x",
    "l",
];
/// The same goes for these variables.
const IDLE_VARIABLES: &[&str] = &["ON_ERROR_STOP", "ECHO", "QUIET", "VERBOSITY"];

#[derive(Debug, PartialEq)]
pub enum Command {
    Idle,
    /// To the database of this name, or to the same one.
    Connect(Option<String>),
}

/// Reads a line that starts with a backslash. The error is why it is refused.
pub fn read(line: &str) -> Result<Command, String> {
    let line = line[1..].trim_end().trim_end_matches(';');
    let (name, arguments) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let first = arguments.split_whitespace().next().unwrap_or_default();
    if name.starts_with('!') || line.contains('`') {
        return Err("a script may not run a shell command".into());
    }
    let command = match name {
        "c" | "connect" => Command::Connect(database(arguments)),
        "set" if IDLE_VARIABLES.contains(&first) => Command::Idle,
        // All that start with a d describe something.
        _ if IDLE.contains(&name) || name.starts_with('d') => Command::Idle,
        "i" | "ir" | "include" | "include_relative" => {
            return Err(format!(
                "\\{name} reads a file, which a script may not do: give that file as a script of its own"
            ));
        }
        "copy" => {
            return Err("\\copy reads or writes a file, which a script may not do: \
                        put the rows after COPY … FROM stdin"
                .into());
        }
        _ => {
            let name: String = name.chars().take(40).collect();
            return Err(format!(
                "\\{name} is not SQL, and is not one of the psql commands that Collider takes: \
                 load the script with psql, and give Collider the pg_dump of the result"
            ));
        }
    };
    match Lexer::new(arguments).any(|token| token.class == Class::Command) {
        true => Err(format!("\\{name} must have its line to itself")),
        false => Ok(command),
    }
}

/// pg_dump writes an unusual name as `-reuse-previous=on "dbname='a-b'"`.
fn database(arguments: &str) -> Option<String> {
    let arguments = arguments.trim_start();
    let arguments = match arguments.starts_with("-reuse-previous") {
        true => arguments.split_once(' ')?.1.trim_start(),
        false => arguments,
    };
    let first = Lexer::new(arguments).next()?;
    let name = match first.class {
        Class::Quoted => first.name()?,
        Class::Literal => first.text.trim_matches('\'').to_owned(),
        _ => arguments.split_whitespace().next()?.to_owned(),
    };
    match name.parse::<Config>() {
        Ok(config) => config.get_dbname().map(Into::into),
        Err(_) => (name != "-").then_some(name),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_connect_names_its_database_in_any_of_its_forms() {
        for (line, name) in [
            ("\\connect shop", Some("shop")),
            ("\\c Shop app;", Some("Shop")),
            ("\\c my-shop;", Some("my-shop")),
            ("\\c \"my shop\"", Some("my shop")),
            ("\\c 'shop'", Some("shop")),
            ("\\connect -reuse-previous=on \"dbname='a-b'\"", Some("a-b")),
            ("\\c - app", None),
            ("\\c", None),
        ] {
            let expected = Command::Connect(name.map(Into::into));
            assert_eq!(read(line), Ok(expected), "{line}");
        }
    }

    #[test]
    fn what_only_prints_is_passed_over() {
        for line in [
            "\\restrict aB3",
            "\\set ON_ERROR_STOP on",
            "\\echo 'one\\ntwo'",
            "\\dt+",
        ] {
            assert_eq!(read(line), Ok(Command::Idle), "{line}");
        }
    }

    #[test]
    fn all_else_is_refused_with_its_cause() {
        for (line, cause) in [
            ("\\! date", "shell command"),
            ("\\!date", "shell command"),
            ("\\echo `date`", "shell command"),
            ("\\set ECHO `date`", "shell command"),
            ("\\ir tables.sql", "\\ir reads a file"),
            ("\\copy a from 'a.csv'", "FROM stdin"),
            ("\\o out.txt", "\\o is not SQL"),
            ("\\set owner app", "\\set is not SQL"),
            ("\\timing \\\\ select 1;", "its line to itself"),
            ("\\", "is not SQL"),
        ] {
            assert!(read(line).unwrap_err().contains(cause), "{line}");
        }
    }
}
