//! The relay on real loopback sockets.

use std::sync::Arc;
use std::time::Duration;

use collider_api::{BrokerKind, Mode};
use collider_history::{Event, Learned, Role, Setup, Side, Signature, Step};
use collider_wire::opaque::Opaque;
use collider_wire::postgres::Postgres;
use collider_wire::{self as wire, ConnectionId, Direction, MAX_FRAME, ProcessId};
use parking_lot::Mutex;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;

use super::frames::MAX_UNFINISHED;
use super::{Relay, State, listen};
use crate::link::{Link, SharedDialect};

const PROCESS: ProcessId = ProcessId(0);
const DEADLINE: Duration = Duration::from_secs(30);
const SET: &[u8] = b"*3\r\n$3\r\nSET\r\n$1\r\na\r\n$1\r\n1\r\n";

fn setup() -> Setup {
    Setup::new(BrokerKind::Nats, Mode::Idempotent, 1)
}

/// A relay, and both ends of one connection through it.
async fn connected() -> (Relay, TcpStream, TcpStream) {
    let link = Link::Companion {
        name: "cache".into(),
        port: 6379,
    };
    connected_to(link, Arc::new(Mutex::new(Opaque::new("cache")))).await
}

async fn connected_to(link: Link, dialect: SharedDialect) -> (Relay, TcpStream, TcpStream) {
    let relay = Relay::new(State::new(setup()));
    let server = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let front = TcpListener::bind("127.0.0.1:0").await.unwrap();
    relay.update(|state| state.route(link.clone(), server.local_addr().unwrap(), dialect));
    let client = TcpStream::connect(front.local_addr().unwrap())
        .await
        .unwrap();
    tokio::spawn(listen(front, relay.clone(), PROCESS, link));
    let (server, _) = timeout(DEADLINE, server.accept()).await.unwrap().unwrap();
    (relay, client, server)
}

async fn receive(from: &mut TcpStream, len: usize) -> Vec<u8> {
    let mut received = vec![0; len];
    timeout(DEADLINE, from.read_exact(&mut received))
        .await
        .unwrap()
        .unwrap();
    received
}

/// Learns `SET` from one round trip, and holds the next one.
async fn holding() -> (Relay, TcpStream, TcpStream) {
    let (relay, mut client, mut server) = connected().await;
    relay.record_idle();
    client.write_all(SET).await.unwrap();
    receive(&mut server, SET.len()).await;
    server.write_all(b"+OK\r\n").await.unwrap();
    receive(&mut client, 5).await;
    relay.update(|state| {
        let seen = state
            .journal
            .history()
            .events()
            .find_map(|event| match event {
                Event::Requested(request) if request.role == Role::Atomic => {
                    Some(Signature::of(request))
                }
                _ => None,
            });
        let signature = seen.unwrap();
        let step = Step {
            name: "set".into(),
            signature,
            occurrence: 1,
            stores: false,
            after_ack: false,
            by_child: false,
            errors: Vec::new(),
        };
        state.steps.learn(Learned {
            steps: vec![step],
            ..Learned::default()
        });
        state.trap = Some(("set".into(), Side::Before));
        state.steps.begin();
    });
    client.write_all(SET).await.unwrap();
    timeout(DEADLINE, relay.until(|state| state.caught().is_some()))
        .await
        .unwrap();
    (relay, client, server)
}

#[tokio::test]
async fn a_held_frame_arrives_whole_once_released() {
    let (relay, _client, mut server) = holding().await;
    relay.update(State::release);
    assert_eq!(receive(&mut server, SET.len()).await, SET);
}

#[tokio::test]
async fn a_fence_drops_the_held_frame_and_all_behind_it() {
    let (relay, mut client, mut server) = holding().await;
    client.write_all(SET).await.unwrap();
    relay.update(|state| state.fence(PROCESS, false));
    let mut rest = Vec::new();
    timeout(DEADLINE, server.read_to_end(&mut rest))
        .await
        .unwrap()
        .unwrap();
    assert_eq!(rest, b"");
    let dropped = Event::Dropped {
        process: 0,
        step: "set".into(),
        side: Side::Before,
    };
    assert!(relay.read(|state| {
        state
            .journal
            .history()
            .events()
            .any(|event| *event == dropped)
    }));
}

/// Each byte is a frame, and `a` is an ack that gets no reply.
struct Terse;

impl wire::Dialect for Terse {
    fn handle_open(&mut self, _: ConnectionId, _: ProcessId) {}

