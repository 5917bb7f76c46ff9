//! What the model predicts for the scenarios that the runner plays.

use collider_model::{AckStage, Broker, Fault, Mode, Position, Scenario, StoreStage, predict};

const fn at(store: StoreStage, ack: AckStage) -> Position {
    Position { store, ack }
}

const EARLY: Position = at(StoreStage::Early, AckStage::Pending);
const HELD: Position = at(StoreStage::Held, AckStage::Pending);
const STORED: Position = at(StoreStage::Done, AckStage::Pending);
const ACKED_EARLY: Position = at(StoreStage::Early, AckStage::Done);
const ACKED_HELD: Position = at(StoreStage::Held, AckStage::Done);
const BOTH: Position = at(StoreStage::Done, AckStage::Done);

fn counts(broker: Broker, mode: Mode, workers: u8, hits: &[(Fault, Position)]) -> Vec<u32> {
    let hits = hits.to_vec();
    Vec::from_iter(predict(&Scenario {
        broker,
        mode,
        workers,
        hits,
    }))
}

/// Asserts one prediction a position, with two workers.
#[track_caller]
fn assert_row(
    brokers: &[Broker],
    mode: Mode,
    fault: Fault,
    positions: &[Position],
    row: &[&[u32]],
) {
    for &broker in brokers {
        let predict = |&position: &Position| counts(broker, mode, 2, &[(fault, position)]);
        let actual: Vec<_> = positions.iter().map(predict).collect();
        assert_eq!(actual, row, "{broker} {mode} {fault:?}");
    }
}

fn every_position() -> impl Iterator<Item = Position> {
    let stores = [
        StoreStage::Early,
        StoreStage::Held,
        StoreStage::Done,
        StoreStage::Unknown,
    ];
    let acks = [AckStage::Pending, AckStage::Done, AckStage::Unknown];
    stores
        .into_iter()
        .flat_map(move |store| acks.map(|ack| at(store, ack)))
}

#[test]
fn without_a_fault_every_mode_executes_once() {
    for broker in Broker::ALL {
        for mode in Mode::ALL {
            for workers in [0, 1, 2, 8, u8::MAX] {
                assert_eq!(counts(broker, mode, workers, &[]), [1]);
            }
        }
    }
}

#[test]
fn idempotent_executes_once_whatever_happens() {
    for broker in Broker::ALL {
        for position in every_position() {
            for (fault, workers) in Fault::ALL.into_iter().flat_map(|f| [(f, 1), (f, 2)]) {
                let hits = [(fault, position); 3];
                assert_eq!(counts(broker, Mode::Idempotent, workers, &hits), [1]);
            }
        }
    }
}

#[test]
fn storing_and_then_acking_duplicates() {
    for mode in [Mode::AtLeastOnce, Mode::PulseCoupled] {
        let all = [EARLY, HELD, STORED, BOTH];
        let row = |fault, row: &[&[u32]]| assert_row(&Broker::ALL, mode, fault, &all, row);
        row(Fault::Disconnect, &[&[1, 2], &[2], &[2], &[1]]);
        row(Fault::Crash, &[&[1], &[1], &[2], &[1]]);
        row(Fault::Overlap, &[&[1, 2], &[2], &[2], &[1]]);
        row(Fault::DatabaseDisconnect, &[&[1], &[1], &[1, 2], &[1]]);
        row(Fault::Terminate, &[&[1, 2], &[1, 2], &[1, 2], &[1]]);
        row(Fault::DuplicatePublish, &[&[2], &[2], &[2], &[2]]);
    }
}

#[test]
fn brokers_differ_in_which_acks_survive_a_restart() {
    let row = |broker, row: &[&[u32]]| {
        assert_row(
            &[broker],
            Mode::AtLeastOnce,
            Fault::BrokerRestart,
            &[STORED, BOTH],
            row,
        );
    };
    row(Broker::RabbitMq, &[&[2], &[1, 2]]);
    row(Broker::Nats, &[&[1, 2], &[1, 2]]);
    row(Broker::Kafka, &[&[1, 2], &[1]]);
}

