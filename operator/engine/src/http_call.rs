//! One HTTP call to a part of the sandbox, on a connection of its own.

use std::net::SocketAddr;

use anyhow::{Result, anyhow};
use bytes::Bytes;
use http::request::Builder;
use http::{StatusCode, header};
use http_body_util::{BodyExt, Full, Limited};
use hyper_util::rt::TokioIo;
use serde_json::Value;
use tokio::net::TcpStream;

/// The most that is read of an answer.
const LONGEST: usize = 1 << 20;

/// The status and the body of the answer. The caller sets the deadline.
pub async fn send(
    address: SocketAddr,
    request: Builder,
    body: &Value,
) -> Result<(StatusCode, Bytes)> {
    let stream = TokioIo::new(TcpStream::connect(address).await?);
    let (mut sender, connection) = hyper::client::conn::http1::handshake(stream).await?;
    tokio::spawn(connection);
    let request = request
        .header(header::HOST, address.to_string())
        .body(Full::new(Bytes::from(body.to_string())))?;
    let (head, body) = sender.send_request(request).await?.into_parts();
    let body = Limited::new(body, LONGEST).collect().await;
    let body = body.map_err(|error| anyhow!(error))?;
    Ok((head.status, body.to_bytes()))
}
