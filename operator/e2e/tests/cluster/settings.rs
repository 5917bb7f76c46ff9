//! The parts of `spec` that a pod provides in its own way.

use anyhow::Result;
use collider_api::BrokerKind::{Kafka, Nats, RabbitMq};
use collider_e2e::catalogue::*;
use collider_e2e::{Experiment, Namespace};
use serde_json::{Value, json};

/// Without the probe this consumer is `Stuck`. The probe wants a connection to port 5672 (1628).
async fn probed(namespace: &Namespace) -> Result<()> {
    let connected = ["grep", "-q", "0100007F:1628 01 ", "/proc/net/tcp"];
    let probe = json!({"exec": {"command": connected}, "periodSeconds": 2, "timeoutSeconds": 10,
        "terminationGracePeriodSeconds": 1});
    let experiment = Experiment::reference(RabbitMq, "never-resubscribes")
        .schema_with(UNIQUE_PAYMENTS)
        .alone()
        .set("consumer.livenessProbe", probe)
        .hits(lost_ack(), 1);
    let run = namespace.run(&experiment).await?;
    run.counted(1, 1, 1)?;
    run.verified()
}

async fn over_ipv6(namespace: &Namespace) -> Result<()> {
    let urls =
        "--broker-url nats://[::1]:4222 --database-url postgresql://collider:secret@[::1]/collider";
    let experiment = canary(Nats, urls)
        .set("database.password", "secret")
        .hits(lost_ack(), 1);
    let run = namespace.run(&experiment).await?;
    run.counted(1, 2, 2)?;
    run.verified()
}

async fn missing_volume(namespace: &Namespace, volume: Value, cause: &str) -> Result<()> {
    let experiment = small(SOUND).push("consumer.volumes", volume).push(
        "consumer.volumeMounts",
        json!({"name": "shop", "mountPath": "/shop"}),
    );
    let run = namespace.run_within(&experiment, PROMPTLY).await?;
    run.inconclusive("ConfigMissing", cause)
}

cases! {
    volumes_are_mounted => mounted();
    the_pods_user_applies => pod_user();
    a_volume_of_a_missing_secret => missing_volume(
        json!({"name": "shop", "secret": {"secretName": "keys"}}),
        "consumer.volumes[0]: the Secret keys does not exist"
    );
    a_volume_of_a_missing_config_map => missing_volume(
        json!({"name": "shop", "configMap": {"name": "files"}}),
        "consumer.volumes[0]: the ConfigMap files does not exist"
    );
    a_companion_has_files_and_every_server_a_log => configured_companion();
    the_servers_answer_on_the_ipv6_loopback => over_ipv6();
    files_and_a_migration => migrated_in_the_image();
    a_liveness_probe_revives_a_consumer => probed();
    aliases_credentials_config_maps_and_a_binary_body => hard_coded("db");
    a_companion_outlives_a_crash => finds(REDIS_CLAIM, Nats);
    an_image_that_does_not_exist => missing_image();
    repeats_and_toxics_apply => repeat_and_toxics(Nats);
    a_message_survives_a_nats_restart => broker_restart(Nats);
}

mod full {
    use super::*;

    cases! {
        a_message_survives_a_rabbitmq_restart => broker_restart(RabbitMq);
        a_message_survives_a_kafka_restart => broker_restart(Kafka);
    }
}
