//! Keeps a sandbox from going behind one of the namespace's Services.

use std::collections::BTreeMap;

use collider_api::Reason;
use k8s_openapi::api::core::v1::Service;
use kube::ResourceExt;

use crate::{cause::Cause, sandbox::Sandbox};

type Labels = BTreeMap<String, String>;

/// The cause, if `chosen`, the labels of `pods.labels`, lead a Service to a pod of the sandbox.
/// One that selects Collider's own labels alone was made for that.
pub fn attracted(services: &[Service], sandbox: &Sandbox, chosen: &Labels) -> Option<Cause> {
    let pods = || sandbox.pods.iter().chain([&sandbox.consumer]);
    services.iter().find_map(|service| {
        let selector = service.spec.as_ref()?.selector.as_ref()?;
        let key = selector.keys().find(|key| chosen.contains_key(*key))?;
        pods().find(|pod| selector.iter().all(|(k, v)| pod.labels().get(k) == Some(v)))?;
        let message = format!(
            "pods.labels: the Service {} would send its traffic to the sandbox; change or remove the label {key}",
            service.name_any()
        );
        Some(Cause::new(Reason::SelectedByService, message))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::fixtures::{run, settings, spec_with};

    fn cause(selector: Value) -> Option<Cause> {
        let run = run(spec_with("pods: {labels: {app: payments, team: shop}}"));
        let sandbox = Sandbox::build(&run, &settings("").sandbox).unwrap();
        let service = json!({"metadata": {"name": "live"}, "spec": {"selector": selector}});
        let services = [serde_json::from_value(service).unwrap()];
        attracted(&services, &sandbox, &run.spec.template.pods.labels)
    }

    #[test]
    fn only_a_service_that_the_users_labels_attract_is_in_the_way() {
        let message = cause(json!({"app": "payments"})).unwrap().message;
        assert!(message.contains("Service live") && message.ends_with("label app"));
        for harmless in [
            json!({"app": "payments", "tier": "web"}),
            json!({"app": "orders"}),
            json!({"collider.dev/role": "broker"}),
            json!({}),
            Value::Null,
        ] {
            assert_eq!(cause(harmless), None);
        }
    }
}
