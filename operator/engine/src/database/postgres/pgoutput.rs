//! Reads the messages of `pgoutput`, PostgreSQL's own typed stream of changes.

use std::collections::HashMap;

use anyhow::{Context, Result, bail};
use bytes::{Buf, Bytes};
use collider_history::Collection;
use serde::Deserialize;
use serde_json::{Map, Value};
use tokio_postgres::types::{Kind, Type};

use crate::database::seam::Commit;
use crate::record::{self, Item};

/// The prefix of the engine's own logical messages, which describe tables.
pub const MARKER: &str = "collider";

/// What the catalog says of a table, as `follow.sql` writes it.
#[derive(Deserialize)]
struct Table {
    key: Vec<String>,
    parent: Option<(String, String)>,
}

#[derive(Default)]
pub struct Decoder {
    relations: HashMap<u32, Relation>,
    tables: HashMap<u32, Table>,
    /// The present rows of each table whose old rows the log does not keep, with each value as text.
    pub rows: HashMap<u32, Vec<Tuple>>,
}

/// Where a message stands in its transaction.
#[derive(Debug, PartialEq)]
pub enum Position {
    /// The transaction has this id.
    Begin(u32),
    Inside,
    /// It ends the transaction, or is one of its own.
    End,
}

struct Relation {
    name: String,
    has_old_rows: bool,
    columns: Vec<Column>,
}

struct Column {
    name: String,
    kind: Option<Type>,
    is_key: bool,
}

type Tuple = Map<String, Value>;

impl Decoder {
    /// Takes in what the catalog says of the tables.
    pub fn learn_tables(&mut self, json: &[u8]) -> Result<()> {
        self.tables
            .extend(serde_json::from_slice::<HashMap<u32, Table>>(json)?);
        Ok(())
    }

    /// Adds what one message tells to a commit.
    pub fn read(&mut self, mut bytes: Bytes, commit: &mut Commit) -> Result<Position> {
        let name = |id, relation: &Relation| {
            let parent = self.tables.get(&id).and_then(|table| table.parent.as_ref());
            parent.map_or(relation.name.clone(), |(schema, name)| {
                table_name(schema, name)
            })
        };
        match bytes.try_get_u8()? {
            b'B' => {
                // Its last position and its time come first.
                bytes.try_get_u128()?;
                return Ok(Position::Begin(bytes.try_get_u32()?));
            }
            b'C' => return Ok(Position::End),
            b'R' => {
                _ = self
                    .relations
                    .insert(bytes.try_get_u32()?, relation(&mut bytes)?)
            }
            tag @ (b'I' | b'U' | b'D') => {
                let id = bytes.try_get_u32()?;
                let relation = self
                    .relations
                    .get(&id)
                    .context("a row came before its table")?;
                let Some([old, new]) =
                    versions(tag, &mut bytes, relation, self.rows.entry(id).or_default())?
                else {
                    let why =
                        "the log does not keep its old rows; make its generated columns STORED";
                    commit.unseen.push((name(id, relation), why.into()));
                    return Ok(Position::Inside);
                };
                let [old, new] = [old, new].map(|tuple| tuple.map(|tuple| relation.row(&tuple)));
                let keys = self.tables.get(&id).map_or(&[][..], |table| &table.key);
                commit
                    .rows
                    .push(Item::row(name(id, relation), keys, old, new));
            }
            b'T' => {
                let count = bytes.try_get_u32()?;
                bytes.try_get_u8()?;
                for _ in 0..count {
                    let id = bytes.try_get_u32()?;
                    let name = name(
                        id,
                        self.relations
                            .get(&id)
                            .context("an unknown table was emptied")?,
                    );
                    self.rows.remove(&id);
                    commit.rows.push(Item::new(Collection::Table { name }));
                }
            }
            // What a consumer writes to the log alone is for a relay such as Debezium to publish.
            b'M' => {
                let (is_inside, _) = (bytes.try_get_u8()? & 1 == 1, bytes.try_get_u64()?);
                let (prefix, body) = (string(&mut bytes)?, counted(&mut bytes)?);
                match &prefix[..] {
                    MARKER => self.learn_tables(&body)?,
                    _ => commit
                        .rows
                        .push(record::publish(prefix, &Vec::new(), &body)),
                }
                return Ok(if is_inside {
                    Position::Inside
                } else {
                    Position::End
                });
            }
            // The name of a type, and the origin of a replicated change.
            b'Y' | b'O' => {}
            other => bail!("it has a message of the unknown kind {other}"),
        }
        Ok(Position::Inside)
    }
}

