//! A provider of webhooks. It has no server: the engine itself posts each event to a replica, through
//! the relay, until one answers with a success.

mod request;

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use collider_api::{ExperimentSpec, Signature};
use collider_wire::{ProcessId, Receipt, http as wire};
use http_body_util::BodyExt;
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio::io::duplex;
use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::routes::Routes;
use super::seam::{Accepted, Broker, Outgoing, Unready};
use crate::host::Inlet;
use crate::link::{Link, SharedDialect};
use crate::relay::{Relay, carry};
use crate::waits::{POLL, WEBHOOK_BACK_OFF};

const BUFFER: usize = 64 << 10;

/// HTTP, as a broker.
pub struct Webhooks {
    dialect: Arc<Mutex<wire::Webhooks>>,
    routes: Routes,
    provider: Arc<Provider>,
    /// One task for each event that has had no success.
    events: Mutex<JoinSet<()>>,
}

struct Provider {
    port: u16,
    signature: Option<Signature>,
    replicas: Mutex<Replicas>,
}

#[derive(Default)]
struct Replicas {
    all: BTreeMap<ProcessId, Replica>,
    /// How many posts have begun.
    turns: u64,
}

#[derive(Clone)]
struct Replica {
    inlet: Arc<dyn Inlet>,
    relay: Relay,
    /// Whether it has taken the last connection.
    listens: bool,
    /// That of its latest post.
    turn: u64,
    /// Ends its posts, as the provider's timeout would.
    timeout: CancellationToken,
}

impl Webhooks {
    /// One with no replicas.
    pub fn new(spec: &ExperimentSpec) -> Self {
        let provider = Provider {
            port: spec.consumer.port.unwrap_or_default(),
            signature: spec.broker.signature.clone(),
            replicas: Mutex::default(),
        };
        Self {
            dialect: Arc::default(),
            routes: Routes::of(spec),
            provider: Arc::new(provider),
            events: Mutex::default(),
        }
    }
}

impl Provider {
    async fn deliver(self: Arc<Self>, message: Outgoing) {
        let (mut pause, longest) = WEBHOOK_BACK_OFF;
        loop {
            let Some((process, replica)) = self.next_replica() else {
                sleep(POLL).await;
                continue;
            };
            match self.post(process, &replica, &message).await {
                Some(true) => return,
                Some(false) => {
                    sleep(pause).await;
                    pause = longest.min(pause * 2);
                }
                None => sleep(POLL).await,
            }
        }
    }

    /// They take turns, as behind a load balancer. So does one that may have begun to listen.
    fn next_replica(&self) -> Option<(ProcessId, Replica)> {
        let mut replicas = self.replicas.lock();
        replicas
            .all
            .retain(|process, one| !one.relay.is_fenced(*process));
        replicas.turns += 1;
        let turn = replicas.turns;
        let open =
            (replicas.all.iter_mut()).filter(|(process, one)| !one.relay.is_isolated(**process));
        let (process, replica) = open.min_by_key(|(_, one)| one.turn)?;
        replica.turn = turn;
        Some((*process, replica.clone()))
    }

    async fn dial(&self, process: ProcessId, inlet: &dyn Inlet) -> Option<tokio::net::TcpStream> {
        let stream = inlet.connect(self.port).await.ok();
        (self.replicas.lock().all.entry(process)).and_modify(|one| one.listens = stream.is_some());
        stream
    }

    /// Whether the status is a success, if one comes.
    async fn post(
        &self,
        process: ProcessId,
        replica: &Replica,
        message: &Outgoing,
    ) -> Option<bool> {
        let stream = self.dial(process, &*replica.inlet).await?;
        let (near, far) = duplex(BUFFER);
        let relay = replica.relay.clone();
        tokio::spawn(carry(
            stream,
            None,
            relay,
            process,
            Link::Broker,
            async |_| Ok(far),
        ));
        let now = jiff::Timestamp::now().as_second();
        let request = request::build(message, self.port, self.signature.as_ref(), now).ok()?;
        let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(near))
            .await
            .ok()?;
        tokio::spawn(
            replica
                .timeout
                .clone()
                .run_until_cancelled_owned(connection),
        );
        let (head, mut body) = sender.send_request(request).await.ok()?.into_parts();
        // A consumer whose response is cut off may take that for an error.
        tokio::spawn(async move { while let Some(Ok(_)) = body.frame().await {} });
        Some(head.status.is_success())
    }
}

#[async_trait]
impl Broker for Webhooks {
    fn dialect(&self) -> SharedDialect {
        self.dialect.clone()
    }

    fn routes(&self) -> &Routes {
        &self.routes
    }

    fn pushes(&self) -> bool {
        true
    }

    fn attach(&self, process: ProcessId, inlet: Arc<dyn Inlet>, relay: &Relay) {
        let replica = Replica {
            inlet,
            relay: relay.clone(),
            listens: false,
            turn: 0,
            timeout: CancellationToken::new(),
        };
        self.provider.replicas.lock().all.insert(process, replica);
    }

    fn expires_deliveries(&self) -> bool {
        true
    }

    fn subscriptions(&self, _: &[ProcessId]) -> BTreeMap<String, String> {
        BTreeMap::new()
    }

    async fn connect(&self, _: SocketAddr) -> Result<()> {
        Ok(())
    }

    async fn declare(&self) -> Result<()> {
        Ok(())
    }

    async fn publish(&self, message: &Outgoing) -> Result<Accepted> {
        request::build(
            message,
            self.provider.port,
            self.provider.signature.as_ref(),
            0,
        )?;
        let mut events = self.events.lock();
        while events.try_join_next().is_some() {}
        events.spawn(self.provider.clone().deliver(message.clone()));
        Ok(Accepted::Stored)
    }

    async fn unready(&self, processes: &[ProcessId], _: Option<&str>) -> Result<Option<Unready>> {
        let mut first = None;
        for &process in processes {
            let known = self.provider.replicas.lock().all.get(&process).cloned();
            let listens = match known {
                Some(one) => {
                    one.listens || self.provider.dial(process, &*one.inlet).await.is_some()
                }
                None => false,
            };
            first = first.or((!listens).then_some(process));
        }
        Ok(first.map(|process| Unready {
            process: Some(process),
            why: format!(
                "does not listen on consumer.port, which is {}",
                self.provider.port
            ),
            elsewhere: false,
        }))
    }

    /// A post whose connection is closed is repeated anyway. This ends those that are still open.
    async fn give_up(&self, process: ProcessId, unsettled: &[Receipt], _: bool) -> Result<()> {
        if let Some(replica) = self
            .provider
            .replicas
            .lock()
            .all
            .get_mut(&process)
            .filter(|_| !unsettled.is_empty())
        {
            std::mem::take(&mut replica.timeout).cancel();
        }
        Ok(())
    }

    async fn discard(&self, _: &str) -> Result<()> {
        self.events.lock().abort_all();
        Ok(())
    }
}