    fn handle_bytes(
        &mut self,
        _: ConnectionId,
        _: Direction,
        buffered: &[u8],
    ) -> Result<Option<wire::Frame>, wire::Unfollowable> {
        let ack = wire::Event::Settle(wire::Settle {
            covers: wire::Coverage {
                scope: String::new(),
                position: 1,
                cumulative: false,
            },
            disposition: wire::Disposition::Ack,
            handle: None,
            awaits_reply: false,
        });
        Ok(Some(wire::Frame {
            len: 1,
            events: Vec::from_iter((buffered[0] == b'a').then_some(ack)),
            handling: wire::Handling::Forward,
        }))
    }

    fn goodbye(&self, _: ConnectionId) -> Option<wire::Goodbye> {
        let (request, reply) = (b"?", b"!");
        Some(wire::Goodbye { request, reply })
    }

    fn handle_close(&mut self, _: ConnectionId) {}
}

#[tokio::test]
async fn a_cut_is_preceded_by_a_goodbye_only_after_an_unanswered_ack() {
    for (last, expected) in [(b"a", &b"?"[..]), (b"x", b"")] {
        let (relay, mut client, mut server) =
            connected_to(Link::Broker, Arc::new(Mutex::new(Terse))).await;
        client.write_all(last).await.unwrap();
        receive(&mut server, 1).await;
        relay.update(|state| state.fence(PROCESS, false));
        assert_eq!(receive(&mut server, expected.len()).await, expected);
        server.write_all(b"x!").await.unwrap();
        let mut rest = Vec::new();
        let read = timeout(DEADLINE, server.read_to_end(&mut rest)).await;
        assert_eq!(read.unwrap().unwrap(), 0);
    }
}

#[test]
fn a_new_connection_does_not_keep_a_cut_one_from_closing() {
    let relay = Relay::new(State::new(setup()));
    let dialect = Arc::new(Mutex::new(Terse));
    relay.update(|state| state.route(Link::Broker, ([127, 0, 0, 1], 4222).into(), dialect));
    let open = || relay.update(|state| state.handle_open(PROCESS, &Link::Broker).unwrap().0);
    let old = open();
    relay.cut_all(PROCESS, None);
    open();
    assert!(relay.is_closing(PROCESS, None));
    relay.update(|state| state.handle_server_close(old));
    assert!(!relay.is_closing(PROCESS, None) && relay.is_connected(PROCESS, None));
}

#[test]
fn an_attempt_may_publish_until_its_publish_has_been_seen() {
    let signature = Signature::Publish {
        route: "paid".into(),
    };
    let step = Step {
        name: "publish".into(),
        signature: signature.clone(),
        occurrence: 1,
        stores: false,
        after_ack: false,
        by_child: false,
        errors: Vec::new(),
    };
    let mut state = State::new(setup());
    state.steps.learn(Learned {
        steps: vec![step],
        ..Learned::default()
    });
    state.steps.begin();
    assert!(state.steps.finished(PROCESS) && state.steps.has_publish_ahead());
    state.steps.identify(&signature, "select");
    assert!(!state.steps.has_publish_ahead());
}

#[test]
fn unfinished_frames_are_bounded_over_all_connections() {
    let mut state = State::new(setup());
    let dialect = Arc::new(Mutex::new(Postgres::default()));
    state.route(Link::Database, ([127, 0, 0, 1], 5432).into(), dialect);
    let startup = [0, 0, 0, 9, 0, 3, 0, 0, 0];
    let mut query = vec![b' '; MAX_FRAME / 2];
    query[..5].copy_from_slice(&[&b"Q"[..], &(MAX_FRAME as u32 / 4 * 3).to_be_bytes()].concat());
    let begin_a_query = |state: &mut State| {
        let (id, ..) = state.handle_open(PROCESS, &Link::Database).unwrap();
        state.handle_bytes(id, Direction::ToServer, &startup);
        state.handle_bytes(id, Direction::ToServer, &query);
        id
    };
    let first = begin_a_query(&mut state);
    state.handle_close(first);
    for _ in 0..MAX_UNFINISHED / query.len() {
        begin_a_query(&mut state);
    }
    assert_eq!(state.trouble, None);
    begin_a_query(&mut state);
    assert_eq!(state.trouble.unwrap().reason, "TooMuchTraffic");
}

async fn pass(chunks: &[Vec<u8>], from: &mut TcpStream, to: &mut TcpStream) -> Vec<u8> {
    let send = async {
        for chunk in chunks {
            from.write_all(chunk).await.unwrap();
            tokio::task::yield_now().await;
        }
    };
    tokio::join!(send, receive(to, chunks.concat().len())).1
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn bytes_pass_unchanged_however_they_are_split(
        chunks in prop::collection::vec(prop::collection::vec(any::<u8>(), 0..20_000), 0..8),
    ) {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let (up, down) = runtime.block_on(async {
            let (_relay, mut client, mut server) = connected().await;
            (pass(&chunks, &mut client, &mut server).await, pass(&chunks, &mut server, &mut client).await)
        });
        prop_assert!(up == chunks.concat() && down == up);
    }
}