/// A table as reports name it.
pub fn table_name(schema: &str, table: &str) -> String {
    match schema {
        "public" => table.to_owned(),
        _ => format!("{schema}.{table}"),
    }
}

fn relation(bytes: &mut Bytes) -> Result<Relation> {
    let name = table_name(&string(bytes)?, &string(bytes)?);
    let has_old_rows = bytes.try_get_u8()? == b'f';
    let columns = (0..bytes.try_get_u16()?).map(|_| {
        let (is_key, name) = (bytes.try_get_u8()? & 1 == 1, string(bytes)?);
        let (kind, _modifier) = (Type::from_oid(bytes.try_get_u32()?), bytes.try_get_u32()?);
        Ok(Column { name, kind, is_key })
    });
    let columns = columns.collect::<Result<_>>()?;
    Ok(Relation {
        name,
        has_old_rows,
        columns,
    })
}

/// The row before and after a change, unless the one before is not to be had.
fn versions(
    tag: u8,
    bytes: &mut Bytes,
    relation: &Relation,
    known: &mut Vec<Tuple>,
) -> Result<Option<[Option<Tuple>; 2]>> {
    let (mut old, mut new) = (None, None);
    while bytes.has_remaining() {
        match bytes.try_get_u8()? {
            b'N' => new = Some(tuple(bytes, relation)?),
            _ => old = Some(tuple(bytes, relation)?),
        }
    }
    if !relation.has_old_rows && tag != b'I' {
        let key = old
            .as_ref()
            .or(new.as_ref())
            .context("a change has no row")?;
        let keys = || relation.columns.iter().filter(|column| column.is_key);
        let place = known
            .iter()
            .position(|row| keys().all(|column| row.get(&column.name) == key.get(&column.name)));
        let Some(place) = place else {
            return Ok(None);
        };
        old = Some(known.swap_remove(place));
    }
    // A long value that an update has left alone is not sent again.
    if let Some((old, new)) = old.as_ref().zip(new.as_mut()) {
        for (name, value) in old {
            new.entry(name).or_insert_with(|| value.clone());
        }
    }
    known.extend(new.clone().filter(|_| !relation.has_old_rows));
    Ok(Some([old, new]))
}

fn tuple(bytes: &mut Bytes, relation: &Relation) -> Result<Tuple> {
    let mut tuple = Tuple::new();
    for column in relation.columns.iter().take(bytes.try_get_u16()?.into()) {
        let value = match bytes.try_get_u8()? {
            b'u' => continue,
            b'n' => Value::Null,
            _ => String::from_utf8_lossy(&counted(bytes)?).into(),
        };
        tuple.insert(column.name.clone(), value);
    }
    Ok(tuple)
}

impl Relation {
    /// Each column that is not NULL, as its type has it.
    fn row(&self, tuple: &Tuple) -> Value {
        let cells = self.columns.iter().filter_map(|Column { name, kind, .. }| {
            let text = tuple.get(name)?.as_str()?;
            let value = match kind {
                Some(Type::BOOL) => (text == "t").to_string().into(),
                Some(Type::MONEY) => text.replace(['$', ','], "").into(),
                Some(Type::BYTEA) => record::text(&from_hex(text)).into(),
                Some(kind) if matches!(kind.kind(), Kind::Array(_)) => elements(text).into(),
                _ => text.into(),
            };
            Some((name.clone(), value))
        });
        Value::Object(cells.collect())
    }
}

fn from_hex(text: &str) -> Vec<u8> {
    let pairs = text.trim_start_matches("\\x").as_bytes().chunks(2);
    (pairs.filter_map(|pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok())).collect()
}

