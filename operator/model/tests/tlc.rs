//! TLC and the Rust checker must agree on every verdict, and on the size of the state space.

#[path = "support/schedules.rs"]
mod schedules;
mod support;

use collider_model::{
    Broker, Call, CallOrder, Config, Fault, FaultBudget, Mode, check, check_under,
};
use support::{Findings, Result, Specification};

fn config(broker: Broker, mode: Mode, messages: u8, workers: u8) -> Config {
    Config::new(broker, mode, messages, workers)
}

fn calling(call: Call, config: Config) -> Config {
    Config {
        call: Some(call),
        ..config
    }
}

fn models() -> impl Iterator<Item = (Broker, Mode)> {
    Mode::ALL
        .into_iter()
        .flat_map(|mode| Broker::ALL.map(|broker| (broker, mode)))
}

fn assert_agreement(config: &Config, count: usize) -> Result<()> {
    let report = check_under(
        config,
        &FaultBudget {
            count,
            ..FaultBudget::default()
        },
    )?;
    let tlc = Specification::new()?.check(config, count)?;
    assert_eq!(Findings::from(&report), tlc, "{config:?}, {count} faults");
    let Config {
        broker,
        mode,
        messages,
        workers,
        call,
    } = config;
    let call = call.map_or_else(String::new, |call| format!("{call:?} "));
    println!(
        "{mode:14} {broker:8} messages={messages} workers={workers} faults={count} {call}\
         states={} transitions={} depth={} holds={}",
        report.states, report.transitions, report.depth, report.holds
    );
    Ok(())
}

#[test]
fn every_model_agrees_on_two_messages_and_two_workers() -> Result<()> {
    models().try_for_each(|(broker, mode)| assert_agreement(&config(broker, mode, 2, 2), 1))
}

/// A repeated hit takes steps that no single fault enables.
#[test]
fn every_mode_agrees_under_two_faults() -> Result<()> {
    let mut pairs = Broker::ALL.into_iter().cycle().zip(Mode::ALL);
    pairs.try_for_each(|(broker, mode)| assert_agreement(&config(broker, mode, 1, 2), 2))
}

#[test]
#[ignore = "takes minutes; `make model` runs it"]
fn the_whole_matrix_agrees() -> Result<()> {
    for (broker, mode) in models() {
        for (messages, workers) in (1..=3).flat_map(|m| (1..=3).map(move |w| (m, w))) {
            assert_agreement(&config(broker, mode, messages, workers), 1)?;
        }
    }
    Ok(())
}

#[test]
#[ignore = "takes a minute; `make model` runs it"]
fn every_model_agrees_under_three_faults() -> Result<()> {
    models().try_for_each(|(broker, mode)| assert_agreement(&config(broker, mode, 1, 2), 3))
}

/// Each mode gets one broker and one kind of call, and the guarded mode gets every kind.
#[test]
fn a_sample_of_the_models_with_a_call_agrees() -> Result<()> {
    let calls: Vec<_> = Call::all().collect();
    let modes = [Mode::Idempotent; 3].into_iter().chain(Mode::ALL);
    let brokers = Broker::ALL.into_iter().cycle();
    for ((mode, broker), call) in modes.zip(brokers).zip(calls.into_iter().cycle()) {
        assert_agreement(&calling(call, config(broker, mode, 1, 2)), 2)?;
    }
    Ok(())
}

#[test]
#[ignore = "takes minutes; `make model` runs it"]
fn every_model_with_a_call_agrees() -> Result<()> {
    for (broker, mode) in models() {
        for call in Call::all() {
            assert_agreement(&calling(call, config(broker, mode, 2, 2)), 1)?;
            assert_agreement(&calling(call, config(broker, mode, 1, 2)), 2)?;
        }
    }
    Ok(())
}

/// The Rust checker's findings, and TLC's on a changed specification.
fn with_change(config: Config, module: &str, from: &str, to: &str) -> Result<[Findings; 2]> {
    let changed = Specification::new()?.changed(module, from, to)?;
    Ok([Findings::from(&check(&config)?), changed.check(&config, 1)?])
}

#[test]
fn removing_the_specifications_guard_changes_a_verdict() -> Result<()> {
    let config = config(Broker::RabbitMq, Mode::Idempotent, 1, 1);
    let [rust, tlc] = with_change(config, "Collider.tla", "THEN @ ELSE @ + 1", "THEN 2 ELSE 1")?;
    assert!(rust.verdicts["NoDoubleExecution"] && !tlc.verdicts["NoDoubleExecution"]);
    Ok(())
}

#[test]
fn a_far_side_that_forgets_keys_in_the_specification_changes_a_verdict() -> Result<()> {
    let call = Call {
        order: CallOrder::BeforeCommit,
        keyed: true,
    };
    let config = calling(call, config(Broker::RabbitMq, Mode::Idempotent, 1, 1));
    let [rust, tlc] = with_change(config, "Collider.tla", "IF Keyed THEN", "IF FALSE THEN")?;
    assert!(rust.verdicts["NoDoubleCall"] && !tlc.verdicts["NoDoubleCall"]);
    Ok(())
}

#[test]
fn changing_a_brokers_rule_in_the_specification_changes_only_the_counts() -> Result<()> {
    let config = config(Broker::RabbitMq, Mode::Idempotent, 1, 2);
    let [rust, tlc] = with_change(config, "Collider.tla", "-> FALSE   ", "-> TRUE ")?;
    assert_eq!(rust.verdicts, tlc.verdicts);
    assert_ne!(rust.states, tlc.states);
    Ok(())
}

#[test]
fn uncoupling_the_specifications_oscillators_breaks_liveness_on_a_cycle() -> Result<()> {
    let config = config(Broker::Nats, Mode::PulseCoupled, 1, 2);
    let [rust, tlc] = with_change(config, "Oscillators.tla", "Gain   == 2", "Gain   == 1")?;
    assert!(rust.verdicts["EventuallySynchronized"] && !tlc.verdicts["EventuallySynchronized"]);
    Ok(())
}

#[test]
fn removing_any_basic_fault_from_the_rust_model_is_noticed() -> Result<()> {
    let config = config(Broker::Kafka, Mode::Idempotent, 1, 2);
    let tlc = Specification::new()?.check(&config, 1)?;
    assert_eq!(Findings::from(&check(&config)?), tlc);
    for removed in Fault::BASIC {
        let mut budget = FaultBudget::new(1, Fault::BASIC.to_vec());
        budget.kinds.retain(|&kind| kind != removed);
        assert_ne!(
            Findings::from(&check_under(&config, &budget)?),
            tlc,
            "{removed:?}"
        );
    }
    Ok(())
}
