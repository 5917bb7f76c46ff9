//! Reads the containers of Kubernetes workloads, with the ConfigMaps that stand beside them.

use serde_json::Value;

use super::service::Service;

/// A Secret is not read. A variable that takes its value from one gets this.
const UNSEEN: &str = "not-a-secret";

/// Each object comes with the name of its file.
pub fn services(objects: &[(String, Value)]) -> Vec<Service> {
    let is_workload =
        |object: &Value| object["kind"] == "Deployment" || object["kind"] == "StatefulSet";
    let mut services = Vec::new();
    for (file, object) in objects.iter().filter(|(_, object)| is_workload(object)) {
        let containers = list(&object["spec"]["template"]["spec"]["containers"]);
        services.extend(containers.iter().map(|container| Service {
            name: text(if containers.len() > 1 {
                &container["name"]
            } else {
                &object["metadata"]["name"]
            }),
            file: file.clone(),
            image: Some(text(&container["image"])),
            is_workload: true,
            is_active: true,
            entrypoint: list(&container["command"]).iter().map(text).collect(),
            command: list(&container["args"]).iter().map(text).collect(),
            env: variables(container, objects).into_iter().collect(),
            ..Service::default()
        }));
    }
    services
}

fn variables(container: &Value, objects: &[(String, Value)]) -> Vec<(String, String)> {
    let named = |kind: &str, reference: &Value| {
        let is_it = |object: &&Value| {
            object["kind"] == kind && object["metadata"]["name"] == reference["name"]
        };
        objects
            .iter()
            .map(|(_, object)| object)
            .find(is_it)
            .unwrap_or(&Value::Null)
    };
    let mut all = Vec::new();
    for source in list(&container["envFrom"]) {
        let name = |key| format!("{}{key}", text(&source["prefix"]));
        let data = named("ConfigMap", &source["configMapRef"])["data"].as_object();
        all.extend(
            data.into_iter()
                .flatten()
                .map(|(key, value)| (name(key), text(value))),
        );
        let secret = named("Secret", &source["secretRef"]);
        let keys = [&secret["data"], &secret["stringData"]]
            .into_iter()
            .filter_map(Value::as_object)
            .flatten();
        all.extend(keys.map(|(key, _)| (name(key), UNSEEN.into())));
    }
    for entry in list(&container["env"]) {
        let reference = &entry["valueFrom"]["configMapKeyRef"];
        let mut value = match entry.get("valueFrom") {
            None => text(&entry["value"]),
            Some(_) => named("ConfigMap", reference)["data"][text(&reference["key"])]
                .as_str()
                .unwrap_or(UNSEEN)
                .into(),
        };
        for (name, earlier) in &all {
            value = value.replace(&format!("$({name})"), earlier);
        }
        all.push((text(&entry["name"]), value));
    }
    all
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}
