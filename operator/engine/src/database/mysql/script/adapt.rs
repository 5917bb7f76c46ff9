//! Takes out of a dump what is about the server that it came from.

use std::collections::BTreeSet;

use super::split::Piece;

pub struct Adapter<'a> {
    /// The one database that the script works in. The sandbox's takes its place.
    only_database: Option<&'a str>,
}

impl<'a> Adapter<'a> {
    pub fn of(pieces: &[Piece<'a>]) -> Self {
        let uses = pieces.iter().filter(|piece| piece.find("use") == Some(0));
        let mut used = BTreeSet::from_iter(uses.filter_map(|piece| piece.words().nth(1).map(bare)));
        Self {
            only_database: used.pop_first().filter(|_| used.is_empty()),
        }
    }

    /// The statement to run, if any.
    pub fn adapt(&self, piece: &Piece) -> Option<String> {
        let is_about_database = piece.find("use") == Some(0)
            || [piece.find("database"), piece.find("schema")].contains(&Some(1));
        let names_ours = piece
            .words()
            .any(|word| Some(bare(word)) == self.only_database);
        let is_replication = piece.find("set") == Some(0) && piece.find("gtid_purged").is_some();
        if (is_about_database && names_ours) || is_replication {
            return None;
        }
        let mut sql = piece.sql.to_owned();
        // A routine or a view would run as a user whom the sandbox lacks.
        if let Some(at) = piece
            .find("definer")
            .filter(|_| piece.find("create") == Some(0))
            && let [_, "=", _, "@", _, ..] = Vec::from_iter(piece.words().skip(at))[..]
        {
            sql.replace_range(piece.tokens[at].start..piece.tokens[at + 4].end, "");
        }
        Some(sql)
    }
}

fn bare(name: &str) -> &str {
    name.trim_matches('`')
}

#[cfg(test)]
mod tests {
    use super::super::split::split;
    use super::Adapter;

    fn adapted(script: &str) -> Vec<String> {
        let pieces = split(script).unwrap();
        pieces
            .iter()
            .filter_map(|piece| Adapter::of(&pieces).adapt(piece))
            .collect()
    }

    #[test]
    fn a_dump_loses_its_server() {
        let dump = "SET @@GLOBAL.GTID_PURGED='a:1';CREATE DATABASE /*!32312 IF NOT EXISTS*/ `shop`;USE shop;\
                    /*!50003 CREATE*/ /*!50017 DEFINER=`app`@`%`*/ /*!50003 TRIGGER t */";
        assert_eq!(
            adapted(dump),
            ["/*!50003 CREATE*/ /*!50017 */ /*!50003 TRIGGER t */"]
        );
    }

    #[test]
    fn several_databases_keep_their_names() {
        assert_eq!(adapted("use a;use b"), ["use a", "use b"]);
    }
}
