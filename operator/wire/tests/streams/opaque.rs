use collider_wire::Direction::{ToClient, ToServer};
use collider_wire::Event;
use collider_wire::opaque::Opaque;
use proptest::prelude::*;

use crate::link::{Link, Script, damaged, seeded, sizes};

fn conversation() -> Script {
    [
        (ToClient, "a greeting\r\n"),
        (ToServer, "*3\r\n$3\r\nset\r\n$2\r\nid\r\n$6\r\nsecret\r\n"),
        (ToClient, "+OK\r\n"),
        (ToServer, "POST /secret HTTP/1.1\r\n\r\n"),
        (ToServer, "GET is only the body"),
        (ToClient, "HTTP/1.1 200 OK\r\n\r\n"),
        (ToClient, "more"),
        (ToServer, "*secret"),
        (ToClient, "?"),
    ]
    .map(|(direction, text)| (direction, text.into()))
    .into()
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn turns_are_named_without_their_payload_however_split(sizes in sizes()) {
        let events = Link::new(Opaque::new("cache")).play(&conversation(), &sizes).unwrap();
        let said = events.iter().map(|event| match event {
            Event::Request(request) => format!("{}: {}", request.label, request.text),
            Event::Reply(_) => "reply".into(),
            other => panic!("{other:?}"),
        });
        prop_assert_eq!(
            said.collect::<Vec<_>>().join(", "),
            "cache-set: cache SET, reply, cache-post: cache POST, reply, \
             cache-request: cache request, reply"
        );
    }

    #[test]
    fn requests_and_replies_alternate_on_any_input(script in damaged(conversation())) {
        let events = Link::new(Opaque::new("cache")).play(&script, &[7]).unwrap();
        for (at, event) in events.iter().enumerate() {
            prop_assert_eq!(matches!(event, Event::Request(_)), at % 2 == 0);
        }
    }
}
