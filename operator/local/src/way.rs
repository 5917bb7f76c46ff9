//! The way from a process toward one of its servers.

use std::net::SocketAddr;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::io::{self, copy};
use tokio::net::TcpStream;
use tokio_util::sync::CancellationToken;

/// It can be closed, which ends its connections and refuses more.
#[derive(Clone)]
pub struct Way {
    to: SocketAddr,
    closed: Arc<Mutex<CancellationToken>>,
    /// It is told why a connection could not be taken or passed on.
    pub report: Arc<dyn Fn(&io::Error) + Send + Sync>,
}

/// One connection, which has yet to be given its client.
pub struct Passage {
    onward: TcpStream,
    closed: CancellationToken,
}

impl Way {
    pub fn new(to: SocketAddr, report: impl Fn(&io::Error) + Send + Sync + 'static) -> Self {
        let (closed, report) = (Arc::default(), Arc::new(report));
        Self { to, closed, report }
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
        Ok(Passage { onward, closed })
    }
}

impl Passage {
    /// The end of either direction ends both, as it does in a pod's sidecar.
    pub async fn carry(mut self, mut client: TcpStream) -> io::Result<u64> {
        client.set_nodelay(true)?;
        self.onward.set_nodelay(true)?;
        let ((mut from_client, mut to_client), (mut from_relay, mut to_relay)) =
            (client.split(), self.onward.split());
        tokio::select! {
            biased;
            () = self.closed.cancelled() => Ok(0),
            ended = copy(&mut from_client, &mut to_relay) => ended,
            ended = copy(&mut from_relay, &mut to_client) => ended,
        }
    }
}
