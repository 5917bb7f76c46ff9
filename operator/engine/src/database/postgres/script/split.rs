//! Cuts a script into statements where psql would. All that is refused is found here, before any
//! of the script has run.

use super::command::{self, Command};
use super::lexer::{Class, Lexer, Token, begins};
use super::statement::{self, Kind};

/// A script passes through these on its way to its own database.
const BUILT_IN: [&str; 2] = ["postgres", "template1"];
/// Text that is copied from a web page has them. They would become part of a name.
const UNSEEN: [char; 4] = ['\u{a0}', '\u{202f}', '\u{200b}', '\u{feff}'];

#[derive(Debug, Default)]
pub struct Script<'a> {
    pub steps: Vec<Step<'a>>,
    /// The databases that it connects to. They all stand for the sandbox's.
    pub databases: Vec<String>,
    /// Whether pg_dump wrote it.
    pub is_dump: bool,
}

#[derive(Debug)]
pub enum Step<'a> {
    Run(Statement<'a>),
    Reconnect,
}

#[derive(Debug)]
pub struct Statement<'a> {
    pub sql: &'a str,
    pub kind: Kind,
    /// Its first line, from 1.
    pub line: usize,
    /// The lines after a `COPY`.
    pub rows: &'a str,
}

/// A line, and why the script is refused there.
pub type Refusal = (usize, String);

pub fn split(sql: &str) -> Result<Script<'_>, Refusal> {
    let mut header = sql.lines().take_while(|line| !line.starts_with("SET "));
    let script = Script {
        is_dump: header.any(|line| line.starts_with("-- PostgreSQL database dump")),
        ..Script::default()
    };
    let mut splitter = Splitter {
        sql,
        lexer: Lexer::new(sql),
        tokens: Vec::new(),
        nesting: Nesting::default(),
        counted: (0, 1),
        script,
    };
    while let Some(token) = splitter.lexer.next() {
        if token.class == Class::Command {
            splitter.command(&token)?;
        } else if token.class == Class::Word && token.text.contains(UNSEEN) {
            let why = "it has a no-break or zero-width space, which PostgreSQL takes for a letter: \
                       type a plain space";
            return Err((splitter.line(token.start), why.into()));
        } else if token.is(";") && splitter.nesting == Nesting::default() {
            splitter.end_statement()?;
        } else {
            splitter.nesting.handle(&splitter.tokens, &token);
            splitter.tokens.push(token);
        }
    }
    splitter.end_statement()?;
    Ok(splitter.script)
}

/// The two places where a semicolon does not end the statement.
#[derive(Default, PartialEq)]
struct Nesting {
    /// The parentheses around a rule's actions.
    parentheses: usize,
    /// A function's `BEGIN ATOMIC … END`.
    atomic: bool,
}

impl Nesting {
    fn handle(&mut self, before: &[Token<'_>], token: &Token<'_>) {
        let follows = |words: &[&str]| before.last().is_some_and(|last| last.is_any(words));
        let is_rule = || begins(before, "create rule") || begins(before, "create or replace rule");
        if token.is("(") && is_rule() {
            self.parentheses += 1;
        } else if token.is(")") {
            self.parentheses = self.parentheses.saturating_sub(1);
        } else if token.is("atomic") && follows(&["begin"]) && begins(before, "create") {
            self.atomic = true;
        } else if token.is("end") && follows(&[";", "atomic"]) {
            // The `END` of a `CASE` never follows those.
            self.atomic = false;
        }
    }
}

struct Splitter<'a> {
    sql: &'a str,
    lexer: Lexer<'a>,
    /// Those of the statement so far.
    tokens: Vec<Token<'a>>,
    nesting: Nesting,
    /// A place in the script, and its line.
    counted: (usize, usize),
    script: Script<'a>,
}

impl<'a> Splitter<'a> {
    fn command(&mut self, token: &Token<'_>) -> Result<(), Refusal> {
        let command = command::read(token.text).map_err(|why| (self.line(token.start), why))?;
        self.end_statement()?;
        let Command::Connect(name) = command else {
            return Ok(());
        };
        self.script.steps.push(Step::Reconnect);
        let Some(name) = name.filter(|name| !self.script.databases.contains(name)) else {
            return Ok(());
        };
        let is_own = |name: &&String| !BUILT_IN.contains(&name.as_str());
        if is_own(&&name)
            && let Some(first) = self.script.databases.iter().find(is_own)
        {
            let why = format!(
                "it connects to {first} and to {name}, and a run has one database: \
                 give only the consumer's, as pg_dump writes it"
            );
            return Err((self.line(token.start), why));
        }
        self.script.databases.push(name);
        Ok(())
    }

    fn end_statement(&mut self) -> Result<(), Refusal> {
        let tokens = std::mem::take(&mut self.tokens);
        self.nesting = Nesting::default();
        let Some((first, last)) = tokens.first().zip(tokens.last()) else {
            return Ok(());
        };
        let line = self.line(first.start);
        let kind = statement::kind(&tokens).map_err(|why| (line, why))?;
        let rows = match kind {
            Kind::Copy => self.rows().map_err(|why| (line, why.into()))?,
            _ => "",
        };
        if let Kind::Escapes(escapes) = kind {
            self.lexer.escapes = escapes;
        }
        self.script.steps.push(Step::Run(Statement {
            sql: &self.sql[first.start..last.end()],
            kind,
            line,
            rows,
        }));
        Ok(())
    }

