//! What the checker finds.

use collider_model::{
    Broker, Call, CallOrder, Config, Error, Fault, FaultBudget, Mode, PropertyKind, Report, check,
    check_under,
};

fn config(broker: Broker, mode: Mode, messages: u8, workers: u8) -> Config {
    Config::new(broker, mode, messages, workers)
}

fn calling(call: Call, config: Config) -> Config {
    Config {
        call: Some(call),
        ..config
    }
}

fn failures(report: &Report) -> Vec<&'static str> {
    let failed = report.properties.iter().filter(|result| !result.holds);
    failed.map(|result| result.name).collect()
}

#[test]
fn each_mode_fails_the_same_properties_on_every_broker_at_every_size() {
    for broker in Broker::ALL {
        for mode in Mode::ALL {
            for (messages, workers) in (1..=3).flat_map(|m| (1..=3).map(move |w| (m, w))) {
                let expected: &[&str] = match (mode, workers) {
                    (Mode::Idempotent, _) | (Mode::CheckThenStore, 1) => &[],
                    (Mode::AsyncAck | Mode::AtMostOnce, _) => &["NoDoubleExecution", "NoLoss"],
                    (Mode::PulseCoupled, 2..) => &["NoDoubleExecution", "SynchronyClosesWindow"],
                    _ => &["NoDoubleExecution"],
                };
                let config = config(broker, mode, messages, workers);
                let report = check(&config).unwrap();
                assert_eq!(failures(&report), expected, "{config:?}");
                assert_eq!(report.holds, expected.is_empty(), "{config:?}");
                assert_eq!(report.holds, report.counterexample.is_empty());
                for result in &report.properties {
                    assert_eq!(result.holds, result.counterexample.is_empty(), "{result:?}");
                }
            }
        }
    }
}

#[test]
fn what_holds_under_one_fault_holds_under_three() {
    let budget = FaultBudget {
        count: 3,
        ..FaultBudget::default()
    };
    for broker in Broker::ALL {
        for (mode, workers) in [(Mode::Idempotent, 2), (Mode::CheckThenStore, 1)] {
            let report = check_under(&config(broker, mode, 2, workers), &budget).unwrap();
            assert!(
                report.holds,
                "{broker} {mode}: {:#?}",
                report.counterexample
            );
        }
    }
}

#[test]
fn two_workers_both_pass_the_check() {
    let report = check(&config(Broker::RabbitMq, Mode::CheckThenStore, 1, 2)).unwrap();
    assert_eq!(
        report.counterexample,
        [
            "The broker delivers message 1 to worker 1.",
            "Worker 1 checks, and finds message 1 not stored yet.",
            "The broker gives up on worker 1, which is still alive.",
            "The broker delivers message 1 to worker 2.",
            "Worker 2 checks, and finds message 1 not stored yet.",
            "Worker 1 stores message 1.",
            "Worker 2 stores message 1 again, which makes 2 executions.",
        ]
    );
}

#[test]
fn at_most_once_loses_a_message() {
    for broker in Broker::ALL {
        let report = check(&config(broker, Mode::AtMostOnce, 3, 3)).unwrap();
        assert_eq!(
            report.counterexample,
            [
                "The broker delivers message 1 to worker 1.",
                "Worker 1 acks message 1.",
                "Worker 1 crashes, and a new process takes its place.",
                "Message 1 is lost: acked, and never stored.",
            ]
        );
    }
}

#[test]
fn pulse_coupled_workers_synchronize_and_duplicate_all_the_same() {
    let budget = FaultBudget {
        count: 1,
        kinds: vec![Fault::Crash],
    };
    let report = check_under(&config(Broker::Nats, Mode::PulseCoupled, 1, 2), &budget).unwrap();
    let result = |name| report.properties.iter().find(|p| p.name == name).unwrap();
    assert!(result("EventuallySynchronized").holds);
    assert!(result("CanFallOutOfStep").holds);
    assert!(!result("NoDoubleExecution").holds);
    let window = &result("SynchronyClosesWindow").counterexample;
    assert!(
        window.contains(&"Workers 1 and 2 fire together.".to_owned()),
        "{window:#?}"
    );
}

