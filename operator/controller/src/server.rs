//! `/metrics`, `/healthz` and `/readyz`.

use std::{convert::Infallible, sync::Arc};

use http::{HeaderValue, Request, Response, StatusCode, header::CONTENT_TYPE};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;

use crate::{operator::Operator, thresholds::ACCEPT_PAUSE};

pub async fn serve(listener: TcpListener, operator: Arc<Operator>) -> Infallible {
    loop {
        let stream = match listener.accept().await {
            Ok((stream, _)) => stream,
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                tokio::time::sleep(ACCEPT_PAUSE).await;
                continue;
            }
        };
        let operator = Arc::clone(&operator);
        let service = service_fn(move |request: Request<Incoming>| {
            let response = respond(&operator, request.uri().path());
            std::future::ready(Ok::<_, Infallible>(response))
        });
        // The timer enables hyper's limit on how long a client may take over its headers.
        tokio::spawn(
            http1::Builder::new()
                .timer(TokioTimer::new())
                .serve_connection(TokioIo::new(stream), service),
        );
    }
}

fn respond(operator: &Operator, path: &str) -> Response<String> {
    let (status, body) = match path {
        "/healthz" => (StatusCode::OK, "ok\n".into()),
        // Metrics from a partial listing would resolve alerts that still hold.
        "/readyz" | "/metrics" if !operator.caches.are_listed() => (
            StatusCode::SERVICE_UNAVAILABLE,
            "still listing objects\n".into(),
        ),
        "/readyz" => (StatusCode::OK, "ok\n".into()),
        "/metrics" => match operator
            .metrics
            .render(&operator.caches, operator.queue.depth())
        {
            Ok(text) => (StatusCode::OK, text),
            Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, format!("{error}\n")),
        },
        _ => (StatusCode::NOT_FOUND, "not found\n".into()),
    };
    let mut response = Response::new(body);
    *response.status_mut() = status;
    let format = HeaderValue::from_static(prometheus::TEXT_FORMAT);
    response.headers_mut().insert(CONTENT_TYPE, format);
    response
}
