//! The fields of a spec that a local run cannot honour.

use anyhow::{Result, ensure};
use collider_api::{ExperimentSpec, PodSettings};

/// Refuses a spec whose verdict could differ here from what it is on a cluster.
pub fn check(spec: &ExperimentSpec, has_command: bool) -> Result<()> {
    let consumer = &spec.consumer;
    ensure!(
        consumer.liveness_probe.is_none(),
        "spec.consumer.livenessProbe: a local run has no probes, so a replica that the probe \
         would restart would be found Stuck; take the probe out, or run on a cluster"
    );
    ensure!(
        has_command || consumer.deployment.is_none(),
        "spec.consumer.deployment: a local run has no cluster to read it from; set consumer.image \
         in its place, or give the consumer's command after --"
    );
    for (index, file) in consumer.files.iter().enumerate() {
        ensure!(
            !file.path.split('/').any(|part| part == ".."),
            "spec.consumer.files[{index}].path: write it without `..`"
        );
    }
    Ok(())
}

/// Those that are set, and make no difference to the verdict.
pub fn ignored(spec: &ExperimentSpec, has_command: bool) -> Vec<&'static str> {
    let (consumer, companions) = (&spec.consumer, || spec.companions.iter());
    let fields = [
        ("broker.resources", spec.broker.resources.is_some()),
        ("database.resources", spec.database.resources.is_some()),
        ("consumer.deployment", consumer.deployment.is_some()),
        (
            "consumer.imagePullPolicy",
            has_command && consumer.image_pull_policy.is_some(),
        ),
        ("consumer.resources", consumer.resources.is_some()),
        (
            match has_command {
                true => "consumer.securityContext",
                false => "consumer.securityContext (but for its user and group)",
            },
            consumer.security_context.is_some(),
        ),
        (
            match has_command {
                true => "consumer.podSecurityContext",
                false => "consumer.podSecurityContext (but for its user and group)",
            },
            consumer.pod_security_context.is_some(),
        ),
        (
            "companions[].resources",
            companions().any(|c| c.resources.is_some()),
        ),
        (
            "companions[].securityContext (but for its user and group)",
            companions().any(|c| c.security_context.is_some()),
        ),
        ("schedule", spec.schedule.is_some()),
        ("suspend", spec.suspend),
        ("historyLimit", spec.history_limit.is_some()),
        ("pods", spec.pods != PodSettings::default()),
    ];
    let set = fields.into_iter().filter(|(_, is_set)| *is_set);
    set.map(|(field, _)| field).collect()
}
