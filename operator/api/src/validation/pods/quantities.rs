//! A container's `resources`. A CRD takes any text there, and Kubernetes refuses the pod later.

use k8s_openapi::api::core::v1::ResourceRequirements;

use crate::validation::Check;

pub(super) fn resources(check: &mut Check, owner: &str, resources: &Option<ResourceRequirements>) {
    let Some(resources) = resources else { return };
    let (limits, requests) = (&resources.limits, &resources.requests);
    for (list, entries) in [("limits", limits), ("requests", requests)] {
        for (name, quantity) in entries.iter().flatten() {
            let field = format!("{owner}.resources.{list}.{name}");
            let limit = limits.as_ref().and_then(|all| amount(&all.get(name)?.0));
            match amount(&quantity.0) {
                _ if !is_resource(name) => check.refuse(
                    field,
                    "is not a resource: use cpu, memory or ephemeral-storage",
                ),
                None => check.refuse(field, advice(name, &quantity.0)),
                // Kubernetes rounds to thousandths, and so hides what floating point adds.
                Some(amount) => check.that(
                    limit.is_none_or(|limit| amount - limit < 1e-4),
                    field,
                    "must not be more than its limit",
                ),
            }
        }
    }
}

fn is_resource(name: &str) -> bool {
    ["cpu", "memory", "ephemeral-storage"].contains(&name)
        || name.starts_with("hugepages-")
        || name.contains('/')
}

fn split(text: &str) -> (&str, &str) {
    let text = text.trim();
    let end = text.find(|c: char| !c.is_ascii_digit() && !"+.".contains(c));
    text.split_at(end.unwrap_or(text.len()))
}

/// The value of a quantity that is well formed and not negative.
fn amount(text: &str) -> Option<f64> {
    let (number, suffix) = split(text);
    let decimal = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
    let binary = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
    let power = |units: &[&str], first: i32| {
        let mut powers = units.iter().zip(first..);
        powers.find_map(|(unit, power)| (*unit == suffix).then_some(power))
    };
    let factor = match (power(&decimal, -3), power(&binary, 1)) {
        (Some(power), _) => 1000_f64.powi(power),
        (_, Some(power)) => 1024_f64.powi(power),
        _ => 10_f64.powi(suffix.strip_prefix(['e', 'E'])?.parse().ok()?),
    };
    Some(number.parse::<f64>().ok()? * factor)
}

fn advice(name: &str, text: &str) -> String {
    let (number, suffix) = split(text);
    let unit = suffix.trim().to_uppercase();
    let meant = format!("{number}{}i", unit.trim_end_matches(['I', 'B']));
    let fix = match name {
        "cpu" => "write cores, as in 2, or thousandths of one, as in 500m".to_owned(),
        _ if amount(&meant).is_some() => format!("write {meant}"),
        _ => "write a number and a unit, as in 512Mi or 2Gi".to_owned(),
    };
    format!("{text:?} is not a quantity that Kubernetes takes: {fix}")
}
