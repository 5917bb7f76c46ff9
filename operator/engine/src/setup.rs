//! What a history needs to know of an experiment.

use collider_api::placeholders::{identifies, names_entity};
use collider_api::{Effect, ExperimentSpec, Message};
use collider_history::{Chapter, EffectInfo, Outlet, Setup, StubInfo};
use collider_wire::http::mask_path;

pub fn setup(spec: &ExperimentSpec) -> Setup {
    let stubs = spec.stubs.iter().map(|stub| StubInfo {
        name: stub.name.clone(),
        guarantee: stub.guarantee,
        key: stub.key.clone(),
    });
    Setup {
        database: spec.database.kind,
        effects: spec.effects.iter().map(effect).collect(),
        ignore: spec.ignore.clone(),
        skip: spec.skip.clone(),
        stubs: stubs.collect(),
        chapter: Chapter {
            last: spec.story().len() - 1,
            has_entity: (spec.story().iter().flat_map(Message::texts))
                .any(|text| names_entity(&text)),
            ..Chapter::default()
        },
        ..Setup::new(spec.broker.kind, spec.consumer.mode, spec.consumer.replicas)
    }
}

fn effect(effect: &Effect) -> EffectInfo {
    let (outlet, key) = if let Some(http) = effect.http.clone() {
        let (to, method, path) = (http.to, http.method, http.path.as_deref().map(pattern));
        (Some(Outlet::Call { to, method, path }), http.key)
    } else if let Some(mail) = effect.mail.clone() {
        (Some(Outlet::Mail { to: mail.to }), None)
    } else if let Some(publish) = effect.publish.clone() {
        let destination = publish.destination;
        (Some(Outlet::Publish { destination }), publish.key)
    } else {
        (None, None)
    };
    let mut words =
        (effect.query.iter()).chain(effect.redis.iter().flat_map(|redis| &redis.command));
    EffectInfo {
        name: effect.name.clone(),
        shared: outlet.is_none() && !words.any(|text| identifies(text) || names_entity(text)),
        guarantee: effect.guarantee,
        key,
        outlet,
    }
}

/// A path as the relay records it, where a placeholder's value is an id like any other.
fn pattern(path: &str) -> String {
    let segments = (path.split('/')).map(|part| if part.contains("$(") { "*" } else { part });
    mask_path(&segments.collect::<Vec<_>>().join("/"))
}
