//! TLC and `predict` must agree on the counts that each schedule of several faults can end in.

use std::collections::{BTreeMap, BTreeSet};

use collider_model::{AckStage, Broker, Fault, Mode, Position, Scenario, StoreStage, predict};

use crate::support::{Result, Specification};

/// The faults that are not basic, and `Overlap`, whose hold each of them ends.
fn derived() -> Vec<Fault> {
    let wanted = |kind: &Fault| !Fault::BASIC.contains(kind) || *kind == Fault::Overlap;
    Fault::ALL.into_iter().filter(wanted).collect()
}

/// The schedules that TLC has played, and those of them on which the two disagree.
fn compare(
    specification: &Specification,
    broker: Broker,
    mode: Mode,
    kinds: &[Fault],
    faults: usize,
) -> Result<(usize, Vec<String>)> {
    let names = Vec::from_iter(kinds.iter().map(|kind| format!("\"{kind:?}\""))).join(", ");
    let settings = format!(
        "CONSTANTS Broker = \"{broker}\" Mode = \"{mode}\" MessageCount = 1 WorkerCount = 2\n\
         MaxFaults = {faults} Kinds = {{{names}}}\nINIT Start\nNEXT Play\nINVARIANTS TypeOK Report\n"
    );
    let (_, output) = specification.run_module("Schedule", &settings)?;
    let mut ends = BTreeMap::<&str, BTreeSet<u32>>::new();
    for line in output
        .lines()
        .filter_map(|line| line.strip_prefix("\"hits "))
    {
        let (hits, count) = line.trim_end_matches('"').split_once(" = ").ok_or(line)?;
        ends.entry(hits).or_default().insert(count.parse()?);
    }
    let mut disagreements = Vec::new();
    for kind in kinds {
        if !(ends.keys()).any(|text| text.starts_with(&format!("{kind:?}/"))) {
            disagreements.push(format!("TLC never played {kind:?}"));
        }
    }
    for (text, counts) in &ends {
        let hits = text
            .split(' ')
            .map(hit)
            .collect::<Option<_>>()
            .ok_or(*text)?;
        let predicted = predict(&Scenario::new(broker, mode, 2, hits));
        if predicted != *counts {
            disagreements.push(format!("{text}: TLC {counts:?}, predicted {predicted:?}"));
        }
    }
    Ok((ends.len(), disagreements))
}

fn hit(text: &str) -> Option<(Fault, Position)> {
    let stores = [StoreStage::Early, StoreStage::Held, StoreStage::Done];
    let positions = stores
        .into_iter()
        .flat_map(|store| [AckStage::Pending, AckStage::Done].map(|ack| Position::new(store, ack)));
    let mut all = positions.flat_map(|position| Fault::ALL.map(|fault| (fault, position)));
    all.find(|(fault, at)| text == format!("{fault:?}/{:?}/{:?}", at.store, at.ack))
}

fn assert_agreement(broker: Broker, mode: Mode, kinds: &[Fault], faults: usize) -> Result<()> {
    let (schedules, disagreements) = compare(&Specification::new()?, broker, mode, kinds, faults)?;
    println!("{mode:14} {broker:8} faults={faults} schedules={schedules}");
    assert!(schedules > 200, "TLC played only {schedules} schedules");
    assert_eq!(disagreements, [""; 0], "{mode} on {broker}");
    Ok(())
}

#[test]
fn each_broker_agrees_on_every_pair_in_one_mode() -> Result<()> {
    let modes = [Mode::CheckThenStore, Mode::AsyncAck, Mode::AtLeastOnce];
    (Broker::ALL.into_iter().zip(modes.into_iter().cycle()))
        .try_for_each(|(broker, mode)| assert_agreement(broker, mode, &Fault::BASIC, 2))
}

#[test]
fn two_models_agree_on_every_pair_of_the_other_faults() -> Result<()> {
    assert_agreement(Broker::RabbitMq, Mode::CheckThenStore, &derived(), 2)?;
    assert_agreement(Broker::Nats, Mode::AsyncAck, &derived(), 2)
}

#[test]
#[ignore = "takes minutes; `make model` runs it"]
fn every_model_agrees_on_every_pair_and_triple() -> Result<()> {
    crate::models().try_for_each(|(broker, mode)| {
        assert_agreement(broker, mode, &Fault::ALL, 2)?;
        assert_agreement(broker, mode, &Fault::BASIC, 3)?;
        assert_agreement(broker, mode, &derived(), 3)
    })
}

#[test]
fn a_relay_that_lets_acks_through_in_the_specification_is_noticed() -> Result<()> {
    let changed = Specification::new()?.changed("Schedule.tla", "~grip[w].dropsAck", "TRUE")?;
    let (_, disagreements) = compare(&changed, Broker::Nats, Mode::AtLeastOnce, &Fault::BASIC, 2)?;
    assert!(!disagreements.is_empty());
    Ok(())
}
