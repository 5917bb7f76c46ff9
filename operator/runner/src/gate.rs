//! The kubelet's line to the runner, for one consumer pod.
//!
//! The sidecar's startup probe asks `/start` and gets no answer until the consumer may run, so a
//! pod can be made ready long before its process is wanted. The consumer's preStop hook calls
//! `/stopping`, which is the evidence that SIGTERM is next.

use std::convert::Infallible;

use http::{Request, Response};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::waits::RECONNECT;

#[derive(Clone, Default)]
pub struct Gate {
    opened: CancellationToken,
    stopping: CancellationToken,
}

impl Gate {
    /// Lets the consumer start.
    pub fn open(&self) {
        self.opened.cancel();
    }

    /// Ends when the kubelet is about to send SIGTERM.
    pub async fn stopping(&self) {
        self.stopping.cancelled().await;
    }

    pub async fn serve(self, listener: TcpListener) {
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                tokio::time::sleep(RECONNECT).await;
                continue;
            };
            let gate = self.clone();
            let service = service_fn(move |request| gate.clone().answer(request));
            tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
        }
    }

    async fn answer(self, request: Request<Incoming>) -> Result<Response<String>, Infallible> {
        match request.uri().path() {
            "/stopping" => self.stopping.cancel(),
            _ => self.opened.cancelled().await,
        }
        Ok(Response::default())
    }
}
