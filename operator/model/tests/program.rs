//! A program written against release 0.1, where it passes too. Never change it to make it compile.

use collider_model::*;
use serde_json::json;

fn config(mode: Mode) -> Config {
    Config {
        broker: Broker::Nats,
        mode,
        messages: 1,
        workers: 2,
    }
}

#[test]
fn it_checks() {
    let holds = Mode::ALL.map(|mode| check(&config(mode)).unwrap().holds);
    assert_eq!(holds, [true, false, false, false, false, false]);

    let Report {
        holds,
        states,
        transitions,
        depth,
        properties,
        counterexample,
    } = check(&config(Mode::Idempotent)).unwrap();
    assert_eq!(
        (holds, states, depth, counterexample.len()),
        (true, 70, 8, 0)
    );
    assert!(transitions > states);
    let kinds = properties
        .iter()
        .take(6)
        .map(|property| match property.kind {
            PropertyKind::Invariant => 'I',
            PropertyKind::Liveness => 'L',
            PropertyKind::Reachability => 'R',
        });
    assert_eq!(kinds.collect::<String>(), "IRIRLR");
}

#[test]
fn it_keeps_to_a_budget() {
    let doubles = |fault| {
        let budget = FaultBudget {
            count: 2,
            kinds: vec![fault],
        };
        let report = json!(check_under(&config(Mode::CheckThenStore), &budget).unwrap());
        assert_eq!(report["properties"][0]["name"], "NoDoubleExecution");
        report["properties"][0]["holds"] == false
    };
    assert_eq!([Fault::Crash, Fault::Overlap].map(doubles), [false, true]);

    let budget = FaultBudget {
        count: 0,
        ..FaultBudget::default()
    };
    let error = check_under(&config(Mode::Idempotent), &budget).unwrap_err();
    assert_eq!(error.to_string(), "faults must be from 1 to 3, not 0");
    let Error::OutOfRange { field, value } = error;
    assert_eq!((field, value, budget.kinds.len()), ("faults", 0, 7));
}

#[test]
fn it_predicts() {
    let counts = |mode, position| {
        let hits = vec![(Fault::Crash, position)];
        Vec::from_iter(predict(&Scenario {
            broker: Broker::Kafka,
            mode,
            workers: 2,
            hits,
        }))
    };
    let stored = Position {
        store: StoreStage::Done,
        ack: AckStage::Pending,
    };
    assert_eq!(counts(Mode::AtLeastOnce, stored), [2]);
    assert_eq!(counts(Mode::Idempotent, stored), [1]);
    assert_eq!(counts(Mode::AtMostOnce, Position::UNKNOWN), [0, 1]);
}

#[test]
fn it_prints() {
    assert_eq!(
        Broker::ALL.map(|broker| broker.to_string()),
        ["RabbitMQ", "NATS", "Kafka"]
    );
    assert_eq!(format!("{:>9}", Mode::AsyncAck), " AsyncAck");
    let expected = json!({"broker": "NATS", "mode": "AsyncAck", "messages": 1, "workers": 2});
    assert_eq!(json!(config(Mode::AsyncAck)), expected);
}
