//! One connection to an HTTP stub.

use anyhow::{Result, anyhow};
use bytes::Bytes;
use collider_api::StubResponse;
use collider_api::placeholders::MessageValues;
use collider_wire::Content;
use collider_wire::http::MAX_BODY;
use http::{Request, Response};
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::DuplexStream;
use uuid::Uuid;

use super::response::respond;
use crate::relay::Relay;

pub async fn serve(client: DuplexStream, responses: &[StubResponse], relay: &Relay) -> Result<()> {
    let service = service_fn(|request| answer(request, responses, relay));
    // The relay closes its side behind a call that it has passed on, and waits for the response.
    let mut server = http1::Builder::new();
    let connection = (server.half_close(true)).serve_connection(TokioIo::new(client), service);
    Ok(connection.await?)
}

async fn answer(
    request: Request<Incoming>,
    responses: &[StubResponse],
    relay: &Relay,
) -> Result<Response<Full<Bytes>>> {
    let (head, body) = request.into_parts();
    let body = Limited::new(body, MAX_BODY).collect().await;
    let mut content = Content {
        body: body.map_err(|error| anyhow!(error))?.to_bytes().into(),
        metadata: head.uri.to_string().into(),
    };
    for value in head.headers.values() {
        content.metadata.push(b'\n');
        content.metadata.extend_from_slice(value.as_bytes());
    }
    let values = relay.values_for(&content);
    // A consumer may fetch a token or its settings while it starts.
    let values = values
        .unwrap_or_else(|| MessageValues::new(Uuid::nil().to_string(), 0, jiff::Timestamp::now()));
    let response = respond(responses, head.method.as_str(), head.uri.path(), &values)?;
    Ok(response.map(|body| Full::new(body.into())))
}
