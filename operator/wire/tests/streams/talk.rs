//! What the tests of stubs and companions share.

use collider_wire::Direction::{self, ToClient, ToServer};
use collider_wire::{Dialect, Event, Handling, MAX_KEPT, Outbound, Unfollowable};
use proptest::prelude::*;

use crate::link::{Link, Script, damaged};

pub fn script(parts: &[(Direction, &str)]) -> Script {
    (parts.iter().map(|(way, text)| (*way, (*text).into()))).collect()
}

pub fn describe(events: &[Event]) -> String {
    let said = events.iter().map(|event| match event {
        Event::Request(request) => format!("{}: {}", request.label, request.text),
        Event::Reply(reply) => reply.error.clone().unwrap_or("ok".into()),
        Event::Outbound(Outbound::Call { target, body, .. }) => {
            format!("{target} [{}]", body.escape_ascii())
        }
        Event::Outbound(Outbound::Mail {
            recipients,
            subject,
            ..
        }) => format!("{} [{subject}]", recipients.join(" ")),
        Event::Outbound(Outbound::Exchange { .. }) => "exchange".into(),
        Event::Outbound(Outbound::Command { .. }) => "command".into(),
        other => panic!("{other:?}"),
    });
    said.collect::<Vec<_>>().join(", ")
}

/// The script damaged, or its parts in any order among random bytes.
pub fn garbled(script: Script) -> impl Strategy<Value = Script> {
    let way = prop_oneof![Just(ToServer), Just(ToClient)];
    let noise = (way, prop::collection::vec(any::<u8>(), 1..64));
    let part = prop_oneof![4 => prop::sample::select(script.clone()), 1 => noise];
    prop_oneof![damaged(script), prop::collection::vec(part, 1..24)]
}

/// Checks what holds for any input, up to the refusal if there is one.
pub fn survives(dialect: impl Dialect, script: &Script, size: usize) -> Result<(), Unfollowable> {
    let (mut link, mut owed) = (Link::new(dialect), 0_usize);
    for (direction, bytes) in script {
        for piece in bytes.chunks(size) {
            for frame in link.feed(*direction, piece)? {
                assert_eq!(frame.handling, Handling::Forward);
                for event in frame.events {
                    match event {
                        Event::Request(_) => owed += 1,
                        Event::Reply(_) => owed = owed.checked_sub(1).unwrap(),
                        _ => {}
                    }
                }
            }
            assert!(link.waiting(*direction) < MAX_KEPT);
        }
    }
    Ok(())
}
