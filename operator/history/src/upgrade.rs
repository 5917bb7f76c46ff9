//! Turns the JSON of a history of format 1 or 2 into that of format 3. Format 1 is a subset of 2.
//!
//! Those formats kept only the start of each value, so an upgraded history is for reading. Its
//! verdict is the one that is stored with its run.

use serde_json::{Map, Value, json};

/// Does nothing to a part that is malformed, so that reading the result reports it.
pub fn to_format_3(history: &mut Value) {
    let Some(history) = history.as_object_mut() else {
        return;
    };
    history.insert("format".into(), 3.into());
    for part in ["earlier", "shards"] {
        list(history.get_mut(part)).for_each(to_format_3);
    }
    let setup = history.get_mut("setup").and_then(Value::as_object_mut);
    let effects = setup.map(upgrade_setup).unwrap_or_default();
    let Some(Value::Array(entries)) = history.get_mut("entries") else {
        return;
    };
    let mut last_message = None;
    for mut entry in std::mem::take(entries) {
        if let Some(event) = entry.as_object_mut() {
            match event.get("event").and_then(Value::as_str) {
                Some("Published") => last_message = event.get("message").and_then(Value::as_u64),
                // What one execution added was a list, and is now the count of a fault-free message.
                Some("Learned") if !effects.is_empty() => entries.push(json!({
                    "atUs": event.get("atUs").cloned(),
                    "event": "Counted",
                    "message": last_message.unwrap_or_default(),
                    "deltas": by_name(event.remove("baselines"), &effects),
                })),
                // It marked a wait of the engine's, and said nothing of the consumer.
                Some("Surveyed") => continue,
                _ => upgrade_event(event, &effects),
            }
        }
        entries.push(entry);
    }
}

/// Returns the names of the declared effects.
fn upgrade_setup(setup: &mut Map<String, Value>) -> Vec<String> {
    list(setup.get_mut("stubs")).for_each(|stub| *stub = json!({"name": stub.take()}));
    rename(setup, "stores", "redis");
    let effects = list(setup.get_mut("effects")).filter_map(|effect| {
        let key = effect.pointer_mut("/outlet/Call/key").map(Value::take);
        effect.as_object_mut()?.insert("key".into(), key.into());
        Some(effect["name"].as_str()?.to_owned())
    });
    effects.collect()
}

fn upgrade_event(event: &mut Map<String, Value>, effects: &[String]) {
    let kind = event.get("event").and_then(Value::as_str);
    let kind = kind.unwrap_or_default().to_owned();
    let mut take = |field: &str| event.remove(field).unwrap_or_default();
    let fields = match kind.as_str() {
        "ScenarioStarted" => {
            let (fault, trigger) = (take("fault"), take("trigger"));
            schedule(fault, trigger, &take("prelude"), take("then"))
        }
        "Staging" => json!({"event": "Preparing"}),
        "Staged" => json!({"event": "Prepared"}),
        "RehearsalStarted" => json!({"event": "ReferenceStarted"}),
        "RehearsalEnded" => json!({"event": "ReferenceEnded"}),
        "Counted" => json!({"deltas": by_name(Some(take("deltas")), effects)}),
        "Queried" => {
            let index = take("effect").as_u64().unwrap_or_default();
            json!({"effect": effects.get(index as usize)})
        }
        "Unseen" => unseen(&take("what")),
        "Committed" => {
            let mut changes = take("changes");
            list(Some(&mut changes)).for_each(|change| *change = row_change(change));
            json!({"changes": changes})
        }
        "Sent" => {
            let value = json!({"detail": take("detail"), "identity": take("identity")});
            json!({"change": {
                "collection": take("channel"),
                "messages": Vec::from_iter(take("message").as_u64()),
                "new": {"digest": "", "value": value},
            }})
        }
        _ => return,
    };
    event.extend(fields.as_object().cloned().unwrap_or_default());
}

fn schedule(fault: Value, trigger: Value, prelude: &Value, mut then: Value) -> Value {
    let workload = match (fault.as_str(), prelude.as_str()) {
        (Some("Burst"), prelude) => json!({"Burst": {"settled": prelude == Some("Settle")}}),
        (Some("Replay" | "Race" | "Reorder"), _) => json!("Pair"),
        (_, Some("Linger")) => json!("Held"),
        (_, Some("Crowd")) => json!("Crowd"),
        _ => json!("Single"),
    };
    let later = list(Some(&mut then)).map(|one| {
        let point = json!({"step": one["step"], "side": one["side"]});
        json!({"fault": one["fault"], "trigger": {"Step": point}})
    });
    let first = json!({"fault": fault, "trigger": trigger});
    let injections = Vec::from_iter([first].into_iter().chain(later));
    json!({"workload": workload, "injections": injections})
}

fn row_change(change: &Value) -> Value {
    let record = |row: &Value| {
        let cells = row["cells"].as_array()?.iter();
        let cells = cells.filter_map(|cell| Some((cell[0].as_str()?.to_owned(), cell[1].clone())));
        Some(json!({"digest": row["digest"], "value": Map::from_iter(cells)}))
    };
    json!({
        "collection": {"Table": {"name": change["table"]}},
        "messages": Vec::from_iter(change["message"].as_u64()),
        "old": record(&change["old"]),
        "new": record(&change["new"]),
    })
}

fn unseen(what: &Value) -> Value {
    let tables = what["Tables"].as_array().into_iter().flatten();
    let tables = Vec::from_iter(tables.filter_map(Value::as_str)).join(", ");
    let why = what["Changes"].as_str().unwrap_or("it is unlogged");
    json!({"name": tables, "why": why})
}

fn by_name(numbers: Option<Value>, effects: &[String]) -> Map<String, Value> {
    let numbers = numbers.as_ref().and_then(Value::as_array);
    let pairs = (effects.iter().cloned()).zip(numbers.into_iter().flatten().cloned());
    pairs.filter(|(_, number)| !number.is_null()).collect()
}

fn rename(object: &mut Map<String, Value>, old: &str, new: &str) {
    if let Some(value) = object.remove(old) {
        object.insert(new.into(), value);
    }
}

fn list(value: Option<&mut Value>) -> impl Iterator<Item = &mut Value> {
    value.and_then(Value::as_array_mut).into_iter().flatten()
}
