//! Shortens a statement for a sentence.

/// The most characters of a statement's start that are shown.
const SHOWN: usize = 48;

/// The statement in backticks. A long one keeps its start, and the name of its first table.
pub(crate) fn quote(statement: &str) -> String {
    if statement.chars().count() <= SHOWN {
        return format!("`{statement}`");
    }
    let words: Vec<_> = statement.split(' ').collect();
    let mut length = 0;
    let fits = |word: &&&str| {
        length += word.chars().count() + 1;
        length <= SHOWN
    };
    let kept = words.iter().take_while(fits).count();
    let start = words[..kept].join(" ");
    match first_table(&words) {
        Some((place, table)) if place == kept => format!("`{start} {table} …`"),
        Some((place, table)) if place > kept => {
            let gap = if place > kept + 1 { " …" } else { "" };
            format!("`{start}{gap} {} {table} …`", words[place - 1])
        }
        _ if kept == 0 => format!("`{}…`", String::from_iter(statement.chars().take(SHOWN))),
        _ => format!("`{start} …`"),
    }
}

/// Which word names it, and that word without any list of columns.
fn first_table<'a>(words: &[&'a str]) -> Option<(usize, &'a str)> {
    words.windows(2).enumerate().find_map(|(index, pair)| {
        let keyword = pair[0].trim_start_matches('(').to_uppercase();
        let table = pair[1].split(['(', ')', ',', ';']).next()?;
        let names_table = ["INTO", "FROM", "UPDATE", "COPY"].contains(&keyword.as_str());
        (names_table && !table.is_empty()).then_some((index + 1, table))
    })
}

#[cfg(test)]
mod tests {
    use super::quote;

    #[test]
    fn a_long_statement_keeps_its_table() {
        for (statement, expected) in [
            ("SELECT ? FROM payments", "`SELECT ? FROM payments`"),
            (
                "insert into processed_messages(consumer_id,message_id,seen_at) values (?)",
                "`insert into processed_messages …`",
            ),
            (
                "select p.id, p.cents, p.order_id, p.created_at, p.state from payments p where ?",
                "`select p.id, p.cents, p.order_id, p.created_at, … from payments …`",
            ),
            (
                "INSERT INTO payments (order_id, cents) VALUES (?) ON CONFLICT DO NOTHING",
                "`INSERT INTO payments (order_id, cents) VALUES …`",
            ),
        ] {
            assert_eq!(quote(statement), expected);
        }
    }
}
