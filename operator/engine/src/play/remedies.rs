//! Errors that show their own cause, each with what to change.

const SCHEMA: &str = "the sandbox's database starts empty: give it the consumer's whole schema, with \
                      --schema, database.initSql or consumer.migrate";

const SCHEME: &str = "SQLAlchemy picks its driver by the URL's scheme, and Collider's names none: in \
                      consumer.env, build the URL from its parts, as in postgresql+asyncpg://\
                      $(DATABASE_USER):$(DATABASE_PASSWORD)@$(DATABASE_HOST):$(DATABASE_PORT)/$(DATABASE_NAME)";

const GO_ON_MACOS: &str = "Go before 1.27 ignores SSL_CERT_FILE on macOS: have the consumer load \
                           $(CA_FILE) itself, or run its image";

/// The codes of a table, a column, a schema or a routine that does not exist: PostgreSQL's, and MySQL's.
const MISSING: [&str; 6] = [
    "42P01",
    "42703",
    "3F000",
    "42S02/1146",
    "42S22/1054",
    "42000/1305",
];

/// Words that one error in a log has, in this order, and its remedy.
const IN_LOGS: [(&[&str], &str); 10] = [
    (&["relation \"", "\" does not exist"], SCHEMA),
    (&["Table '", "' doesn't exist"], SCHEMA),
    (&["The asyncio extension requires an async driver"], SCHEME),
    (
        &["connect() got an unexpected keyword argument 'sslmode'"],
        "its driver does not take the sslmode in Collider's URL: in consumer.env, build one \
         without it, as in postgresql+asyncpg://$(DATABASE_USER):$(DATABASE_PASSWORD)@\
         $(DATABASE_HOST):$(DATABASE_PORT)/$(DATABASE_NAME)",
    ),
    (&["invalid", "postgresql+"], PLAIN_SCHEME),
    (&["missing \"=\" after \"postgresql+"], PLAIN_SCHEME),
    (&["x509: ", "certificate is not trusted"], GO_ON_MACOS),
    (
        &["x509: ", "certificate is not standards compliant"],
        GO_ON_MACOS,
    ),
    (
        &["SSL is required, but the server does not support it"],
        "its driver insists on TLS: set database.tls, and have it trust $(CA_FILE)",
    ),
    (
        &["server does not support SSL"],
        "its driver insists on TLS: set database.tls, or give it $(DATABASE_URL) as it is",
    ),
];

const PLAIN_SCHEME: &str = "its driver was given a URL whose scheme has a +, which only SQLAlchemy \
                            reads: give the driver $(DATABASE_URL) as it is, and see that no file \
                            such as .env overrides that";

/// For a statement that has failed with this code.
pub fn for_statement(code: &str) -> Option<&'static str> {
    MISSING.contains(&code).then_some(SCHEMA)
}

/// For the errors that are `quoted` from a log. The rest of the `log` may show where they arose.
pub fn for_log(quoted: &str, log: &[String]) -> Option<&'static str> {
    let says = |words: &[&str]| {
        let has_all = |line| {
            words
                .iter()
                .try_fold(line, |rest: &str, word| Some(rest.split_once(word)?.1))
        };
        quoted.split(" | ").any(|line| has_all(line).is_some())
    };
    let known = IN_LOGS.iter().find(|(words, _)| says(words));
    let lacks_default_driver =
        says(&["No module named"]) && log.iter().any(|line| line.contains("sqlalchemy/dialects/"));
    (known.map(|(_, remedy)| *remedy)).or(lacks_default_driver.then_some(SCHEME))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remedy_is_given_only_for_its_own_error() {
        let cases = [
            ("error: relation \"a\" does not exist", Some(SCHEMA)),
            ("(1146, \"Table 'shop.a' doesn't exist\")", Some(SCHEMA)),
            (
                "relation \"a\" already exists | role \"b\" does not exist",
                None,
            ),
            (
                "invalid DSN: scheme is expected to be either \"postgresql\" or \"postgres\", got 'postgresql+asyncpg'",
                Some(PLAIN_SCHEME),
            ),
            ("using postgresql+asyncpg://db | invalid order", None),
            (
                "x509: “localhost” certificate is not trusted",
                Some(GO_ON_MACOS),
            ),
            ("x509: certificate signed by unknown authority", None),
            ("No module named 'psycopg2'", None),
        ];
        for (quoted, remedy) in cases {
            assert_eq!(for_log(quoted, &[]), remedy, "{quoted}");
        }
        let frame = ["File \"/app/sqlalchemy/dialects/postgresql/psycopg2.py\"".into()];
        assert_eq!(for_log("No module named 'psycopg2'", &frame), Some(SCHEME));
    }
}
