//! Measures Collider beside its baselines, in one run, and prints the ratios as a table.
//!
//! `dev/bench` runs this, and `docs/internals/benchmarks.md` gives the method. A missed target is only
//! reported. A wrong verdict fails its section, as its time would mean nothing; the others go on.

mod default;
mod effects;
mod growth;
mod http;
mod local;
mod model;
mod pace;
mod plain;
mod publisher;
mod recipes;
mod relay;
mod runs;
mod scale;
mod seal;
mod search;
mod servers;
mod size;
mod startup;
mod sweep;
mod table;
mod violation;
mod window;

use anyhow::{Result, bail, ensure};

use table::Table;

/// `scale` is last, because the cluster takes a while to forget its thousands of objects.
const SECTIONS: [&str; 16] = [
    "default",
    "recipes",
    "violation",
    "window",
    "sweep",
    "startup",
    "local",
    "seal",
    "pace",
    "effects",
    "growth",
    "search",
    "size",
    "relay",
    "model",
    "scale",
];

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    collider_e2e::state()?;
    let wanted: Vec<_> = std::env::args().skip(1).collect();
    if let Some(unknown) = wanted
        .iter()
        .find(|name| !SECTIONS.contains(&name.as_str()))
    {
        bail!("there is no section {unknown}; choose from {SECTIONS:?}");
    }
    let mut table = Table::default();
    let mut failed = Vec::new();
    for section in SECTIONS {
        if !wanted.is_empty() && wanted.iter().all(|name| name != section) {
            continue;
        }
        eprintln!("measuring {section}");
        if let Err(error) = measure(section, &mut table).await {
            eprintln!("{section} failed: {error:?}");
            failed.push(section);
        }
    }
    println!("{table}");
    ensure!(failed.is_empty(), "these sections failed: {failed:?}");
    Ok(())
}

async fn measure(section: &str, table: &mut Table) -> Result<()> {
    match section {
        "default" => default::measure(table).await,
        "recipes" => recipes::measure(table).await,
        "violation" => violation::measure(table).await,
        "window" => window::measure(table).await,
        "sweep" => sweep::measure(table).await,
        "startup" => startup::measure(table).await,
        "local" => local::measure(table).await,
        "seal" => seal::measure(table).await,
        "pace" => pace::measure(table).await,
        "size" => size::measure(table).await,
        "effects" => effects::measure(table).await,
        "growth" => growth::measure(table).await,
        "search" => search::measure(table).await,
        "relay" => relay::measure(table).await,
        "model" => model::measure(table).await,
        _ => scale::measure(table).await,
    }
}
