//! Cuts AMQP bytes into frames, and decodes the few that matter.

use amq_protocol::protocol::basic::parse_properties;
use amq_protocol::protocol::{AMQPClass, BasicProperties, connection, parse_class};
use amq_protocol::types::{AMQPValue, FieldTable};

use super::handshake::Proposal;
use crate::{Headers, MAX_FRAME, TLS_HANDSHAKE, Unfollowable};

pub(super) const FRAME_END: u8 = 0xCE;

/// A frame's meaning. Methods whose arguments do not matter are told by their numbers alone, so
/// that an odd client property or a reply text cut inside a character does no harm.
pub(super) enum Payload<'a> {
    /// A step of the client in opening the connection.
    Proposal(Proposal),
    /// The broker agrees to all steps so far.
    Agreement,
    /// The broker's major and minor version, from `connection.start`.
    Version(u32, u32),
    ConnectionClose,
    ConnectionCloseOk,
    ChannelOpen,
    ChannelClose,
    ChannelCloseOk,
    ConfirmSelect,
    TxSelect,
    TxCommit,
    TxRollback,
    /// A method of the exchange, queue or basic class.
    Method(AMQPClass),
    /// The size of the body, and the properties.
    Header(u64, &'a [u8]),
    Body(&'a [u8]),
    Other,
}

/// A whole frame.
pub(super) struct Raw<'a> {
    pub len: usize,
    pub channel: u16,
    pub payload: Payload<'a>,
}

/// The length of the protocol header that opens a connection.
pub(super) fn greeting(buffered: &[u8]) -> Result<Option<usize>, Unfollowable> {
    if buffered.first() == Some(&TLS_HANDSHAKE) {
        return Err(Unfollowable(
            "the consumer uses TLS to reach RabbitMQ; turn it off, with an amqp:// address".into(),
        ));
    }
    match buffered.first_chunk() {
        None => Ok(None),
        // The second is the 0-9 header, which RabbitMQ answers with 0-9-1.
        Some(b"AMQP\x00\x00\x09\x01" | b"AMQP\x01\x01\x00\x09") => Ok(Some(8)),
        Some([b'A', b'M', b'Q', b'P', _, 1, 0, 0]) => Err(Unfollowable(
            "the consumer speaks AMQP 1.0; use a client for AMQP 0-9-1".into(),
        )),
        Some(_) => Err(Unfollowable(
            "the consumer does not speak AMQP 0-9-1 on RabbitMQ's port; use a client that does"
                .into(),
        )),
    }
}

/// The first frame of `buffered`, if it is all there.
pub(super) fn cut(buffered: &[u8]) -> Result<Option<Raw<'_>>, Unfollowable> {
    let Some((&[kind, high, low, size @ ..], rest)) = buffered.split_first_chunk::<7>() else {
        return Ok(None);
    };
    let size = u32::from_be_bytes(size) as usize;
    if size > MAX_FRAME - 8 {
        return Err(Unfollowable(format!(
            "an AMQP frame of {size} bytes is longer than {MAX_FRAME}; lower frame_max"
        )));
    }
    let Some((payload, [end, ..])) = rest.split_at_checked(size) else {
        return Ok(None);
    };
    let payload = match (kind, *end) {
        (1, FRAME_END) => method(payload)?,
        (2, FRAME_END) => header(payload)?,
        (3, FRAME_END) => Payload::Body(payload),
        (8, FRAME_END) => Payload::Other,
        _ => return Err(malformed("frame")),
    };
    Ok(Some(Raw {
        len: size + 8,
        channel: u16::from_be_bytes([high, low]),
        payload,
    }))
}

