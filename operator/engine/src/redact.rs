//! Makes text from a sandbox fit to be stored and shown.

use collider_api::secrecy::LOG_QUOTE;
use collider_judge::log;

use crate::assignment::Assignment;

const MAX_MESSAGE: usize = 1500;
const MAX_LOG_LINE: usize = 300;
/// An error often comes after a long prefix, and gives its cause last.
const MAX_ERROR_LINE: usize = 600;
/// How many of each server's lines are kept.
const SERVER_LINES: usize = 10;
/// What PostgreSQL logs as the engine attaches to it. It reloads its settings then, and complains that
/// its file differs from its command line.
const OWN_DOING: [&str; 4] = [
    "received SIGHUP, reloading configuration files",
    "cannot be changed without restarting the server",
    "contains errors; unaffected changes were applied",
    "collider_changes",
];
/// A shorter value in a Secret is a setting, such as a port, and its digits are all over a log.
const MIN_SECRET: usize = 6;

/// Hides a sandbox's passwords, and cuts text to a length.
#[derive(Clone)]
pub struct Redactor {
    passwords: [String; 2],
    /// Each line of each value from a Secret, the longest first, as one may hold another.
    secrets: Vec<String>,
}

impl Redactor {
    /// One that knows this run's passwords and Secrets.
    pub fn new(assignment: &Assignment) -> Self {
        let logins = &assignment.logins;
        let lines = assignment.secrets.iter().flat_map(|value| value.lines());
        let long = lines.map(str::trim).filter(|line| line.len() >= MIN_SECRET);
        let mut secrets = Vec::from_iter(long.map(String::from));
        secrets.sort_by_key(|line| std::cmp::Reverse(line.len()));
        Self {
            secrets,
            passwords: [&logins.broker, &logins.database].map(|login| login.password.clone()),
        }
    }

    /// A message for a status.
    pub fn message(&self, text: &str) -> String {
        self.present(text, MAX_MESSAGE)
    }

    /// A value in a row or a call, or a command line. It is not cut.
    pub fn value(&self, text: &str) -> String {
        self.present(&self.without_secrets(text), usize::MAX)
    }

    fn without_secrets(&self, text: &str) -> String {
        let hide = |text: String, secret: &String| text.replace(secret, "***");
        self.secrets.iter().fold(text.to_owned(), hide)
    }

    /// A line of a log.
    pub fn log_line(&self, text: &str) -> String {
        let text = &self.without_secrets(text);
        match log::complains(text) {
            true => self.present(text, MAX_ERROR_LINE),
            false => self.present(text, MAX_LOG_LINE),
        }
    }

    /// The end of each server's log, with the server's name before each line.
    pub(crate) fn ends(&self, logs: &[(String, Vec<String>)]) -> Vec<String> {
        let lines = logs.iter().flat_map(|(server, lines)| {
            let mut lines = log::uncoloured(lines);
            lines.retain(|line| !OWN_DOING.iter().any(|words| line.contains(words)));
            let end = log::excerpt(&lines, SERVER_LINES).into_iter();
            end.map(move |line| self.log_line(&format!("[{server}] {line}")))
        });
        lines.collect()
    }

    /// The errors in a log and its end, as a clause to append.
    pub fn quote_end(&self, lines: &[String]) -> String {
        self.quote(&log::last_words(&log::uncoloured(lines)))
    }

    /// These lines of a log, as a clause to append.
    pub(crate) fn quote(&self, lines: &[&str]) -> String {
        let lines: Vec<_> = lines.iter().map(|line| self.log_line(line)).collect();
        match lines.is_empty() {
            true => String::new(),
            false => format!("{LOG_QUOTE}{}", lines.join(" | ")),
        }
    }

    /// A short password may be an ordinary word as well, such as `postgres`, so it is hidden only
    /// where it reads as a password.
    pub(crate) fn present(&self, text: &str, limit: usize) -> String {
        let mut text = text.to_owned();
        for password in (self.passwords.iter()).filter(|word| !word.is_empty()) {
            if !text.contains(password) {
                continue;
            }
            let settings: &[(&str, &str)] = match password.len() {
                12.. => &[("", "")],
                _ => &[
                    (":", "@"),
                    ("=", ""),
                    ("'", "'"),
                    ("assword: ", ""),
                    ("assword\":\"", ""),
                ],
            };
            for (before, after) in settings {
                let [shown, hidden] =
                    [password, "***"].map(|word| format!("{before}{word}{after}"));
                text = text.replace(&shown, &hidden);
            }
        }
        if let Some((end, _)) = text.char_indices().nth(limit) {
            text.replace_range(end.., " [cut]");
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LONG: &str = "kR8fq2LmZx71Tt";

    fn redactor() -> Redactor {
        Redactor {
            passwords: ["postgres", LONG].map(str::to_owned),
            secrets: Vec::new(),
        }
    }

    #[test]
    fn a_secret_is_hidden_in_a_log_line_by_line() {
        let spec = collider_api::ExperimentSpec::default();
        let redactor = Redactor::new(&Assignment {
            authority: crate::Authority::new(&spec).unwrap(),
            logins: collider_sandbox::Logins::of(&spec, |_| LONG.into()),
            secrets: ["sesame", "open-sesame\nsecond line\n", "5432"]
                .map(Into::into)
                .into(),
            init_sql: Vec::new(),
            spec,
        });
        let line = redactor.log_line("open-sesame, second line, sesame, 5432");
        assert_eq!(line, "***, ***, ***, 5432");
    }

    #[test]
    fn the_database_log_leaves_out_what_the_engine_has_caused() {
        let lines = [
            r#"LOG:  parameter "shared_buffers" cannot be changed without restarting the server"#,
            r#"LOG:  configuration file "x.conf" contains errors; unaffected changes were applied"#,
            "ERROR:  deadlock detected",
        ];
        let log = ("database".to_owned(), lines.map(String::from).to_vec());
        assert_eq!(
            redactor().ends(&[log]),
            ["[database] ERROR:  deadlock detected"]
        );
    }

    #[test]
    fn a_quoted_line_is_not_cut_through_a_password() {
        let filler = "x".repeat(MAX_LOG_LINE - 8);
        let lines = ["a", "b", "c", &format!("{filler}{LONG}")].map(str::to_owned);
        let quoted = redactor().quote_end(&lines);
        assert_eq!(quoted, format!("; its log says: b | c | {filler}***"));
        assert_eq!(redactor().quote_end(&[]), "");
    }

    #[test]
    fn an_error_is_quoted_whole_and_a_colour_does_not_shield_a_password() {
        let prefix = "x".repeat(MAX_LOG_LINE);
        let lines = [format!(
            "{prefix} \x1b[31mERROR\x1b[0m password=\x1b[1mpostgres"
        )];
        assert_eq!(
            redactor().quote_end(&lines),
            format!("; its log says: {prefix} ERROR password=***")
        );
    }

    #[test]
    fn passwords_are_hidden_and_long_text_is_cut() {
        let shown = |text, limit| redactor().present(text, limit);
        assert_eq!(
            shown("postgres://app:postgres@db", 99),
            "postgres://app:***@db"
        );
        assert_eq!(shown("login kR8fq2LmZx71Tt failed", 99), "login *** failed");
        assert_eq!(shown("éééé", 2), "éé [cut]");
    }
}
