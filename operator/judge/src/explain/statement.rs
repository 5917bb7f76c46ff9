//! What the text of a request says about the tables that it reads and writes.

use collider_history::Request;

/// The commands of Redis that change no key.
const REDIS_READS: &str = "auth client command discard echo exec exists get hello hexists hget hgetall \
    hmget info mget multi ping pttl quit scard script select sismember smembers ttl type unwatch watch zscore";

/// In lower case, with no quotes and no schema.
fn words(text: &str) -> Vec<String> {
    let all = text.split(|c: char| c.is_whitespace() || "(),;=".contains(c));
    all.filter(|word| !word.is_empty()).map(bare).collect()
}

/// A table's name as [`written`] gives it.
pub fn bare(name: &str) -> String {
    let last = name.rsplit('.').next().unwrap_or(name);
    last.trim_matches(['"', '`']).to_lowercase()
}

/// The tables that a statement names as those that it changes.
pub fn written(text: &str) -> Vec<String> {
    let words = words(&format!("then {text}"));
    let targets = words
        .windows(3)
        .filter(|three| match (three[0].as_str(), three[1].as_str()) {
            ("for" | "do" | "key", "update") => false,
            (_, "into" | "update" | "truncate" | "copy") | ("delete", "from") => true,
            _ => false,
        });
    targets.map(|three| three[2].clone()).collect()
}

/// Whether a statement has these words in a row.
pub fn has(text: &str, phrase: &str) -> bool {
    let phrase = words(phrase);
    !phrase.is_empty() && words(text).windows(phrase.len()).any(|part| part == phrase)
}

/// Whether it is a query of this table that changes nothing.
pub fn reads(request: &Request, table: &str) -> bool {
    let text = &request.text;
    request.companion.is_none()
        && written(text).is_empty()
        && ["from", "join"]
            .iter()
            .any(|word| has(text, &format!("{word} {table}")))
}

/// Whether a query locks the rows that it reads.
pub fn locks(text: &str) -> bool {
    ["for update", "for no key update", "for share"]
        .iter()
        .any(|one| has(text, one))
}

/// Whether an insert does nothing if its row is there.
pub fn skips_conflicts(text: &str) -> bool {
    has(text, "do nothing") || has(text, "insert ignore")
}

/// Whether a request to Redis can change a key. Its text is the companion's name and the commands.
pub fn changes_keys(text: &str) -> bool {
    let is_read = |word: &String| REDIS_READS.split_whitespace().any(|one| one == word);
    !words(text).iter().skip(1).all(is_read)
}

/// Whether an error is a unique violation.
pub fn is_duplicate_key(code: &str) -> bool {
    matches!(code, "23505" | "23000/1062")
}

#[cfg(test)]
mod tests {
    use super::written;

    #[test]
    fn a_table_that_is_only_read_is_not_written() {
        for (text, tables) in [
            (
                "INSERT INTO public.\"Payments\"(id) SELECT * FROM inbox",
                &["payments"][..],
            ),
            (
                "insert into a values (?) on conflict (id) do update set b = ?",
                &["a"],
            ),
            (
                "WITH due AS (UPDATE inbox SET done = ?) DELETE FROM `jobs`",
                &["inbox", "jobs"],
            ),
            ("select id from outbox for update skip locked", &[]),
        ] {
            assert_eq!(written(text), tables, "{text}");
        }
    }
}
