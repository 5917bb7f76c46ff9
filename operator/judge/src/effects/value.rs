//! JSON as flat fields, each with its text before and after a change.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use collider_history::{is_gap, is_id_name};
use serde_json::Value;

/// The field that counts what was added to an array, after the array's own name.
pub const ADDED: &str = "(added)";
/// Whole numbers from here on are ids, and lose digits as floating-point numbers.
const EXACT: f64 = 1e15;

/// NULL and a missing field are both `None`.
pub type Text = Option<String>;

/// Each leaf of two versions of an item, by a dotted path.
pub fn flatten(old: &Value, new: &Value) -> BTreeMap<String, (Text, Text)> {
    let mut fields = BTreeMap::new();
    walk("", old, new, &mut fields);
    fields
}

fn walk(path: &str, old: &Value, new: &Value, fields: &mut BTreeMap<String, (Text, Text)>) {
    let below = |name: &str| match path {
        "" => name.to_owned(),
        _ => format!("{path}.{name}"),
    };
    let [was, is] = [old, new].map(|value| value.as_object().into_iter().flatten());
    let names: BTreeSet<_> = was.chain(is).map(|(name, _)| name).collect();
    let mut ids = 0;
    for name in names {
        // A key that is an id is another for each message, so only the changed ones are numbered.
        let shown = match is_id_name(name) {
            true if old[name] == new[name] => continue,
            true => format!("*{ids}"),
            false => name.clone(),
        };
        ids += usize::from(shown != *name);
        walk(&below(&shown), &old[name], &new[name], fields);
    }

    let [was, is] = [old, new].map(|value| value.as_array().map_or(&[][..], Vec::as_slice));
    let has_shifted = was.len() > 1 && was != is && is.starts_with(&was[1..]);
    let (was, is) = match was.len() != is.len() || has_shifted {
        // The elements that stay are left out, as their places differ from message to message.
        true => {
            let added = without(is, was);
            let count = Some(added.len().to_string());
            fields.insert(below(ADDED), (Some("0".into()), count));
            (without(&was[usize::from(has_shifted)..], is), added)
        }
        false => (was.iter().collect(), is.iter().collect()),
    };
    for index in 0..was.len().max(is.len()) {
        let [old, new] = [&was, &is].map(|all| all.get(index).copied().unwrap_or(&Value::Null));
        walk(&below(&index.to_string()), old, new, fields);
    }

    let texts = (leaf(old), leaf(new));
    if texts != (None, None) {
        fields.insert(path.to_owned(), texts);
    }
}

fn leaf(value: &Value) -> Text {
    match value {
        Value::Null | Value::Array(_) | Value::Object(_) => None,
        Value::String(text) => Some(text.clone()),
        other => Some(other.to_string()),
    }
}

/// The elements of `all` that are left when each of `others` has taken one equal element away.
fn without<'a>(all: &'a [Value], others: &'a [Value]) -> Vec<&'a Value> {
    let mut counts = HashMap::<&Value, usize>::new();
    others
        .iter()
        .for_each(|one| *counts.entry(one).or_default() += 1);
    let is_left = |one: &&'a Value| match counts.get_mut(one) {
        Some(count @ 1..) => {
            *count -= 1;
            false
        }
        _ => true,
    };
    all.iter().filter(is_left).collect()
}

/// Whether a field is inside something that grows, such as an array.
pub fn is_element(field: &str) -> bool {
    field.split('.').any(is_place)
}

/// Whether a part of a field's name is an index, or a key that is an id.
pub fn is_place(part: &str) -> bool {
    part.starts_with(['*', '$']) || part.parse::<usize>().is_ok()
}

/// An amount. A missing one is 0.
pub fn number(text: &Text) -> Option<f64> {
    let number = text.as_ref().map_or(Some(0.0), |text| text.parse().ok());
    number.filter(|number: &f64| number.abs() < EXACT)
}

/// Whether two values are equal, as `12.5` and `12.50` are.
pub fn same(one: &Text, other: &Text) -> bool {
    one == other
        || (one.is_some()
            && other.is_some()
            && number(one).is_some_and(|n| Some(n) == number(other)))
}

/// How many times `due` an amount is, free of the noise of floating-point sums.
pub fn times(amount: f64, due: f64) -> f64 {
    let ratio = (amount / due * 1e6).round() / 1e6;
    // Adding zero turns -0 into 0.
    if ratio.is_finite() { ratio + 0.0 } else { 0.0 }
}

/// The words of a text or of its markup.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_gap).filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn changed(old: Value, new: Value) -> Vec<String> {
        let all = flatten(&old, &new).into_iter();
        (all.filter(|(_, (old, new))| old != new))
            .map(|(name, (_, new))| format!("{name}={}", new.unwrap_or_default()))
            .collect()
    }

    #[test]
    fn what_is_added_to_a_list_reads_the_same_however_long_the_list_was() {
        let expected = ["log.(added)=1", "log.0=x"];
        for (old, new) in [
            (json!(null), json!(["x"])),
            (json!(["a", "x"]), json!(["a", "x", "x"])),
            (json!(["a", "b"]), json!(["x", "a", "b"])),
            (json!(["a", "b", "c"]), json!(["b", "c", "x"])),
        ] {
            assert_eq!(changed(json!({"log": old}), json!({"log": new})), expected);
        }
        assert_eq!(changed(json!([1, 2]), json!([1, 3])), ["1=3"]);
    }

    #[test]
    fn a_key_that_is_an_id_reads_the_same_for_every_message() {
        let new = json!({"a17f0042": 1, "b9921c07": {"n": 2}});
        assert_eq!(changed(json!({"a17f0042": 1}), new), ["*0.n=2"]);
    }
}
