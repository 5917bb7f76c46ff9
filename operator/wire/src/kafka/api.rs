//! Which requests are followed, in which versions, and which cannot be.

use std::ops::RangeInclusive;

use super::reader::{Reader, Result};
use crate::{Handling, Unfollowable};

pub(super) const LEAVE_GROUP: i16 = 13;
pub(super) const API_VERSIONS: i16 = 18;

#[derive(Clone, Copy, Debug)]
pub(super) enum Api {
    Produce = 0,
    Fetch = 1,
    Metadata = 3,
    OffsetCommit = 8,
    JoinGroup = 11,
    Heartbeat = 12,
    SyncGroup = 14,
    InitProducerId = 22,
    EndTxn = 26,
    TxnOffsetCommit = 28,
    ConsumerGroupHeartbeat = 68,
}

/// Each with the versions that are read, and the first flexible one.
static FOLLOWED: [(Api, RangeInclusive<i16>, i16); 11] = [
    (Api::Produce, 3..=13, 9),
    (Api::Fetch, 4..=18, 12),
    (Api::Metadata, 0..=13, 9),
    (Api::OffsetCommit, 2..=9, 8),
    (Api::JoinGroup, 0..=9, 6),
    (Api::Heartbeat, 0..=4, 4),
    (Api::SyncGroup, 0..=5, 4),
    (Api::InitProducerId, 0..=5, 2),
    (Api::EndTxn, 0..=5, 3),
    (Api::TxnOffsetCommit, 0..=5, 3),
    (Api::ConsumerGroupHeartbeat, 0..=1, 0),
];

fn followed(key: i16) -> Option<&'static (Api, RangeInclusive<i16>, i16)> {
    FOLLOWED.iter().find(|(api, ..)| *api as i16 == key)
}

/// The API and whether this version is flexible, or `None` for a request that does not matter.
pub(super) fn identify(key: i16, version: i16) -> Result<Option<(Api, bool)>> {
    let why = match (key, followed(key)) {
        (76 | 78 | 79, _) => "uses a Kafka share group; use a consumer group".into(),
        (88, _) => "uses the streams group protocol; set group.protocol to classic".into(),
        (_, None) => return Ok(None),
        (_, Some((api, versions, flexible))) if versions.contains(&version) => {
            return Ok(Some((*api, version >= *flexible)));
        }
        (_, Some((api, versions, _))) => format!(
            "sends version {version} of Kafka's {api:?}, outside {} to {}; let its client \
             negotiate versions with the broker",
            versions.start(),
            versions.end()
        ),
    };
    Err(Unfollowable(format!("the consumer {why}")))
}

/// Lowers what an `ApiVersions` response offers to what is followed. `body` reads `message`.
pub(super) fn clamp(message: &[u8], body: &mut Reader) -> Result<Handling> {
    // A refusal is laid out as version 0, and the client asks again.
    if body.i16()? != 0 {
        return Ok(Handling::Forward);
    }
    // Alone among responses, this one is flexible in its body but not in its header.
    body.flexible = body.version >= 3;
    let mut clamped = message.to_vec();
    body.structures(|offer| {
        let (key, _oldest, newest) = (offer.i16()?, offer.i16()?, offer.i16()?);
        if let Some((_, versions, _)) = followed(key) {
            let end = message.len() - offer.rest.len();
            clamped[end - 2..end].copy_from_slice(&newest.min(*versions.end()).to_be_bytes());
        }
        Ok(())
    })?;
    Ok(Handling::of_edit(message, clamped))
}