#[test]
fn check_then_store_duplicates_only_when_attempts_overlap() {
    let mode = Mode::CheckThenStore;
    let all = [EARLY, HELD, STORED, BOTH];
    let once: &[&[u32]] = &[&[1], &[1], &[1], &[1]];
    let racy: &[&[u32]] = &[&[1, 2], &[1, 2], &[1], &[1]];
    for fault in [
        Fault::Disconnect,
        Fault::Crash,
        Fault::DatabaseDisconnect,
        Fault::Terminate,
    ] {
        assert_row(&Broker::ALL, mode, fault, &all, once);
    }
    assert_row(
        &Broker::ALL,
        mode,
        Fault::Overlap,
        &all,
        &[&[1, 2], &[2], &[1], &[1]],
    );
    assert_row(&Broker::ALL, mode, Fault::BrokerRestart, &all, racy);
    assert_row(
        &[Broker::RabbitMq, Broker::Nats],
        mode,
        Fault::DuplicatePublish,
        &all,
        racy,
    );
    assert_row(&[Broker::Kafka], mode, Fault::DuplicatePublish, &all, once);
    for fault in Fault::ALL {
        assert_eq!(counts(Broker::Nats, mode, 1, &[(fault, HELD)]), [1]);
    }
}

#[test]
fn acking_first_loses() {
    for mode in [Mode::AtMostOnce, Mode::AsyncAck] {
        let all = [EARLY, ACKED_EARLY, ACKED_HELD, BOTH];
        let row = |fault, row: &[&[u32]]| assert_row(&Broker::ALL, mode, fault, &all, row);
        row(Fault::Disconnect, &[&[1, 2], &[0, 1], &[1], &[1]]);
        row(Fault::Crash, &[&[1], &[0], &[0], &[1]]);
        row(
            Fault::DatabaseDisconnect,
            &[&[0, 1], &[0, 1], &[0, 1], &[1, 2]],
        );
    }
}

#[test]
fn an_async_ack_can_also_come_second() {
    assert_row(
        &Broker::ALL,
        Mode::AsyncAck,
        Fault::Disconnect,
        &[HELD, STORED],
        &[&[2], &[2]],
    );
}

#[test]
fn a_failed_step_is_repeated_or_after_an_ack_lost() {
    let all = [EARLY, HELD, STORED, BOTH];
    let acked = [ACKED_EARLY, ACKED_HELD, BOTH];
    for fault in [Fault::ErrorReply, Fault::KillChild] {
        let row = |mode, at, row: &[&[u32]]| assert_row(&Broker::ALL, mode, fault, at, row);
        row(Mode::AtLeastOnce, &all, &[&[1], &[1], &[1, 2], &[1]]);
        row(Mode::PulseCoupled, &all, &[&[1], &[1], &[1, 2], &[1]]);
        row(Mode::CheckThenStore, &all, &[&[1], &[1], &[1], &[1]]);
        row(Mode::AtMostOnce, &acked, &[&[0, 1], &[0, 1], &[1, 2]]);
        row(Mode::AsyncAck, &acked, &[&[0, 1], &[0, 1], &[1, 2]]);
    }
}

#[test]
fn a_refused_ack_repeats_a_store_that_does_not_wait_for_it() {
    let answering = [Broker::Nats, Broker::Kafka, Broker::Sqs, Broker::SqsFifo];
    for mode in [Mode::AsyncAck, Mode::AtMostOnce] {
        let fault = Fault::ErrorReply;
        assert_row(&answering, mode, fault, &[EARLY], &[&[0, 1, 2]]);
        assert_row(&[Broker::RabbitMq], mode, fault, &[EARLY], &[&[0, 1]]);
        assert_row(&Broker::ALL, mode, Fault::KillChild, &[EARLY], &[&[0, 1]]);
    }
}

#[test]
fn a_commit_that_hangs_may_have_been_made() {
    let all = [EARLY, HELD, STORED, BOTH];
    let acked = [ACKED_EARLY, ACKED_HELD, BOTH];
    let row = |mode, at, row: &[&[u32]]| assert_row(&Broker::ALL, mode, Fault::Hang, at, row);
    row(Mode::AtLeastOnce, &all, &[&[1], &[1, 2], &[1, 2], &[1]]);
    row(Mode::CheckThenStore, &all, &[&[1], &[1], &[1], &[1]]);
    row(Mode::AtMostOnce, &acked, &[&[0, 1], &[0, 1, 2], &[1, 2]]);
}

#[test]
fn a_delay_or_an_unreadable_neighbour_excuses_nothing() {
    for fault in [Fault::Delay, Fault::Poison] {
        for broker in Broker::ALL {
            for mode in Mode::ALL {
                for position in every_position() {
                    assert_eq!(counts(broker, mode, 2, &[(fault, position)]), [1]);
                }
            }
            let then_a_crash = [(fault, HELD), (Fault::Crash, STORED)];
            assert_eq!(counts(broker, Mode::AtLeastOnce, 2, &then_a_crash), [2]);
        }
    }
}

