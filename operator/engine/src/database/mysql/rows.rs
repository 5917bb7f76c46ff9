//! The rows of the binary log, as text. Only what is a number to its user may read as one.

use anyhow::{Result, bail};
use collider_history::Collection;
use mysql_common::binlog::events::{OptionalMetadataField, RowsEventData, TableMapEvent};
use mysql_common::binlog::row::BinlogRow;
use mysql_common::binlog::value::BinlogValue;
use mysql_common::constants::ColumnFlags;
use mysql_common::constants::ColumnType::*;
use mysql_common::packets::Column;
use mysql_common::value::Value;
use serde_json::{Map, Value as Json};
use uuid::Uuid;

use super::table_name;
use crate::record::{self, Item};

/// The character set of bytes that are no text.
const BINARY: u16 = 63;

/// `database` is the sandbox's own.
pub fn changes(database: &str, map: &TableMapEvent, changed: &RowsEventData) -> Result<Vec<Item>> {
    let table = table_name(database, &map.database_name(), &map.table_name());
    let labels = labels(map);
    let each = changed.rows(map).map(|pair| {
        let (old, new) = pair?;
        let is_key = |column: &&Column| column.flags().contains(ColumnFlags::PRI_KEY_FLAG);
        let row = new.as_ref().or(old.as_ref());
        let keys = row.iter().flat_map(|row| row.columns_ref()).filter(is_key);
        let keys = Vec::from_iter(keys.map(|column| column.name_str().into_owned()));
        let [old, new] = [old, new].map(|row| row.map(|row| cells(&row, &labels)).transpose());
        Ok(Item::row(table.clone(), &keys, old?, new?))
    });
    each.collect()
}

/// The names of the values of each `ENUM` column.
fn labels(map: &TableMapEvent) -> Vec<Vec<String>> {
    let mut labels = Vec::new();
    for field in map.iter_optional_meta().flatten() {
        if let OptionalMetadataField::EnumStrValue(columns) = field {
            for column in columns.iter_values().flatten() {
                let names = column.values().iter().map(|one| one.value().into_owned());
                labels.push(names.collect());
            }
        }
    }
    labels
}

fn cells(row: &BinlogRow, labels: &[Vec<String>]) -> Result<Json> {
    let (mut labels, mut cells) = (labels.iter(), Map::new());
    for (index, column) in row.columns_ref().iter().enumerate() {
        let own = match column.column_type() {
            MYSQL_TYPE_ENUM => labels.next(),
            _ => None,
        };
        let value = match row.as_ref(index) {
            Some(BinlogValue::Value(value)) => text(value, column, own).map(Json::from),
            Some(BinlogValue::Jsonb(document)) => Some(document.clone().parse()?.into()),
            Some(BinlogValue::JsonDiff(_)) => {
                bail!(
                    "the consumer has set binlog_row_value_options; leave that setting empty for \
                     the test"
                )
            }
            None => None,
        };
        cells.extend(value.map(|value| (column.name_str().into_owned(), value)));
    }
    Ok(cells.into())
}

/// The table that a statement empties, if it is a `TRUNCATE`. The log has no rows for that.
pub fn truncation(database: &str, (current, statement): (&str, &str)) -> Option<Item> {
    let statement = statement.rsplit("*/").next()?;
    let mut words = statement
        .split_whitespace()
        .filter(|word| !word.eq_ignore_ascii_case("table"));
    words
        .next()
        .filter(|verb| verb.eq_ignore_ascii_case("truncate"))?;
    let name = words.next()?.replace(['`', ';'], "");
    let (schema, table) = name.split_once('.').unwrap_or((current, &name));
    let name = table_name(database, schema, table);
    Some(Item::new(Collection::Table { name }))
}

fn text(value: &Value, column: &Column, labels: Option<&Vec<String>>) -> Option<String> {
    Some(match (value, column.column_type()) {
        (Value::NULL, _) => return None,
        (Value::Int(index), MYSQL_TYPE_ENUM) => {
            let label = usize::try_from(index - 1)
                .ok()
                .and_then(|index| labels?.get(index));
            label.cloned().unwrap_or_default()
        }
        // The library does not extend its sign.
        (Value::Int(number), MYSQL_TYPE_INT24)
            if !column.flags().contains(ColumnFlags::UNSIGNED_FLAG) =>
        {
            (number << 40 >> 40).to_string()
        }
        (Value::Bytes(seconds), MYSQL_TYPE_TIMESTAMP2) => {
            let since = format!("PT{}S", String::from_utf8_lossy(seconds));
            let time = jiff::Timestamp::from_duration(since.parse().ok()?).ok()?;
            time.strftime("%F %T%.f").to_string()
        }
        // The log leaves out the zeros at the end of a BINARY column.
        (Value::Bytes(bytes), MYSQL_TYPE_STRING | MYSQL_TYPE_VARCHAR)
            if column.character_set() == BINARY && (13..=16).contains(&bytes.len()) =>
        {
            let mut whole = [0; 16];
            whole[..bytes.len()].copy_from_slice(bytes);
            Uuid::from_bytes(whole).to_string()
        }
        (Value::Bytes(bytes), MYSQL_TYPE_BIT | MYSQL_TYPE_SET) => bytes.escape_ascii().to_string(),
        (Value::Bytes(bytes), _) => record::text(bytes),
        (other, _) => other.as_sql(false).trim_matches('\'').into(),
    })
}
