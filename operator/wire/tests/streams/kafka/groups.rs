//! Membership and readiness.

use collider_wire::kafka::{Identity, Kafka, Roster};
use collider_wire::{ConnectionId, Dialect, ProcessId};

use super::build::*;
use super::{NEWEST, play};
use crate::link::{Link, Script};

const BOTH: [ProcessId; 2] = [ProcessId(0), ProcessId(1)];

/// Each process has the connection with its own number.
fn two_processes() -> Link<Kafka> {
    let mut link = Link::new(Kafka::default());
    link.dialect.handle_open(ConnectionId(1), ProcessId(1));
    play(&mut link, metadata(NEWEST));
    link
}

fn send(link: &mut Link<Kafka>, process: u64, script: Script) {
    link.connection = ConnectionId(process);
    play(link, script);
}

fn fetching(offsets: &[(i32, i64)]) -> Script {
    call(NEWEST, wanting(offsets), giving(Vec::new()))
}

fn verdict(link: &Link<Kafka>, processes: &[ProcessId], stable: bool, members: &[&str]) -> String {
    let members = members.iter().map(|id| id.to_string()).collect();
    let roster = Roster { stable, members };
    let kafka = &link.dialect;
    let outcome = (kafka.groups_of(processes, TOPIC))
        .and_then(|groups| kafka.check_ready(processes, TOPIC, 2, &groups[0].id, &roster));
    match outcome {
        Ok(()) => "ready".into(),
        Err(waiting) => format!("{:?} {}", waiting.process.map(|id| id.0), waiting.why),
    }
}

fn becomes_ready(enter: impl Fn(&str, &[i32]) -> Script) {
    let mut link = two_processes();
    let expect = |link: &Link<Kafka>, members: &[&str], start: &str| {
        let verdict = verdict(link, &BOTH, true, members);
        assert!(verdict.starts_with(start), "{verdict}");
    };
    expect(&link, &[], "Some(0) has not joined");
    send(&mut link, 0, enter("a", &[0, 1]));
    expect(&link, &["a"], "Some(1) has no member");
    send(&mut link, 1, enter("b", &[]));
    send(&mut link, 0, fetching(&[(0, 0)]));
    expect(
        &link,
        &["a", "b"],
        "Some(0) is not fetching its partition 1",
    );
    send(&mut link, 0, fetching(&[(0, 0), (1, 0)]));
    expect(&link, &["a", "b"], "ready");

    expect(&link, &["b"], "Some(0) has no member");
    expect(&link, &["a", "b", "stranger"], "None shares the group");
    assert!(verdict(&link, &BOTH[..1], true, &["a", "b"]).contains("is gone"));
    assert!(verdict(&link, &BOTH, false, &["a", "b"]).contains("rebalancing"));

    // A position from before the assignment may have been reset since.
    send(&mut link, 0, enter("a", &[0]));
    expect(&link, &["a", "b"], "Some(0) is not fetching");
    send(&mut link, 0, fetching(&[(0, 0)]));
    expect(&link, &["a", "b"], "None has not been assigned partition 1");
    send(&mut link, 1, enter("b", &[1]));
    send(&mut link, 1, fetching(&[(1, 0)]));
    expect(&link, &["a", "b"], "ready");
    link.dialect.handle_close(ConnectionId(1));
    expect(&link, &["a", "b"], "Some(1) is not fetching");
}

#[test]
fn a_classic_group_is_ready_once_each_owner_fetches() {
    for version in 0..=9 {
        becomes_ready(|id, owned| [join(version, id, None), sync(version, id, owned)].concat());
    }
}

#[test]
fn so_is_a_group_of_the_consumer_protocol() {
    for version in 0..=1 {
        becomes_ready(|id, owned| heartbeat(version, id, owned));
    }
}

#[test]
fn a_group_is_not_ready_while_a_former_owner_waits_for_records() {
    let enter = |id, owned: &[i32]| [join(NEWEST, id, None), sync(NEWEST, id, owned)].concat();
    let mut link = two_processes();
    send(&mut link, 0, enter("a", &[0, 1]));
    let mut request = fetching(&[(0, 0), (1, 0)]);
    let response = request.split_off(1);
    send(&mut link, 0, request);
    // The group's requests take a connection of their own.
    link.dialect.handle_open(ConnectionId(2), ProcessId(0));
    send(&mut link, 2, enter("a", &[]));
    send(&mut link, 1, enter("b", &[0, 1]));
    send(&mut link, 1, fetching(&[(0, 0), (1, 0)]));
    assert!(verdict(&link, &BOTH, true, &["a", "b"]).contains("has a fetch open"));
    send(&mut link, 0, response);
    assert_eq!(verdict(&link, &BOTH, true, &["a", "b"]), "ready");
}

#[test]
fn a_process_keeps_every_id_but_an_instance_that_another_took_over() {
    let mut link = two_processes();
    send(&mut link, 0, join(5, "a", None));
    send(&mut link, 0, join(5, "b", Some("static")));
    let mut expected = vec![
        Identity::Member("a".into()),
        Identity::Member("b".into()),
        Identity::Instance("static".into()),
    ];
    assert_eq!(link.dialect.identities(BOTH[0])[GROUP], expected);
    send(&mut link, 1, join(5, "c", Some("static")));
    expected.pop();
    assert_eq!(link.dialect.identities(BOTH[0])[GROUP], expected);
}

/// The script as another client says it, for the group `post`.
fn as_client(id: &str, script: Script) -> Script {
    let replace = |bytes: &mut [u8], old: &str, new: &str| {
        let at = (bytes.windows(old.len())).position(|word| word == old.as_bytes());
        if let Some(at) = at {
            bytes[at..at + old.len()].copy_from_slice(new.as_bytes());
        }
    };
    let each = script.into_iter().map(|(direction, mut bytes)| {
        replace(&mut bytes, "client", id);
        replace(&mut bytes, GROUP, "post");
        (direction, bytes)
    });
    each.collect()
}

#[test]
fn two_groups_of_one_process_are_told_apart_by_their_clients() {
    let enter = || [join(NEWEST, "a", None), sync(NEWEST, "a", &[0, 1])].concat();
    let fetch = || super::fetch(NEWEST, super::Compression::None);
    let mut link = two_processes();
    play(&mut link, [enter(), as_client("second", enter())].concat());
    assert_eq!(play(&mut link, fetch()), "payments/1@6, payments/1@7");
    let fetched = play(&mut link, as_client("second", fetch()));
    assert_eq!(fetched, "payments/1@post@6, payments/1@post@7");
    let committed = play(&mut link, as_client("second", commit(NEWEST)));
    assert!(committed.contains("true payments/1@post"), "{committed}");
    assert_eq!(link.dialect.groups_of(&BOTH[..1], TOPIC).unwrap().len(), 2);

    let mut link = two_processes();
    play(&mut link, [enter(), as_client("client", enter())].concat());
    let refusal = link.play(&fetch(), &[usize::MAX]).unwrap_err();
    assert!(refusal.0.contains("client.id"), "{refusal}");
}
