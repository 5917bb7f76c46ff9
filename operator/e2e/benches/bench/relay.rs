//! The delay that the relay adds to a round trip, beside the delay that Toxiproxy adds.
//!
//! One client asks one database by three ways in turn: directly, through the relay of a run in
//! progress, and through that run's Toxiproxy alone.

use std::net::SocketAddr;
use std::time::Instant;

use anyhow::{Context, Result};
use collider_api::CollisionRun;
use collider_api::sandbox::TOXIPROXY_PORT;
use collider_e2e::Namespace;
use serde_json::{Value, json};

use crate::http;
use crate::runs::{self, LIMIT};
use crate::table::{Table, Target, median, time};

/// Fewer than the relay records between two publishes, so that it does all of its work for each.
const ROUND_TRIPS: usize = 900;

pub async fn measure(table: &mut Table) -> Result<()> {
    Namespace::scope(async |namespace| {
        namespace.apply(runs::endless().document()).await?;
        let playing = |run: &CollisionRun| run.status.iter().any(|s| s.planned.is_some());
        namespace.wait("the scenario", LIMIT, playing).await?;
        let database = runs::ip(&runs::pod(namespace, "database").await?)?;
        let direct = SocketAddr::new(database, 5432);
        let sidecar = runs::ip(&runs::pod(namespace, "consumer").await?)?;
        let api = SocketAddr::new(sidecar, TOXIPROXY_PORT);
        let proxy = http::call(api, "GET", "/proxies/database", None).await?;
        let proxy: Value = serde_json::from_str(&proxy)?;
        let relay = proxy["upstream"].as_str().context("no upstream")?.parse()?;
        let toxiproxy = SocketAddr::new(sidecar, 15432);
        let bypass = json!({"name": "bypass", "listen": toxiproxy, "upstream": direct});
        http::call(api, "POST", "/proxies", Some(bypass)).await?;

        let mut ways = Vec::new();
        for address in [direct, relay, toxiproxy] {
            ways.push((runs::postgres(address).await?, Vec::new()));
        }
        for trip in 0..ROUND_TRIPS {
            let query = format!("select 1 as column_{trip}");
            // What went just before leaves its mark, so the order alternates.
            for way in [[0, 1, 2], [0, 2, 1]][trip % 2] {
                let (client, times) = &mut ways[way];
                let began = Instant::now();
                client.simple_query(&query).await?;
                times.push(began.elapsed());
            }
        }
        let mut medians = ways.into_iter().map(|(_, times)| median(times));
        let [direct, relay, toxiproxy] = [(); 3].map(|()| medians.next().unwrap_or_default());
        table.as_long(
            &format!("Delay added to a round trip of {}", time(direct)),
            relay.saturating_sub(direct),
            ("Toxiproxy", toxiproxy.saturating_sub(direct)),
            Target::AtMost(1.0),
        );
        runs::drain(namespace).await
    })
    .await
}
