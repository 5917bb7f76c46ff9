//! Avro, from plain JSON or from Avro's own JSON, which wraps the value of a union.

use anyhow::{Context, Result, bail, ensure};
use apache_avro::schema::{RecordSchema, ResolvedSchema, Schema as Type};
use apache_avro::types::Value as Datum;
use apache_avro::writer::datum::GenericDatumWriter;
use jiff::{Timestamp, civil::Date};
use serde_json::{Map, Value};

pub struct Schema(Type);

impl Schema {
    pub fn parse(text: &str) -> Result<Self> {
        let json = serde_json::from_str(text).context("the Avro schema must be JSON")?;
        Ok(Self(
            Type::parse(json).context("the Avro schema is not valid")?,
        ))
    }

    pub fn encode(&self, body: &Value) -> Result<Vec<u8>> {
        let datum = datum(body, &self.0, &ResolvedSchema::try_from(&self.0)?)?;
        Ok(GenericDatumWriter::builder(&self.0)
            .build()?
            .write_value_to_vec(datum)?)
    }
}

fn datum(json: &Value, kind: &Type, names: &ResolvedSchema) -> Result<Datum> {
    let time = |text: &str| text.parse::<Timestamp>();
    Ok(match (kind, json) {
        (Type::Ref { name }, _) => {
            let known = names.get_names().get(name);
            datum(
                json,
                known.with_context(|| format!("there is no type {name}"))?,
                names,
            )?
        }
        (Type::Record(kind), Value::Object(fields)) => record(fields, kind, names)?,
        (Type::Array(kind), Value::Array(items)) => {
            let each = items.iter().map(|item| datum(item, &kind.items, names));
            Datum::Array(each.collect::<Result<_>>()?)
        }
        (Type::Map(kind), Value::Object(entries)) => {
            let each = (entries.iter())
                .map(|(key, one)| Ok((key.clone(), datum(one, &kind.types, names)?)));
            Datum::Map(each.collect::<Result<_>>()?)
        }
        (Type::Union(union), _) => {
            let wrapped = json.as_object().filter(|one| one.len() == 1);
            let forms = [json]
                .into_iter()
                .chain(wrapped.into_iter().flat_map(Map::values));
            let mut tries =
                forms.flat_map(|form| union.variants().iter().zip(0..).map(move |one| (form, one)));
            let fitting = tries.find_map(|(form, (kind, index))| {
                Some(Datum::Union(
                    index,
                    Box::new(datum(form, kind, names).ok()?),
                ))
            });
            fitting.context("it fits no type of its union")?
        }
        (Type::Record(_) | Type::Array(_) | Type::Map(_), _) => bail!("it cannot be {json}"),
        (Type::TimestampMillis, Value::String(text)) => {
            Datum::TimestampMillis(time(text)?.as_millisecond())
        }
        (Type::TimestampMicros, Value::String(text)) => {
            Datum::TimestampMicros(time(text)?.as_microsecond())
        }
        (Type::Date, Value::String(text)) => {
            Datum::Date((text.parse::<Date>()? - Date::constant(1970, 1, 1)).get_days())
        }
        (Type::Decimal(decimal), _) if let Some(bytes) = unscaled(json, decimal.scale) => {
            Datum::Bytes(bytes).resolve(kind)?
        }
        _ => Datum::try_from(json.clone())?.resolve(kind)?,
    })
}

fn record(
    given: &Map<String, Value>,
    kind: &RecordSchema,
    names: &ResolvedSchema,
) -> Result<Datum> {
    for key in given.keys() {
        let is_known = kind.fields.iter().any(|field| field.name == *key);
        ensure!(is_known, "{} has no field {key}", kind.name);
    }
    let each = kind.fields.iter().map(|field| {
        let name = &field.name;
        let value = match (given.get(name).or(field.default.as_ref()), &field.schema) {
            (Some(json), kind) => datum(json, kind, names),
            (None, kind @ Type::Union(_)) => datum(&Value::Null, kind, names),
            (None, _) => bail!("the field {name} is missing"),
        };
        Ok((
            name.clone(),
            value.with_context(|| format!("the field {name}"))?,
        ))
    });
    Ok(Datum::Record(each.collect::<Result<_>>()?))
}

/// The digits of a decimal number, as the fewest bytes of a signed integer.
fn unscaled(json: &Value, scale: usize) -> Option<Vec<u8>> {
    let text = json.as_str().map_or_else(|| json.to_string(), String::from);
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    let padding = "0".repeat(
        scale
            .checked_sub(fraction.len())
            .filter(|zeros| *zeros < 40)?,
    );
    let number: i128 = format!("{whole}{fraction}{padding}").parse().ok()?;
    let spare_bits = number.leading_zeros().max(number.leading_ones()) - 1;
    Some(number.to_be_bytes()[spare_bits as usize / 8..].into())
}
