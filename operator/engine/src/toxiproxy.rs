//! A client for one Toxiproxy.

use std::fmt::Display;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use anyhow::{Context, Result, ensure};
use collider_api::ExperimentSpec;
use collider_sandbox::PodNetwork;
use http::{Method, Request, header};
use serde_json::{Value, json};
use tokio::time::timeout;

use crate::host::Order;
use crate::http_call;
use crate::link::Link;
use crate::waits::TOXIPROXY_CALL;

/// The name of the proxy that carries a link.
pub fn proxy_name(link: &Link) -> String {
    match link {
        Link::Broker => "broker".to_owned(),
        Link::Database => "database".to_owned(),
        Link::Companion { name, port } => format!("companion-{name}-{port}"),
    }
}

/// One entry of the file that Toxiproxy starts with.
pub fn proxy_config(name: &str, listen: SocketAddr, upstream: impl Display) -> Value {
    json!({"name": name, "listen": listen, "upstream": upstream.to_string(), "enabled": true})
}

/// Proxies to those of the links: from each published port, and from `::1`, for a client that resolves `localhost` to that.
/// They must come last: Toxiproxy stops at one that it cannot bind, as where there is no IPv6.
pub fn forwards(spec: &ExperimentSpec) -> Vec<Value> {
    let network = PodNetwork::of(spec);
    let usual = network
        .listeners()
        .filter(|listen| listen.ip() == Ipv4Addr::LOCALHOST);
    let usual = usual.map(|listen| (listen.port(), listen));
    let published = network.published.iter().copied();
    let ipv4 = (published.clone()).map(|(port, to)| {
        proxy_config(
            &format!("port-{port}"),
            (Ipv4Addr::LOCALHOST, port).into(),
            to,
        )
    });
    let ipv6 = (usual.chain(published)).map(|(port, to)| {
        proxy_config(
            &format!("ipv6-{port}"),
            (Ipv6Addr::LOCALHOST, port).into(),
            to,
        )
    });
    ipv4.chain(ipv6).collect()
}

/// Carries out an order on the Toxiproxy whose API is at `api`.
pub async fn send(api: SocketAddr, order: &Order<'_>) -> Result<()> {
    match order {
        Order::Close(link) => switch(api, &proxy_name(link), false).await,
        Order::Open(link) => switch(api, &proxy_name(link), true).await,
        Order::AddToxic(number, toxic) => {
            let proxy = proxy_name(&match toxic.link {
                collider_api::Link::Broker => Link::Broker,
                collider_api::Link::Database => Link::Database,
            });
            let body = json!({
                "name": format!("toxic-{number}"),
                "type": toxic.r#type,
                "stream": toxic.stream,
                "toxicity": toxic.toxicity,
                "attributes": toxic.attributes,
            });
            call(api, Method::POST, &format!("/proxies/{proxy}/toxics"), body).await
        }
        Order::RemoveToxics => call(api, Method::POST, "/reset", json!({})).await,
        Order::Ping => call(api, Method::GET, "/proxies", json!({})).await,
    }
}

/// Enables a proxy, or closes its listener and all its connections.
pub async fn switch(api: SocketAddr, proxy: &str, enabled: bool) -> Result<()> {
    let body = json!({"enabled": enabled});
    call(api, Method::PATCH, &format!("/proxies/{proxy}"), body).await
}

/// Creates proxies from their [`proxy_config`], and returns once they listen.
pub async fn populate(api: SocketAddr, proxies: &[Value]) -> Result<()> {
    call(api, Method::POST, "/populate", proxies.into()).await
}

async fn call(address: SocketAddr, method: Method, path: &str, body: Value) -> Result<()> {
    let request = Request::builder()
        .method(method)
        .uri(path)
        .header(header::CONTENT_TYPE, "application/json");
    let answer = timeout(TOXIPROXY_CALL, http_call::send(address, request, &body)).await;
    let (status, text) =
        answer.with_context(|| format!("no answer to {path} within {TOXIPROXY_CALL:?}"))??;
    let text = String::from_utf8_lossy(&text);
    ensure!(status.is_success(), "{status}: {}", text.trim());
    Ok(())
}
