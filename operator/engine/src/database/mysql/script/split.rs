//! Cuts a script at its delimiters, as the `mysql` client does.

use std::ops::Range;

use collider_wire::sql::{Syntax, next_lexeme};

/// How many of a piece's first tokens are kept. They say what kind of statement it is.
const KEPT: usize = 16;

/// What stands between two delimiters.
#[derive(Debug)]
pub struct Piece<'a> {
    pub sql: &'a str,
    /// That of its first token.
    pub line: usize,
    /// Where its first tokens are in `sql`.
    pub tokens: Vec<Range<usize>>,
}

impl<'a> Piece<'a> {
    pub fn words(&self) -> impl Iterator<Item = &'a str> {
        self.tokens.iter().map(|place| &self.sql[place.clone()])
    }

    /// The index of the first token that is this word.
    pub fn find(&self, wanted: &str) -> Option<usize> {
        self.words()
            .position(|word| word.eq_ignore_ascii_case(wanted))
    }

    pub fn may_have_body(&self) -> bool {
        ["procedure", "function", "trigger", "event"]
            .iter()
            .any(|kind| self.find(kind).is_some())
            && self.find("create") == Some(0)
    }
}

/// The pieces that hold more than comments, or a line and what is wrong with it.
pub fn split(script: &str) -> Result<Vec<Piece<'_>>, (usize, &'static str)> {
    let (mut pieces, mut delimiter) = (Vec::new(), ";");
    let mut piece = Piece {
        sql: "",
        line: 1,
        tokens: Vec::new(),
    };
    let (mut start, mut at, mut line) = (0, 0, 1);
    while let Some((mut len, is_token)) = next_lexeme(Syntax::MySql, &script.as_bytes()[at..]) {
        let rest = &script[at..];
        let word = &rest[..len];
        let is_command = |name: &str| piece.tokens.is_empty() && word.eq_ignore_ascii_case(name);
        if ["source", "system", "\\"].into_iter().any(is_command) {
            return Err((
                line,
                "that line is a command of the mysql client, and is not SQL; list each file in \
                 database.initSqlFrom",
            ));
        } else if is_command("delimiter") {
            len = rest.find('\n').unwrap_or(rest.len());
            delimiter = rest[..len]
                .split_whitespace()
                .nth(1)
                .ok_or((line, "DELIMITER must be followed by the new delimiter"))?;
            start = at + len;
        } else if rest.starts_with(delimiter) {
            len = delimiter.len();
            pieces.push(Piece {
                sql: &script[start..at],
                line: piece.line,
                tokens: std::mem::take(&mut piece.tokens),
            });
            start = at + len;
        } else if is_token {
            // A word may hold dollar signs, as `END$$` does.
            len = word
                .find(delimiter)
                .filter(|_| !word.contains(['\'', '"', '`']))
                .unwrap_or(word.len());
            if piece.tokens.is_empty() {
                piece.line = line;
            }
            if piece.tokens.len() < KEPT {
                piece.tokens.push(at - start..at - start + len);
            }
        }
        line += rest[..len].matches('\n').count();
        at += len;
    }
    pieces.push(Piece {
        sql: &script[start..],
        ..piece
    });
    pieces.retain(|piece| !piece.tokens.is_empty());
    Ok(pieces)
}

#[cfg(test)]
mod tests {
    use super::split;

    fn cut(script: &str) -> Vec<(usize, &str)> {
        split(script)
            .unwrap()
            .iter()
            .map(|piece| (piece.line, piece.sql.trim()))
            .collect()
    }

    #[test]
    fn a_delimiter_counts_only_outside_of_strings_names_and_comments() {
        let script = "# a; b\nselect 'x\\';', `;` -- ;\n;\n/* ; */;\n/*!40101 SET a=1 */;";
        assert_eq!(
            cut(script),
            [
                (2, "# a; b\nselect 'x\\';', `;` -- ;"),
                (5, "/*!40101 SET a=1 */")
            ]
        );
    }

    #[test]
    fn the_delimiter_can_be_changed() {
        let script =
            "DELIMITER $$\r\ncreate procedure p() begin select 1; END$$\r\ndelimiter ;\r\nselect 2";
        assert_eq!(
            cut(script),
            [
                (2, "create procedure p() begin select 1; END"),
                (4, "select 2")
            ]
        );
        assert_eq!(split("select 1;\nsource a.sql").unwrap_err().0, 2);
    }

    proptest::proptest! {
        #[test]
        fn no_text_makes_it_panic(script in "(DELIMITER |[;$é'`\"\\\\#*/!\n a1.-]){0,40}") { let _ = split(&script); }
    }
}
