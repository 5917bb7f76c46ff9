//! A client for one Toxiproxy sidecar.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use collider_resources::Toxic;
use collider_resources::sandbox::TOXIPROXY_PORT;
use http::{Method, Request, header};
use http_body_util::{BodyExt, Full, Limited};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::relay::Link;

const PATIENCE: Duration = Duration::from_secs(10);

/// The name of the proxy that carries a link.
pub fn proxy_name(link: &Link) -> String {
    match link {
        Link::Broker => "broker".to_owned(),
        Link::Database => "database".to_owned(),
        Link::Companion { name, port } => format!("companion-{name}-{port}"),
    }
}

/// One entry of the file that Toxiproxy starts with.
pub fn proxy_config(name: &str, listen: SocketAddr, upstream: SocketAddr) -> Value {
    json!({"name": name, "listen": listen, "upstream": upstream, "enabled": true})
}

/// A change to one sidecar.
pub enum Order<'a> {
    /// Closes a proxy's listener and all its connections.
    Disable(String),
    Enable(String),
    /// Adds a toxic, under a number that is unique among those in place.
    Poison(usize, &'a Toxic),
    /// Removes all toxics.
    Cure,
    /// Changes nothing, and shows that it is alive.
    Ping,
}

pub async fn send(sidecar: IpAddr, order: &Order<'_>) -> Result<()> {
    let (method, path, body) = match order {
        Order::Disable(proxy) => (
            Method::PATCH,
            format!("/proxies/{proxy}"),
            json!({"enabled": false}),
        ),
        Order::Enable(proxy) => (
            Method::PATCH,
            format!("/proxies/{proxy}"),
            json!({"enabled": true}),
        ),
        Order::Poison(number, toxic) => {
            let proxy = proxy_name(&match toxic.link {
                collider_resources::Link::Broker => Link::Broker,
                collider_resources::Link::Database => Link::Database,
            });
            let body = json!({
                "name": format!("toxic-{number}"),
                "type": toxic.r#type,
                "stream": toxic.stream,
                "toxicity": toxic.toxicity,
                "attributes": toxic.attributes,
            });
            (Method::POST, format!("/proxies/{proxy}/toxics"), body)
        }
        Order::Ping => (Method::GET, "/proxies".to_owned(), json!({})),
        Order::Cure => (Method::POST, "/reset".to_owned(), json!({})),
    };
    let address = SocketAddr::new(sidecar, TOXIPROXY_PORT);
    let request = Request::builder()
        .method(method)
        .uri(&path)
        .header(header::HOST, address.to_string())
        .header(header::CONTENT_TYPE, "application/json")
        .body(Full::new(Bytes::from(body.to_string())))?;
    let answer = timeout(PATIENCE, exchange(address, request)).await;
    answer.with_context(|| format!("no answer to {path} within {PATIENCE:?}"))?
}

async fn exchange(address: SocketAddr, request: Request<Full<Bytes>>) -> Result<()> {
    let stream = TokioIo::new(TcpStream::connect(address).await?);
    let (mut sender, connection) = hyper::client::conn::http1::handshake(stream).await?;
    tokio::spawn(connection);
    let (head, body) = sender.send_request(request).await?.into_parts();
    let text = Limited::new(body, 4096)
        .collect()
        .await
        .map(|all| all.to_bytes())
        .unwrap_or_default();
    ensure!(
        head.status.is_success(),
        "{}: {}",
        head.status,
        String::from_utf8_lossy(&text).trim()
    );
    Ok(())
}
