//! What each library's own producer, and its own recovery, would send Redis. Nothing here does I/O.

use collider_wire::redis::{Habits, Held, Library, Source, celery};
use serde_json::json;
use uuid::Uuid;

use crate::broker::Outgoing;
use crate::redis::Words;

/// Makes an entry look idle for a day, and leaves its owner and its count of deliveries as they are.
const STREAMS_TAKE_BACK: &str = "
    local entry = redis.call('XPENDING', KEYS[1], ARGV[1], ARGV[2], ARGV[2], 1)[1]
    if entry then redis.call('XCLAIM', KEYS[1], ARGV[1], entry[2], 0, ARGV[2], 'IDLE', 86400000, 'JUSTID') end";

const CELERY_TAKE_BACK: &str = "
    redis.call('HDEL', KEYS[2], ARGV[1])
    redis.call('ZREM', KEYS[2] .. '_index', ARGV[1])
    redis.call('RPUSH', KEYS[1], ARGV[2])";

/// It returns 0 if there is a job with that id.
const BULLMQ_PUBLISH: &str = "
    local base, id = KEYS[1], tostring(redis.call('INCR', KEYS[1] .. 'id'))
    if ARGV[1] ~= '' then id = ARGV[1] end
    if redis.call('EXISTS', base .. id) == 1 then return 0 end
    redis.call('HSET', base .. id, 'name', ARGV[2], 'data', ARGV[3], 'opts', ARGV[4], 'timestamp', ARGV[5], 'delay', 0, 'priority', 0)
    redis.call('LPUSH', base .. 'wait', id)
    redis.call('ZADD', base .. 'marker', 0, '0')
    return 1";

/// A job that has stalled too often is marked, so that its next worker fails it.
const BULLMQ_TAKE_BACK: &str = "
    local base, id = KEYS[1], ARGV[1]
    redis.call('DEL', base .. id .. ':lock')
    if redis.call('LREM', base .. 'active', 1, id) == 0 then return end
    if redis.call('HINCRBY', base .. id, 'stc', 1) > tonumber(ARGV[2]) then
        redis.call('HSET', base .. id, 'defa', 'job stalled more than allowable limit')
    end
    redis.call('RPUSH', base .. 'wait', id)
    redis.call('ZADD', base .. 'marker', 0, '0')";

macro_rules! words {
    ($($word:expr),+) => {
        vec![$(AsRef::<[u8]>::as_ref(&$word).to_vec()),+]
    };
}

/// A library's name, and the command by which it reads.
pub fn reading(library: Library) -> &'static str {
    match library {
        Library::Streams => "Streams (XREADGROUP)",
        Library::Celery => "Celery (BRPOP)",
        Library::BullMq => "BullMQ",
    }
}

fn group(source: &Source) -> &str {
    source.group.as_deref().unwrap_or_default()
}

pub fn create_group(source: &Source) -> Words {
    words![
        "XGROUP",
        "CREATE",
        source.key,
        group(source),
        "0",
        "MKSTREAM"
    ]
}

pub fn publish(library: Library, to: &Source, message: &Outgoing) -> Words {
    let Outgoing { headers, body, .. } = message;
    match library {
        Library::Streams => {
            let fields = headers.iter().flat_map(|(name, value)| words![name, value]);
            words!["XADD", to.key, "*", "body", body]
                .into_iter()
                .chain(fields)
                .collect()
        }
        Library::Celery => {
            let tag = Uuid::new_v4().to_string();
            words![
                "LPUSH",
                to.key,
                celery::envelope((&to.name, &tag), headers, &message.properties, body)
            ]
        }
        Library::BullMq => {
            let header = |name| headers.get(name).map(String::as_str);
            let number = |name| header(name)?.parse::<u64>().ok();
            let mut options = json!({"attempts": number("attempts").unwrap_or(0)});
            if let Some(delay) = number("backoff") {
                options["backoff"] = json!({"type": "fixed", "delay": delay});
            }
            let (id, name) = (
                header("jobId").unwrap_or(""),
                header("name").unwrap_or(&to.name),
            );
            let now = jiff::Timestamp::now().as_millisecond().to_string();
            words![
                "EVAL",
                BULLMQ_PUBLISH,
                "1",
                to.key,
                id,
                name,
                body,
                options.to_string(),
                now
            ]
        }
    }
}

/// Has a message that is in a consumer's hands delivered again.
pub fn take_back(library: Library, held: &Held, habits: &Habits) -> Words {
    let Held { source, id, .. } = held;
    match library {
        Library::Streams => words![
            "EVAL",
            STREAMS_TAKE_BACK,
            "1",
            source.key,
            group(source),
            id
        ],
        Library::Celery => {
            let unacked = habits.unacked_key.as_deref().unwrap_or(celery::UNACKED);
            words![
                "EVAL",
                CELERY_TAKE_BACK,
                "2",
                source.key,
                unacked,
                id,
                celery::restored(&held.stored)
            ]
        }
        Library::BullMq => {
            let most = habits.most_stalls.unwrap_or(1).to_string();
            words!["EVAL", BULLMQ_TAKE_BACK, "1", source.key, id, most]
        }
    }
}

/// Empties a queue, of which these messages have been delivered and not acknowledged.
pub fn discard(library: Library, source: &Source, held: &[Held]) -> Vec<Words> {
    match library {
        Library::Streams => {
            let acks = held
                .iter()
                .map(|one| words!["XACK", source.key, group(source), one.id]);
            acks.chain([words!["XTRIM", source.key, "MAXLEN", "0"]])
                .collect()
        }
        Library::Celery => vec![words!["DEL", source.key]],
        Library::BullMq => Vec::from(
            ["wait", "active", "delayed", "prioritized"]
                .map(|list| words!["DEL", [&source.key, list.as_bytes()].concat()]),
        ),
    }
}
