//! The NetworkPolicies that cut a sandbox off.

use collider_api::sandbox::{ROLE_LABEL, RUN_LABEL, RUN_UID_LABEL};
use k8s_openapi::{
    api::networking::v1::{
        NetworkPolicy, NetworkPolicyEgressRule, NetworkPolicyIngressRule, NetworkPolicyPeer,
        NetworkPolicySpec,
    },
    apimachinery::pkg::apis::meta::v1::LabelSelector,
};
use kube::ResourceExt;

use super::pod::string_map;
use super::site::{RUNNER, SANDBOX, Site};

/// Every pod of the run talks to the runner alone. The runner may also dial out, since the API
/// server has no address that a policy could name on every cluster.
pub fn policies(site: &Site) -> [NetworkPolicy; 2] {
    let select = |labels: &[(&str, &str)]| LabelSelector {
        match_labels: Some(string_map(labels)),
        match_expressions: None,
    };
    let (run, uid) = (site.run.name_any(), site.run.uid().unwrap_or_default());
    let (run, uid) = ((RUN_LABEL, run.as_str()), (RUN_UID_LABEL, uid.as_str()));
    let everyone = select(&[run, uid]);
    let runner = select(&[run, uid, (ROLE_LABEL, RUNNER)]);
    let peers = |pods: &LabelSelector| {
        Some(vec![NetworkPolicyPeer {
            pod_selector: Some(pods.clone()),
            ..NetworkPolicyPeer::default()
        }])
    };
    let policy = |part, pods: &LabelSelector, from, to| NetworkPolicy {
        metadata: site.meta(part),
        spec: Some(NetworkPolicySpec {
            pod_selector: pods.clone().into(),
            policy_types: Some(vec!["Ingress".into(), "Egress".into()]),
            ingress: Some(vec![NetworkPolicyIngressRule { from, ports: None }]),
            egress: Some(vec![NetworkPolicyEgressRule { to, ports: None }]),
        }),
    };
    [
        policy(SANDBOX, &everyone, peers(&runner), peers(&runner)),
        policy(RUNNER, &runner, peers(&everyone), None),
    ]
}
