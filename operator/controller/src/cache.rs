//! Watched objects, each reduced to the little that the operator needs of it.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    sync::Arc,
};

use futures::StreamExt;
use kube::{
    Api, Resource, ResourceExt,
    runtime::{
        WatchStreamExt,
        watcher::{self, Event},
    },
};
use parking_lot::RwLock;
use serde::de::DeserializeOwned;
use tokio_util::sync::CancellationToken;

use crate::thresholds::WATCH_PAGE;

/// An object's namespace and name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub namespace: String,
    pub name: String,
}

impl Key {
    pub fn new(namespace: &str, name: &str) -> Self {
        Self {
            namespace: namespace.to_owned(),
            name: name.to_owned(),
        }
    }

    pub fn of(object: &impl Resource) -> Self {
        Self {
            namespace: object.namespace().unwrap_or_default(),
            name: object.name_any(),
        }
    }

    /// Another object in the same namespace.
    pub fn sibling(&self, name: &str) -> Self {
        Self::new(&self.namespace, name)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

/// The digests of one kind of object. They may lag behind the API server.
pub struct Cache<T> {
    digests: RwLock<BTreeMap<Key, Arc<T>>>,
    listed: CancellationToken,
}

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self {
            digests: RwLock::default(),
            listed: CancellationToken::new(),
        }
    }
}

impl<T: PartialEq> Cache<T> {
    pub fn get(&self, key: &Key) -> Option<Arc<T>> {
        self.digests.read().get(key).cloned()
    }

    pub fn filter(&self, keep: impl Fn(&T) -> bool) -> Vec<(Key, Arc<T>)> {
        let digests = self.digests.read();
        digests
            .iter()
            .filter(|(_, digest)| keep(digest))
            .map(|(key, digest)| (key.clone(), Arc::clone(digest)))
            .collect()
    }

    /// The objects of one namespace whose names start with `prefix.name`.
    pub fn with_prefix(&self, prefix: &Key) -> Vec<(Key, Arc<T>)> {
        self.digests
            .read()
            .range(prefix..)
            .take_while(|(key, _)| {
                key.namespace == prefix.namespace && key.name.starts_with(&prefix.name)
            })
            .map(|(key, digest)| (key.clone(), Arc::clone(digest)))
            .collect()
    }

    /// Whether the first listing is complete.
    pub fn is_listed(&self) -> bool {
        self.listed.is_cancelled()
    }

    pub async fn listed(&self) {
        self.listed.cancelled().await;
    }

    /// Keeps the cache current, and calls `changed` with the old and the new digest when they differ.
    pub async fn follow<K>(
        &self,
        api: Api<K>,
        config: watcher::Config,
        digest: impl Fn(K) -> Option<T>,
        changed: impl Fn(&Key, Option<&T>, Option<&T>),
    ) where
        K: Resource + Clone + DeserializeOwned + fmt::Debug + Send + 'static,
    {
        let set = |key: Key, new: Option<T>| {
            let new = new.map(Arc::new);
            let old = match &new {
                Some(new) => self.digests.write().insert(key.clone(), Arc::clone(new)),
                None => self.digests.write().remove(&key),
            };
            if old != new {
                changed(&key, old.as_deref(), new.as_deref());
            }
        };
        let url = api.resource_url().to_owned();
        let mut events = watcher::watcher(api, config.page_size(WATCH_PAGE))
            .default_backoff()
            .boxed();
        let mut unseen = BTreeSet::new();
        while let Some(event) = events.next().await {
            match event {
                Ok(Event::Init) => unseen = self.digests.read().keys().cloned().collect(),
                Ok(Event::InitApply(object) | Event::Apply(object)) => {
                    let key = Key::of(&object);
                    unseen.remove(&key);
                    set(key, digest(object));
                }
                Ok(Event::InitDone) => {
                    std::mem::take(&mut unseen)
                        .into_iter()
                        .for_each(|key| set(key, None));
                    self.listed.cancel();
                }
                Ok(Event::Delete(object)) => set(Key::of(&object), None),
                Err(error) => tracing::warn!(url, %error, "watch interrupted"),
            }
        }
    }
}