    /// Takes the lines after this one, up to one that is `\.`.
    fn rows(&mut self) -> Result<&'a str, &'static str> {
        let rest = &self.sql[self.lexer.at..];
        let (same_line, rest) = rest.split_once('\n').unwrap_or((rest, ""));
        if Lexer::new(same_line).next().is_some() {
            return Err("the rows of a COPY must start on the next line");
        }
        let mut len = 0;
        for line in rest.split_inclusive('\n') {
            if line.trim_end() == "\\." {
                if line.contains(' ') && rest[..len].contains(" \n") {
                    return Err("the lines of this COPY have gained spaces at their ends, \
                                which would become part of the values: take them off");
                }
                self.lexer.at = self.sql.len() - rest.len() + len + line.len();
                return Ok(&rest[..len]);
            }
            len += line.len();
        }
        // A dump's keys come after its rows, and a consumer must not be judged without them.
        if self.script.is_dump {
            return Err("the dump is cut short in the rows of this COPY");
        }
        self.lexer.at = self.sql.len();
        Ok(rest)
    }

    /// The line of a place that is not before the last one asked for.
    fn line(&mut self, place: usize) -> usize {
        let (from, line) = self.counted;
        self.counted = (place, line + self.sql[from..place].matches('\n').count());
        self.counted.1
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn statements(sql: &str) -> Vec<(usize, &str, &str)> {
        let steps = split(sql).unwrap().steps.into_iter();
        let runs = steps.filter_map(|step| match step {
            Step::Run(statement) => Some((statement.line, statement.sql, statement.rows)),
            Step::Reconnect => None,
        });
        runs.collect()
    }

    #[test]
    fn a_semicolon_or_a_backslash_inside_something_ends_nothing() {
        for sql in [
            "select 'a;''\\', \"b;\"\"\\\"",
            "select E'\\';\\\\', e';'",
            "select 1 /* ; /* \\! */ ; */ -- ; \\i\n + 1",
            "do $a$ $$;$ab$ \\! $a$",
            "prepare a$b$ as select $1, $é$;$é$",
            "create rule a as on insert to b do (select (1); select 2)",
            "create function a() begin atomic select case when b then 1 end as end; select 2; end",
            "create procedure a() BEGIN ATOMIC END",
            "create table a (begin int, atomic int)",
            "create table a (b int",
        ] {
            let script = format!("{sql};;\nselect 2");
            let last = (script.lines().count(), "select 2", "");
            assert_eq!(statements(&script), [(1, sql, ""), last]);
        }
    }

    #[test]
    fn an_old_dump_has_escapes_in_every_string() {
        let found = statements("SET standard_conforming_strings = off;\nselect '\\';';");
        assert_eq!(found[1..], [(2, "select '\\';'", "")]);
    }

    #[test]
    fn rows_are_not_read_as_sql() {
        let sql = "\\restrict a\ncopy a from stdin; -- two\nit's\t\\N\n\\\\!;\n\\.\n\ncopy b from stdin;\n1";
        let expected = [
            (2, "copy a from stdin", "it's\t\\N\n\\\\!;\n"),
            (7, "copy b from stdin", "1"),
        ];
        assert_eq!(statements(sql), expected);
    }

    #[test]
    fn a_comment_that_never_ends_is_left_for_the_server_to_refuse() {
        assert_eq!(statements("/* a\nselect 1;"), [(1, "/* a\nselect 1;", "")]);
    }

    #[test]
    fn a_refusal_has_its_line() {
        for (sql, line, cause) in [
            ("select 1;\n\n  \\! date", 3, "shell"),
            ("select\n'a' \\gexec", 2, "\\gexec"),
            ("\n-- a\ncopy a\nfrom 'a.csv';", 3, "FROM stdin"),
            ("copy a from stdin; 1", 1, "next line"),
            ("copy a from stdin; \n\\N \n\\. \n", 1, "gained spaces"),
            ("select '\u{a0}',\n\u{a0}a", 2, "no-break"),
            ("\\c postgres\n\\c a\n\\c a\n\\c b", 4, "to a and to b"),
            (
                "-- PostgreSQL database dump\ncopy a from stdin;\n1",
                2,
                "cut short",
            ),
        ] {
            let (found, why) = split(sql).unwrap_err();
            assert!(
                found == line && why.contains(cause),
                "{sql}: {found}: {why}"
            );
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(11), cases: 2000, ..Default::default() })]

        #[test]
        fn any_text_is_survived_and_each_statement_is_on_its_line(
            sql in r#"(['"$;()\n é.eE\\]|--|/\*|\*/|\\c |copy a from stdin|alter database ){0,24}"#,
        ) {
            for step in split(&sql).map(|script| script.steps).unwrap_or_default() {
                if let Step::Run(statement) = step {
                    let line = sql.split('\n').nth(statement.line - 1).unwrap();
                    prop_assert!(line.contains(statement.sql.split('\n').next().unwrap()));
                }
            }
        }
    }
}
