//! The rows of the binary log, as text. Only what is a number to its user may read as one.

use anyhow::Result;
use mysql_common::binlog::events::{OptionalMetadataField, RowsEventData, TableMapEvent};
use mysql_common::binlog::row::BinlogRow;
use mysql_common::binlog::value::BinlogValue;
use mysql_common::constants::ColumnType::*;
use mysql_common::packets::Column;
use mysql_common::value::Value;
use uuid::Uuid;

use super::table_name;
use crate::database::seam::{Cells, RowChange};

/// The character set of bytes that are no text.
const BINARY: u16 = 63;

/// `database` is the sandbox's own.
pub fn changes(
    database: &str,
    map: &TableMapEvent,
    changed: &RowsEventData,
) -> Result<Vec<RowChange>> {
    let (table, labels) = (
        table_name(database, &map.database_name(), &map.table_name()),
        labels(map),
    );
    let each = changed.rows(map).map(|pair| {
        let (old, new) = pair?;
        let [old, new] = [old, new].map(|row| row.map(|row| cells(&row, &labels)));
        Ok(RowChange {
            table: table.clone(),
            old,
            new,
        })
    });
    each.collect()
}

/// The names of the values of each `ENUM` column.
fn labels(map: &TableMapEvent) -> Vec<Vec<String>> {
    let mut labels = Vec::new();
    for field in map.iter_optional_meta().flatten() {
        if let OptionalMetadataField::EnumStrValue(columns) = field {
            for column in columns.iter_values().flatten() {
                labels.push(
                    column
                        .values()
                        .iter()
                        .map(|one| one.value().into_owned())
                        .collect(),
                );
            }
        }
    }
    labels
}

fn cells(row: &BinlogRow, labels: &[Vec<String>]) -> Cells {
    let mut labels = labels.iter();
    let cells = row
        .columns_ref()
        .iter()
        .enumerate()
        .filter_map(|(index, column)| {
            let own = match column.column_type() {
                MYSQL_TYPE_ENUM => labels.next(),
                _ => None,
            };
            let text = match row.as_ref(index)? {
                BinlogValue::Value(value) => text(value, column, own)?,
                BinlogValue::Jsonb(document) => serde_json::Value::try_from(document.clone())
                    .unwrap_or_default()
                    .to_string(),
                BinlogValue::JsonDiff(differences) => format!("{differences:?}"),
            };
            Some((column.name_str().into_owned(), text))
        });
    cells.collect()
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
        (Value::Bytes(seconds), MYSQL_TYPE_TIMESTAMP2) => {
            let since = format!("PT{}S", String::from_utf8_lossy(seconds))
                .parse()
                .ok()?;
            jiff::Timestamp::from_duration(since)
                .ok()?
                .strftime("%F %T%.f")
                .to_string()
        }
        // The log leaves out the zeros at the end of a BINARY column.
        (Value::Bytes(bytes), MYSQL_TYPE_STRING | MYSQL_TYPE_VARCHAR)
            if column.character_set() == BINARY && (13..=16).contains(&bytes.len()) =>
        {
            let mut whole = [0; 16];
            whole[..bytes.len()].copy_from_slice(bytes);
            Uuid::from_bytes(whole).to_string()
        }
        (Value::Bytes(bytes), kind) => match str::from_utf8(bytes) {
            Ok(text) if !matches!(kind, MYSQL_TYPE_BIT | MYSQL_TYPE_SET) => text.into(),
            _ => bytes.escape_ascii().to_string(),
        },
        (other, _) => other.as_sql(false).trim_matches('\'').into(),
    })
}
