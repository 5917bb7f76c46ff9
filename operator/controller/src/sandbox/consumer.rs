//! The pods that run the user's images: replicas, the migration and companions.

use collider_api::{
    Companion,
    sandbox::{CONSUMER_CONTAINER, GATE_PORT, WATCHER_CONTAINER},
};
use k8s_openapi::{
    api::core::v1::{
        Container, EnvVar, HTTPGetAction, HostAlias, Lifecycle, LifecycleHandler, Pod,
        PodDNSConfig, PodDNSConfigOption, PodSecurityContext, PodSpec, Probe, Sysctl,
    },
    apimachinery::pkg::util::intstr::IntOrString,
};

use super::{
    mounts,
    pod::{listed, literal, resources},
    runner,
    site::{COMPANION, Site},
};

pub fn replica(site: &Site) -> Pod {
    let consumer = &site.spec.consumer;
    // The hook tells the runner that SIGTERM comes next.
    let pre_stop = LifecycleHandler {
        http_get: Some(gate("/stopping")),
        ..LifecycleHandler::default()
    };
    let stubs = site.stubs();
    let container = Container {
        command: listed(&stubs.fill_all(&consumer.command)),
        args: listed(&stubs.fill_all(&consumer.args)),
        liveness_probe: consumer.liveness_probe.clone(),
        lifecycle: Some(Lifecycle {
            pre_stop: Some(pre_stop),
            ..Lifecycle::default()
        }),
        ..container(site)
    };
    template(site, "consumer", container, watcher(site))
}

/// With no policy the consumer may reach what it likes, so there is nothing to report.
fn watcher(site: &Site) -> Option<Container> {
    site.settings.network_policy.then(|| Container {
        name: WATCHER_CONTAINER.into(),
        args: Some(vec!["watch".into()]),
        restart_policy: Some("Always".into()),
        resources: Some(site.settings.toxiproxy_resources.clone()),
        ..runner::program(site)
    })
}

pub fn migration(site: &Site) -> Option<Pod> {
    let command = listed(&site.stubs().fill_all(&site.spec.consumer.migrate))?;
    let mut container = container(site);
    container.command = Some(command);
    Some(template(site, "migrate", container, None))
}

fn container(site: &Site) -> Container {
    let consumer = &site.spec.consumer;
    // Kubernetes expands a variable only from earlier ones, and the last of a name wins.
    let (addresses, stubs) = (site.variables(), site.stubs());
    let own = consumer.env.iter().map(|variable| EnvVar {
        value: variable.value.as_deref().map(|text| stubs.fill(text)),
        ..variable.clone()
    });
    let given = addresses.iter().map(|(name, value)| literal(name, value));
    Container {
        name: CONSUMER_CONTAINER.into(),
        image: consumer.image.clone(),
        image_pull_policy: consumer.image_pull_policy.map(|policy| policy.to_string()),
        env: Some(given.chain(own).collect()),
        env_from: listed(&consumer.env_from),
        resources: resources(&consumer.resources, "25m", "32Mi"),
        security_context: consumer.security_context.clone(),
        volume_mounts: Some(mounts::of_consumer(site)),
        ..Container::default()
    }
}

fn gate(path: &str) -> HTTPGetAction {
    HTTPGetAction {
        path: Some(path.into()),
        port: IntOrString::Int(GATE_PORT.into()),
        ..HTTPGetAction::default()
    }
}

fn template(site: &Site, role: &str, container: Container, watcher: Option<Container>) -> Pod {
    // The user's container starts when the runner answers this probe, so a spare pod can wait prepared.
    let (sidecar, proxies) = site.toxiproxy(Probe {
        http_get: Some(gate("/start")),
        period_seconds: Some(1),
        timeout_seconds: Some(3600),
        failure_threshold: Some(1_000_000),
        ..Probe::default()
    });
    let mut volumes = vec![proxies];
    volumes.extend(mounts::consumer_volumes(site));
    let ports = site.network.listeners().map(|address| address.port());
    let hosts = site.network.hosts.iter().map(|(ip, names)| HostAlias {
        ip: ip.to_string(),
        hostnames: Some(names.iter().cloned().collect()),
    });
    let spec = PodSpec {
        init_containers: Some(watcher.into_iter().chain([sidecar]).collect()),
        containers: vec![container],
        volumes: Some(volumes),
        host_aliases: listed(&hosts.collect::<Vec<_>>()),
        security_context: low_ports(site.spec.consumer.pod_security_context.clone(), ports),
        termination_grace_period_seconds: Some(30),
        ..isolated(site)
    };
    let mut pod = site.pod(role, spec);
    pod.metadata.generate_name = pod.metadata.name.take().map(|name| name + "-");
    pod
}

pub fn companion(site: &Site, companion: &Companion) -> Pod {
    let container = Container {
        name: companion.name.clone(),
        image: Some(companion.image.clone()),
        command: listed(&companion.command),
        args: listed(&companion.args),
        env: listed(&companion.env),
        env_from: listed(&companion.env_from),
        resources: resources(&companion.resources, "10m", "32Mi"),
        security_context: companion.security_context.clone(),
        volume_mounts: listed(&mounts::of_companion(&companion.name, &companion.files)),
        ..Container::default()
    };
    let spec = PodSpec {
        containers: vec![container],
        volumes: (!companion.files.is_empty()).then(|| vec![site.files_volume()]),
        security_context: low_ports(None, companion.ports.iter().copied()),
        ..isolated(site)
    };
    let mut pod = site.pod(COMPANION, spec);
    pod.metadata.name = Some(site.companion_pod(&companion.name));
    pod
}

/// Lets a process without privileges listen below port 1024. Pod Security `restricted` allows this sysctl.
pub fn low_ports(
    mut context: Option<PodSecurityContext>,
    mut ports: impl Iterator<Item = u16>,
) -> Option<PodSecurityContext> {
    let sysctl = Sysctl {
        name: "net.ipv4.ip_unprivileged_port_start".into(),
        value: "0".into(),
    };
    if ports.any(|port| port < 1024) {
        let context = context.get_or_insert_default();
        let sysctls = context.sysctls.get_or_insert_default();
        sysctls.retain(|own| own.name != sysctl.name);
        sysctls.push(sysctl);
    }
    context
}

/// The policy drops DNS queries, so a lookup would hang. With no server to ask it fails at once,
/// and production's names stay unknown even where the policy is not enforced. The runner makes itself
/// the server of a replica.
fn isolated(site: &Site) -> PodSpec {
    if !site.settings.network_policy {
        return PodSpec::default();
    }
    // musl does not notice the refusal, and waits its timeout out. Netty takes 0 for no timeout.
    let options = ["timeout", "attempts"].map(|name| PodDNSConfigOption {
        name: Some(name.into()),
        value: Some("1".into()),
    });
    let dns = PodDNSConfig {
        options: Some(options.into()),
        nameservers: Some(vec!["127.0.0.1".into()]),
        ..PodDNSConfig::default()
    };
    PodSpec {
        dns_policy: Some("None".into()),
        dns_config: Some(dns),
        ..PodSpec::default()
    }
}