#[test]
fn revoked_work_is_finished_or_comes_again() {
    let all = [EARLY, HELD, STORED, BOTH];
    let acked = [EARLY, ACKED_HELD, BOTH];
    let row = |mode, at, row: &[&[u32]]| assert_row(&Broker::ALL, mode, Fault::Revoke, at, row);
    row(Mode::AtLeastOnce, &all, &[&[1, 2], &[1, 2], &[1, 2], &[1]]);
    row(Mode::AtMostOnce, &acked, &[&[0, 1, 2], &[0, 1], &[1]]);
}

#[test]
fn revoked_work_races_a_check_only_where_the_broker_frees_the_delivery() {
    let (mode, fault) = (Mode::CheckThenStore, Fault::Revoke);
    let freeing = [Broker::RabbitMq, Broker::Kafka];
    assert_row(&freeing, mode, fault, &[HELD, STORED], &[&[1, 2], &[1]]);
    assert_row(&[Broker::Nats], mode, fault, &[HELD, STORED], &[&[1], &[1]]);
}

#[test]
fn a_first_message_is_lost_only_after_its_ack() {
    let row = |mode, at: &[Position], row: &[&[u32]]| {
        assert_row(&Broker::ALL, mode, Fault::FirstMessage, at, row);
    };
    row(
        Mode::AtLeastOnce,
        &[EARLY, HELD, STORED],
        &[&[1], &[1], &[2]],
    );
    row(Mode::AtMostOnce, &[EARLY, ACKED_HELD], &[&[1], &[0]]);
}

#[test]
fn repeated_hits_strike_later_attempts() {
    for broker in Broker::ALL {
        let repeat = |mode, workers, hit, times| counts(broker, mode, workers, &vec![hit; times]);
        for fault in [
            Fault::Disconnect,
            Fault::Crash,
            Fault::Overlap,
            Fault::DuplicatePublish,
        ] {
            assert_eq!(repeat(Mode::AtLeastOnce, 2, (fault, STORED), 10), [11]);
        }
        assert_eq!(repeat(Mode::AtLeastOnce, 2, (Fault::Crash, HELD), 10), [1]);
        assert_eq!(
            repeat(Mode::AtLeastOnce, 2, (Fault::Disconnect, BOTH), 3),
            [1]
        );
        assert_eq!(
            repeat(Mode::CheckThenStore, 2, (Fault::Overlap, HELD), 2),
            [2]
        );
        assert_eq!(
            repeat(Mode::CheckThenStore, 3, (Fault::Overlap, HELD), 2),
            [2, 3]
        );
    }
}

#[test]
fn a_restart_repeats_every_copy_that_is_in_hand() {
    let duplicate = (Fault::DuplicatePublish, STORED);
    let hits = [duplicate, duplicate, (Fault::BrokerRestart, STORED)];
    let most = |workers| counts(Broker::RabbitMq, Mode::AtLeastOnce, workers, &hits).pop();
    assert_eq!([most(1), most(3)], [Some(5), Some(6)]);
}

#[test]
fn every_replica_can_pass_the_check_at_once() {
    let hits = [(Fault::DuplicatePublish, Position::UNKNOWN); 10];
    let predicted = counts(Broker::RabbitMq, Mode::CheckThenStore, 8, &hits);
    assert_eq!(predicted, [1, 2, 3, 4, 5, 6, 7, 8]);
}

#[test]
fn a_position_that_the_mode_never_reaches_is_searched_everywhere() {
    let row: &[&[u32]] = &[&[1, 2], &[1, 2]];
    let positions = [ACKED_EARLY, Position::UNKNOWN];
    assert_row(
        &Broker::ALL,
        Mode::AtLeastOnce,
        Fault::Crash,
        &positions,
        row,
    );
}

#[test]
fn the_unknown_position_covers_every_other_and_an_untouched_bystander() {
    for (broker, mode) in Broker::ALL
        .into_iter()
        .flat_map(|b| Mode::ALL.map(|m| (b, m)))
    {
        for fault in Fault::ALL {
            let anywhere = counts(broker, mode, 2, &[(fault, Position::UNKNOWN)]);
            assert!(anywhere.contains(&1), "{broker} {mode} {fault:?}");
            for position in every_position() {
                let here = counts(broker, mode, 2, &[(fault, position)]);
                let covered = here.iter().all(|count| anywhere.contains(count));
                assert!(
                    covered && !here.is_empty(),
                    "{broker} {mode} {fault:?} {position:?}"
                );
            }
        }
    }
}
