//! Webhooks. Each call is a delivery, and its response waits until the delivery is settled.

use std::convert::Infallible;
use std::sync::Mutex as StdMutex;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use async_trait::async_trait;
use http_body_util::BodyExt;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode, body::Incoming};
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Mutex, OnceCell, mpsc, oneshot, watch};

use super::{Delivery, Receipt, Subscription, Trace};

/// All subscriptions of a process share one server.
static DELIVERIES: OnceCell<Mutex<mpsc::UnboundedReceiver<Delivery>>> = OnceCell::const_new();

struct Server(&'static Mutex<mpsc::UnboundedReceiver<Delivery>>);

struct Call {
    status: StdMutex<Option<oneshot::Sender<StatusCode>>>,
    /// Its sender goes with the connection.
    connection: watch::Receiver<()>,
}

pub async fn subscribe(port: u16) -> Result<Box<dyn Subscription>> {
    let start = async || {
        let listener = TcpListener::bind(("0.0.0.0", port)).await?;
        let (sender, receiver) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(serve(stream, sender.clone()));
            }
        });
        anyhow::Ok(Mutex::new(receiver))
    };
    Ok(Box::new(Server(DELIVERIES.get_or_try_init(start).await?)))
}

async fn serve(stream: TcpStream, deliveries: mpsc::UnboundedSender<Delivery>) {
    let (_open, connection) = watch::channel(());
    let service = service_fn(|request: Request<Incoming>| async {
        let (status, settled) = oneshot::channel();
        if let Ok(body) = request.into_body().collect().await {
            let _ = deliveries.send(Delivery {
                body: body.to_bytes().into(),
                trace: Trace::Redelivered(false),
                is_repeat: false,
                receipt: Box::new(Call {
                    status: Some(status).into(),
                    connection: connection.clone(),
                }),
            });
        }
        let mut response = Response::new(String::new());
        *response.status_mut() = settled.await.unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        Ok::<_, Infallible>(response)
    });
    let _ = (http1::Builder::new().keep_alive(false))
        .serve_connection(TokioIo::new(stream), service)
        .await;
}

#[async_trait]
impl Subscription for Server {
    async fn next(&mut self) -> Result<Delivery> {
        self.0
            .lock()
            .await
            .recv()
            .await
            .context("the server has stopped")
    }

    async fn close(self: Box<Self>) {}
}

impl Call {
    fn take(&self) -> Result<oneshot::Sender<StatusCode>> {
        let status = self.status.lock().ok().and_then(|mut status| status.take());
        status.context("it has been answered")
    }

    /// Returns once the response is on its way.
    async fn answer(&self, status: StatusCode) -> Result<()> {
        self.take()?
            .send(status)
            .ok()
            .context("the provider has hung up")?;
        let _ = self.connection.clone().changed().await;
        Ok(())
    }
}

#[async_trait]
impl Receipt for Call {
    async fn ack(&self) -> Result<()> {
        self.answer(StatusCode::OK).await
    }

    async fn redeliver(&self) -> Result<()> {
        self.answer(StatusCode::SERVICE_UNAVAILABLE).await
    }

    async fn postpone(&self, delay: Duration) -> Result<()> {
        let status = self.take()?;
        tokio::spawn(async move {
            tokio::time::sleep(delay).await;
            status.send(StatusCode::SERVICE_UNAVAILABLE)
        });
        Ok(())
    }

    async fn republish(&self, _: &[u8]) -> Result<()> {
        bail!("a webhook cannot be published again")
    }

    async fn dead_letter(&self, _: &[u8]) -> Result<()> {
        bail!("webhooks have no dead letters")
    }
}
