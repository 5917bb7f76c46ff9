//! Leader election on a Lease. A leader that cannot renew stops before another replica may start.

use jiff::Timestamp;
use k8s_openapi::{
    api::coordination::v1::{Lease, LeaseSpec},
    apimachinery::pkg::apis::meta::v1::MicroTime,
};
use kube::{Api, Client, api::PostParams};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use crate::thresholds::{LEASE_EXPIRY, LEASE_PERIOD, LEASE_TENURE};

pub struct Election {
    api: Api<Lease>,
    name: String,
    identity: String,
    observer: Observer,
    renewed: Instant,
}

/// Times the Lease on this replica's own clock, so that clocks need not agree.
#[derive(Default)]
struct Observer(Option<(LeaseSpec, Instant)>);

impl Observer {
    fn may_take(&mut self, lease: &LeaseSpec, identity: &str, now: Instant) -> bool {
        self.0.take_if(|(seen, _)| seen != lease);
        let (_, since) = self.0.get_or_insert_with(|| (lease.clone(), now));
        let holder = lease.holder_identity.as_deref().unwrap_or_default();
        let free = holder.is_empty() || holder == identity;
        free || now - *since >= LEASE_EXPIRY
    }
}

impl Election {
    pub fn new(client: Client, name: &str, identity: &str) -> Self {
        Self {
            api: Api::default_namespaced(client),
            name: name.into(),
            identity: identity.into(),
            observer: Observer::default(),
            renewed: Instant::now(),
        }
    }

    /// Returns once this replica leads.
    pub async fn win(&mut self) {
        while self.try_claim().await != Some(true) {
            sleep(LEASE_PERIOD).await;
        }
    }

    /// Renews the Lease, and returns once this replica must stop leading.
    pub async fn hold(&mut self) {
        loop {
            let deadline = self.renewed + LEASE_TENURE;
            let renewal = async {
                sleep(LEASE_PERIOD).await;
                self.try_claim().await
            };
            if let Err(_) | Ok(Some(false)) = timeout_at(deadline, renewal).await {
                return;
            }
        }
    }

    /// Lets another replica take over without waiting for the Lease to expire.
    pub async fn resign(&self) {
        let release = async {
            let mut lease = self.api.get(&self.name).await?;
            let holder = &mut lease.spec.get_or_insert_default().holder_identity;
            if holder.take_if(|holder| *holder == self.identity).is_some() {
                self.api
                    .replace(&self.name, &PostParams::default(), &lease)
                    .await?;
            }
            kube::Result::<()>::Ok(())
        };
        if !matches!(timeout(LEASE_PERIOD, release).await, Ok(Ok(()))) {
            tracing::warn!("cannot release the lease; it will expire");
        }
    }

    /// Whether this replica holds the Lease, or `None` if the API server did not say.
    async fn try_claim(&mut self) -> Option<bool> {
        let claim = timeout(LEASE_TENURE / 2, self.claim()).await;
        (claim.map_err(anyhow::Error::from).flatten())
            .inspect_err(|error| tracing::warn!(%error, "cannot claim the lease"))
            .ok()
    }

    async fn claim(&mut self) -> anyhow::Result<bool> {
        let started = Instant::now();
        let existing = self.api.get_opt(&self.name).await?;
        let is_new = existing.is_none();
        let mut lease = existing.unwrap_or_default();
        let spec = lease.spec.get_or_insert_default();
        if !self.observer.may_take(spec, &self.identity, Instant::now()) {
            return Ok(false);
        }
        spec.renew_time = Some(MicroTime(Timestamp::now()));
        spec.lease_duration_seconds = Some(LEASE_EXPIRY.as_secs().try_into()?);
        if spec.holder_identity.replace(self.identity.clone()).as_ref() != Some(&self.identity) {
            spec.acquire_time = spec.renew_time.clone();
            let transitions = spec.lease_transitions.map(|count| count.saturating_add(1));
            spec.lease_transitions = transitions.or(Some(0));
        }
        if is_new {
            lease.metadata.name = Some(self.name.clone());
            self.api.create(&PostParams::default(), &lease).await?;
        } else {
            self.api
                .replace(&self.name, &PostParams::default(), &lease)
                .await?;
        }
        self.renewed = started;
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lease(holder: Option<&str>, second: i64) -> LeaseSpec {
        LeaseSpec {
            holder_identity: holder.map(Into::into),
            renew_time: Some(MicroTime(Timestamp::from_second(second).unwrap())),
            ..LeaseSpec::default()
        }
    }

    #[test]
    fn another_replicas_lease_is_taken_only_after_it_stood_still() {
        let (mut observer, start) = (Observer::default(), Instant::now());
        assert!(!observer.may_take(&lease(Some("a"), 0), "b", start));
        assert!(!observer.may_take(&lease(Some("a"), 1), "b", start + LEASE_EXPIRY));
        assert!(!observer.may_take(
            &lease(Some("a"), 1),
            "b",
            start + LEASE_EXPIRY + LEASE_TENURE
        ));
        assert!(observer.may_take(&lease(Some("a"), 1), "b", start + LEASE_EXPIRY * 2));
    }

    #[test]
    fn a_released_lease_and_ones_own_are_taken_at_once() {
        for holder in [None, Some("b")] {
            assert!(Observer::default().may_take(&lease(holder, 0), "b", Instant::now()));
        }
    }
}