fn method(payload: &[u8]) -> Result<Payload<'_>, Unfollowable> {
    let Some((&[a, b, c, d], arguments)) = payload.split_first_chunk::<4>() else {
        return Err(malformed("method"));
    };
    let id = (u16::from_be_bytes([a, b]), u16::from_be_bytes([c, d]));
    Ok(match id {
        (10, 10) => version(payload).unwrap_or(Payload::Other),
        (10, 11) => Payload::Proposal(Proposal::login(arguments)),
        (10, 31) => Proposal::frame_max(arguments).map_or(Payload::Other, Payload::Proposal),
        (10, 40) => Proposal::virtual_host(arguments).map_or(Payload::Other, Payload::Proposal),
        (10, 30 | 41) => Payload::Agreement,
        (10, 50) => Payload::ConnectionClose,
        (10, 51) => Payload::ConnectionCloseOk,
        (20, 10) => Payload::ChannelOpen,
        (20, 40) => Payload::ChannelClose,
        (20, 41) => Payload::ChannelCloseOk,
        (85, 10) => Payload::ConfirmSelect,
        (90, 10) => Payload::TxSelect,
        (90, 20) => Payload::TxCommit,
        (90, 30) => Payload::TxRollback,
        (40 | 50 | 60, _) => match parse_class(payload) {
            Ok((_, method)) => Payload::Method(method),
            Err(_) => return Err(malformed(&format!("method {}.{}", id.0, id.1))),
        },
        _ => Payload::Other,
    })
}

fn version(payload: &[u8]) -> Option<Payload<'static>> {
    let (_, AMQPClass::Connection(connection::AMQPMethod::Start(start))) =
        parse_class(payload).ok()?
    else {
        return None;
    };
    let version = text(&start.server_properties, "version")?;
    let mut numbers = version.split('.').map(|number| number.parse().ok());
    Some(Payload::Version(numbers.next()??, numbers.next()??))
}

fn header(payload: &[u8]) -> Result<Payload<'_>, Unfollowable> {
    let split = payload.split_first_chunk::<12>();
    let (&[_, _, _, _, size @ ..], properties) =
        split.ok_or_else(|| malformed("content header"))?;
    Ok(Payload::Header(u64::from_be_bytes(size), properties))
}

/// RabbitMQ passes on properties that the codec refuses, such as a binary correlation id. Those
/// read as none at all.
pub(super) fn properties(raw: &[u8]) -> BasicProperties {
    parse_properties(raw).map_or_else(|_| BasicProperties::default(), |(_, parsed)| parsed)
}

/// The headers, and then the properties that say what a message is.
pub(super) fn headers(properties: &BasicProperties) -> Headers {
    let table = properties.headers().iter();
    let own = table.flat_map(|table| {
        table.inner().iter().map(|(name, value)| {
            let bytes = match value {
                AMQPValue::LongString(value) => value.as_bytes().to_vec(),
                AMQPValue::ByteArray(value) => value.as_slice().to_vec(),
                other => (text(table, name.as_str()))
                    .or_else(|| Some(integer(table, name.as_str())?.to_string()))
                    .unwrap_or_else(|| format!("{other:?}"))
                    .into(),
            };
            (name.to_string(), bytes)
        })
    });
    let named = [
        ("message-id", properties.message_id()),
        ("correlation-id", properties.correlation_id()),
        ("content-type", properties.content_type()),
        ("type", properties.kind()),
        ("expiration", properties.expiration()),
    ];
    let set = named
        .into_iter()
        .filter_map(|(name, value)| Some((name.into(), value.as_ref()?.as_str().into())));
    own.chain(set).collect()
}

pub(super) fn text(table: &FieldTable, name: &str) -> Option<String> {
    match table.inner().get(name)? {
        AMQPValue::LongString(value) => Some(String::from_utf8_lossy(value.as_bytes()).into()),
        AMQPValue::ShortString(value) => Some(value.to_string()),
        _ => None,
    }
}

/// Clients pick any width for a number.
pub(super) fn integer(table: &FieldTable, name: &str) -> Option<i64> {
    match *table.inner().get(name)? {
        AMQPValue::ShortShortInt(value) => Some(value.into()),
        AMQPValue::ShortShortUInt(value) => Some(value.into()),
        AMQPValue::ShortInt(value) => Some(value.into()),
        AMQPValue::ShortUInt(value) => Some(value.into()),
        AMQPValue::LongInt(value) => Some(value.into()),
        AMQPValue::LongUInt(value) => Some(value.into()),
        AMQPValue::LongLongInt(value) => Some(value),
        _ => None,
    }
}

pub(super) fn malformed(what: &str) -> Unfollowable {
    Unfollowable(format!(
        "an AMQP {what} is malformed or out of place; use a client that follows AMQP 0-9-1"
    ))
}
