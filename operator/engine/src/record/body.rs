//! The body of a call or a publish, as far as it can be read with no schema.

use std::io::Read;

use flate2::read::GzDecoder;
use prost::bytes::Buf;
use prost::encoding::{WireType, decode_key, decode_varint};
use serde_json::Value;

use super::content::{as_text, object, text};

const MOST_UNZIPPED: u64 = 16 << 20;
/// How deep Protobuf messages are read, and the highest number of a field that is believed.
const DEPTH: usize = 12;
const LAST_FIELD: u32 = 999;

pub fn read(bytes: &[u8]) -> Value {
    let mut unzipped = Vec::new();
    let mut unzip = GzDecoder::new(bytes).take(MOST_UNZIPPED);
    match unzip
        .read_to_end(&mut unzipped)
        .map_or(bytes, |_| &unzipped)
    {
        // Confluent's framing: the id of a schema, and its first message.
        framed @ [0, _, _, _, _, 0, rest @ ..] => {
            protobuf(rest, DEPTH).unwrap_or_else(|| text(framed).into())
        }
        plain => value(plain, DEPTH),
    }
}

fn value(bytes: &[u8], depth: usize) -> Value {
    let fields = as_text(bytes).is_none().then(|| protobuf(bytes, depth));
    fields.flatten().unwrap_or_else(|| text(bytes).into())
}

/// Each field by its number, such as `#2`. Encoders write them in order, which other bytes seldom are.
fn protobuf(mut bytes: &[u8], depth: usize) -> Option<Value> {
    let (depth, mut fields, mut last) = (depth.checked_sub(1)?, Vec::new(), 0);
    while !bytes.is_empty() {
        let (number, kind) = decode_key(&mut bytes).ok()?;
        last = Some(number).filter(|one| (last..=LAST_FIELD).contains(one))?;
        let value: Value = match kind {
            WireType::Varint => decode_varint(&mut bytes).ok()?.cast_signed().into(),
            WireType::SixtyFourBit => fixed(bytes.try_get_u64_le().ok()?, f64::from_bits),
            WireType::ThirtyTwoBit => fixed(bytes.try_get_u32_le().ok()?, f32::from_bits),
            WireType::LengthDelimited => {
                let length = decode_varint(&mut bytes).ok()?.try_into().ok()?;
                value(bytes.split_off(..length)?, depth)
            }
            WireType::StartGroup | WireType::EndGroup => return None,
        };
        fields.push((format!("#{number}"), value));
    }
    (!fields.is_empty()).then(|| object(fields))
}

/// A field of fixed width is a floating-point number, unless that would be absurd.
fn fixed<B: Copy + Into<Value>, F: Into<f64>>(bits: B, as_float: fn(B) -> F) -> Value {
    match as_float(bits).into() {
        number if (1e-9..1e15).contains(&number.abs()) => number.into(),
        _ => bits.into(),
    }
}

#[test]
fn protobuf_is_read_by_field_number_and_other_bytes_stay_one_word() {
    let message = b"\x0a\x02ab\x10\xfa\x01\x1a\x02\x08\x07\x25\x00\x00\x20\x40";
    let fields = serde_json::json!({"#1": "ab", "#2": 250, "#3": {"#1": 7}, "#4": 2.5});
    assert_eq!(read(message), fields);
    assert_eq!(read(&[b"\0\0\0\0\x09\0", &message[..]].concat()), fields);
    let mut zipped = Vec::new();
    let mut zip = flate2::read::GzEncoder::new(&message[..], Default::default());
    zip.read_to_end(&mut zipped).unwrap();
    assert_eq!(read(&zipped), fields);
    assert_eq!(read(b"\x10\x01\x08\x01"), r"\x10\x01\x08\x01");
    assert_eq!(read(b"\x0a\x7f\x01"), r"\n\x7f\x01");
}