/// The elements of an array, such as `{a,"b c"}`, whatever its dimensions.
fn elements(text: &str) -> Vec<String> {
    let (mut all, mut element, mut is_quoted) = (Vec::new(), None::<String>, false);
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '"' => (is_quoted, element) = (!is_quoted, Some(element.unwrap_or_default())),
            '\\' => element.get_or_insert_default().extend(characters.next()),
            '{' | '}' | ',' if !is_quoted => all.extend(element.take()),
            other => element.get_or_insert_default().push(other),
        }
    }
    all
}

fn string(bytes: &mut Bytes) -> Result<String> {
    let text = bytes.split_to(memchr::memchr(0, bytes).context("a name has no end")?);
    bytes.advance(1);
    Ok(String::from_utf8_lossy(&text).into())
}

fn counted(bytes: &mut Bytes) -> Result<Bytes> {
    let length = Some(bytes.try_get_u32()? as usize).filter(|length| *length <= bytes.len());
    Ok(bytes.split_to(length.context("a value is cut short")?))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    /// The table 7, with a key, an array of texts and a `bytea`.
    fn table(identity: u8) -> Vec<u8> {
        let column = |flag: u8, name: &str, kind: u32| {
            [
                &[flag],
                name.as_bytes(),
                &[0],
                &kind.to_be_bytes(),
                &[0xff; 4],
            ]
            .concat()
        };
        let columns = [
            column(1, "id", 23),
            column(0, "tags", 1009),
            column(0, "blob", 17),
        ];
        [
            &b"R\0\0\0\x07billing\0t\0"[..],
            &[identity, 0, 3],
            &columns.concat(),
        ]
        .concat()
    }

    fn row(tag: u8, values: [&str; 3]) -> Vec<u8> {
        let cell = |value: &str| match value {
            "n" | "u" => value.into(),
            _ => [
                b"t",
                &(value.len() as u32).to_be_bytes()[..],
                value.as_bytes(),
            ]
            .concat(),
        };
        [vec![tag, 0, 3], values.map(cell).concat()].concat()
    }

    fn read(messages: &[Vec<u8>]) -> Result<Commit> {
        let (mut decoder, mut commit) = (Decoder::default(), Commit::default());
        for message in messages {
            decoder.read(message.clone().into(), &mut commit)?;
        }
        Ok(commit)
    }

    fn change(tag: u8, rows: &[Vec<u8>]) -> Vec<u8> {
        [vec![tag, 0, 0, 0, 7], rows.concat()].concat()
    }

    #[test]
    fn an_update_has_both_rows_whole_and_typed() {
        let update = change(
            b'U',
            &[
                row(b'O', ["1", "n", r"\x6869"]),
                row(b'N', ["1", r#"{a,"b, \"c",""}"#, "u"]),
            ],
        );
        let item = read(&[table(b'f'), update]).unwrap().rows.remove(0);
        assert_eq!(item.collection.name(), "billing.t");
        assert_eq!(item.old, Some(json!({"id": "1", "blob": "hi"})));
        assert_eq!(
            item.new,
            Some(json!({"id": "1", "tags": ["a", "b, \"c", ""], "blob": "hi"}))
        );
    }

    #[test]
    fn a_row_that_is_logged_by_its_key_is_remembered_or_else_reported() {
        let [insert, update] = [(b'I', "{a}"), (b'U', "{b}")]
            .map(|(tag, tags)| change(tag, &[row(b'N', ["1", tags, "n"])]));
        let commit = read(&[table(b'd'), insert, update.clone()]).unwrap();
        assert_eq!(commit.rows[1].old, commit.rows[0].new);
        let commit = read(&[table(b'd'), update]).unwrap();
        assert_eq!(
            (commit.rows.len(), &commit.unseen[0].0[..]),
            (0, "billing.t")
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(11), ..Default::default() })]

        #[test]
        fn noise_is_an_error_or_no_more_rows_than_it_has_bytes(tag in prop::sample::select(b"BCRIUDTM".to_vec()), noise: Vec<u8>) {
            let rows = read(&[table(b'f'), change(tag, std::slice::from_ref(&noise))]).map_or(0, |commit| commit.rows.len());
            prop_assert!(rows <= 1 + noise.len());
        }
    }
}
