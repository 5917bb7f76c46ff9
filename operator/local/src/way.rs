//! The way from a process toward one of its servers.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;

use collider_engine::Ends;
use parking_lot::Mutex;
use tokio::io::{self, copy};
use tokio::net::TcpStream;
use tokio_util::sync::CancellationToken;

/// The process's own connection, for each that goes onward.
type Origins = Arc<Mutex<BTreeMap<Ends, Ends>>>;

/// It can be closed, which ends its connections and refuses more.
#[derive(Clone)]
pub struct Way {
    to: SocketAddr,
    closed: Arc<Mutex<CancellationToken>>,
    origins: Origins,
    /// It is told why a connection could not be taken or passed on.
    pub report: Arc<dyn Fn(&io::Error) + Send + Sync>,
}

/// One connection, which has yet to be given its client.
pub struct Passage {
    onward: TcpStream,
    closed: CancellationToken,
    origins: Origins,
}

impl Way {
    pub fn new(to: SocketAddr, report: impl Fn(&io::Error) + Send + Sync + 'static) -> Self {
        let (closed, report) = (Arc::default(), Arc::new(report));
        let origins = Origins::default();
        Self {
            to,
            closed,
            origins,
            report,
        }
    }

    /// The process's own connection, if this way has passed it on as `onward`.
    pub fn origin(&self, onward: Ends) -> Option<Ends> {
        self.origins.lock().get(&onward).copied()
    }

    pub fn close(&self) {
        self.closed.lock().cancel();
    }

    pub fn open(&self) {
        let mut closed = self.closed.lock();
        if closed.is_cancelled() {
            *closed = CancellationToken::new();
        }
    }

    pub async fn enter(&self) -> io::Result<Passage> {
        let closed = self.closed.lock().clone();
        if closed.is_cancelled() {
            return Err(io::ErrorKind::ConnectionRefused.into());
        }
        let onward = TcpStream::connect(self.to)
            .await
            .inspect_err(&*self.report)?;
        let origins = self.origins.clone();
        Ok(Passage {
            onward,
            closed,
            origins,
        })
    }
}

impl Passage {
    /// The end of either direction ends both, as it does in a pod's sidecar.
    pub async fn carry(mut self, mut client: TcpStream) -> io::Result<u64> {
        client.set_nodelay(true)?;
        self.onward.set_nodelay(true)?;
        let onward = Ends {
            from: self.onward.local_addr()?.port(),
            to: self.onward.peer_addr()?.port(),
        };
        let origin = Ends::of_accepted(&client);
        (self.origins.lock()).extend(origin.map(|origin| (onward, origin)));
        let ((mut from_client, mut to_client), (mut from_relay, mut to_relay)) =
            (client.split(), self.onward.split());
        let ended = tokio::select! {
            biased;
            () = self.closed.cancelled() => Ok(0),
            ended = copy(&mut from_client, &mut to_relay) => ended,
            ended = copy(&mut from_relay, &mut to_client) => ended,
        };
        self.origins.lock().remove(&onward);
        ended
    }
}