#[test]
fn a_guarded_consumer_calls_exactly_once_only_with_a_key_and_before_its_commit() {
    for broker in Broker::ALL {
        for call in Call::all() {
            let expected: &[&str] = match (call.order, call.keyed) {
                (CallOrder::BeforeCommit, true) => &[],
                (CallOrder::BeforeCommit, false) => &["NoDoubleCall"],
                (CallOrder::AfterCommit, true) => &["NoLostCall"],
                (CallOrder::AfterCommit, false) => &["NoDoubleCall", "NoLostCall"],
            };
            for (messages, workers, faults) in [(1, 1, 1), (2, 2, 1), (1, 2, 3)] {
                let config = calling(call, config(broker, Mode::Idempotent, messages, workers));
                let budget = FaultBudget::new(faults, Fault::ALL.to_vec());
                let report = check_under(&config, &budget).unwrap();
                assert_eq!(failures(&report), expected, "{config:?}");
                assert_eq!(report.holds, expected.is_empty(), "{config:?}");
            }
        }
    }
}

#[test]
fn no_mode_calls_exactly_once_without_a_key() {
    for mode in Mode::ALL {
        for call in Call::all() {
            let report = check(&calling(call, config(Broker::Nats, mode, 1, 1))).unwrap();
            let doubles = failures(&report).contains(&"NoDoubleCall");
            assert_eq!(doubles, !call.keyed, "{mode} {call:?}");
        }
    }
}

#[test]
fn a_crash_beside_the_commit_doubles_or_loses_the_call() {
    let under_a_crash = |order| {
        let call = Call {
            order,
            keyed: false,
        };
        let config = calling(call, config(Broker::RabbitMq, Mode::Idempotent, 1, 1));
        let budget = FaultBudget::new(1, vec![Fault::Crash]);
        check_under(&config, &budget).unwrap().counterexample
    };
    assert_eq!(
        under_a_crash(CallOrder::BeforeCommit),
        [
            "The broker delivers message 1 to worker 1.",
            "Worker 1 makes the call for message 1.",
            "Worker 1 crashes, and a new process takes its place.",
            "The broker delivers message 1 to worker 1.",
            "Worker 1 repeats the call for message 1, and the far side has now carried it out 2 times.",
        ]
    );
    assert_eq!(
        under_a_crash(CallOrder::AfterCommit),
        [
            "The broker delivers message 1 to worker 1.",
            "Worker 1 stores message 1.",
            "Worker 1 crashes, and a new process takes its place.",
            "The broker delivers message 1 to worker 1.",
            "Worker 1 tries to store message 1, and the guard refuses.",
            "Worker 1 acks message 1.",
            "The call for message 1 is never made, though the message is stored and acked.",
        ]
    );
}

#[test]
fn the_manuals_matrix_has_the_real_numbers_of_states() {
    let manual = include_str!("../../../docs/internals/model.md").replace(['*', ','], "");
    for broker in Broker::ALL {
        for mode in Mode::ALL {
            let sizes = (1..=3).flat_map(|m| (1..=3).map(move |w| (m, w)));
            let cells = sizes.map(|(messages, workers)| {
                let report = check(&config(broker, mode, messages, workers)).unwrap();
                format!(" {} |", report.states)
            });
            let row = format!("| `{mode}` | {broker} |{}", cells.collect::<String>());
            assert!(manual.contains(&row), "{row}");
        }
    }
}

#[test]
fn a_budget_of_one_derived_fault_searches_the_actions_that_it_reuses() {
    let config = config(Broker::Kafka, Mode::AtLeastOnce, 2, 2);
    let under = |kinds: &[Fault]| check_under(&config, &FaultBudget::new(1, kinds.to_vec()));
    assert_eq!(under(&[Fault::FirstMessage]), under(&[Fault::Crash]));
    assert_eq!(
        under(&[Fault::Revoke]),
        under(&[Fault::Terminate, Fault::Disconnect, Fault::Overlap])
    );
}

#[test]
fn a_pass_without_any_fault_is_vacuous_and_does_not_hold() {
    let budget = FaultBudget {
        count: 1,
        kinds: Vec::new(),
    };
    let report = check_under(&config(Broker::Kafka, Mode::AtLeastOnce, 2, 2), &budget).unwrap();
    assert!(!report.holds);
    for result in report.properties {
        assert_eq!(
            result.holds,
            result.kind != PropertyKind::Reachability,
            "{result:?}"
        );
    }
}

#[test]
fn a_size_out_of_range_is_refused_by_name() {
    let refusal = |messages, workers, count| {
        let config = config(Broker::Nats, Mode::Idempotent, messages, workers);
        check_under(
            &config,
            &FaultBudget {
                count,
                ..FaultBudget::default()
            },
        )
        .unwrap_err()
    };
    assert_eq!(
        refusal(0, 1, 1).to_string(),
        "messages must be from 1 to 3, not 0"
    );
    assert_eq!(
        refusal(1, 4, 1).to_string(),
        "workers must be from 1 to 3, not 4"
    );
    assert_eq!(
        refusal(1, 1, 9),
        Error::OutOfRange {
            field: "faults",
            value: 9
        }
    );
}
