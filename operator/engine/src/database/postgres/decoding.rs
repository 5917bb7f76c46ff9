//! Reads the lines of `test_decoding`, the output plugin that needs no publication.
//!
//! A change is `table SCHEMA.NAME: UPDATE: old-key: COLUMN[TYPE]:VALUE … new-tuple: …`.

use crate::database::seam::{Cells, RowChange};

/// Stands for a long value that an update has left alone.
const UNCHANGED: &str = "unchanged-toast-datum";

/// The change that a line tells of. `None` for any other line, and for a change whose old row
/// the server did not keep.
pub fn change(line: &str) -> Option<RowChange> {
    let mut rest = line.strip_prefix("table ")?;
    let schema = identifier(&mut rest)?;
    rest = rest.strip_prefix('.')?;
    let table = table_name(&schema, &identifier(&mut rest)?);
    let (old, new) = if let Some(mut rest) = rest.strip_prefix(": INSERT:") {
        (None, Some(tuple(&mut rest, &[])?))
    } else if let Some(mut rest) = rest.strip_prefix(": DELETE:") {
        (Some(tuple(&mut rest, &[])?), None)
    } else {
        let mut rest = rest.strip_prefix(": UPDATE: old-key:")?;
        let old = tuple(&mut rest, &[])?;
        let new = tuple(&mut rest.strip_prefix(" new-tuple:")?, &old)?;
        (Some(old), Some(new))
    };
    Some(RowChange { table, old, new })
}

/// A table as reports name it.
pub fn table_name(schema: &str, table: &str) -> String {
    match schema {
        "public" => table.to_owned(),
        _ => format!("{schema}.{table}"),
    }
}

fn tuple(rest: &mut &str, old: &[(String, String)]) -> Option<Cells> {
    let mut cells = Vec::new();
    while !rest.is_empty() && !rest.starts_with(" new-tuple:") {
        *rest = rest.strip_prefix(' ')?;
        let column = identifier(rest)?;
        *rest = rest.strip_prefix('[')?;
        let is_money = rest.starts_with("money]");
        while !rest.starts_with("]:") {
            match rest.chars().next()? {
                '"' => _ = quoted(rest, '"')?,
                other => *rest = &rest[other.len_utf8()..],
            }
        }
        *rest = &rest[2..];
        let value = if rest.starts_with('\'') {
            let text = quoted(rest, '\'')?;
            Some(if is_money {
                text.replace(['$', ','], "")
            } else {
                text
            })
        } else {
            let word;
            (word, *rest) = rest.split_at(rest.find(' ').unwrap_or(rest.len()));
            match word {
                "null" => None,
                UNCHANGED => (old.iter().find(|cell| cell.0 == column)).map(|cell| cell.1.clone()),
                _ => Some(word.to_owned()),
            }
        };
        cells.extend(value.map(|value| (column, value)));
    }
    Some(cells)
}

fn identifier(rest: &mut &str) -> Option<String> {
    if rest.starts_with('"') {
        return quoted(rest, '"');
    }
    let word;
    (word, *rest) = rest.split_at(rest.find(['.', ':', '[', ' '])?);
    Some(word.to_owned())
}

/// Takes text in quotes, in which a quote is written twice.
fn quoted(rest: &mut &str, quote: char) -> Option<String> {
    let mut parts = Vec::new();
    while let Some(inside) = rest.strip_prefix(quote) {
        let part;
        (part, *rest) = inside.split_once(quote)?;
        parts.push(part);
    }
    Some(parts.join(quote.encode_utf8(&mut [0; 4])))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn cells(pairs: &[(&str, &str)]) -> Option<Cells> {
        Some(Vec::from_iter(
            pairs.iter().map(|(c, v)| (c.to_string(), v.to_string())),
        ))
    }

    #[test]
    fn an_update_has_both_rows_whole() {
        let line = "table billing.\"Odd \"\"one\"\": DELETE\": UPDATE: old-key: n[integer]:1 \
                    doc[jsonb]:'{}' new-tuple: n[integer]:2 doc[jsonb]:unchanged-toast-datum \
                    gone[text]:null word[text]:'null' tags[\"a]:b\"[]]:'it''s new-tuple:' \
                    due[money]:'$1,000.50'";
        let change = change(line).unwrap();
        assert_eq!(change.table, "billing.Odd \"one\": DELETE");
        assert_eq!(change.old, cells(&[("n", "1"), ("doc", "{}")]));
        let new = [
            ("n", "2"),
            ("doc", "{}"),
            ("word", "null"),
            ("tags", "it's new-tuple:"),
            ("due", "1000.50"),
        ];
        assert_eq!(change.new, cells(&new));
    }

    #[test]
    fn what_tells_of_no_whole_change_is_passed_over() {
        for line in [
            "BEGIN 7",
            "table public.a: UPDATE: n[integer]:2",
            "table public.a: DELETE: (no-tuple-data)",
            "table public.a, public.b: TRUNCATE: (no-flags)",
        ] {
            assert_eq!(change(line), None, "{line}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(11), ..Default::default() })]

        #[test]
        fn any_name_and_value_come_back_and_any_cut_is_survived(
            row in prop::collection::vec(("[a\"'\\[\\]:. é]{1,8}", "[a\"'\\[\\]:. é\n]{0,12}"), 0..5),
        ) {
            let cell = |(column, value): &(String, String)| {
                format!(" \"{}\"[text]:'{}'", column.replace('"', "\"\""), value.replace('\'', "''"))
            };
            let line = format!("table public.t: INSERT:{}", String::from_iter(row.iter().map(cell)));
            prop_assert_eq!(change(&line).unwrap().new, Some(row.clone()));
            for (end, _) in line.char_indices() {
                let cells = change(&line[..end]).and_then(|change| change.new);
                prop_assert!(cells.unwrap_or_default().len() <= row.len());
            }
        }

        #[test]
        fn noise_yields_no_more_than_it_holds(noise in "[a\"'\\[\\]: é]{0,60}") {
            let read = change(&format!("table public.t: INSERT: {noise}")).and_then(|c| c.new);
            let size: usize = read.iter().flatten().map(|(c, v)| c.len() + v.len()).sum();
            prop_assert!(size <= noise.len());
        }
    }
}
